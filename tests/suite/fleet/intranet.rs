//! The examples of docs/intranet.md, against real nginx and squid.

use pgtrawl_testkit::{Daemon, Forge, Pages, Sandbox, free_port, issue_certificates, page, shell};

use crate::{BINARY, sandbox};

const SERVER_FILES: &str = "ssl_certificate server.crt; ssl_certificate_key server.key;";
const PASSWORD: &str = "hün#ter:2";

/// Writes the page's settings that hold `key`, for a host on loopback, and a site of one page.
fn follow_the_docs(sandbox: &mut Sandbox, key: &str) {
    let mut examples = include_str!("../../../docs/intranet.md").split("```toml").skip(1);
    let example = examples.find_map(|rest| rest.split("```").next().filter(|example| example.contains(key))).unwrap();
    sandbox.write("pgtrawl.toml", example.replace("wiki.example.org", "127.0.0.1"));
    sandbox.write("site/index.html", "<p>Annual leave");
    issue_certificates(sandbox);
    sandbox.set("SSL_CERT_FILE", "authority.crt");
}

#[test]
fn a_basic_password_lets_us_in_and_is_stored_nowhere() {
    let mut sandbox = sandbox();
    follow_the_docs(&mut sandbox, "basic-auth");
    shell(&sandbox.path(""), &format!("echo \"robot:$(openssl passwd -apr1 '{PASSWORD}')\" >users"));
    let nginx = Daemon::nginx(&sandbox, "ssl", &format!("{SERVER_FILES} auth_basic on; auth_basic_user_file users;"));
    let command = format!("ingest https://{}/ --log-level trace", nginx.address);
    sandbox.run(&command).exits(1).tells("needs WIKI_PASSWORD");
    sandbox.set("WIKI_PASSWORD", "expired");
    sandbox.run(&command).exits(1).tells("401").tells("check that WIKI_PASSWORD");
    sandbox.set("WIKI_PASSWORD", PASSWORD);
    let logs = sandbox.ok(&command).stderr;
    // "robot:" in base64.
    for secret in [PASSWORD, "cm9ib3Q6"] {
        assert!(!logs.contains(secret) && !sandbox.database().holds(secret));
    }
}

#[test]
fn a_token_lets_us_in() {
    let mut sandbox = Sandbox::bare(BINARY);
    follow_the_docs(&mut sandbox, "headers");
    let check = "if ($http_authorization != 'Bearer abc') { return 401; }";
    let nginx = Daemon::nginx(&sandbox, "ssl", &format!("{SERVER_FILES} {check}"));
    sandbox.set("WIKI_TOKEN", "Bearer abc");
    sandbox.ok(&format!("sequential https://{}/", nginx.address));
}

#[test]
fn a_client_certificate_lets_us_in_and_a_wrong_file_is_named() {
    let mut sandbox = sandbox();
    follow_the_docs(&mut sandbox, "client-cert");
    let check = "ssl_verify_client on; ssl_client_certificate authority.crt;";
    let nginx = Daemon::nginx(&sandbox, "ssl", &format!("{SERVER_FILES} {check}"));
    let command = format!("ingest https://{}/", nginx.address);
    sandbox.ok(&command);
    assert!(!sandbox.database().holds(sandbox.read("client.key").lines().nth(1).unwrap()));
    sandbox.write("client.key", sandbox.read("server.key"));
    sandbox.run(&command).exits(1).tells("client.key is not the key of");
    sandbox.write("pgtrawl.toml", "");
    sandbox.run(&command).exits(1).tells("client-cert");
}

