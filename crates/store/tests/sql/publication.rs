//! `end_run`: a run becomes the corpus whole, once, or not at all.

use pgtrawl_testkit::RUNTIME;
use serde_json::json;
use sqlx::query_scalar;

use crate::fixture::Fixture;

const CORPUS: &str = "select string_agg(url, ' ' order by url) from documents";

fn run_with(db: &Fixture, urls: &[&str]) -> i32 {
    let run = db.run("c", &json!({"per_host": 4}));
    let sql = "with ended as (update document_versions set until = $1 where until is null), added as (
                   insert into document_versions (key, since, bytes, corpus, url, sha256, content_type, source, seed)
                   select key_of(url), $1, 1, 'c', url, sha256(url::bytea), 'text/plain', 'web', 'seed' from unnest($2) url
               ) select true";
    db.get::<bool>(query_scalar(sql).bind(run).bind(urls));
    run
}

fn end(db: &Fixture, run: i32, state: &str) -> bool {
    db.get(query_scalar("select end_run($1, $2, null)").bind(run).bind(state))
}

#[test]
fn readers_see_the_old_corpus_until_the_publication_commits_and_then_only_the_new() {
    let db = Fixture::new();
    assert!(end(&db, run_with(&db, &["a", "b"]), "published"));
    let run = run_with(&db, &["b", "c"]);
    db.queue(run, "a", 3);
    let mut publication = RUNTIME.block_on(db.pool.begin()).unwrap();
    let publish = sqlx::query("select end_run($1, 'published', null)").bind(run);
    RUNTIME.block_on(publish.execute(&mut *publication)).unwrap();
    assert_eq!(db.sql(CORPUS), "a b");
    RUNTIME.block_on(publication.commit()).unwrap();
    assert_eq!(db.sql(CORPUS), "b c");
    assert_eq!(db.sql("select (select count(*) from jobs) + (select count(*) from queues)"), "0");
}

#[test]
fn a_held_run_changes_nothing_until_it_is_published_and_an_ended_one_stays_as_it_ended() {
    let db = Fixture::new();
    let held = run_with(&db, &["a"]);
    assert!(end(&db, held, "held") && db.sql(CORPUS).is_empty());
    assert!(end(&db, held, "published") && !end(&db, held, "cancelled"));
    let cancelled = run_with(&db, &["b"]);
    assert!(end(&db, cancelled, "cancelled") && !end(&db, cancelled, "published"));
    assert_eq!(db.sql(CORPUS), "a");
}

#[test]
fn the_kind_of_a_failure_and_not_its_words_says_whether_verification_failed() {
    let db = Fixture::new();
    for (reason, failure, verified) in
        [("the sets differ", "verification", "false"), ("verification could not read a body", "damaged-data", "null")]
    {
        let query = query_scalar("select end_run($1, 'failed', $2, $3)");
        assert!(db.get::<bool>(query.bind(run_with(&db, &["a"])).bind(reason).bind(failure)));
        assert_eq!(db.sql("select activity(0) -> 'runs' -> 0 -> 'verified'"), verified);
    }
}
