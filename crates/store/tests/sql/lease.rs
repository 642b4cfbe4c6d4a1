//! A worker's lease: what its token may write, and what becomes of what it held.

use serde_json::json;
use sqlx::{AssertSqlSafe, query_scalar};

use crate::fixture::Fixture;

const LEASE_LOST: &str = "PT001";

fn expire(db: &Fixture, token: i64) {
    db.sql(&format!("update workers set expires_at = now() where token = {token}"));
}

#[test]
fn every_function_that_takes_a_token_refuses_a_stale_one() {
    let db = Fixture::new();
    let token = db.worker();
    expire(&db, token);
    let calls: Vec<String> = db.get(query_scalar(
        "select array_agg(format('select 1 from %s($1%s)', proname, repeat(', null', pronargs - 1)) order by proname)
         from pg_proc
         where pronamespace = 'pgtrawl'::regnamespace and proargnames[1] = 'p_token' and proname <> 'retire'
           -- Helpers take their caller's search path, and its fence.
           and proconfig is not null and prorettype <> 'record'::regtype",
    ));
    assert!(calls.len() >= 12, "{calls:?}");
    for call in calls {
        let result = db.try_get::<i32>(query_scalar(AssertSqlSafe(call.as_str())).bind(token));
        assert_eq!(result, Err(LEASE_LOST.to_owned()), "{call}");
    }
}

#[test]
fn a_dead_workers_slots_jobs_and_run_go_to_the_worker_that_reaps_it() {
    let db = Fixture::new();
    let run = db.run("c", &json!({"per_host": 2}));
    let dead = db.worker();
    let live = db.worker();
    let poll = |token: i64| db.get::<String>(query_scalar("select poll($1)::text").bind(token));
    db.queue(run, "a", 5);
    poll(dead);
    assert_eq!(db.claim(dead, 2), [1, 2]);
    poll(live);
    assert_eq!((db.claim(live, 2), db.sql("select planner from runs")), (vec![], dead.to_string()));

    expire(&db, dead);
    poll(live);
    assert_eq!((db.claim(live, 2), db.sql("select planner from runs")), (vec![1, 2], live.to_string()));
    assert_eq!(db.sql("select request from jobs where lost_by <> '{}' order by 1"), "1\n2");

    // It was only frozen, so its jobs did not kill it.
    db.get::<()>(query_scalar("select retire($1, false)").bind(dead));
    assert_eq!(db.sql("select count(*) from jobs where lost_by <> '{}'"), "0");
}

#[test]
fn a_worker_that_renewed_in_time_is_not_reaped_and_one_that_leaves_costs_its_jobs_nothing() {
    let db = Fixture::new();
    let token = db.worker();
    db.queue(db.run("c", &json!({"per_host": 2})), "a", 5);
    db.claim(token, 2);
    let held = "select count(holder), sum(cardinality(lost_by)), (select count(*) from leases) from jobs";
    db.get::<()>(query_scalar("select retire($1, true)").bind(token));
    assert_eq!(db.sql(held), "2|0|2");
    db.get::<()>(query_scalar("select retire($1, false)").bind(token));
    assert_eq!(db.sql(held), "0|0|0");
}
