//! HTTP and TLS as real servers speak them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::pin::Pin;
use std::process::Command;

use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
use openssl::ssl::{AlpnError, Ssl, SslAcceptor, SslAcceptorBuilder, SslFiletype, SslMethod, select_next_proto};
use pgtrawl_testkit::{Daemon, Pages, Process, RUNTIME, Response, Sandbox, Site, issue_certificates, page, shell};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{BINARY, sandbox};

const SERVER_FILES: &str = "ssl_certificate server.crt; ssl_certificate_key server.key;";

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    read_all(GzEncoder::new(bytes, Compression::fast()))
}

/// A TLS server's settings, with a certificate that the sandbox trusts.
fn acceptor(sandbox: &mut Sandbox) -> SslAcceptorBuilder {
    issue_certificates(sandbox);
    sandbox.set("SSL_CERT_FILE", "authority.crt");
    let mut acceptor = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls()).unwrap();
    acceptor.set_certificate_chain_file(sandbox.path("server.crt")).unwrap();
    acceptor.set_private_key_file(sandbox.path("server.key"), SslFiletype::PEM).unwrap();
    acceptor
}

/// Answers one request on each connection, with the body that `page` makes of the request's head. It promises to keep
/// the connection, and closes it at the next request.
fn forgetful_site(page: fn(&str) -> String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().take(100).map_while(Result::ok) {
            std::thread::spawn(move || {
                let lines = BufReader::new(&socket).lines().map_while(Result::ok);
                let body = page(&lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
                write!(
                    socket,
                    "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                )?;
                socket.read(&mut [0; 4096])
            });
        }
    });
    url
}

/// Answers a few requests with these very bytes, and hangs up without ending TLS.
fn abrupt_site(sandbox: &mut Sandbox, answer: &'static str) -> String {
    let acceptor = acceptor(sandbox).build();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().take(4).filter_map(|socket| acceptor.accept(socket.ok()?).ok()) {
            if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                stream.write_all(answer.as_bytes()).unwrap();
            }
        }
    });
    url
}

#[test]
fn every_content_coding_is_undone_and_half_a_stream_is_no_document() {
    let text = "All of the text. ".repeat(5000).into_bytes();
    let packed = gzip(&text);
    let forms = [
        ("x-gzip", packed.clone()),
        ("GZIP", [&packed[..], b"\n"].concat()),
        ("gzip, gzip", gzip(&packed)),
        ("gzip", [gzip(&text[..9]), gzip(&text[9..])].concat()),
        ("deflate", read_all(ZlibEncoder::new(&text[..], Compression::fast()))),
        ("deflate", read_all(DeflateEncoder::new(&text[..], Compression::fast()))),
        ("none", text.clone()),
        ("gzip", packed[..packed.len() / 2].to_vec()),
    ];
    let site = Site::new(move |hit| match hit.target[1..].parse().ok().and_then(|n: usize| forms.get(n)) {
        Some((coding, body)) => Response::ok("text/plain", body.clone()).header("content-encoding", coding),
        None => Response::status(404),
    });
    let sandbox = Sandbox::bare(BINARY);
    sandbox.write("list", (0..8).map(|n| site.url(&format!("/{n}\n"))).collect::<String>());
    sandbox.ok("sequential list --out out").tells("/7 failed");
    assert!(sandbox.documents("out").into_values().eq(vec![text; 7]));
    sandbox.run(&format!("sequential {} --max-bytes 50kB", site.url("/2"))).exits(1).tells("--max-bytes");
}

#[test]
fn a_folded_header_and_a_close_without_close_notify_are_accepted() {
    let mut sandbox = Sandbox::bare(BINARY);
    let url = abrupt_site(&mut sandbox, "HTTP/1.0 200 OK\r\nContent-Type:\r\n\ttext/csv\r\n\r\nall of it");
    sandbox.ok(&format!("sequential {url} --out out"));
    assert_eq!(sandbox.documents("out")[&url], b"all of it");
    assert_eq!(sandbox.rows("out/manifest.jsonl")[0]["content_type"], "text/csv");
}

