//! Each fault ends in a verified run with nothing lost or doubled.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use pgtrawl_testkit::{Cluster, FaultProxy, Process, Response, Sandbox, Signal, Site, mesh, wait_until};

use crate::{BINARY, sandbox};

const PAGES: usize = 250;
const LEASE: &str = "--lease 2s";

fn enqueued(sandbox: &Sandbox) -> Site {
    let site = mesh(PAGES, 1).serve(30);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    site
}

#[track_caller]
fn assert_whole(sandbox: &Sandbox, workers: Vec<Process>) {
    assert_eq!(sandbox.finish(workers)["verified"], true);
    assert_eq!(sandbox.documents("out").len(), PAGES);
}

#[test]
fn a_killed_worker_costs_only_what_it_had_not_stored() {
    let sandbox = sandbox();
    let site = enqueued(&sandbox);
    let mut victim = sandbox.start(&format!("worker {LEASE}"));
    site.wait_for(80);
    victim.signal(Signal::KILL);
    assert_whole(&sandbox, sandbox.workers(2, LEASE));
    assert!(site.peak() <= 4 && site.repeats() < 40, "peak {}, {} repeats", site.peak(), site.repeats());
}

#[test]
fn a_frozen_worker_writes_nothing_stale_when_it_thaws() {
    let sandbox = sandbox();
    let site = enqueued(&sandbox);
    let mut workers = sandbox.workers(1, LEASE);
    site.wait_for(40);
    workers[0].signal(Signal::STOP);
    workers.extend(sandbox.workers(1, LEASE));
    site.wait_for(150);
    assert!(site.peak() <= 4);
    workers[0].signal(Signal::CONT);
    assert_whole(&sandbox, workers);
    assert_eq!(sandbox.database().sql("select count(*), count(distinct url) from pgtrawl.attempts"), "251|251");
}

#[test]
fn a_worker_cut_off_from_the_database_drops_its_sockets_before_others_take_its_slots() {
    let sandbox = sandbox();
    let pages = mesh(PAGES, 1);
    let site =
        Site::new(move |hit| pages.get(&hit.target).after(if (40..44).contains(&hit.number) { 25_000 } else { 20 }));
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    let fault_proxy = FaultProxy::to(sandbox.database());
    let mut workers = sandbox.workers(1, &format!("{LEASE} --database-url {}", fault_proxy.url));
    site.wait_for(44);
    fault_proxy.set_cut(true);
    workers.extend(sandbox.workers(1, LEASE));
    site.wait_for(120);
    fault_proxy.set_cut(false);
    assert_whole(&sandbox, workers);
    assert_eq!((site.peak(), site.hits()[40].answered), (4, None));
}

#[test]
fn workers_wait_out_a_crash_of_postgres_and_carry_on() {
    let cluster = Cluster::start();
    let sandbox = Sandbox::on(BINARY, cluster.database());
    let site = enqueued(&sandbox);
    let workers = sandbox.workers(2, LEASE);
    site.wait_for(80);
    cluster.crash();
    wait_until("the workers noticed", || {
        workers.iter().all(|worker| worker.stderr().contains("waiting for the database"))
    });
    cluster.restart();
    assert_whole(&sandbox, workers);
    assert!(site.peak() <= 4);
}

#[test]
fn sigterm_makes_a_worker_finish_or_hand_back_its_jobs() {
    let sandbox = sandbox();
    let pages = mesh(PAGES, 1);
    let site = Site::new(move |hit| pages.get(&hit.target).after(if hit.number == 30 { 25_000 } else { 20 }));
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    let mut worker = sandbox.start("worker --lease 10m");
    site.wait_for(60);
    worker.signal(Signal::TERM);
    worker.finish().exits(0);
    assert_eq!(sandbox.database().sql("select running from pgtrawl.progress"), "0");
    assert_whole(&sandbox, sandbox.workers(1, ""));
    assert_eq!(site.repeats(), 1, "only the request that outlasted the grace is made again");
}

