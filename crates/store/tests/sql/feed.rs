//! What publishing for the feed costs, counted in rows read.

use crate::fixture::Fixture;

const DOCUMENTS: u64 = 1000;

#[test]
fn a_first_publication_does_not_read_the_corpus_again_for_each_document() {
    let db = Fixture::new();
    db.sql(&format!(
        r#"insert into runs (id, corpus, fingerprint, rules, limits, text_settings, chunk_recipe)
           values (gen_random_uuid(), 'manuals', '', '{{}}', '{{}}', '{{}}', gen_random_uuid());
           insert into seeds (run, position, name, seed) select no, 0, 'seed', '{{}}' from runs;
           insert into conversions select gen_random_uuid(), '', 'converted', null, '', '', '{{}}', '', 'text'
           from generate_series(1, {DOCUMENTS});
           insert into chunkings select key, chunk_recipe, '[{{"id": "a", "text": "text"}}]' from conversions, runs;
           insert into document_versions (key, since, bytes, conversion, corpus, url, sha256, content_type, source, seed)
           select key, no, 0, key, corpus, key, '', 'text/html', 'web', 'seed' from conversions, runs"#
    ));
    let read = db.sql(
        "select sum(seq_tup_read + idx_tup_fetch)::text
         from pg_stat_xact_user_tables where (select end_run(no, 'published', null) from runs)",
    );
    assert_eq!(db.sql("select count(*)::text from chunks"), DOCUMENTS.to_string());
    assert!((DOCUMENTS..20 * DOCUMENTS).contains(&read.parse().unwrap()), "{read} rows were read");
}
