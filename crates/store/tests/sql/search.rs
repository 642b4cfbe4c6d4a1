//! The keyword index at sizes that have several segments.

use crate::fixture::Fixture;

/// Each of `documents` has one chunk, whose text is a SQL expression of its number `n`.
fn indexed(documents: u32, text: &str) -> Fixture {
    let db = Fixture::new();
    db.sql(&format!(
        r#"insert into runs (id, corpus, fingerprint, rules, limits, state, text_settings)
           values (gen_random_uuid(), 'c', '', '{{}}', '{{}}', 'published', '{{"search": true}}');
           insert into published_texts (corpus, key, touched, conversion, url, labels)
           select 'c', key_of(n::text), 1, key_of(''), n, '{{}}' from generate_series(1, {documents}) n;
           insert into published_chunks (corpus, document, id, touched, url, tokens, labels, text, embed_text)
           select 'c', key_of(n::text), n, 1, n, 10, '{{}}', '', {text} from generate_series(1, {documents}) n;
           select update_search_index('c', '{{}}')"#
    ));
    db
}

#[test]
fn among_more_postings_than_are_added_up_the_best_chunks_still_come_first_with_their_whole_score() {
    let common = "red green blue cyan pink grey teal gold";
    let db =
        indexed(9000, &format!("'{common}' || case n when 8000 then ' zebra' when 5000 then ' {common}' else '' end"));
    assert_eq!(db.sql("select count(*)::text from search_segments"), "3");
    assert_eq!(db.sql(&format!("select url from search('c', '{common} zebra', max_hits => 2)")), "8000\n5000");
    let gain = format!(
        "select (select score from search('c', '{common} zebra') limit 1) > (select score from search('c', 'zebra'))"
    );
    assert_eq!(db.sql(&gain), "t");
}

#[test]
fn a_change_reads_and_writes_few_rows_and_nights_leave_few_segments() {
    let db = indexed(2000, "'page number' || n");
    let edit = |n: u32| {
        format!(
            "update published_chunks set embed_text = 'edited', embed_sha256 = '' where corpus = 'c' and document = key_of('{n}');
             select update_search_index('c', array[key_of('{n}')]);"
        )
    };
    let touched =
        "select sum(seq_tup_read + idx_tup_fetch + n_tup_ins + n_tup_del) as rows from pg_stat_xact_user_tables
                   where relname like 'search%'";
    let rows = db.sql(&format!(
        "create temporary table before as {touched}; {} select (({touched}) - rows)::text from before",
        edit(1)
    ));
    assert!((1..50).contains(&rows.trim().parse::<u32>().unwrap()), "{rows} rows");
    db.sql(&(2..=32).map(edit).collect::<String>());
    assert_eq!(db.sql("select chunks::text as count from search_segments order by chunks"), "32\n1968");
    assert_eq!(db.sql("select count(*)::text from search('c', 'edit', max_hits => 100)"), "32");
}
