//! `claim`: who gets which jobs, and how many.

use std::sync::Barrier;
use std::thread;

use pgtrawl_testkit::{RUNTIME, wait_until};
use serde_json::{Value, json};
use sqlx::query_scalar;

use crate::fixture::{Fixture, jobs_of};

const NONE: [u64; 0] = [];

fn report(queue: i64, run: i32, released: &[i32], wants: u32) -> Value {
    json!([{"queue": queue, "run": run, "host": "a", "cursor": 0, "released": released, "returned": [], "wants": wants}])
}

#[test]
fn jobs_come_in_order_up_to_the_cap_and_a_slot_that_is_given_back_goes_to_the_next_worker() {
    let db = Fixture::new();
    let run = db.run("c", &json!({"per_host": 3}));
    let first = db.worker();
    let second = db.worker();
    let queue = db.queue(run, "a", 10);
    assert_eq!(db.claim(first, 8), [1, 2, 3]);
    assert_eq!(db.claim(second, 8), NONE);
    db.claim_with(first, &report(queue, run, &[2], 0), 0);
    assert_eq!(db.claim(second, 8), [4]);
    assert_eq!(db.sql("select slot, token from leases order by slot"), format!("1|{first}\n2|{second}\n3|{first}"));
}

#[test]
fn workers_that_claim_at_once_never_pass_the_cap_or_share_a_job() {
    let db = Fixture::new();
    let runs = ["one", "two"].map(|corpus| db.run(corpus, &json!({"per_host": 5})));
    let tokens: Vec<i64> = (0..8).map(|_| db.worker()).collect();
    for round in 0..10 {
        let host = format!("host{round}");
        let start = Barrier::new(tokens.len());
        for run in runs {
            db.queue(run, &host, 20);
        }
        let race = |token: i64| {
            start.wait();
            (0..3).map(|_| jobs_of(&db.claim_with(token, &json!([]), 2)).len()).sum::<usize>()
        };
        let mut taken: usize = thread::scope(|scope| {
            let racers: Vec<_> = tokens.iter().map(|&token| scope.spawn(move || race(token))).collect();
            racers.into_iter().map(|racer| racer.join().unwrap()).sum()
        });
        taken += db.claim(tokens[0], 8).len();
        assert_eq!(taken, 5);
        assert_eq!(db.database.count(&format!("select count(holder) from jobs where url like '{host}/%'")), 5);
    }
}

#[test]
fn a_worker_is_told_to_take_turns_only_while_a_host_a_worker_or_a_run_may_be_waiting() {
    let db = Fixture::new();
    let run = db.run("c", &json!({"per_host": 2}));
    let token = db.worker();
    let is_contested = |slots: Value| db.claim_with(token, &slots, 0)["is_contested"] == true;
    let queue = db.queue(run, "a", 10);
    db.claim(token, 2);
    assert!(!is_contested(json!([])));
    assert!(is_contested(report(queue, run, &[1], 0)), "the host has a free slot");
    db.claim(token, 1);
    assert!(!is_contested(json!([])));
    let idle = db.worker();
    assert!(is_contested(json!([])));
    db.sql(&format!("select retire({idle}, false)"));
    assert!(!is_contested(json!([])));
    db.run("other", &json!({}));
    assert!(is_contested(json!([])));
}

#[test]
fn the_strictest_cap_of_the_open_runs_holds_for_all() {
    let db = Fixture::new();
    db.queue(db.run("lax", &json!({"per_host": 8})), "a", 10);
    db.queue(db.run("strict", &json!({"per_host": 8, "hosts": {"a": {"cap": 2}}})), "a", 10);
    assert_eq!(db.claim(db.worker(), 16).len(), 2);
}

#[test]
fn a_saturated_host_does_not_hold_up_another() {
    let db = Fixture::new();
    let run = db.run("c", &json!({"per_host": 1}));
    let token = db.worker();
    db.queue(run, "a", 1000);
    assert_eq!(db.claim(token, 4), [1]);
    db.queue(run, "b", 2);
    assert_eq!(db.claim(token, 3), [1]);
    assert_eq!(db.sql("select host from leases order by 1"), "a\nb");
}

