//! Summaries that reach their receiver, signed, whatever fails on the way.

use std::process::Command;

use pgtrawl_testkit::{Hit, Process, Response, Signal, Site, mesh, page, wait_until};
use serde_json::Value;

use crate::operating::schedules::settles_at;
use crate::sandbox;

const SECRET: &str = "tide-table-1871";

fn body(hit: &Hit) -> Value {
    serde_json::from_slice(&hit.body).unwrap()
}

/// As a receiver would work it out.
fn signature(hit: &Hit) -> String {
    let script = "import hmac, sys; print('sha256=' + hmac.new(*map(str.encode, sys.argv[1:]), 'sha256').hexdigest())";
    let mut python = Command::new("python3");
    python.args(["-c", script, SECRET, str::from_utf8(&hit.body).unwrap()]);
    Process::spawn(&mut python).finish().exits(0).stdout.trim().to_owned()
}

#[test]
fn a_call_is_signed_and_repeated_until_it_gets_a_2xx_and_its_secrets_are_never_stored_or_logged() {
    let mut sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    let hook = Site::new(|hit| match hit.number {
        0 => Response::status(503),
        1 => Response::redirect("/login"),
        _ => Response::html("thanks ".repeat(20_000)),
    });
    sandbox.set("PGTRAWL_WEBHOOK_SECRET", SECRET);
    sandbox.set("HOOK", &hook.url("/in/t0ken-in-path").replace("://", "://bot:p%40ss-word@"));
    sandbox.ok(&format!("schedule {} --every 1d --webhook env:HOOK", site.url("/0")));
    let worker = sandbox.start("worker --log-level debug");
    hook.wait_for(1);
    let secrets = [SECRET, "t0ken-in-path", "ss-word"];
    assert!(!secrets.iter().any(|secret| sandbox.database().holds(secret)));
    wait_until("no call is left", || {
        sandbox.database().count("select count(*) from pgtrawl.tasks where kind <> 'tick'") == 0
    });

    let hits = hook.hits();
    assert_eq!(hook.page_targets(), ["/in/t0ken-in-path"; 3]);
    assert!(hits.iter().all(|hit| hit.method == "POST" && hit.body == hits[0].body));
    assert_eq!(hits[2].headers["x-pgtrawl-signature"], signature(&hits[2]));
    assert_eq!(hits[2].headers["authorization"], "Basic Ym90OnBAc3Mtd29yZA==");
    let sent = body(&hits[2]);
    let printed = sandbox.ok("finalize --json").json();
    assert!(printed.as_object().unwrap().iter().all(|(key, value)| sent[key] == *value), "{sent} and {printed}");
    assert!(sent["corpus"] == "default" && sent["state"] == "published" && sent["problem"].is_null(), "{sent}");
    let log = worker.stderr();
    assert!(log.contains("it answered 503") && !secrets.iter().any(|secret| log.contains(secret)), "{log}");
}

#[test]
fn a_worker_without_the_secret_sends_nothing_and_a_killed_sender_is_replaced() {
    let mut sandbox = sandbox();
    let site = mesh(2, 1).serve(0);
    let hook = Site::new(|hit| Response::status(204).after(if hit.number == 0 { 60_000 } else { 0 }));
    let unequipped = sandbox.start("worker");
    sandbox.set("PGTRAWL_WEBHOOK_SECRET", SECRET);
    sandbox.ok(&format!("schedule {} --every 1d --webhook {}", site.url("/0"), hook.url("/")));
    wait_until("status tells of it", || sandbox.ok("status").stdout.contains("its webhook fails, with 1 call waiting"));
    assert!(unequipped.stderr().contains("PGTRAWL_WEBHOOK_SECRET is not set") && hook.requests() == 0);
    drop(unequipped);

    let mut doomed = sandbox.start("worker --lease 2s");
    hook.wait_for(1);
    doomed.signal(Signal::KILL);
    let _heir = sandbox.start("worker");
    hook.wait_for(2);
    assert_eq!(hook.hits()[1].headers["x-pgtrawl-signature"], signature(&hook.hits()[0]));
}

#[test]
fn a_held_run_is_announced_and_so_is_its_release() {
    let sandbox = sandbox();
    let pages = mesh(6, 1);
    let hook = Site::new(|_| Response::status(200));
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {} --depth 9", site.url("/0")));
    pages.set("/0", page("page 0", &[]));
    sandbox.ok(&format!("schedule {} --depth 9 --every 1d --webhook {}", site.url("/0"), hook.url("/")));
    let _worker = sandbox.start("worker");
    settles_at(&sandbox, "published held");
    sandbox.ok("finalize --allow-removals");
    hook.wait_for(2);
    let [held, released] = [0, 1].map(|at| body(&hook.hits()[at]));
    assert!(held["state"] == "held" && held["problem"].as_str().unwrap().contains("5 of 6"), "{held}");
    assert!(released["state"] == "published" && released["run_id"] == held["run_id"] && released["removed"] == 5);
    assert!(!hook.hits()[0].headers.contains_key("x-pgtrawl-signature"));
}

#[test]
fn a_command_makes_its_own_call_and_those_that_the_last_one_could_not() {
    let sandbox = sandbox();
    let site = mesh(2, 1).serve(0);
    let hook = Site::new(|hit| Response::status(if hit.number == 0 { 500 } else { 200 }));
    let ingest = format!("ingest {} --json --webhook {}", site.url("/0"), hook.url("/"));
    let [first, second] = [sandbox.ok(&ingest).tells("it answered 500"), sandbox.ok(&ingest)].map(|it| it.json());
    let told: Vec<Value> = hook.hits().iter().map(|hit| body(hit)["run_id"].clone()).collect();
    assert_eq!(told, [&first, &first, &second].map(|summary| summary["run_id"].clone()));
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.tasks"), 0);

    let refused = sandbox.run(&ingest.replace("--webhook http://", "--webhook http://bot:hunter2@")).exits(2);
    assert!(!refused.tells("env:NAME").stderr.contains("hunter2"));
}

#[test]
fn a_call_for_public_addresses_only_is_given_up_unsent_at_a_private_one() {
    let sandbox = sandbox();
    let site = mesh(2, 1).serve(0);
    let hook = Site::new(|_| Response::status(200));
    sandbox.ok(&format!("schedule {} --every 1d --webhook {}", site.url("/0"), hook.url("/")));
    sandbox
        .database()
        .sql("update pgtrawl.timetables set handover = jsonb_set(handover, '{webhook, public_only}', 'true')");
    let worker = sandbox.start("worker");
    wait_until("it is given up", || worker.stderr().contains("given up: it leads to a private address"));
    assert_eq!(hook.requests(), 0);
}