#[test]
fn ctrl_c_ends_an_ingest_that_the_same_command_carries_on() {
    let sandbox = sandbox();
    let site = mesh(PAGES, 1).serve(20);
    let command = format!("ingest {} --out out", site.url("/0"));
    let mut ingest = sandbox.start(&command);
    site.wait_for(60);
    ingest.signal(Signal::INT);
    ingest.finish().exits(130).tells("same command");
    sandbox.ok(&command);
    assert_eq!((sandbox.documents("out").len(), site.repeats()), (PAGES, 0));
}

#[test]
fn a_page_that_kills_every_worker_fails_after_a_few_claims_and_alone() {
    let sandbox = sandbox();
    let pages = mesh(60, 1);
    let blows = Arc::new(AtomicU32::new(0));
    let struck = Arc::clone(&blows);
    let site = Site::new(move |hit| match hit.target.as_str() {
        "/25" => {
            struck.fetch_add(1, Ordering::SeqCst);
            Response::status(200).after(60_000)
        }
        target => pages.get(target).after(20),
    });
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    for deaths in 0.. {
        let mut worker = sandbox.start(&format!("worker --until-idle {LEASE}"));
        wait_until("the worker took the page or finished", || {
            blows.load(Ordering::SeqCst) > deaths || !worker.is_running()
        });
        if !worker.is_running() {
            break;
        }
        assert!(deaths < 4, "the page is still being claimed");
    }
    assert_eq!(sandbox.finish(Vec::new())["documents"], 59);
    assert!(sandbox.database().sql("select url, reason from pgtrawl.failures").contains("/25|4 workers died"));
}

/// Kills `finalize` while a trigger holds it in the middle of `write`.
fn kill_finalize_at(sandbox: &Sandbox, write: &str) {
    kill_at(sandbox, "finalize --out out", write);
}

fn kill_at(sandbox: &Sandbox, command: &str, write: &str) {
    let database = sandbox.database();
    database.sql(&format!(
        "create function stall() returns trigger language plpgsql as 'begin perform pg_sleep(600); return null; end';
         create trigger stall after {write} execute function stall()"
    ));
    let mut finalize = sandbox.start(command);
    let stalled = "from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    wait_until(write, || database.count(&format!("select count(*) {stalled}")) == 1);
    finalize.signal(Signal::KILL);
    assert_eq!(finalize.finish().code, None);
    database.sql(&format!("select pg_terminate_backend(pid) {stalled}; drop function stall cascade"));
}

#[test]
fn a_kill_at_each_step_of_finalize_and_its_export_loses_nothing() {
    let sandbox = sandbox();
    let pages = mesh(PAGES, 1);
    let site = pages.set("/200", Response::html(vec![b'x'; 200_000])).serve(0);
    sandbox.ok(&format!("enqueue {} --per-host 16", site.url("/0")));
    sandbox.ok("worker --until-idle");
    kill_finalize_at(&sandbox, "insert on pgtrawl.omissions");
    kill_finalize_at(&sandbox, "update on pgtrawl.runs for each row when (new.state = 'published')");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.documents"), 0);

    // The kernel ends a process that writes past its limit on file size: here, half-way through the files.
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", &format!("ulimit -c 0; ulimit -f 150; exec {BINARY} finalize --out out")]);
    assert_eq!(Process::spawn(limited.current_dir(sandbox.path("")).envs(&sandbox.env)).finish().code, None);
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.documents"), PAGES as u64);
    assert!(!sandbox.path("out/manifest.jsonl").exists());

    kill_finalize_at(&sandbox, "update on pgtrawl.runs for each row when (old.owes_files and not new.owes_files)");
    sandbox.ok("finalize --out out");
    assert_eq!((sandbox.documents("out").len(), sandbox.rows("out/changes.jsonl").len()), (PAGES, PAGES));
}

