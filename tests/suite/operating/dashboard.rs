//! `pgtrawl serve`, over HTTP and in Chromium.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use pgtrawl_testkit::{Cluster, FaultProxy, Pages, Process, Response, Sandbox, Signal, mesh, page, wait_until};
use serde_json::Value;

use crate::{BINARY, sandbox};

pub(crate) struct Server {
    pub(crate) process: Process,
    pub(crate) address: String,
}

impl Server {
    pub(crate) fn start(sandbox: &Sandbox) -> Self {
        Self::with(sandbox, "")
    }

    pub(crate) fn with(sandbox: &Sandbox, flags: &str) -> Self {
        let process = sandbox.start(&format!("serve --listen 0 {flags}"));
        wait_until("the server listens", || process.stderr().contains('\n'));
        let said = process.stderr();
        let (_, address) = said.split_once("http://").unwrap_or_else(|| panic!("{said}"));
        Self { address: address.trim_end_matches(['/', '\n']).to_owned(), process }
    }

    /// The whole response.
    pub(crate) fn ask(&self, line: &str, host: &str) -> String {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        let mut response = String::new();
        write!(socket, "{line} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        socket.read_to_string(&mut response).unwrap();
        response
    }

    pub(crate) fn get(&self, target: &str) -> (u16, String) {
        let response = self.ask(&format!("GET {target}"), &self.address);
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }
}

/// The document as Chromium has it after loading `url`.
pub(crate) fn in_chromium(url: &str, runs_scripts: bool) -> String {
    let profile = Sandbox::bare(BINARY);
    let setting = if runs_scripts { 1 } else { 2 };
    profile.write(
        "Default/Preferences",
        format!(r#"{{"profile":{{"default_content_setting_values":{{"javascript":{setting}}}}}}}"#),
    );
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--no-proxy-server",
        "--disable-background-networking",
    ]);
    chromium.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*");
    chromium.arg(format!("--user-data-dir={}", profile.path("").display())).args(["--dump-dom", url]);
    Process::spawn(&mut chromium).finish().exits(0).stdout
}

#[test]
fn chromium_shows_a_run_without_scripts_and_hostile_titles_and_urls_stay_text() {
    let title = "&lt;/div&gt;&lt;script&gt;document.title='taken'&lt;/script&gt;&lt;img src=/beacon&gt;\u{202e}";
    let url = "/x?a=&lt;img/src=/beacon&gt;&amp;lt;b&amp;gt;'onload='x";
    let pages = Pages::from([("/", page(title, &[url]))]);
    pages.set("/control", Response::html("<body><script>document.body.append('scripts ' + 'ran')</script>"));
    let sandbox = sandbox();
    let site = pages.serve(5);
    assert!(!in_chromium(&site.url("/control"), false).contains("scripts ran"));
    sandbox.ok(&format!("ingest {} --corpus <i>\"handbook", site.url("/")));
    let server = Server::start(&sandbox);
    for runs_scripts in [false, true] {
        let document = in_chromium(&format!("http://{}/?still", server.address), runs_scripts);
        let shown = [
            "<title>&lt;i&gt;\"handbook · pgtrawl</title>",
            "&lt;script&gt;document.title='taken'&lt;/script&gt;",
            "&amp;lt;b&amp;gt;",
            "passed: the documents equal",
            "1 added, 0 changed",
            "404",
            "<path class=\"cap\"",
            &site.host,
        ];
        for text in shown {
            assert!(document.contains(text), "no {text} in {document}");
        }
        for markup in ["<script", "<img", "<i>", "\u{202e}", "href=\"http", "src=\""] {
            assert!(!document.contains(markup), "{markup} in {document}");
        }
    }
}

