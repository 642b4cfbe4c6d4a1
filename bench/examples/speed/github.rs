//! What shards gain on the GitHub crawl, with and without a rate limit.

use pgtrawl_testkit::{GithubApi, repositories};

use crate::{Bench, table};

pub(crate) fn experiment(bench: &Bench) {
    let columns = ["Latency ms", "`--rate`", "Calls", "Baseline s", "Three shards s", "Time saved", "Verdict"];
    table("The GitHub crawl of 250 repositories, against a stand-in", &columns);
    for (latency_ms, rate) in [(40, 0), (40, 10), (250, 10)] {
        let mut sandbox = bench.sandbox();
        let api = GithubApi { latency_ms, ..GithubApi::new(repositories(250)) }.serve();
        sandbox.set("GITHUB_TOKEN", GithubApi::TOKEN);
        let flags = format!("--since 2026-06-06 --as-of 2026-06-13 --api-url {} --rate {rate}", api.origin);
        let line = sandbox.run(&format!("experiment {flags}")).json();
        let report: serde_json::Value =
            serde_json::from_str(&sandbox.read(line["report_path"].as_str().unwrap())).unwrap();
        let [baseline, shards] = ["baseline", "shard"].map(|side| report[side]["wall_clock_s"].as_f64().unwrap());
        println!(
            "| {latency_ms} | {rate} | {} | {baseline:.1} | {shards:.1} | {:.0}% | {} |",
            report["shard"]["api_calls"],
            line["speedup_pct"].as_f64().unwrap(),
            line["verdict"].as_str().unwrap(),
        );
    }
}