/// A limit on file size makes writes fail as a full disk does, without needing to mount one.
#[test]
fn a_full_disk_under_out_keeps_the_old_files_and_the_same_command_finishes_the_export() {
    let sandbox = sandbox();
    let pages = mesh(5, 1);
    let site = pages.serve(0);
    let command = format!("ingest {} --out out", site.url("/0"));
    sandbox.ok(&command);
    let before = sandbox.documents("out");
    pages.set("/3", Response::html(vec![b'x'; 200_000]));
    let script = format!("trap '' XFSZ; ulimit -f 50; exec {BINARY} {command}");
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", &script]).current_dir(sandbox.path("")).envs(&sandbox.env);
    Process::spawn(&mut limited).finish().exits(1).tells("cannot write");
    assert_eq!(sandbox.documents("out"), before);
    site.forget();
    sandbox.ok(&command);
    assert_eq!((sandbox.documents("out")[&site.url("/3")].len(), site.hits().len()), (200_000, 0));
    assert_eq!(sandbox.rows("out/changes.jsonl")[0]["change"], "changed");
}

#[test]
fn a_worker_whose_connections_fall_silent_does_not_keep_its_jobs_by_renewing_over_a_new_one() {
    let sandbox = sandbox();
    let pages = mesh(60, 1);
    let fault_proxy = FaultProxy::to(sandbox.database());
    let mut worker = sandbox.command("worker --until-idle --lease 4");
    worker.env("DATABASE_URL", &fault_proxy.url);
    // The first renewal is due after a second, so its connection is made when the path is whole again.
    let site = Site::new(move |hit| {
        if hit.number == 0 {
            fault_proxy.set_cut(true);
            fault_proxy.set_cut(false);
        }
        pages.get(&hit.target)
    });
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    Process::spawn(&mut worker).finish().exits(0).tells("lost the connection to Postgres");
    assert_eq!(sandbox.finish(Vec::new())["documents"], 60);
}

#[test]
fn a_page_is_not_blamed_for_workers_that_fell_silent_and_came_back() {
    const OUTAGES: usize = 4;
    let pages = mesh(1, 1);
    let site = Site::new(move |hit| {
        pages.get(&hit.target).after(if (1..=OUTAGES).contains(&hit.number) { 25_000 } else { 0 })
    });
    let sandbox = sandbox();
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    let count = |rows: &str| sandbox.database().count(&format!("select count(*) from pgtrawl.{rows}"));
    let mut worker = sandbox.start("worker --until-idle --lease 2s");
    for outage in 1..=OUTAGES {
        site.wait_for(1 + outage);
        worker.signal(Signal::STOP);
        wait_until("its lease ran out", || count("workers where expires_at > now()") == 0);
        sandbox.database().sql("select pgtrawl.retire(token, true) from pgtrawl.workers");
        worker.signal(Signal::CONT);
    }
    assert_eq!(sandbox.finish(vec![worker])["documents"], 1);
    assert_eq!(count("events where kind = 'worker-lost'"), OUTAGES as u64);
}

#[test]
fn a_command_that_is_killed_after_publishing_has_stored_its_webhook_for_a_worker() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    let hook = pgtrawl_testkit::Site::new(|_| Response::status(204));
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.ok("worker --until-idle");
    let after_export = "update on pgtrawl.runs for each row when (old.owes_files and not new.owes_files)";
    kill_at(&sandbox, &format!("finalize --out out --webhook {}", hook.url("/")), after_export);
    sandbox.database().sql("update pgtrawl.tasks set due_at = now()");
    let _worker = sandbox.start("worker");
    hook.wait_for(1);
    let summary: serde_json::Value = serde_json::from_slice(&hook.hits()[0].body).unwrap();
    assert_eq!((summary["state"].as_str(), summary["added"].as_u64()), (Some("published"), Some(3)));
}
