//! Rendered sources, with real Chromium.

use pgtrawl_testkit::{Pages, Response, Signal, page, wait_until};

use crate::sandbox;

/// A page whose text and links come from a script, a timer and a request.
fn application() -> Pages {
    let shell = "<!doctype html><link rel=stylesheet href=a.css><style>@font-face { font-family: f; src: url(f.woff) } \
        body { font-family: f }</style><body>.<img src=a.png><script src=/app.js></script>";
    let script = "alert('hello'); new WebSocket(`ws://${location.host}/socket`); \
        setTimeout(async () => document.body.innerHTML = await (await fetch('/data')).text(), 1000)";
    Pages::from([
        ("/", Response::html(shell)),
        ("/app.js", Response::ok("text/javascript", script)),
        ("/data", Response::ok("text/plain", "Café <a href=/old>a</a><a href=/a.pdf>b</a>")),
        ("/old", Response::html("<script>location.replace('/new')</script>")),
        ("/new", page("new", &[])),
        ("/a.pdf", Response::ok("application/pdf", "%PDF-1.4")),
    ])
}

#[test]
fn the_dom_is_stored_and_gives_the_links_and_every_request_is_counted() {
    let sandbox = sandbox();
    let site = application().serve(0);
    let summary = sandbox.ok(&format!("ingest {} --render --out out --json", site.url("/"))).json();
    assert_eq!(sandbox.paths("out", &site.origin), ["/", "/a.pdf", "/new"]);
    assert!(String::from_utf8_lossy(&sandbox.documents("out")[&site.url("/")]).contains("Café"));
    let mut targets = site.page_targets();
    targets.sort();
    assert_eq!(targets, ["/", "/a.pdf", "/app.js", "/data", "/new", "/old"]);
    assert_eq!(summary["requests"], site.hits().len());
}

#[test]
fn a_pages_own_requests_stay_within_the_budget_and_no_hollow_page_is_kept() {
    let sandbox = sandbox();
    let site = application().serve(0);
    let command = format!("ingest {} --render --out out", site.url("/"));
    sandbox.run(&format!("{command} --budget 3")).exits(4).tells("budget");
    assert_eq!(site.page_targets(), ["/", "/app.js"]);
    sandbox.ok(&command);
    assert_eq!(sandbox.paths("out", &site.origin), ["/", "/a.pdf", "/new"]);
}

#[test]
fn only_the_source_that_is_marked_is_rendered() {
    let (sandbox, [marked, plain]) = (sandbox(), [(); 2].map(|()| application().serve(0)));
    sandbox.write("pgtrawl.toml", format!("[sources.\"{}\"]\nrender = true\n", marked.url("/")));
    sandbox.ok(&format!("sequential {} {} --out out", marked.url("/"), plain.url("/")));
    assert_eq!((sandbox.documents("out").len(), plain.page_targets().len()), (4, 1));
}

#[test]
fn a_pages_many_requests_stay_within_the_hosts_cap() {
    let greedy = Response::html("<script>for (let n = 0; n < 8; n++) fetch(`/data?${n}`)</script>");
    let pages = Pages::from([
        ("/", page("home", &["/a", "/b", "/c"])),
        ("/a", greedy.clone()),
        ("/b", greedy.clone()),
        ("/c", greedy),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(20);
    sandbox.ok(&format!("enqueue {} --render --per-host 1", site.url("/")));
    sandbox.finish(sandbox.workers(2, ""));
    assert_eq!((site.peak(), site.page_targets().len()), (1, 28));
}

#[test]
fn a_page_whose_data_is_down_keeps_its_previous_version() {
    let sandbox = sandbox();
    let pages = application();
    let site = pages.serve(0);
    let other = Pages::from([("/", page("other", &[]))]).serve(0);
    let command = format!("ingest {},1 {} --render --json", site.url("/"), other.url("/"));
    sandbox.ok(&command);
    pages.set("/data", Response::status(500));
    for flag in ["", "--refresh"] {
        let summary = sandbox.ok(&format!("{command} {flag}")).json();
        assert_eq!(["failed", "unchanged"].map(|key| summary[key].as_u64().unwrap()), [1, 2], "{flag}");
    }
}

#[test]
fn a_page_that_never_finishes_fails_alone() {
    let pages = Pages::from([("/stuck", Response::html("<script>for (;;);</script>")), ("/well", page("well", &[]))]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    let command = format!("sequential {} {} --render --timeout 4s --out out", site.url("/stuck"), site.url("/well"));
    sandbox.ok(&command).tells("--timeout");
    assert_eq!(sandbox.paths("out", &site.origin), ["/well"]);
}

#[test]
fn the_browser_and_its_profile_do_not_outlive_a_killed_worker() {
    let mut sandbox = sandbox();
    let pages = application();
    let site = pages.set("/data", Response::status(200).after(600_000)).serve(0);
    let scratch = sandbox.give_tmpdir();
    sandbox.ok(&format!("enqueue {} --render --timeout 10m", site.url("/")));
    let mut worker = sandbox.start("worker");
    wait_until("the page was running", || site.page_targets().contains(&"/data".to_owned()));
    assert!(scratch.is_in_use());
    worker.signal(Signal::KILL);
    wait_until("the browser had gone", || !scratch.is_in_use());
}
