//! Budgets, deadlines, hostile answers, and where requests and secrets may go.

use std::time::Duration;

use pgtrawl_testkit::{Pages, Response, mesh, page};

use crate::sandbox;

#[test]
fn a_budget_is_never_exceeded_by_any_number_of_workers_and_the_run_resumes() {
    let sandbox = sandbox();
    let site = mesh(120, 1).serve(5);
    sandbox.ok(&format!("enqueue {} --budget 37 --per-host 16", site.url("/0")));
    sandbox.workers(4, "").into_iter().for_each(|worker| drop(worker.finish().exits(0)));
    assert_eq!(site.hits().len(), 37);
    assert_eq!(sandbox.run("finalize --out out --json").exits(4).tells("budget").json()["complete"], false);
    assert!(!sandbox.path("out/manifest.jsonl").exists());
    sandbox.ok(&format!("ingest {} --out out", site.url("/0")));
    assert_eq!((sandbox.documents("out").len(), site.repeats()), (120, 0));
    assert_eq!(sandbox.database().sql("select kind from pgtrawl.events order by at"), "stop\nresume");
}

#[test]
fn a_budget_that_is_just_enough_does_not_stop_the_run() {
    let sandbox = sandbox();
    let site = mesh(30, 1).serve(0);
    sandbox.ok(&format!("ingest {} --budget 31", site.url("/0")));
    sandbox.run(&format!("sequential {} --budget 30", site.url("/0"))).exits(4).tells("budget");
}

#[test]
fn a_deadline_stops_the_run_and_the_same_command_resumes_it() {
    let sandbox = sandbox();
    let site = mesh(100, 1).serve(100);
    sandbox.run(&format!("ingest {} --deadline 700ms", site.url("/0"))).exits(4).tells("deadline");
    assert_eq!(sandbox.database().sql("select state from pgtrawl.progress"), "stopped");
    assert_eq!(sandbox.ok(&format!("ingest {} --json", site.url("/0"))).json()["documents"], 100);
    assert_eq!(site.repeats(), 0);
}

#[test]
fn a_hostile_answer_costs_one_failed_page() {
    let stream = |chunk: usize, pause| Response {
        repeat: Some((2000, Duration::from_millis(pause))),
        ..Response::html(vec![b'x'; chunk])
    };
    let bomb = pgtrawl_model::PackedBody::new(&vec![b'x'; 50 << 20]).zstd;
    let pages = Pages::from([
        ("/", page("home", &["/endless", "/drip", "/bomb", "/loop", "/deep", "/garbled"])),
        ("/endless", stream(1 << 16, 0)),
        ("/drip", stream(1, 100)),
        ("/bomb", Response::html(bomb).header("content-encoding", "zstd")),
        ("/loop", Response::redirect("/loop")),
        ("/deep", Response::html("<div>".repeat(100_000))),
        ("/garbled", Response::html("not gzip").header("content-encoding", "gzip")),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {} --timeout 2s --max-bytes 1MiB --out out --format markdown", site.url("/")));
    assert_eq!(sandbox.paths("out", &site.origin), ["/", "/deep"]);
    let reason =
        |path| sandbox.database().sql(&format!("select reason from pgtrawl.failures where url = '{}'", site.url(path)));
    for (path, cause) in
        [("/endless", "--max-bytes"), ("/bomb", "--max-bytes"), ("/drip", "--timeout"), ("/loop", "loop")]
    {
        assert!(reason(path).contains(cause), "{path}: {}", reason(path));
    }
}

#[test]
fn a_custom_header_goes_to_its_own_host_only_and_a_secret_one_is_never_stored() {
    let mut sandbox = sandbox();
    let elsewhere = Pages::from([("/", page("landing", &[]))]).serve(0);
    let own = Pages::from([("/", Response::redirect(&elsewhere.url("/")))]).serve(0);
    sandbox.write(
        "pgtrawl.toml",
        format!("[hosts.'{}'.headers]\nX-Team = 'docs'\nAuthorization = {{ env = 'PASS' }}", own.host),
    );
    sandbox.set("PASS", "Bearer plum-tree");
    let output = sandbox.ok(&format!("ingest {} --log-level debug", own.url("/")));
    assert!(
        own.hits()
            .iter()
            .all(|hit| hit.headers["authorization"] == "Bearer plum-tree" && hit.headers["x-team"] == "docs")
    );
    assert_eq!(elsewhere.page_targets(), ["/"]);
    assert!(
        elsewhere
            .hits()
            .iter()
            .all(|hit| !hit.headers.contains_key("authorization") && !hit.headers.contains_key("x-team"))
    );
    assert!(!output.stderr.contains("plum-tree") && !sandbox.database().holds("plum-tree"));
}

#[test]
fn requests_go_through_the_proxy_that_the_usual_variables_name() {
    let mut sandbox = sandbox();
    let site = mesh(1, 1).serve(0);
    let seed = site.url("/0");
    let proxy = Pages::from([(seed.as_str(), page("by proxy", &[]))]).serve(0);
    sandbox.set("HTTP_PROXY", &proxy.origin);
    sandbox.ok(&format!("ingest {seed}"));
    assert_eq!((proxy.hits().len(), site.hits().len()), (2, 0));
    sandbox.set("NO_PROXY", &site.host);
    sandbox.ok(&format!("ingest {seed}"));
    assert_eq!((proxy.hits().len(), site.hits().len()), (2, 2));
}
