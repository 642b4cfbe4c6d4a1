//! What the migrations and the files of functions lead to, and who may apply them.

use std::fs;
use std::path::{Path, PathBuf};

use pgtrawl_model::Digest;
use pgtrawl_store::StoreError;
use pgtrawl_testkit::Database;

use crate::fixture::{Fixture, open};

/// Each release adds its own.
const RELEASED: [(&str, &str); 6] = [
    ("0001_tables.sql", "5e443443fad411cf369837b74d1585733253899b8db0f66ee7d8bc261c7d9372"),
    ("0002_leases.sql", "08740f09fe1965100dda2bd51af130cd45564ebdad24f1f572fe9abf84c5e28a"),
    ("0003_answer_log.sql", "59b069e31c95d9c5992745c7e120f5515b6ae3fedb7f7ee00b64ca57148e7b57"),
    ("0004_runs.sql", "4d9c1f9d6c860ca47ee862cfe901c76c366626f87425840106e69c1fd0cb5cb5"),
    ("0005_views.sql", "78cc4e3731f1a6ed350ce4c9727f8c97b0b3b49f5215e7160b197000cc36db50"),
    ("0006_operating.sql", "a207dfb9f9ac9a35cc451023e33086d7b5cd9bbba5bb60f0f497ce2fdb813cd5"),
];
const DUMP_HEADER: &str = "-- What the migrations lead to. A new database gets this in their place.\n\
                           -- UPDATE_DOCS=1 cargo test --test sql rewrites this file.\n\n";
/// As if another build had come since, with a function of its own.
const OTHER_BUILD: &str = "
    create or replace function turn_timeout() returns interval language sql return interval '1 day';
    insert into function_sets (hash, release) select 'other', release from function_sets;";

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

#[test]
fn released_migrations_are_as_they_were_released() {
    for (name, sha256) in RELEASED {
        let found = Digest::of(&fs::read(path("../../migrations").join(name)).unwrap());
        assert_eq!(found.to_string(), sha256, "{name} was edited; undo that, and add a migration");
    }
}

/// As the first release left it.
fn first_release() -> Database {
    let database = Database::shared();
    let released: String =
        RELEASED.iter().map(|(name, _)| fs::read_to_string(path("../../migrations").join(name)).unwrap()).collect();
    database.sql(&format!(
        "create schema pgtrawl; set search_path = pgtrawl; {released}
         create table migrations (version int primary key, applied_at timestamptz not null default now());
         insert into migrations select generate_series(1, 6)"
    ));
    database
}

fn dump_of(database: &Database) -> String {
    open(database).unwrap();
    format!("{DUMP_HEADER}{}\n", database.sql(concat!("set search_path = pgtrawl;", include_str!("dump.sql"))))
}

#[test]
fn a_new_database_gets_the_schema_that_the_migrations_lead_to() {
    let dump = dump_of(&first_release());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path("schema.sql"), &dump).unwrap();
    }
    let committed = fs::read_to_string(path("schema.sql")).unwrap();
    assert!(committed == dump, "crates/store/schema.sql has drifted; run UPDATE_DOCS=1 cargo test --test sql");
    assert_eq!(dump_of(&Database::shared()), dump);
}

#[test]
fn each_file_defines_what_it_is_named_for_and_passes_postgress_checks() {
    let db = Fixture::new();
    for file in files_in(&path("sql")).iter().flat_map(|topic| files_in(topic)) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let sql = fs::read_to_string(&file).unwrap();
        let headings = [format!("function {name}("), format!("procedure {name}("), format!("view {name} ")];
        assert!(
            headings.iter().any(|heading| sql.contains(&format!("create or replace {heading}"))),
            "{}",
            file.display()
        );
        // An upgrade applies them with check_function_bodies off.
        db.sql(&sql);
    }
}

#[test]
fn an_upgrade_replaces_and_drops_functions_and_keeps_what_users_built_on_the_views() {
    let db = Fixture::new();
    db.worker();
    let before = db.sql(include_str!("dump.sql"));
    db.sql(
        "create view public.mine as select host, cap from host_activity;
         grant select on host_activity to public;
         create function gone() returns int language sql return 1;
         alter function host_limits rename to old_limits;
         create function host_limits(other_name text) returns int language sql return 1;
         create or replace function turn_timeout() returns interval language sql return interval '1 day';
         update function_sets set hash = 'older'",
    );
    open(&db.database).unwrap();
    assert_eq!(db.sql(include_str!("dump.sql")), before);
    assert_eq!(db.sql("select turn_timeout() < '1 day', (select count(*) from public.mine)"), "t|0");
    assert_eq!(db.sql("select has_table_privilege('public', 'host_activity', 'select')"), "t");
    assert_eq!(db.sql("select count(*) from workers where expires_at > now()"), "0");
}

#[test]
fn an_older_binary_never_puts_its_functions_back() {
    let never_seen_and_newer =
        "delete from function_sets where hash <> 'other'; update function_sets set release = '{99, 0, 0}'";
    for history in ["", never_seen_and_newer] {
        let db = Fixture::new();
        db.sql(&format!("{OTHER_BUILD}{history}"));
        assert!(matches!(open(&db.database), Err(StoreError::NewerFunctions)));
        assert_eq!(db.sql("select turn_timeout()"), "1 day");
    }
}

#[test]
fn a_database_of_the_first_release_gets_its_failures_typed() {
    let database = first_release();
    database.sql(
        "insert into pgtrawl.runs (id, corpus, fingerprint, rules, limits, state, reason)
         select gen_random_uuid(), 'c', '', '{}', '{}', * from (values
             ('failed', 'verification found 2 differences'), ('failed', 'every seed failed'), ('published', null)) v",
    );
    open(&database).unwrap();
    assert_eq!(database.sql("select failure from pgtrawl.runs order by no"), "verification\nevery-seed-failed\n");
}

#[test]
fn every_table_has_a_primary_key_so_that_a_publication_of_all_tables_refuses_nothing() {
    let database = Database::shared();
    open(&database).unwrap();
    let sql = "select relname from pg_class c where relnamespace = 'pgtrawl'::regnamespace and relkind = 'r'
               and not exists (select from pg_index where indrelid = c.oid and indisprimary)";
    assert_eq!(database.sql(sql), "");
}

#[test]
fn a_runs_version_is_found_by_its_key_before_the_table_has_statistics() {
    let database = Database::shared();
    open(&database).unwrap();
    for table in ["page_versions", "document_versions", "omissions"] {
        let lookup = format!("select * from pgtrawl.{table} where key = md5('')::uuid and since = 1");
        let plan = database.sql(&format!("set enable_seqscan = off; explain {lookup}"));
        assert!(plan.contains(&format!("{table}_pkey")), "{plan}");
    }
}
