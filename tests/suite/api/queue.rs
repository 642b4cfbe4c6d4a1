use pgtrawl_testkit::{ApiServer, mesh};
use serde_json::json;

use super::server;
use crate::sandbox;

#[test]
fn fifty_callers_are_served_within_the_cap_of_a_nightly_run_and_long_before_it_ends() {
    let site = mesh(20_000, 1).serve(20);
    let sandbox = sandbox();
    let mut nightly = sandbox.start(&format!("ingest {} --depth 9 --per-host 3 --out out", site.url("/0")));
    site.wait_for(30);
    let api = server(&sandbox);
    std::thread::scope(|scope| {
        for number in 19_000..19_050 {
            let api = &api;
            let url = site.url(&format!("/{number}"));
            scope.spawn(move || {
                let data = api.ok("POST /v2/scrape", &json!({"url": url}))["data"].take();
                assert_eq!(data["markdown"], format!("# page {number}\n\nAbout page {number}.\n"));
            });
        }
    });
    assert!(nightly.is_running());
    assert_eq!(site.peak(), 3);
    assert_eq!(site.hits().iter().filter(|hit| hit.target == "/robots.txt").count(), 1);
}

#[test]
fn a_scrape_is_served_while_a_run_fills_the_servers_own_worker_with_slow_pages() {
    let slow = mesh(1, 1).serve(600_000);
    let quick = mesh(1, 1).serve(0);
    let sandbox = sandbox();
    sandbox.ok(&format!("enqueue {} --timeout 10m", slow.url("/0")));
    let api = ApiServer::start(&sandbox, "--allow-private --concurrency 1");
    slow.wait_for(1);
    api.ok("POST /v2/scrape", &json!({"url": quick.url("/0")}));
}

#[test]
fn robots_txt_is_asked_for_again_once_the_last_copy_is_an_hour_old() {
    let site = mesh(1, 1).serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    let scrape = || drop(api.ok("POST /v2/scrape", &json!({"url": site.url("/0")})));
    (0..2).for_each(|_| scrape());
    sandbox.database().sql("update pgtrawl.answers set started_at = started_at - interval '61 minutes'");
    scrape();
    let targets: Vec<String> = site.hits().into_iter().map(|hit| hit.target).collect();
    assert_eq!(targets, ["/robots.txt", "/0", "/0", "/robots.txt", "/0"]);
}
