//! What a scrape adds to its origin's own time, and how the server bears many callers.

use std::time::Instant;

use pgtrawl_bench::{median, synthetic_site};
use pgtrawl_testkit::{ApiServer, Site};
use serde_json::json;

use crate::{Bench, table};

const PAGES: usize = 200_000;
const LATENCY_MS: u64 = 50;
const SCRAPES: usize = 100;
const CALLERS: usize = 50;
const SCRAPES_PER_CALLER: usize = 4;

/// Milliseconds, unless it failed.
fn scrape(api: &ApiServer, site: &Site, number: usize) -> Option<f64> {
    let began = Instant::now();
    let (status, reply) = api.call("POST /v2/scrape", &json!({"url": site.url(&format!("/{number}"))}));
    (status == 200 && reply["data"]["markdown"].is_string()).then(|| began.elapsed().as_secs_f64() * 1000.0)
}

pub(crate) fn scrapes(bench: &Bench) {
    let title = format!("Scrapes of 30 KB pages from a host that takes {LATENCY_MS} ms, with a cap of 4");
    table(
        &title,
        &["Beside them", "Added ms, median", "Added ms, 95%", "50 callers: errors", "Scrapes/s", "Peak in flight"],
    );
    for (name, other_hosts, shares_host) in [
        ("Nothing", 0, false),
        ("A large run on four other hosts", 4, false),
        ("A large run on the same host", 0, true),
    ] {
        let sandbox = bench.sandbox();
        let site = synthetic_site(PAGES, 0, LATENCY_MS);
        let others: Vec<Site> = (1..=other_hosts).map(|seed| synthetic_site(PAGES, seed, LATENCY_MS)).collect();
        let crawled: Vec<&Site> = others.iter().chain(shares_host.then_some(&site)).collect();
        let seeds: Vec<String> = crawled.iter().map(|site| site.url("/0")).collect();
        let mut nightly = (!seeds.is_empty()).then(|| sandbox.start(&format!("ingest {} --depth 9", seeds.join(" "))));
        crawled.iter().for_each(|site| site.wait_for(100));
        let api = ApiServer::start(&sandbox, "--allow-private");

        let added = |number| scrape(&api, &site, number).unwrap() - LATENCY_MS as f64;
        let mut added: Vec<f64> = (PAGES - SCRAPES..PAGES).map(added).collect();
        added.sort_by(f64::total_cmp);

        let began = Instant::now();
        let errors_of = |caller: usize| {
            let numbers = (0..SCRAPES_PER_CALLER).map(|at| PAGES / 2 + caller * SCRAPES_PER_CALLER + at);
            numbers.filter(|number| scrape(&api, &site, *number).is_none()).count()
        };
        let errors: usize = std::thread::scope(|scope| {
            let callers: Vec<_> = (0..CALLERS).map(|caller| scope.spawn(move || errors_of(caller))).collect();
            callers.into_iter().map(|caller| caller.join().unwrap()).sum()
        });
        let rate = (CALLERS * SCRAPES_PER_CALLER) as f64 / began.elapsed().as_secs_f64();
        assert!(nightly.as_mut().is_none_or(|run| run.is_running()), "the large run ended too soon");
        let slow = added[SCRAPES * 95 / 100];
        let peak = site.peak();
        println!("| {name} | {:.0} | {slow:.0} | {errors} | {rate:.0} | {peak} |", median(added));
    }
}
