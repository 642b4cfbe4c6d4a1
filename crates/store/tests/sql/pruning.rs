//! `prune`: a body goes with the last version that names it, at a cost that other corpora do not raise.

use serde_json::json;

use crate::fixture::Fixture;

/// A run whose pages name the bodies that the query lists. It is published if `is_ended`.
fn night(db: &Fixture, corpus: &str, bodies: &str, is_ended: bool) {
    let run = db.run(corpus, &json!({"per_host": 4}));
    db.sql(&format!(
        "create temporary table named as select text, sha256(text::bytea) from ({bodies}) named (text);
         insert into bodies (sha256, zstd) select sha256, text::bytea from named on conflict do nothing;
         update page_versions set until = {run} where corpus = '{corpus}' and until is null;
         insert into page_versions (key, since, is_stand_in, has_parts, corpus, host, url, body)
         select key_of(text), {run}, false, false, '{corpus}', 'a', text, sha256 from named;
         select end_run({run}, 'published', null) where {is_ended}"
    ));
}

fn words(text: &str) -> String {
    format!("select string_to_table('{text}', ' ')")
}

fn left_after(db: &Fixture, corpus: &str, keep: u32) -> String {
    db.sql(&format!("select prune('{corpus}', {keep})"));
    db.sql("select string_agg(encode(zstd, 'escape'), ' ' order by zstd) from bodies")
}

#[test]
fn a_body_stays_while_any_run_of_any_corpus_names_it() {
    let db = Fixture::new();
    night(&db, "mine", &words("again kept live old pruned unpruned"), true);
    night(&db, "pruned", &words("pruned"), true);
    db.sql("select prune('mine', 1), prune('pruned', 1); insert into bodies values (sha256('orphan'), 'orphan')");
    night(&db, "unpruned", &words("unpruned"), true);
    night(&db, "live", &words("live"), false);
    night(&db, "mine", &words("kept new"), true);
    night(&db, "mine", &words("again"), false);
    assert_eq!(left_after(&db, "mine", 1), "again kept live new pruned unpruned");
    db.sql("select end_run(no, 'cancelled', null) from runs where state = 'open'");
    assert_eq!(left_after(&db, "pruned", 0), "again kept live new unpruned");
    assert_eq!(left_after(&db, "mine", 0), "live unpruned");
    left_after(&db, "live", 0);
    assert_eq!(left_after(&db, "unpruned", 0), "");
    assert_eq!(db.sql("select count(*) from page_versions"), "0");
}

#[test]
fn pruning_reads_no_pages_of_another_corpus() {
    let db = Fixture::new();
    night(&db, "large", "select generate_series(1, 5000)::text", true);
    night(&db, "small", &words("old"), true);
    night(&db, "small", &words("new"), true);
    db.sql("select prune('large', 1); analyze");
    let output = db.sql(
        "select prune('small', 1);
         select seq_tup_read + idx_tup_fetch from pg_stat_xact_user_tables where relname = 'page_versions'",
    );
    // The search for stray bodies looks at a thousand.
    let (pruned, rows_read) = output.split_once('\n').unwrap();
    assert!(pruned == "1" && (1..1020).contains(&rows_read.parse::<u32>().unwrap()), "{output}");
}
