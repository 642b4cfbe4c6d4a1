//! `pause`, `resume`, `cancel`, `retry` and `cap`.

use pgtrawl_testkit::{Pages, Response, mesh, page, wait_until};

use crate::sandbox;

#[test]
fn a_paused_run_sends_nothing_and_resumes_without_fetching_a_page_twice() {
    let sandbox = sandbox();
    let site = mesh(300, 1).serve(100);
    let ingest = sandbox.start(&format!("ingest {} --per-host 2", site.url("/0")));
    site.wait_for(5);
    sandbox.ok("pause");
    sandbox.ok("pause");
    ingest.finish().exits(4).tells("paused");
    let sent = site.hits().len();
    sandbox.ok("worker --until-idle");
    assert_eq!(site.hits().len(), sent);
    assert!(sandbox.ok("status").stdout.contains("`pgtrawl resume`"));
    sandbox.ok(&format!("cap {} 16", site.host));
    sandbox.ok("resume").tells("no worker is live");
    assert_eq!(sandbox.finish(sandbox.workers(1, ""))["documents"], 300);
    assert_eq!(site.repeats(), 0);
    for command in ["pause", "resume", "cancel"] {
        sandbox.run(command).exits(1).tells("is published");
    }
}

#[test]
fn resume_grants_the_same_budget_again_or_a_new_one() {
    let sandbox = sandbox();
    let site = mesh(40, 1).serve(0);
    sandbox.run(&format!("ingest {} --budget 5", site.url("/0"))).exits(4);
    for (resume, sent) in [("resume", 10), ("resume --budget 7", 17)] {
        sandbox.ok(resume);
        sandbox.ok("worker --until-idle");
        assert_eq!(site.hits().len(), sent);
    }
}

#[test]
fn cancelling_ends_the_run_and_keeps_the_published_corpus() {
    let pages = mesh(5, 1);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    let slow = mesh(3000, 1).serve(200);
    let ingest = sandbox.start(&format!("ingest {} {}", site.url("/0"), slow.url("/0")));
    slow.wait_for(3);
    sandbox.ok("cancel");
    ingest.finish().exits(1).tells("cancelled");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.documents"), 5);
    assert_eq!(sandbox.database().count("select sum(queued) from pgtrawl.progress"), 0);
}

#[test]
fn retry_requests_only_the_failed_pages_and_what_they_lead_to() {
    let pages = Pages::from([
        ("/", page("home", &["/good", "/flaky", "/gone"])),
        ("/good", page("good", &[])),
        ("/flaky", Response::status(403)),
        ("/behind", page("behind", &["/good"])),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {} --out out", site.url("/")));
    pages.set("/flaky", page("flaky", &["/behind"]));
    site.forget();
    let summary = sandbox.ok("retry --out out --json").json();
    let mut targets: Vec<String> = site.hits().into_iter().map(|hit| hit.target).collect();
    targets.sort();
    assert_eq!(targets, ["/behind", "/flaky", "/gone"]);
    assert_eq!(["requests", "added", "failed"].map(|name| summary[name].as_u64().unwrap()), [3, 2, 1]);
    sandbox.ok(&format!("sequential {} --out reference", site.url("/")));
    assert_eq!(sandbox.read("out/manifest.jsonl"), sandbox.read("reference/manifest.jsonl"));

    pages.set("/gone", page("back", &[]));
    sandbox.ok("retry --enqueue-only");
    sandbox.ok("retry --enqueue-only");
    assert_eq!(sandbox.finish(sandbox.workers(1, ""))["requests"], 1);
    site.forget();
    sandbox.ok("retry").tells("no page failed");
    assert_eq!((site.hits().len(), sandbox.database().count("select count(*) from pgtrawl.progress")), (0, 3));
}

#[test]
fn retry_mends_a_failed_run_and_refuses_an_unfinished_one() {
    let pages = Pages::from([("/", Response::status(403))]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.run(&format!("ingest {}", site.url("/"))).exits(1);
    pages.set("/", page("home", &[]));
    assert_eq!(sandbox.ok("retry --json").json()["documents"], 1);
    sandbox.ok(&format!("enqueue {}", site.url("/")));
    sandbox.run("retry").exits(1).tells("unfinished run");
}

#[test]
fn a_cap_can_be_raised_and_lowered_while_workers_fetch() {
    let sandbox = sandbox();
    let site = mesh(5000, 1).serve(100);
    sandbox.run(&format!("cap {} 3", site.host)).exits(1).tells("--per-host");
    sandbox.ok(&format!("enqueue {} --per-host 2", site.url("/0")));
    let _workers = sandbox.workers(2, "");
    site.wait_for(10);
    assert!(site.peak() <= 2);
    sandbox.ok(&format!("cap {} 6", site.url("/0")));
    wait_until("the new cap is used", || site.peak() == 6);
    sandbox.ok(&format!("cap {} 1", site.host));
    wait_until("the slots are back", || sandbox.database().count("select in_flight from pgtrawl.host_activity") <= 1);
    assert_eq!(site.peak(), 6);
    site.forget();
    site.wait_for(8);
    assert_eq!(site.peak(), 1);
    sandbox.ok("cap mistyped.localhost 2").tells("no run has met");
    sandbox.run(&format!("cap {} 0", site.host)).exits(2);
}

#[test]
fn a_cap_outlasts_a_pause_but_neither_other_caps_nor_its_run() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    let (enqueue, set) = (format!("enqueue {}", site.url("/0")), format!("cap {} 9", site.host));
    let cap_after = |commands: &[&str]| {
        commands.iter().for_each(|command| _ = sandbox.ok(command));
        let latest = "select limits from pgtrawl.runs order by no desc limit 1";
        sandbox.database().count(&format!("select pgtrawl.cap_in(({latest}), '{}')", site.host))
    };
    assert_eq!(cap_after(&[&enqueue, &set, "pause", &enqueue]), 9);
    assert_eq!(cap_after(&[&format!("{enqueue} --per-host 2")]), 2);
    assert_eq!(cap_after(&[&set, "worker --until-idle", "finalize", &format!("refresh {}", site.url("/1"))]), 2);
}