#[test]
fn a_kept_slot_is_topped_up_until_its_host_is_paused() {
    let db = Fixture::new();
    let run = db.run("c", &json!({"per_host": 1}));
    let token = db.worker();
    let queue = db.queue(run, "a", 10);
    db.claim(token, 1);
    assert_eq!(jobs_of(&db.claim_with(token, &report(queue, run, &[], 2), 0)), [2, 3]);
    db.get::<()>(query_scalar("select pause_throttle($1, $2, 'a', 60000, false, 'a 429')").bind(token).bind(run));
    let claim = db.claim_with(token, &report(queue, run, &[], 2), 0);
    assert_eq!((jobs_of(&claim), &claim["revoked"]), (vec![], &json!([queue])));
    db.claim_with(token, &report(queue, run, &[1], 0), 0);
    assert_eq!(db.claim(token, 1), NONE);
}

#[test]
fn a_paced_host_gives_one_start_for_each_interval() {
    let db = Fixture::new();
    let run = db.run("c", &json!({"per_host": 4, "rate": 0.01}));
    let token = db.worker();
    db.queue(run, "a", 10);
    assert_eq!(db.claim(token, 4), [1]);
    assert_eq!(db.claim(token, 3), NONE);
    db.sql("update throttles set next_start = now()");
    assert_eq!(db.claim(token, 3), [2]);
}

#[test]
fn the_budget_bounds_the_jobs_that_are_handed_out() {
    let db = Fixture::new();
    let run = db.run("c", &json!({"per_host": 4, "budget": 3}));
    let token = db.worker();
    db.queue(run, "a", 10);
    assert_eq!(db.claim(token, 4), [1, 2, 3]);
    assert_eq!(db.claim(token, 1), NONE);
}

#[test]
fn a_worker_takes_one_poison_job_at_a_time() {
    let db = Fixture::new();
    db.queue(db.run("c", &json!({"per_host": 4})), "a", 4);
    db.sql("update jobs set lost_by = '{98, 99}', due_at = now() - id * interval '1 second' where request <> '4'");
    assert_eq!(db.claim(db.worker(), 4), [3, 4]);
}

#[test]
fn turns_grow_longer_under_an_old_snapshot_unless_another_run_or_a_paced_host_waits() {
    let db = Fixture::new();
    let run = db.run("c", &json!({"per_host": 4}));
    let stretch = || db.get::<i32>(query_scalar("select stretch_for($1)").bind(run));
    let mut dump = RUNTIME.block_on(db.pool.begin_with("begin isolation level repeatable read")).unwrap();
    RUNTIME.block_on(sqlx::query("select").execute(&mut *dump)).unwrap();
    db.sql("do $$ begin for n in 1..2000 loop perform pg_current_xact_id(); commit; end loop; end $$");
    assert_eq!(stretch(), 16);
    db.sql("insert into throttles (name, next_start) values ('paced', now())");
    assert_eq!(stretch(), 1);
    db.sql("delete from throttles");
    let other = db.run("other", &json!({"per_host": 4}));
    assert_eq!(stretch(), 1);
    db.sql(&format!("select end_run({other}, 'cancelled', null)"));
    assert_eq!(stretch(), 16);
    RUNTIME.block_on(dump.rollback()).unwrap();
    // Every snapshot is as old as the oldest transaction of any other test.
    wait_until("turns are shorter again", || stretch() < 16);
}

#[test]
fn queueing_jobs_never_scans_the_log_even_if_it_was_empty_when_the_plan_was_made() {
    let db = Fixture::new();
    db.run("many hosts", &json!({}));
    let queue = |host: usize| {
        json!({"host": format!("{host}.example"), "fetch_kind": "anonymous", "lane": "", "shard": "", "is_loopback": true,
               "keys": [format!("{host:032}")], "jobs": [{"url": "/", "request": "{}", "is_probe": false}]})
    };
    let requests = json!(Vec::from_iter((0..8).map(queue)));
    let output = db.sql(&format!(
        "analyze answers;
         select add_jobs(runs, '{requests}') from runs;
         select seq_scan from pg_stat_xact_user_tables where relname = 'answers'"
    ));
    assert_eq!(output.lines().last(), Some("0"));
}
