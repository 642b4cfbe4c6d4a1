//! `erase` removes a document from all that is stored, and keeps it out.

use pgtrawl_testkit::{Forge, Pages, Response, Sandbox, Site, article, prose};

use crate::sandbox;

fn personal(address: &str, menu: &str) -> Response {
    Response::html(format!(
        "<title>People</title><nav>{menu}</nav><main>PERSONAL {address}. {}</main>",
        prose("people", 4)
    ))
}

fn intranet() -> (Sandbox, Pages, Site) {
    let pages = Pages::from([
        ("/", article("Home", &["/a", "/b", "/people", "/people/copy"])),
        ("/a", article("A", &[])),
        ("/b", article("B", &[])),
        ("/people", personal("Old Lane", "")),
        ("/people/copy", personal("Old Lane", "")),
    ]);
    let site = pages.serve(0);
    (sandbox(), pages, site)
}

fn acknowledge(sandbox: &Sandbox) {
    let sql = "select pgtrawl.acknowledge('default', 'index', (select run_id from pgtrawl.document_texts where corpus = 'default' limit 1))";
    sandbox.database().sql(sql);
}

#[test]
fn an_erased_page_leaves_every_run_and_corpus_and_stays_out_under_any_address_until_that_is_undone() {
    let (sandbox, pages, site) = intranet();
    let ingest = format!("ingest {} --search --out out --format markdown --json", site.url("/"));
    sandbox.ok(&ingest);
    sandbox.ok("pin old");
    ["/people", "/people/copy"].iter().for_each(|path| _ = pages.set(path, personal("New Road", "")));
    sandbox.ok(&ingest);
    sandbox.ok(&format!("ingest {} --corpus other", site.url("/")));
    acknowledge(&sandbox);
    site.forget();

    let erase = format!("erase {}", site.url("/people/copy"));
    let listed = sandbox.run(&erase).exits(2).tells("backups").stdout;
    assert!(listed.contains("/people in the corpus 'other'") && sandbox.database().holds("PERSONAL"), "{listed}");
    sandbox.ok(&format!("{erase} --yes"));
    assert!(site.requests() == 0 && !sandbox.database().holds("PERSONAL") && !sandbox.database().holds("personal"));
    assert_eq!(
        sandbox.database().sql("select op, url from pgtrawl.pending('default', 'index')"),
        format!("delete|{}", site.url("/people"))
    );
    acknowledge(&sandbox);
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.published_texts"), 3, "no delete is left");
    sandbox.ok("export --run old --out old");
    assert_eq!(sandbox.paths("old", &site.origin), ["/", "/a", "/b"]);
    assert_eq!(sandbox.ok(&format!("why {} --json", site.url("/people"))).json()["fate"], "erased");

    pages.set("/a", personal("New Road", "another menu")).set("/b", personal("Old Lane", ""));
    let summary = sandbox.ok(&ingest).json();
    assert_eq!([&summary["documents"], &summary["failed"]], [1, 0]);
    assert!(sandbox.rows("out/changes.jsonl").iter().all(|change| change["cause"] == "erased"));
    assert!(
        !site.page_targets().iter().any(|target| target.contains("people")) && !sandbox.database().holds("PERSONAL")
    );
    sandbox.ok("finalize");

    sandbox.ok(&format!("{erase} --undo"));
    assert_eq!(sandbox.ok(&ingest).json()["added"], 2);
}

#[test]
fn an_erasure_beside_an_open_run_loses_none_of_that_runs_changes() {
    let (sandbox, pages, site) = intranet();
    sandbox.ok(&format!("ingest {} --text", site.url("/")));
    acknowledge(&sandbox);
    pages.set("/a", article("A, edited", &[]));
    sandbox.ok(&format!("enqueue {}", site.url("/")));
    sandbox.ok("worker --until-idle");
    sandbox.ok(&format!("erase {} --yes", site.url("/people")));
    acknowledge(&sandbox);
    assert_eq!(sandbox.ok(&format!("ingest {} --json", site.url("/"))).json()["documents"], 3);
    assert_eq!(sandbox.database().sql("select title from pgtrawl.pending('default', 'index')"), "A, edited");
    assert!(!sandbox.database().holds("PERSONAL"));
}

