//! Enqueuer, workers and finalizer as separate processes.

use pgtrawl_testkit::{PgBouncer, Response, Site, free_port, mesh, page, wait_until};

use crate::sandbox;

#[test]
fn seeds_are_fetched_concurrently() {
    let sandbox = sandbox();
    let sites = [(); 3].map(|()| {
        Site::new(|hit| if hit.target == "/" { page("slow", &[]).after(1500) } else { Response::status(404) })
    });
    sandbox.ok(&format!("ingest {}", sites.each_ref().map(|site| site.url("/")).join(" ")));
    let pages = sites.map(|site| site.hits().pop().unwrap());
    let last_start = pages.iter().map(|hit| hit.started).max().unwrap();
    assert!(pages.iter().all(|hit| hit.answered.unwrap().0 > last_start), "a seed waited for another");
}

#[test]
fn a_host_never_sees_more_than_its_cap_from_several_worker_processes() {
    let sandbox = sandbox();
    let site = mesh(150, 1).serve(30);
    sandbox.ok(&format!("enqueue {} --per-host 3", site.url("/0")));
    let summary = sandbox.finish(sandbox.workers(4, ""));
    assert_eq!((site.peak(), site.repeats(), summary["documents"].as_u64()), (3, 0, Some(150)));
    assert_eq!(summary["requests"], site.hits().len());
}

#[test]
fn one_worker_and_eight_give_the_same_manifest() {
    let site = mesh(300, 2).serve(10);
    let [(one, _), (eight, workers)] = [1, 8].map(|count| {
        let sandbox = sandbox();
        sandbox.ok(&format!("enqueue {} {} --max-pages 200 --per-host 8", site.url("/0"), site.url("/7")));
        let summary = sandbox.finish(sandbox.workers(count, "--concurrency 2"));
        (sandbox.read("out/manifest.jsonl"), summary["workers"].as_u64().unwrap())
    });
    assert!(one.lines().count() >= 200 && workers > 1, "{workers} workers took part");
    assert_eq!(one, eight);
}

#[test]
fn a_failing_seed_spares_the_rest() {
    let sandbox = sandbox();
    let good = mesh(20, 1).serve(0);
    let broken = Site::new(|hit| Response::status(if hit.target == "/" { 500 } else { 404 }));
    let dead = format!("http://127.0.0.1:{}/", free_port());
    let command = format!("ingest {} {dead} {} --out out --json", broken.url("/"), good.url("/0"));
    let summary = sandbox.ok(&command).tells(&broken.url("/")).tells(&dead).json();
    assert_eq!((summary["failed_seeds"].as_u64(), sandbox.documents("out").len()), (Some(2), 20));
    assert_eq!(broken.page_targets().len(), 3, "a 500 is tried three times in all");
    sandbox.run(&format!("{command} --strict")).exits(1).tells("--strict");
}

#[test]
fn a_run_whose_every_seed_fails_publishes_nothing() {
    let sandbox = sandbox();
    let site = Site::new(|_| Response::status(404));
    sandbox.run(&format!("ingest {} --out out", site.url("/"))).exits(1).tells("every seed failed");
    assert_eq!(sandbox.database().sql("select state from pgtrawl.progress"), "failed");
    assert!(!sandbox.path("out/manifest.jsonl").exists());
}

#[test]
fn ten_enqueuers_on_an_empty_database_migrate_it_and_open_one_run() {
    let sandbox = sandbox();
    let site = mesh(1, 1).serve(0);
    let enqueuers: Vec<_> =
        (0..10).map(|_| sandbox.start(&format!("enqueue {0} {0} --json", site.url("/0")))).collect();
    let new = enqueuers.into_iter().map(|enqueuer| enqueuer.finish().exits(0).json()["new"] == true);
    assert_eq!(new.filter(|is_new| *is_new).count(), 1);
    assert_eq!(sandbox.database().sql("select count(*), sum(queued) from pgtrawl.progress"), "1|1");
}

#[test]
fn other_sources_than_the_open_runs_are_refused_until_restart() {
    let sandbox = sandbox();
    let site = mesh(5, 1).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.ok(&format!("enqueue {} --per-host 2", site.url("/0")));
    sandbox.run(&format!("enqueue {} --depth 2", site.url("/0"))).exits(2).tells("--restart");
    sandbox.run("finalize").exits(1).tells("--wait");
    sandbox.ok(&format!("ingest {} --depth 1 --restart", site.url("/1")));
    assert_eq!(
        sandbox.database().sql("select state from pgtrawl.progress order by started_at"),
        "cancelled\npublished"
    );
}

#[test]
fn finalize_waits_for_workers_that_come_later() {
    let sandbox = sandbox();
    let site = mesh(30, 1).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    let finalizer = sandbox.start("finalize --wait --out out");
    let _worker = sandbox.start("worker");
    finalizer.finish().exits(0);
    assert_eq!(sandbox.documents("out").len(), 30);
}

#[test]
fn a_few_connections_serve_any_concurrency() {
    let sandbox = sandbox();
    let mut most = 0;
    let site = mesh(400, 1).serve(200);
    let mut ingest = sandbox.start(&format!("ingest {} --concurrency 100 --per-host 100", site.url("/0")));
    let others =
        "select count(*) from pg_stat_activity where datname = current_database() and application_name = 'pgtrawl'";
    while ingest.is_running() {
        most = most.max(sandbox.database().count(others));
    }
    ingest.finish().exits(0);
    assert!(site.peak() > 30 && most <= 5, "{} requests over {most} connections", site.peak());
}

#[test]
fn a_fleet_works_through_pgbouncer_in_transaction_mode() {
    let mut sandbox = sandbox();
    let site = mesh(150, 1).serve(10);
    let bouncer = PgBouncer::before(sandbox.database());
    sandbox.set("DATABASE_URL", &bouncer.url);
    for _ in 0..2 {
        sandbox.ok(&format!("enqueue {} --per-host 3", site.url("/0")));
        assert_eq!(sandbox.finish(sandbox.workers(3, ""))["verified"], true);
    }
    assert_eq!((sandbox.documents("out").len(), site.peak()), (150, 3));
    sandbox.ok("export --format markdown --out text");
}

#[test]
fn a_binary_older_than_the_schema_refuses_to_run() {
    let sandbox = sandbox();
    let site = mesh(1, 1).serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    let worker = sandbox.start("worker");
    wait_until("the worker joined", || sandbox.database().count("select count(*) from pgtrawl.workers") == 1);
    sandbox.database().sql("insert into pgtrawl.migrations (version) values (999)");
    worker.finish().exits(1).tells("upgrade pgtrawl");
    sandbox.run("finalize").exits(1).tells("schema version 999");
}