#[test]
fn a_close_before_the_announced_length_is_still_a_failure() {
    let mut sandbox = Sandbox::bare(BINARY);
    let url = abrupt_site(&mut sandbox, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nall");
    sandbox.run(&format!("sequential {url}")).exits(1).tells("broke off");
}

#[test]
fn a_self_signed_certificate_is_trusted_when_named_and_only_for_its_own_host() {
    for (name, host, is_valid) in [
        ("127.0.0.1 -addext subjectAltName=IP:127.0.0.1", "127.0.0.1", true),
        ("localhost", "localhost", true),
        ("127.0.0.2 -addext subjectAltName=IP:127.0.0.2", "127.0.0.1", false),
        ("other.invalid", "localhost", false),
    ] {
        let mut sandbox = Sandbox::bare(BINARY);
        let key = "-nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout server.key";
        shell(&sandbox.path(""), &format!("openssl req -x509 {key} -subj /CN={name} -out server.crt"));
        sandbox.write("site/index.html", "<p>Hello");
        let nginx = Daemon::nginx(&sandbox, "ssl", SERVER_FILES);
        let command = format!("sequential https://{}/", nginx.address.replace("127.0.0.1", host));
        sandbox.run(&command).exits(1).tells("SSL_CERT_FILE");
        sandbox.set("SSL_CERT_FILE", "server.crt");
        sandbox.run(&command).exits(i32::from(!is_valid)).tells(if is_valid { "" } else { "mismatch" });
    }
}

#[test]
fn a_goaway_spends_no_attempt() {
    let mut sandbox = sandbox();
    issue_certificates(&sandbox);
    sandbox.set("SSL_CERT_FILE", "authority.crt");
    sandbox.write("site/index.html", (0..60).map(|n| format!("<a href={n}>{n}</a>")).collect::<String>());
    (0..60).for_each(|n| sandbox.write(&format!("site/{n}"), format!("<p>Page {n}")));
    let nginx = Daemon::nginx(&sandbox, "ssl http2", &format!("{SERVER_FILES} keepalive_requests 3;"));
    let summary = sandbox.ok(&format!("ingest https://{}/ --per-host 8 --json", nginx.address)).json();
    assert_eq!([&summary["documents"], &summary["requests"]], [61, 62], "{summary}");
    assert!(sandbox.read("access.log").lines().all(|line| line.contains("HTTP/2.0")));
}

#[test]
fn a_kept_connection_that_the_server_dropped_spends_no_attempt() {
    let url = forgetful_site(|head| {
        let links: String = (0..30).map(|n| format!("<a href=/{n}>{n}</a>")).collect();
        format!("<p>{}</p>{links}", head.lines().next().unwrap_or_default())
    });
    let summary = sandbox().ok(&format!("ingest {url} --json")).json();
    assert_eq!([&summary["documents"], &summary["requests"]], [31, 32], "{summary}");
}

#[test]
fn header_names_begin_with_a_capital_as_old_servers_need() {
    let url = forgetful_site(|head| format!("<pre>{head}</pre>"));
    let sandbox = Sandbox::bare(BINARY);
    sandbox.ok(&format!("sequential {url} --out out"));
    let head = String::from_utf8(sandbox.documents("out").remove(&url).unwrap()).unwrap();
    assert!(head.contains("\nHost: ") && head.contains("\nUser-Agent: "), "{head}");
}

#[test]
fn an_http2_answer_may_have_large_headers() {
    let mut sandbox = Sandbox::bare(BINARY);
    issue_certificates(&sandbox);
    sandbox.set("SSL_CERT_FILE", "authority.crt");
    sandbox.write("site/index.html", "<p>Hello");
    let headers: String = (0..12).map(|n| format!("add_header X-Policy-{n} {};", "a".repeat(3000))).collect();
    let nginx = Daemon::nginx(&sandbox, "ssl http2", &format!("{SERVER_FILES} {headers}"));
    assert_eq!(sandbox.ok(&format!("sequential https://{}/ --json", nginx.address)).json()["documents"], 1);
}

#[test]
fn a_server_that_demands_http1_gets_it_and_no_attempt_is_spent() {
    let mut sandbox = Sandbox::bare(BINARY);
    let mut acceptor = acceptor(&mut sandbox);
    acceptor.set_alpn_select_callback(|_, offered| select_next_proto(b"\x02h2", offered).ok_or(AlpnError::NOACK));
    let acceptor = acceptor.build();
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}/", listener.local_addr().unwrap());
    let serve = async |mut stream: tokio_openssl::SslStream<tokio::net::TcpStream>| {
        Pin::new(&mut stream).accept().await.unwrap();
        if stream.ssl().selected_alpn_protocol().is_none() {
            assert!(stream.read(&mut [0; 4096]).await.unwrap() > 0);
            let answer =
                b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 5\r\nConnection: close\r\n\r\n<p>Hi";
            return stream.write_all(answer).await.unwrap();
        }
        let mut connection = h2::server::handshake(stream).await.unwrap();
        while let Some(Ok((_, mut response))) = connection.accept().await {
            response.send_reset(h2::Reason::HTTP_1_1_REQUIRED);
        }
    };
    RUNTIME.spawn(async move {
        for _ in 0..8 {
            let (socket, _) = listener.accept().await.unwrap();
            tokio::spawn(serve(tokio_openssl::SslStream::new(Ssl::new(acceptor.context()).unwrap(), socket).unwrap()));
        }
    });
    let summary = sandbox.ok(&format!("sequential {url} --json")).json();
    assert_eq!([&summary["documents"], &summary["requests"]], [1, 2], "{summary}");
}

#[test]
fn a_403_for_a_certificate_that_was_asked_for_too_late_names_that_cause() {
    let mut sandbox = Sandbox::bare(BINARY);
    issue_certificates(&sandbox);
    sandbox.set("SSL_CERT_FILE", "authority.crt");
    let apache = "return 403 'Reason: Cannot perform Post-Handshake Authentication.';";
    let nginx = Daemon::nginx(&sandbox, "ssl", &format!("{SERVER_FILES} {apache}"));
    sandbox.run(&format!("sequential https://{}/", nginx.address)).exits(1).tells("403").tells("client certificate");
}

#[test]
fn a_user_agent_may_have_an_accent() {
    let site = Pages::from([("/", page("home", &[]))]).serve(0);
    Sandbox::bare(BINARY).ok(&format!("sequential {} --user-agent Université/1", site.url("/")));
    assert_eq!(site.hits()[1].headers["user-agent"], "Université/1");
}

#[test]
fn no_host_is_lost_for_want_of_open_files() {
    let sites: Vec<Site> = (0..150).map(|n| Pages::from([("/", page(&format!("site {n}"), &[]))]).serve(0)).collect();
    let sandbox = sandbox();
    sandbox.write("list", sites.iter().map(|site| site.url("/\n")).collect::<String>());
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -n 100; exec \"$0\" ingest list --concurrency 200 --json", BINARY]);
    let output = Process::spawn(command.current_dir(sandbox.path("")).env_clear().envs(&sandbox.env)).finish();
    let summary = output.exits(0).tells("ulimit -n").json();
    assert_eq!([&summary["documents"], &summary["requests"]], [150, 300]);
}
