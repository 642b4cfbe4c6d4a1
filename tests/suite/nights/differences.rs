//! A run stores only how it differs from the one before it.

use pgtrawl_testkit::{Pages, Response, Sandbox, article, urlset};

use crate::sandbox;

/// The rows that the latest run wrote: requests, versions of pages, and versions of documents.
fn written(sandbox: &Sandbox) -> String {
    sandbox.database().sql(
        "select (select count(*) from pgtrawl.answers where run = no),
                (select count(*) from pgtrawl.page_versions where no in (since, until)),
                (select count(*) from pgtrawl.document_versions where no in (since, until))
         from (select max(no) as no from pgtrawl.runs) latest",
    )
}

#[test]
fn an_unchanged_night_writes_no_version_and_an_edit_ends_one_and_begins_one() {
    let pages = Pages::from([
        ("/", article("Home", &["/a", "/copy", "/dead"])),
        ("/a", article("A", &[])),
        ("/copy", article("A", &[])),
        ("/listed", article("Listed", &[])),
    ]);
    let site = pages.serve(0);
    pages.set("/map.xml", urlset([(site.url("/listed"), "2020-01-01")]));
    let sandbox = sandbox();
    sandbox.write("share/a.md", "# A");
    sandbox.write("pgtrawl.toml", format!("sources.\"{}\".labels.access = \"all\"", site.url("/")));
    let ingest = format!("ingest {} sitemap-{} dir-share --chunks --json", site.url("/"), site.url("/map.xml"));
    sandbox.ok(&ingest);
    assert_eq!(sandbox.ok(&ingest).json()["unchanged"], 4);
    assert_eq!(written(&sandbox), "7|0|0");
    pages.set("/", article("Home, edited", &["/a", "/copy", "/dead"]));
    sandbox.ok(&ingest);
    assert_eq!(written(&sandbox), "7|2|2");
    sandbox.ok(&format!("refresh {}", site.url("/listed")));
    assert_eq!(written(&sandbox), "1|2|0");
}

#[test]
fn a_run_that_is_not_published_leaves_no_trace_in_the_next_one() {
    let pages =
        Pages::from([("/", article("Home", &["/a", "/b"])), ("/a", article("A", &[])), ("/b", article("B", &[]))]);
    let site = pages.serve(0);
    let sandbox = sandbox();
    let ingest = format!("ingest {} --text --out out --keep-runs 1 --json", site.url("/"));
    sandbox.ok(&ingest);
    let published = sandbox.documents("out");
    pages.set("/", article("Abandoned", &[]));
    sandbox.run(&ingest).exits(4);
    ["/", "/a", "/b"].iter().for_each(|path| _ = pages.set(path, Response::status(400)));
    sandbox.write("share/a.md", "# A");
    assert_eq!(sandbox.ok(&format!("{ingest} dir-share")).json()["stale"], 3);
    assert!(published.iter().all(|(url, body)| sandbox.documents("out")[url] == *body));
    sandbox.ok(&format!("{ingest} dir-share"));
    assert!(!sandbox.database().holds("Abandoned"));
}

#[test]
fn a_change_of_metadata_alone_is_a_change() {
    let sandbox = sandbox();
    sandbox.write("share/inner/a.md", "# A");
    sandbox.ok("ingest dir-share");
    sandbox.ok("ingest dir-share/inner --allow-removals");
    assert_eq!(sandbox.database().sql("select change, text_changed from pgtrawl.changes"), "changed|f");
}
