//! archi's `documents` table, in real Postgres.

use pgtrawl_testkit::{Database, Pages, PgBouncer, Response, Site, page};

use crate::sandbox;

const TABLES: &str = "
    create table documents (
        id serial primary key, resource_hash varchar(64) not null unique, file_path text not null, display_name text not null,
        source_type varchar(50) not null check (source_type in ('web', 'sso', 'git', 'local_files', 'ticket', 'unknown')),
        url text, suffix varchar(20), size_bytes bigint, extra_json jsonb, extra_text text, ingested_at timestamp,
        ingestion_status varchar(20) not null, is_deleted boolean not null default false, deleted_at timestamp);
    create table document_chunks (metadata jsonb);
    insert into documents (resource_hash, file_path, display_name, source_type, ingestion_status)
    values ('1', 'tickets/1.txt', 'ticket', 'ticket', 'embedded'), ('2', 'websites/2.md', 'upload', 'web', 'embedded');";

const EMBED: &str = "
    insert into document_chunks select jsonb_build_object('resource_hash', resource_hash) from documents;
    update documents set ingestion_status = 'embedded'";

const STATE: &str = "
    select regexp_replace(display_name, '.*/', ''), is_deleted,
           exists (select from document_chunks where metadata ->> 'resource_hash' = resource_hash)
    from documents order by 1";

#[test]
fn a_changed_document_is_embedded_again_a_removed_one_is_soft_deleted_and_other_rows_stay() {
    let mut sandbox = sandbox();
    let archi = Database::shared();
    archi.sql(TABLES);
    let pooler = PgBouncer::before(&archi);
    sandbox.set("ARCHI_DATABASE_URL", &pooler.url);
    let pages = Pages::from([
        ("/home", page("home", &["/edited", "/gone"])),
        ("/edited", page("one", &[])),
        ("/gone", page("gone", &[])),
    ]);
    let site = pages.serve(0);
    let command = format!("ingest {} --format archi --out data", site.url("/home"));
    sandbox.ok(&command);
    let file = archi.sql("select file_path from documents where url like '%/edited' and ingestion_status = 'pending'");
    assert!(file.starts_with("websites/") && sandbox.read(&format!("data/{file}")).contains("About one."));
    archi.sql(EMBED);

    pages.set("/edited", page("two", &[])).set("/gone", Response::status(404));
    sandbox.ok(&command);
    assert_eq!(archi.sql(STATE), "edited|f|f\ngone|t|t\nhome|f|t\nticket|f|t\nupload|f|t");
    assert!(sandbox.read(&format!("data/{file}")).contains("About two."));
    assert_eq!(archi.sql("select file_path from documents where ingestion_status = 'pending'"), file);

    pages.set("/gone", page("back", &[]));
    sandbox.ok(&command);
    assert!(archi.sql(STATE).contains("gone|f|f"));

    sandbox.write("pgtrawl.toml", format!("sources.\"{}\".labels.access = 'staff'", site.url("/home")));
    sandbox.ok(&command);
    assert_eq!(archi.count("select count(*) from documents where extra_json ->> 'label_access' = 'staff'"), 3);
}

#[test]
fn a_database_without_archis_table_is_refused_before_any_request() {
    let sandbox = sandbox();
    let empty = Database::shared();
    let site = Pages::default().serve(0);
    let command = format!("ingest {} --format archi --out data --archi-database-url {}", site.url("/"), empty.url);
    sandbox.run(&command).exits(1).tells("no table named documents");
    empty.sql(&format!("{TABLES} alter table documents drop extra_text"));
    sandbox.run(&command).exits(1).tells("extra_text");
    assert_eq!(site.hits().len(), 0);
}