#[test]
fn the_page_the_api_and_the_metrics_follow_a_live_run() {
    let sandbox = sandbox();
    let site = mesh(3000, 1).serve(100);
    let server = Server::start(&sandbox);
    assert!(server.get("/").1.contains("no run yet"));
    sandbox.ok(&format!("enqueue {} --per-host 2 --corpus a\"b", site.url("/0")));
    let _worker = sandbox.start("worker");
    wait_until("the page shows the cap", || server.get("/").1.contains("is at its cap of 2"));
    site.wait_for(12);
    sandbox.ok(&format!("cap {} 4", site.host));
    // The cap's line runs at half the height, and then steps up.
    wait_until("the chart shows both caps", || {
        let (_, page) = server.get("/");
        page.split("class=\"cap\" d=\"M0 54.0").nth(1).is_some_and(|line| line.contains("V54.0h1V8.0h1"))
    });
    let runs: Value = serde_json::from_str(&server.get("/api/runs").1).unwrap();
    assert_eq!((runs[0]["corpus"].as_str(), runs[0]["state"].as_str()), (Some("a\"b"), Some("open")));
    let (status, page) = server.get(&format!("/runs/{}", runs[0]["run_id"].as_str().unwrap()));
    assert!(status == 200 && page.contains("was set to 4") && page.contains("http-equiv=\"refresh\""), "{page}");
    let (_, metrics) = server.get("/metrics");
    let cap = format!("pgtrawl_host_cap{{host=\"{}\"}} 4", site.host);
    for sample in ["pgtrawl_run_state{corpus=\"a\\\"b\",state=\"open\"} 1", "pgtrawl_workers 1", &cap] {
        assert!(metrics.contains(sample), "no {sample} in {metrics}");
    }
    assert!(metrics.lines().all(|line| line.starts_with("pgtrawl_") || line.starts_with("# ")));
}

#[test]
fn the_server_only_reads_and_on_loopback_answers_only_to_its_own_name() {
    let sandbox = sandbox();
    let mut server = Server::start(&sandbox);
    assert!(server.address.starts_with("127.0.0.1:"));
    assert!(server.ask("GET /", "localhost:8080").contains("content-security-policy: default-src 'none'"));
    assert!(server.ask("GET /api/runs", "rebound.example").starts_with("HTTP/1.1 403"));
    assert!(server.ask("POST /", "[::1]").starts_with("HTTP/1.1 405"));
    for target in ["/nothing", "/runs/7", "/runs/00000000-0000-0000-0000-000000000000"] {
        assert_eq!(server.get(target).0, 404);
    }
    sandbox.run(&format!("serve --listen {}", server.address)).exits(1).tells("--listen");
    sandbox.run("serve --listen everywhere").exits(2).tells("0.0.0.0:8080");
    server.process.signal(Signal::TERM);
    server.process.finish().exits(0);
}

#[test]
fn the_server_says_when_the_database_is_down_and_recovers_with_it() {
    let cluster = Cluster::start();
    let sandbox = Sandbox::on(BINARY, cluster.database());
    let server = Server::start(&sandbox);
    assert_eq!(server.get("/healthz"), (200, "ok\n".to_owned()));
    cluster.crash();
    assert_eq!(["/healthz", "/", "/api/runs"].map(|target| server.get(target).0), [503; 3]);
    assert!(server.get("/metrics").1.contains("pgtrawl_database_up 0"));
    cluster.restart();
    assert_eq!(["/healthz", "/", "/api/runs"].map(|target| server.get(target).0), [200; 3]);
}

#[test]
fn a_link_that_goes_silent_fails_the_health_check_instead_of_hanging_it() {
    let mut sandbox = sandbox();
    let fault_proxy = FaultProxy::to(sandbox.database());
    sandbox.set("DATABASE_URL", &fault_proxy.url);
    let server = Server::start(&sandbox);
    fault_proxy.set_cut(true);
    let (status, said) = server.get("/healthz");
    assert!(status == 503 && said.contains("did not answer"), "{said}");
    fault_proxy.set_cut(false);
    wait_until("the server is healthy", || server.get("/healthz").0 == 200);
}

#[test]
fn a_consumer_and_what_waits_for_it_are_on_the_page_and_in_the_metrics() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    sandbox.ok(&format!("ingest {} --text", site.url("/0")));
    sandbox.ok("feed --consumer <search>");
    let server = Server::start(&sandbox);
    assert!(server.get("/").1.contains("&lt;search&gt;"));
    assert!(
        server.get("/metrics").1.contains(r#"pgtrawl_feed_pending_documents{corpus="default",consumer="<search>"} 3"#)
    );
}

#[test]
fn the_chart_draws_no_bar_above_the_cap_where_recorded_times_overlap() {
    let sandbox = sandbox();
    let site = mesh(20, 1).serve(0);
    sandbox.ok(&format!("ingest {} --per-host 2", site.url("/0")));
    sandbox.database().sql("update pgtrawl.answers set elapsed_ms = 60000");
    let highest = "select max(mean::float8)::text
                   from pgtrawl.runs, json_array_elements_text(pgtrawl.traffic(no, 1, 10, 100) #> '{hosts,0,in_flight}') mean";
    assert_eq!(sandbox.database().sql(highest), "2");
}
