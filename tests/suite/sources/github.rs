//! `pgtrawl github`, against the stand-in API.

use pgtrawl_testkit::{
    GithubApi, Hit, Quota, Response, Sandbox, Site, github_error, repositories, repository, wait_until,
};
use serde_json::{Value, json};

const RAW: &str = "data/raw/2026-W24.json";
const STARS: &str = "data/snapshots/2026-W24-stars.json";

pub(crate) fn sandbox() -> Sandbox {
    let mut sandbox = crate::sandbox();
    sandbox.set("GITHUB_TOKEN", GithubApi::TOKEN);
    sandbox
}

pub(crate) fn window(api: &Site) -> String {
    format!("--since 2026-06-06 --as-of 2026-06-13 --api-url {}", api.origin)
}

pub(crate) fn read(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

pub(crate) fn secondary_limit() -> Response {
    github_error(403, "You have exceeded a Secondary Rate Limit").header("retry-after", "2")
}

fn crawl(api: &Site) -> String {
    format!("github {}", window(api))
}

fn column(records: &Value, key: &str) -> Value {
    records.as_array().unwrap().iter().map(|record| record[key].clone()).collect()
}

fn with(mut item: Value, changes: Value) -> Value {
    item.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    item
}

fn calls_to(api: &Site, part: &str) -> Vec<Hit> {
    api.hits().into_iter().filter(|hit| hit.target.contains(part)).collect()
}

fn incomplete(answer: Response) -> Response {
    let mut page: Value = serde_json::from_slice(&answer.body).unwrap();
    page["incomplete_results"] = true.into();
    page["items"].as_array_mut().unwrap().truncate(1);
    Response { body: page.to_string().into(), ..answer }
}

#[test]
fn the_payload_is_filtered_ranked_and_costs_one_call_for_each_name() {
    let sandbox = sandbox();
    let old = "2020-01-01T00:00:00Z";
    let api = GithubApi::new(vec![
        with(repository("z/first", 90), json!({"topics": ["Rust", "cli"], "license": {"spdx_id": "", "name": "Own"}})),
        with(repository("a/second", 90), json!({"topics": ["wasm", "rust"], "description": " é\u{2028}\u{1} "})),
        with(repository("o/unknown", 900), json!({"created_at": old})),
        with(repository("o/fallen", 300), json!({"created_at": old})),
        with(repository("o/bare", 500), json!({"readme": false})),
        with(repository("o/copy", 400), json!({"fork": true})),
        with(repository("o/starless", 0), json!({"stargazers_count": null})),
    ])
    .serve();
    sandbox.write("data/snapshots/2026-W25-stars.json", r#"{"week": "2026-W25", "stars": {"z/first": 1}}"#);
    sandbox.write("data/snapshots/2026-W23-stars.json", "[]");
    sandbox.write("data/snapshots/2026-W22-stars.json", r#"{"stars": {"z/first": 80, "o/fallen": 350}}"#);
    sandbox.write("data/snapshots/2026-W21-stars.json", r#"{"stars": {"o/unknown": 1}}"#);
    let summary = sandbox.ok(&format!("{} --json", crawl(&api))).tells("counts from 2026-W22").json();

    let payload = read(&sandbox, RAW);
    let trending = &payload["trending_repos"];
    let metadata = &payload["metadata"];
    assert_eq!(column(&payload["new_repos"], "full_name"), json!(["z/first", "a/second", "o/starless"]));
    assert_eq!(column(trending, "name"), json!(["second", "first", "fallen", "unknown", "starless"]));
    assert_eq!(column(trending, "stars_gained"), json!([90, 10, 0, null, null]));
    assert_eq!(column(&payload["signals"]["top_topics"], "topic"), json!(["rust", "cli", "wasm"]));
    assert_eq!(trending[1]["license"], "Own");
    assert_eq!(metadata["filter_summary"]["new_repos"].to_string(), r#"{"missing_readme":1,"fork":1}"#);
    assert_eq!(metadata["prior_snapshot"]["week"], "2026-W22");
    assert!(sandbox.read(RAW).contains("\n      \"description\": \" é\u{2028}\\u0001 \",\n"));
    assert_eq!(read(&sandbox, STARS)["repository_count"], 6, "filtered repositories are in the snapshot");
    assert_eq!((api.hits().len(), api.repeats()), (8, 0));
    assert_eq!((&summary["requests"], &summary["verified"]), (&json!(8), &json!(true)));
    assert!(!sandbox.database().holds(GithubApi::TOKEN));
}

#[test]
fn an_enterprise_api_is_paged_by_its_links_up_to_max_results() {
    let sandbox = sandbox();
    let forks = repositories(320).into_iter().map(|item| with(item, json!({"fork": true})));
    let api = GithubApi { root: "/api/v3", ..GithubApi::new(forks.collect()) }.serve();
    sandbox.ok(&format!("{}/api/v3", crawl(&api)));
    assert_eq!(read(&sandbox, STARS)["repository_count"], 250);
    assert_eq!((api.hits().len(), calls_to(&api, "&linked").len()), (6, 4));
}

#[test]
fn secondary_queries_run_only_when_the_primary_ones_find_too_few() {
    let sandbox = sandbox();
    let tagged = |name, topic| with(repository(name, 60), json!({"topics": [topic]}));
    let api = GithubApi::new(vec![tagged("o/a", "ai"), tagged("o/b", "ml")]).serve();
    for (least, names) in [(2, json!(["a"])), (3, json!(["a", "b"]))] {
        let queries = "primary: ['topic:ai', 'topic:ai pushed:{last_week}..{today}'], secondary: ['topic:ml']";
        sandbox.write("topic.yml", format!("queries: {{{queries}}}\nquality: {{min_repos_per_week: {least}}}"));
        sandbox.ok(&format!("{} --config topic.yml --topic AI", crawl(&api)));
        let payload = read(&sandbox, "data/raw/ai/2026-W24.json");
        assert_eq!((column(&payload["new_repos"], "name"), &payload["trending_repos"]), (names, &json!([])));
        assert_eq!(payload["metadata"]["filter_summary"]["new_repos"], json!({"duplicate": 1}));
    }
    assert_eq!(calls_to(&api, "ml").len(), 1);
}

#[test]
fn incomplete_results_server_errors_and_dropped_connections_are_tried_again() {
    let sandbox = sandbox();
    let api = GithubApi::new(repositories(3)).serve_with(|hit, earlier, answer| match earlier {
        0 if hit.target.contains("search") => incomplete(answer),
        0 if hit.target.contains("r0") => github_error(502, "Server Error"),
        0 if hit.target.contains("r1") => {
            Response { repeat: Some((1, Default::default())), ..answer }.header("content-length", "999")
        }
        _ => answer,
    });
    sandbox.ok(&crawl(&api));
    assert_eq!(column(&read(&sandbox, RAW)["new_repos"], "name"), json!(["r0", "r1", "r2"]));
    assert_eq!(api.repeats(), 4);
}

#[test]
fn what_fails_six_times_is_a_partial_failure_and_that_payload_is_never_reused() {
    let sandbox = sandbox();
    let api = GithubApi::new(repositories(2)).serve_with(|hit, earlier, answer| match earlier {
        ..6 if hit.target.contains("pushed") => incomplete(answer),
        ..6 if hit.target.contains("r1") => github_error(500, "Server Error"),
        _ => answer,
    });
    sandbox.run(&crawl(&api)).exits(1).tells("incomplete_results").tells("the README of o/r1: HTTP 500");
    let payload = read(&sandbox, RAW);
    assert_eq!(column(&payload["trending_repos"], "name"), json!(["r0"]), "the incomplete page is used");
    assert_eq!(payload["metadata"]["filter_summary"]["new_repos"], json!({"readme_lookup_failed": 1}));
    assert_eq!([calls_to(&api, "pushed").len(), calls_to(&api, "r1").len()], [6, 6]);
    sandbox.ok(&crawl(&api));
    assert_eq!(column(&read(&sandbox, RAW)["trending_repos"], "name"), json!(["r0", "r1"]));
}

#[test]
fn a_saml_refusal_or_a_takedown_is_final_for_that_repository_alone() {
    let sandbox = sandbox();
    let api = GithubApi::new(repositories(4)).serve_with(|hit, _, answer| match &*hit.target {
        "/repos/o/r2/readme" => {
            let body = json!({"message": "Repository access blocked", "block": {"reason": "tos"}});
            Response { body: body.to_string().into(), ..Response::status(403) }
        }
        "/repos/o/r0/readme" => github_error(403, "Not authorised").header("x-github-sso", "required"),
        "/repos/o/r1/readme" => github_error(451, "Repository access blocked"),
        _ => answer,
    });
    sandbox.ok(&crawl(&api));
    let dropped = &read(&sandbox, RAW)["metadata"]["filter_summary"]["trending_repos"];
    assert_eq!((dropped, api.repeats()), (&json!({"saml_protected": 1, "access_blocked": 2}), 0));
}

#[test]
fn a_redirect_is_followed_only_within_the_apis_origin() {
    let sandbox = sandbox();
    let elsewhere = Site::new(|_| Response::status(200));
    let away = elsewhere.url("/readme");
    let api = GithubApi::new(repositories(2)).serve_with(move |hit, _, answer| match &*hit.target {
        "/repos/o/r0/readme" => Response::status(301).header("location", "/repositories/7/readme"),
        "/repositories/7/readme" => Response::ok("application/json", "{}"),
        "/repos/o/r1/readme" => Response::redirect(&away),
        _ => answer,
    });
    sandbox.run(&crawl(&api)).exits(1).tells("where the token may not go");
    let payload = read(&sandbox, RAW);
    assert_eq!((column(&payload["new_repos"], "name"), elsewhere.hits().len()), (json!(["r0"]), 0));
    assert_eq!(payload["metadata"]["api_calls_used"], 5);
}

#[test]
fn a_spent_quota_is_waited_out_without_a_refused_call() {
    let sandbox = sandbox();
    let api = GithubApi { core: Quota { limit: 2, seconds: 3 }, ..GithubApi::new(repositories(5)) }.serve();
    sandbox.ok(&format!("{} --per-host 1", crawl(&api)));
    assert_eq!(api.hits().len(), 7);
    let paused = sandbox.database().sql("select distinct host from pgtrawl.events where kind = 'pause'");
    assert!(paused.starts_with("the core quota") && paused.lines().count() == 1, "{paused}");
}

#[test]
fn a_secondary_limit_stops_the_crawl_and_the_same_command_finishes_it_after_the_pause() {
    let sandbox = sandbox();
    let api = GithubApi { latency_ms: 20, ..GithubApi::new(repositories(30)) }
        .serve_with(|hit, _, answer| if hit.number == 6 { secondary_limit() } else { answer });
    let command = format!("{} --per-host 1", crawl(&api));
    sandbox.run(&command).exits(4).tells("secondary rate limit");
    assert_eq!((api.hits().len(), sandbox.path(RAW).exists()), (7, false));
    sandbox.run(&format!("{command} --max-results 5")).exits(2).tells("--restart");
    sandbox.ok(&command).tells("carrying on");
    let hits = api.hits();
    assert!((hits[7].started - hits[6].started).as_secs() >= 2, "it called during the pause");
    assert_eq!((hits.len(), read(&sandbox, RAW)["new_repos"].as_array().unwrap().len()), (33, 30));
}

#[test]
fn bad_credentials_are_not_repeated() {
    let mut sandbox = sandbox();
    let api = GithubApi::new(repositories(3)).serve();
    sandbox.set("GITHUB_TOKEN", "expired");
    sandbox.run(&format!("{} --per-host 1", crawl(&api))).exits(1).tells("set a valid GITHUB_TOKEN");
    assert_eq!(api.hits().len(), 1);
}

#[test]
fn a_repeat_reuses_the_days_payload_or_else_sends_etags() {
    let mut sandbox = sandbox();
    let api = GithubApi::new(repositories(4)).serve();
    let repeat = |sandbox: &Sandbox, flags: &str| {
        api.forget();
        sandbox.ok(&format!("{} {flags}", crawl(&api)));
        let statuses: Vec<u16> = api.hits().iter().map(|hit| hit.answered.unwrap().1).collect();
        (statuses, read(sandbox, RAW))
    };
    let (_, first) = repeat(&sandbox, "");
    for (flags, status) in
        [("--run-started-at 2020-01-01", 304), ("--current-code-sha new", 304), ("--force-refresh", 200)]
    {
        let (statuses, payload) = repeat(&sandbox, flags);
        assert_eq!(statuses, [status; 6], "{flags}");
        assert_eq!(payload["metadata"]["artifact_checksum"], first["metadata"]["artifact_checksum"]);
    }
    let same_day = format!("--run-started-at {}", read(&sandbox, RAW)["crawled_at"].as_str().unwrap());
    sandbox.env.remove("GITHUB_TOKEN");
    let (statuses, payload) = repeat(&sandbox, &same_day);
    assert_eq!((statuses.len(), &payload["metadata"]["same_day_reuse"]["status"]), (0, &json!("reused")));
    sandbox.write(RAW, sandbox.read(RAW).replace("A tool", "Edited"));
    sandbox.run(&format!("{} {same_day}", crawl(&api))).exits(1).tells("GITHUB_TOKEN is not set");
}

#[test]
fn a_worker_in_another_process_takes_jobs_under_the_same_cap() {
    let sandbox = sandbox();
    let api = GithubApi { latency_ms: 50, ..GithubApi::new(repositories(60)) }.serve();
    let _worker = sandbox.start("worker");
    let workers = "select count(*) from pg_tables where schemaname = 'pgtrawl' and tablename = 'workers'";
    wait_until("the worker is up", || sandbox.database().count(workers) == 1);
    sandbox.ok(&format!("{} --concurrency 1 --per-host 3", crawl(&api)));
    assert_eq!((api.peak(), api.hits().len()), (3, 62));
}

#[test]
fn a_users_corpus_of_the_same_name_is_left_alone() {
    let sandbox = sandbox();
    let site = pgtrawl_testkit::mesh(2, 1).serve(0);
    sandbox.ok(&format!("ingest {} --corpus github", site.url("/0")));
    sandbox.run(&crawl(&site)).exits(2).tells("holds other sources");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.documents"), 2);
}

#[test]
fn bad_input_is_named_before_any_call() {
    let sandbox = sandbox();
    let api = GithubApi::new(Vec::new()).serve();
    sandbox.write("empty.yml", "topic: {id: x}");
    sandbox.write("odd.yml", "queries: {primary: 3}");
    let cases = [
        ("--as-of 2026-02-30", "2026-06-13"),
        ("--since 2026-06-14 --as-of 2026-06-13", "before --since"),
        ("--topic ../x", "letters"),
        ("--shards 2", "from 3"),
        ("--config absent.yml", "absent.yml"),
        ("--config empty.yml", "no queries"),
        ("--config odd.yml", "correct the YAML"),
        ("--output .", "not a regular file"),
    ];
    for (flags, complaint) in cases {
        sandbox.run(&format!("github --api-url {} {flags}", api.origin)).exits(2).tells(complaint);
    }
    assert_eq!(api.hits().len(), 0);
}
