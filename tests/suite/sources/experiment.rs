//! `pgtrawl experiment`: its files, its guardrails and its verdicts.

use std::sync::atomic::{AtomicUsize, Ordering};

use pgtrawl_testkit::{GithubApi, Hit, Response, Sandbox, Signal, Site, github_error, mesh, repositories};
use serde_json::{Value, json};

use crate::sources::github::{read, sandbox, secondary_limit, window};

const REPOSITORIES: u64 = 10;
/// Two searches, and a README for each repository.
const BASELINE_CALLS: usize = 12;

/// An API that is slow in the baseline alone, so that no verdict depends on the speed of the machine.
fn api(fault: impl Fn(&Hit, usize, Response) -> Response + Send + Sync + 'static) -> Site {
    GithubApi::new(repositories(REPOSITORIES)).serve_with(move |hit, earlier, answer| match earlier {
        0 => answer.after(1000),
        _ => fault(hit, earlier - 1, answer),
    })
}

/// The report, after checking the exit code and that nothing is left in the database.
#[track_caller]
fn experiment(sandbox: &Sandbox, flags: &str, code: i32) -> Value {
    let line = sandbox.run(&format!("experiment --output-dir trials {flags}")).exits(code).json();
    let report = read(sandbox, line["report_path"].as_str().unwrap());
    assert_eq!(line["verdict"], report["verdict"]);
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.progress where corpus <> 'default'"), 0);
    report
}