#[test]
fn a_repository_gets_the_client_certificate_and_the_authority_from_a_file_or_a_folder() {
    let mut sandbox = Sandbox::bare(BINARY);
    let forge = Forge::default();
    follow_the_docs(&mut sandbox, "client-cert");
    forge.commit("tool", &[("README.md", b"# Tool\n")]);
    forge.git("tool", &format!("clone --bare . {}", sandbox.path("site/tool.git").display()));
    let script =
        "git -C site/tool.git update-server-info; mkdir trusted; cp authority.crt trusted; openssl rehash trusted";
    shell(&sandbox.path(""), script);
    let check = "ssl_verify_client on; ssl_client_certificate authority.crt;";
    let nginx = Daemon::nginx(&sandbox, "ssl", &format!("{SERVER_FILES} {check}"));
    let command = format!("sequential git-https://{}/tool.git --json", nginx.address);
    assert_eq!(sandbox.ok(&command).json()["documents"], 1);
    sandbox.env.remove("SSL_CERT_FILE");
    sandbox.run(&command).exits(1).tells("private authority");
    sandbox.set("SSL_CERT_DIR", "absent:trusted");
    assert_eq!(sandbox.ok(&command).json()["documents"], 1);
}

#[test]
fn a_proxy_carries_http_and_https_and_its_faults_are_named_without_its_password() {
    let mut sandbox = Sandbox::bare(BINARY);
    follow_the_docs(&mut sandbox, "headers");
    sandbox.write("pgtrawl.toml", "");
    let [open, forbidden] = [0, 1].map(|_| Pages::from([("/", page("home", &[]))]).serve(0));
    let nginx = Daemon::nginx(&sandbox, "ssl", SERVER_FILES);
    let squid = Daemon::squid("robot", PASSWORD, &forbidden.host);
    let mut through = |password: &str, proxy: &str, url: &str| {
        sandbox.set("ALL_PROXY", &format!("http://robot:{password}@{proxy}"));
        let output = sandbox.run(&format!("sequential {url} --log-level trace"));
        assert!(!output.stderr.contains(password), "{}", output.stderr);
        output
    };
    let named = format!("the proxy {} (ALL_PROXY)", squid.address);
    for url in [open.url("/"), format!("https://{}/", nginx.address)] {
        through(PASSWORD, &squid.address, &url).exits(0);
        through("mistyped", &squid.address, &url).exits(1).tells(&named).tells("407");
    }
    assert!(
        open.hits()
            .iter()
            .all(|hit| hit.headers.contains_key("via") && !hit.headers.contains_key("proxy-authorization"))
    );
    for url in [forbidden.url("/"), forbidden.url("/").replace("http", "https")] {
        through(PASSWORD, &squid.address, &url).exits(1).tells(&named).tells("NO_PROXY");
    }
    through(PASSWORD, &format!("127.0.0.1:{}", free_port()), &open.url("/")).exits(1).tells("through the proxy");
}

#[test]
fn a_proxy_setting_that_cannot_be_read_is_an_error_and_an_exception_that_cannot_match_is_named() {
    let mut sandbox = Sandbox::bare(BINARY);
    let site = Pages::from([("/", page("home", &[]))]).serve(0);
    let command = format!("sequential {}", site.url("/"));
    sandbox.set("HTTP_PROXY", "http//127.0.0.1:3128");
    sandbox.run(&command).exits(2).tells("HTTP_PROXY names no proxy");
    assert_eq!(site.requests(), 0);
    sandbox.set("HTTP_PROXY", &format!("127.0.0.1:{}", free_port()));
    sandbox.set("NO_PROXY", "*.example.org,127.0.0.0/8");
    sandbox.ok(&command).tells("'*.example.org' can match no host");
}

#[test]
fn a_section_that_applies_to_nothing_is_named() {
    let sandbox = sandbox();
    let site = Pages::from([("/", page("home", &[]))]).serve(0);
    let hosts = format!("[hosts.'{}']\ncap = 2\n[hosts.'wiki.invalid']\nignore-robots = true", site.host);
    sandbox.write("pgtrawl.toml", format!("{hosts}\n[sources.'{}']\ndepth = 1", site.url("/docs")));
    for command in ["ingest", "sequential"] {
        let output =
            sandbox.ok(&format!("{command} {}", site.url("/"))).tells("pgtrawl.toml:5").tells("is on wiki.invalid");
        assert_eq!(output.stderr.matches("warning").count(), 2, "{}", output.stderr);
    }
}