#[test]
fn taking_over_from_archis_scraper_keeps_the_chunks_that_are_still_true_and_asks_for_the_rest() {
    let mut sandbox = sandbox();
    let archi = Database::shared();
    archi.sql(TABLES);
    sandbox.set("ARCHI_DATABASE_URL", &archi.url);
    let pages = Pages::from([
        ("/home", page("home", &["/edited", "/cut", "/same.txt"])),
        ("/edited", page("two", &[])),
        ("/cut", page("cut", &[])),
        ("/same.txt", Response::ok("text/plain", "same")),
    ]);
    let site = pages.serve(0);
    let embedder = Site::new(|hit| Response::status(if hit.number == 0 { 200 } else { 503 }));
    let command = format!("ingest {} --format archi --out data", site.url("/home"));

    // The catalog and the files as archi leaves them: its own rows, and Markdown of the whole page.
    sandbox.ok(&command);
    archi.sql(&format!("{EMBED}; update documents set extra_json = '{{}}'"));
    let scraped = [
        ("home", "home\n\n[link](/edited) [link](/cut) [link](/same.txt)\n\nAbout home."),
        ("edited", "two\n\nAbout one."),
        ("cut", "cut\n\nAbout cut.\n\nA paragraph that has since been withdrawn."),
    ];
    for (name, text) in scraped {
        sandbox.write(
            &format!("data/{}", archi.sql(&format!("select file_path from documents where url like '%/{name}'"))),
            text,
        );
    }
    std::fs::remove_file(sandbox.path("data/manifest.jsonl")).unwrap();

    let command = format!("{command} --archi-embed-url {}", embedder.origin);
    sandbox.ok(&command);
    let state = "cut|f|f\nedited|f|f\nhome|f|t\nsame.txt|f|t\nticket|f|t\nupload|f|t";
    assert_eq!(archi.sql(STATE), state);
    assert_eq!(archi.count("select count(*) from documents where ingestion_status = 'pending'"), 2);
    let [hit] = &embedder.hits()[..] else { panic!("archi is asked once") };
    assert_eq!((&hit.method[..], &hit.target[..]), ("POST", "/api/upload/embed"));

    sandbox.run(&command).exits(1).tells("503");
    assert_eq!(archi.sql(STATE), state);
}

#[test]
fn a_folders_rows_follow_its_files_and_archis_own_rows_for_them_are_taken_over() {
    let mut sandbox = sandbox();
    let archi = Database::shared();
    archi.sql(TABLES);
    sandbox.set("ARCHI_DATABASE_URL", &archi.url);
    for name in ["edited", "gone", "same", "stale"] {
        sandbox.write(&format!("share/sub/{name}.md"), format!("# {name}\n"));
    }
    sandbox.write("data/local_files/sub/same.md", "# same\n");
    sandbox.write("data/local_files/sub/stale.md", "# as it was\n");
    archi.sql(&format!(
        "insert into documents (resource_hash, file_path, display_name, source_type, ingestion_status)
         select left(md5(path), 12), 'local_files/' || path, path, 'local_files', 'embedded'
         from unnest(array['sub/same.md', 'sub/stale.md', 'other.md']) path; {EMBED}"
    ));
    let command = "ingest dir-share --format archi --out data";
    sandbox.ok(command);
    let rest = "ticket|f|t\nupload|f|t";
    assert_eq!(
        archi.sql(STATE),
        format!("edited.md|f|f\ngone.md|f|f\nother.md|f|t\nsame.md|f|t\nstale.md|f|f\n{rest}")
    );

    archi.sql(EMBED);
    sandbox.write("share/sub/edited.md", "# edited again\n");
    std::fs::remove_file(sandbox.path("share/sub/gone.md")).unwrap();
    sandbox.ok(command);
    assert_eq!(
        archi.sql(STATE),
        format!("edited.md|f|f\ngone.md|t|t\nother.md|f|t\nsame.md|f|t\nstale.md|f|t\n{rest}")
    );
}

#[test]
fn what_archi_could_not_embed_is_named_and_so_is_its_login() {
    let mut sandbox = sandbox();
    let archi = Database::shared();
    archi.sql(TABLES);
    sandbox.set("ARCHI_DATABASE_URL", &archi.url);
    sandbox.write("share/a.md", "# A\n");
    let embedder = Site::new(|hit| match hit.number {
        0 => {
            Response::ok("application/json", r#"{"success": true, "failed": [{"file": "a.md", "error": "too long"}]}"#)
        }
        1 => Response::ok("application/json", r#"{"success": false, "error": "no model"}"#),
        _ => Response::status(302).header("location", "/login"),
    });
    let flags = format!("--format archi --out data --archi-embed-url {}", embedder.origin);
    sandbox.ok(&format!("ingest dir-share {flags}")).tells("archi could not embed a.md: too long");
    sandbox.run(&format!("export {flags}")).exits(1).tells("no model");
    sandbox.run(&format!("export {flags}")).exits(1).tells("wants a login");
}