fn events(report: &Value) -> Vec<String> {
    let describe = |event: &Value| format!("{} {}", event["kind"].as_str().unwrap(), event["shard"].as_str().unwrap());
    report["guardrail_events"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn both_runs_are_cold_and_moving_stars_are_drift_rather_than_instability() {
    let sandbox = sandbox();
    let api = api(|_, _, answer| {
        Response::ok("application/json", String::from_utf8_lossy(&answer.body).replace(":5000", ":5001"))
    });
    sandbox.write("trials/shard-435-run-041/report.json", "{}");
    let report = experiment(&sandbox, &window(&api), 0);
    assert_eq!((&report["experiment_id"], &report["verdict"]), (&json!("shard-435-run-042"), &json!("pass")));
    assert_eq!((&report["comparison"]["api_growth_pct"], &report["shard"]["shards_used"]), (&json!(0.0), &json!(3)));
    assert_eq!(report["drift"], json!({"added": 0, "removed": 0, "changed": 2}));
    let hits = api.hits();
    assert!(hits.len() == 2 * BASELINE_CALLS && hits.iter().all(|hit| !hit.headers.contains_key("if-none-match")));
    assert!(hits[..BASELINE_CALLS].is_sorted_by(|a, b| a.answered.unwrap().0 <= b.started), "the baseline overlapped");
    for (side, stars) in [("baseline", 5000), ("shard", 5001)] {
        let file = |kind| read(&sandbox, &format!("trials/shard-435-run-042/{side}-{kind}.json"));
        assert_eq!(
            (&file("raw")["new_repos"][0]["stars"], &file("stars")["stars"]["o/r0"]),
            (&json!(stars), &json!(stars))
        );
    }
    assert!(!sandbox.path("data").exists());
}

#[test]
fn a_shard_that_runs_out_of_time_hands_its_work_to_another() {
    let sandbox = sandbox();
    let api = GithubApi::new(repositories(REPOSITORIES)).serve_with(|hit, earlier, answer| {
        if earlier == 1 && hit.target.contains("pushed") { answer.after(60_000) } else { answer }
    });
    let report = experiment(&sandbox, &format!("{} --wall-clock-budget 8 --api-budget-multiplier 2", window(&api)), 1);
    for event in ["wall_clock_budget trending-search", "work_redistributed trending-search"] {
        assert!(events(&report).contains(&event.to_owned()), "{report}");
    }
    assert_eq!(
        (&report["shard"]["repos_trending"], &report["comparison"]["output_stable"]),
        (&json!(10), &json!(true))
    );
    assert_eq!(report["verdict"], "fail", "the run is whole, but slower than the baseline");
}

#[test]
fn work_that_outlasts_every_shard_is_inconclusive_and_no_gain() {
    let sandbox = sandbox();
    let api = GithubApi::new(repositories(REPOSITORIES)).serve_with(|hit, earlier, answer| {
        if earlier > 0 && hit.target.contains("r3") { answer.after(60_000) } else { answer }
    });
    let report = experiment(&sandbox, &format!("{} --wall-clock-budget 2", window(&api)), 4);
    assert!(events(&report).contains(&"wall_clock_budget validate-1".to_owned()), "{report}");
    assert_eq!((&report["verdict"], &report["comparison"]["speedup_pct"]), (&json!("inconclusive"), &Value::Null));
}

#[test]
fn the_shards_share_one_budget_of_calls() {
    let sandbox = sandbox();
    let api = GithubApi::new(repositories(REPOSITORIES)).serve_with(|hit, earlier, answer| {
        if earlier > 0 && hit.target.contains("readme") { github_error(502, "Server Error") } else { answer }
    });
    let report = experiment(&sandbox, &format!("{} --shards 4 --api-budget-multiplier 1.3", window(&api)), 4);
    assert_eq!(events(&report), ["api_budget_cap all"]);
    assert_eq!(report["guardrail_events"][0]["details"], json!({"api_calls_used": 15, "api_hard_cap": 15}));
    assert_eq!(api.hits().len(), BASELINE_CALLS + 15);
}

#[test]
fn one_shards_backoff_holds_the_others_and_extra_calls_fail_the_verdict() {
    let sandbox = sandbox();
    let api = api(|hit, _, answer| match hit.number - BASELINE_CALLS {
        0 | 5 => github_error(429, "Slow down").header("retry-after", "1"),
        _ => answer,
    });
    let report =
        experiment(&sandbox, &format!("{} --shards 4 --per-host 1 --api-budget-multiplier 2", window(&api)), 1);
    let hits = api.hits().split_off(BASELINE_CALLS);
    assert!([0, 5].iter().all(|at| (hits[at + 1].started - hits[*at].started).as_secs() >= 1), "a shard did not wait");
    assert!(events(&report).iter().all(|event| event.starts_with("rate_limit_backoff")), "{report}");
    assert_eq!(
        (&report["shard"]["rate_limit_events"], &report["comparison"]["api_growth_pct"]),
        (&json!(2), &json!(16.67))
    );
}

#[test]
fn a_secondary_limit_aborts_the_rest_and_fails_only_a_sharded_run() {
    for (at, code, shard) in [(4, 4, "baseline"), (BASELINE_CALLS + 4, 1, "validate-1")] {
        let sandbox = sandbox();
        let api = GithubApi::new(repositories(REPOSITORIES))
            .serve_with(move |hit, _, answer| if hit.number == at { secondary_limit() } else { answer });
        let report = experiment(&sandbox, &format!("{} --per-host 1 --runs 3", window(&api)), code);
        assert_eq!(events(&report), [format!("secondary_rate_limit {shard}")]);
        assert_eq!(report["comparison"]["secondary_rate_limit_regression"], code == 1);
        assert_eq!(api.hits().len(), at + 1);
    }
}

#[test]
fn sources_are_measured_in_rounds_beside_a_corpus_that_stays_as_it_is() {
    let sandbox = crate::sandbox();
    let pages = mesh(8, 1);
    let passes = AtomicUsize::new(0);
    let site = Site::new(move |hit| {
        passes.fetch_add(usize::from(hit.target == "/robots.txt"), Ordering::SeqCst);
        let is_sharded = passes.load(Ordering::SeqCst) % 2 == 1;
        pages.get(&hit.target).after(if is_sharded { 0 } else { 700 })
    });
    sandbox.ok(&format!("ingest {} --out out", site.url("/0")));
    let report = experiment(&sandbox, &format!("{} --runs 3 --experiment-id mine", site.url("/0")), 0);
    let speedup = |run: &Value| run["comparison"]["speedup_pct"].as_f64().unwrap();
    let mut speedups: Vec<f64> = report["runs"].as_array().unwrap().iter().map(speedup).collect();
    speedups.sort_by(f64::total_cmp);
    assert_eq!((speedups.len(), speedups[1], &report["shard"]["documents"]), (3, speedup(&report), &json!(8)));
    assert_eq!(
        sandbox.read("trials/mine/run-3/baseline-manifest.jsonl"),
        sandbox.read("trials/mine/shard-manifest.jsonl")
    );
    sandbox.ok("export --out again");
    assert_eq!(sandbox.documents("again"), sandbox.documents("out"));
}

#[test]
fn an_interrupted_experiment_leaves_no_run() {
    let sandbox = sandbox();
    let api = api(|_, _, answer| answer);
    let mut running = sandbox.start(&format!("experiment {}", window(&api)));
    api.wait_for(1);
    running.signal(Signal::INT);
    running.finish().exits(130);
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.progress"), 0);
}

#[test]
fn bad_usage_exits_with_2() {
    let sandbox = sandbox();
    let api = GithubApi::new(Vec::new()).serve();
    sandbox.run(&format!("experiment --api-url {}", api.origin)).exits(2).tells("--since and --as-of");
    for flags in
        ["--shards 2", "--wall-clock-budget 0", "--api-budget-multiplier 0.9", "--runs 0", "--experiment-id ../x"]
    {
        sandbox.run(&format!("experiment {} {flags}", window(&api))).exits(2);
    }
    assert_eq!(api.hits().len(), 0);
}
