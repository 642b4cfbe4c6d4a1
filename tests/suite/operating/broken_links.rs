//! `pgtrawl broken-links`, and the same on the dashboard.

use std::io::{Read, Write};
use std::net::TcpStream;

use pgtrawl_testkit::{Pages, Response, free_port, page, wait_until};
use serde_json::{Value, json};

use crate::sandbox;

#[test]
fn a_link_counts_for_the_address_under_which_it_is_followed() {
    let pages = [
        ("/", page("home", &["/a", "/b"])),
        ("/a", page("a", &["/gone?ref=a"])),
        ("/b", page("b", &["/gone?ref=b&utm_source=b"])),
    ];
    let site = Pages::from(pages).serve(0);
    let sandbox = sandbox();
    sandbox.ok(&format!("ingest {} --drop-param ref", site.url("/")));
    assert_eq!(sandbox.ok("broken-links --json").json()["referrers"], json!([site.url("/a"), site.url("/b")]));
}

#[test]
fn each_dead_link_is_listed_with_every_page_that_has_it() {
    let site = Pages::from([
        ("/", page("home", &["/old", "/gone", "/moved", "/loop", "/closed"])),
        ("/old", Response::redirect("/a")),
        ("/a", page("a", &["/gone", "/b"])),
        ("/b", page("the last level", &["/gone", "/never-asked"])),
        ("/moved", Response::redirect("/nowhere")),
        ("/loop", Response::redirect("/loop")),
        ("/closed", Response::status(403)),
        ("/llms.txt", Response::ok("text/plain", "# Pages\n- [Gone](/gone)")),
    ])
    .serve(0);
    let sandbox = sandbox();
    sandbox.ok(&format!("ingest {},3 sitemap-{}", site.url("/"), site.url("/llms.txt")));
    let listed = sandbox.ok("broken-links --json").stdout.replace(&site.origin, "");
    let rows: Vec<Value> = listed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let wanted = [
        json!({"url": "/gone", "reason": "HTTP 404 Not Found", "referrers": ["/", "/a", "/b", "/llms.txt"]}),
        json!({"url": "/loop", "reason": "its redirects form a loop or take more than ten hops", "referrers": ["/"]}),
        json!({"url": "/moved", "reason": "HTTP 404 Not Found, at /nowhere", "referrers": ["/"]}),
    ];
    assert_eq!(rows, wanted);

    let address = format!("127.0.0.1:{}", free_port());
    let _server = sandbox.start(&format!("serve --listen {address}"));
    wait_until("the dashboard named a referrer", || {
        let (Ok(mut socket), mut html) = (TcpStream::connect(&address), String::new()) else { return false };
        socket.write_all(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
        socket.read_to_string(&mut html).unwrap();
        html.contains(&format!("from {}", site.url("/b")))
    });
}
