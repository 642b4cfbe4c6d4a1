//! `pgtrawl status`, and the logs.

use pgtrawl_testkit::{Pages, Response, Sandbox, Signal, Site, mesh, page, wait_until};
use serde_json::Value;

use crate::sandbox;

/// Waits until `status` says `text`, and returns all that it then says.
fn status_with(sandbox: &Sandbox, text: &str) -> String {
    let mut said = String::new();
    wait_until(&format!("status says {text:?}"), || {
        said = sandbox.ok("status").stdout;
        said.contains(text)
    });
    said
}

#[test]
fn status_follows_a_run_from_no_worker_to_published() {
    let sandbox = sandbox();
    let site = mesh(12, 1).serve(0);
    assert!(sandbox.ok("status").stdout.contains("no run yet"));
    sandbox.ok(&format!("enqueue {} --corpus handbook", site.url("/0")));
    assert!(sandbox.ok("status").stdout.contains("no live worker"));
    sandbox.ok("worker --until-idle");
    assert!(sandbox.ok("status").stdout.contains("`pgtrawl finalize`"));
    sandbox.ok("finalize --corpus handbook");
    let said = sandbox.ok("status").stdout;
    assert!(said.contains("handbook: published") && said.contains("12 documents in 13 requests, verified"), "{said}");
    sandbox.run("status --corpus handbok").exits(1).tells("handbook");

    sandbox.ok(&format!("ingest {} --corpus handbook", site.url("/0")));
    let listed = |flags: &str| sandbox.ok(&format!("status --json {flags}")).json()["runs"].as_array().unwrap().len();
    assert_eq!((listed(""), listed("--all")), (1, 2));
}

#[test]
fn status_names_a_host_at_its_cap_with_the_pace_and_the_time_left() {
    let sandbox = sandbox();
    let site = mesh(3000, 1).serve(200);
    sandbox.ok(&format!("enqueue {} --per-host 2", site.url("/0")));
    let worker = sandbox.start("worker");
    site.wait_for(8);
    let said = status_with(&sandbox, &format!("{} is at its cap of 2", site.host));
    assert!(said.contains(&format!(":{} ", worker.id())), "{said}");
    let mut status = Value::Null;
    wait_until("status has a pace", || {
        status = sandbox.ok("status --json").json();
        status["runs"][0]["seconds_left"].as_f64().is_some_and(|left| left > 0.0)
    });
    let pace = status["runs"][0]["pages_per_s"].as_f64().unwrap();
    assert!(pace > 0.0 && pace <= 10.5, "two slots at 200 ms cannot give {pace} pages a second");
    assert_eq!((status["hosts"][0]["host"].as_str(), status["hosts"][0]["cap"].as_u64()), (Some(&*site.host), Some(2)));
}

#[test]
fn status_says_until_when_retry_after_pauses_a_host() {
    let sandbox = sandbox();
    let site = Site::new(|hit| match hit.target.as_str() {
        "/robots.txt" => Response::status(404),
        _ => Response::status(429).header("retry-after", "600"),
    });
    sandbox.ok(&format!("enqueue {}", site.url("/")));
    let _worker = sandbox.start("worker");
    let said = status_with(&sandbox, &format!("{} is paused by", site.host));
    assert!(said.contains("Retry-After") && said.contains(" until "), "{said}");
}

#[test]
fn status_lists_the_busiest_hosts_and_counts_the_rest() {
    let sandbox = sandbox();
    sandbox.write("list", (1..=25).map(|number| format!("http://127.2.0.{number}:1/\n")).collect::<String>());
    sandbox.ok("enqueue list");
    assert!(sandbox.ok("status").stdout.contains("and 15 more"));
}

#[test]
fn watching_prints_a_line_of_json_for_each_look_until_it_is_interrupted() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    let mut watcher = sandbox.start("status --watch --json");
    wait_until("the first look", || watcher.stdout().contains("\"open\""));
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    wait_until("a later look", || watcher.stdout().contains("\"published\""));
    watcher.signal(Signal::INT);
    for line in watcher.finish().exits(0).stdout.lines() {
        assert_eq!(serde_json::from_str::<Value>(line).unwrap()["runs"][0]["corpus"], "default");
    }
}

#[test]
fn logs_are_quiet_by_default_and_on_request_json_with_a_span_for_each_job() {
    let sandbox = sandbox();
    let site = Pages::from([("/", page("home", &["/a", "/gone"])), ("/a", page("a", &[]))]).serve(0);
    let ingest = format!("ingest {}", site.url("/"));
    assert!(!sandbox.ok(&ingest).stderr.contains(&site.origin));
    let logs = sandbox.ok(&format!("{ingest} --log-level info --log-format json")).stderr;
    let lines = logs.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut jobs: Vec<String> = lines
        .filter(|line| line["span"]["name"] == "job")
        .map(|line| {
            format!("{} {}", line["span"]["url"], line["fields"]["message"]).replace(&site.origin, "").replace('"', "")
        })
        .collect();
    jobs.sort();
    assert_eq!(jobs, ["/ fetched", "/a fetched", "/gone failed", "/robots.txt failed"]);
}