#[test]
fn an_erased_file_of_a_repository_is_not_stored_again_with_the_next_commit() {
    let sandbox = sandbox();
    let forge = Forge::default();
    forge.commit("tool", &[("README.md", b"# Tool"), ("leak.md", b"# PERSONAL")]);
    let ingest = format!("ingest git-{} --text --json", forge.path("tool").display());
    sandbox.ok(&ingest);
    let url = sandbox.database().sql("select url from pgtrawl.documents where url like '%/leak.md'");
    sandbox.ok(&format!("erase {url} --yes"));
    forge.commit("tool", &[("new.md", b"# New")]);
    assert_eq!(sandbox.ok(&ingest).json()["documents"], 2);
    assert!(!sandbox.database().holds("PERSONAL"));
    sandbox.ok(&format!("erase {url} --undo"));
    assert_eq!(sandbox.ok(&ingest).json()["added"], 1);
}

#[test]
fn a_consumer_on_its_first_batch_gets_an_erasures_delete_or_is_told_that_it_missed_it() {
    let (sandbox, _, site) = intranet();
    let first = sandbox.ok(&format!("ingest {} --text --json", site.url("/"))).json();
    let acknowledge =
        |consumer: &str| format!("feed --consumer {consumer} --ack {}", first["run_id"].as_str().unwrap());
    sandbox.database().sql("select pgtrawl.acknowledge('default', 'index', null)");
    sandbox.ok(&format!("erase {} --yes", site.url("/a")));
    sandbox.ok(&acknowledge("index"));
    assert_eq!(sandbox.database().sql("select op from pgtrawl.pending('default', 'index')"), "delete");
    sandbox.run(&acknowledge("unregistered")).tells("empty its index");
}

#[test]
fn a_reader_of_chunks_gets_past_the_erasure_of_a_document_that_had_none() {
    let (sandbox, pages, site) = intranet();
    pages.set("/a", Response::ok("application/pdf", "%PDF-1.4 damaged"));
    sandbox.ok(&format!("ingest {} --chunks", site.url("/")));
    let read = "select pgtrawl.acknowledge('default', 'index', (select run_id from pgtrawl.pending_chunks('default', 'index') limit 1))";
    sandbox.database().sql(read);
    sandbox.ok(&format!("erase {} --yes", site.url("/a")));
    let deletes = "select count(*) from pgtrawl.published_texts where conversion is null";
    assert_eq!(sandbox.database().count(deletes), 1);
    sandbox.database().sql(read);
    assert_eq!(sandbox.database().count(deletes), 0);
}

#[test]
fn a_page_with_the_same_text_goes_at_once_though_it_was_never_taken_for_a_copy() {
    let (sandbox, pages, site) = intranet();
    pages.set("/a", personal("Old Lane", "another menu"));
    sandbox.ok(&format!("ingest {} {} {} --text", site.url("/"), site.url("/a"), site.url("/people")));
    sandbox.ok("pin old");
    let erase = format!("erase {}", site.url("/people"));
    assert!(sandbox.run(&erase).exits(2).stdout.contains(&site.url("/a")));
    sandbox.ok(&format!("{erase} --yes"));
    assert!(!sandbox.database().holds("PERSONAL"));
    sandbox.ok("export --run old --out old");
    assert_eq!(sandbox.paths("old", &site.origin), ["/", "/b"]);
}

#[test]
fn only_the_command_line_confirms_an_erasure() {
    let (mut sandbox, _, site) = intranet();
    sandbox.ok(&format!("ingest {}", site.url("/")));
    sandbox.set("PGTRAWL_YES", "1");
    sandbox.run(&format!("erase {}", site.url("/a")));
    sandbox.ok(&format!("show {}", site.url("/a")));
}
