//! A corpus's pages, in Chromium.

use pgtrawl_testkit::{Pages, Response};

use super::Desk;
use crate::operating::dashboard::{Server, in_chromium};
use crate::sandbox;

#[test]
fn chromium_shows_hits_and_a_document_and_loads_nothing_that_the_document_names() {
    let beacon = Pages::default().serve(0);
    let text = format!(
        "# Walrus <b>\n\n![walrus]({0}) <img src={0}> [go](javascript:alert(1))\n\n<iframe src={0}></iframe>\n\n\
         <script src={0}></script>\n\n<link rel=stylesheet href={0}>\n",
        beacon.url("/")
    );
    let site = Pages::from([("/notes.md", Response::ok("text/markdown", text))]).serve(0);
    let sandbox = sandbox();
    sandbox.ok(&format!("ingest {} --search --corpus <i>/kb", site.url("/notes.md")));
    let server = Server::with(&sandbox, "--documents");
    let hits = in_chromium(&format!("http://{}/corpora/%3Ci%3E%2Fkb?q=walruses", server.address), false);
    assert!(hits.contains("<mark>Walrus</mark>"), "{hits}");
    let link = hits.split("class=\"title\" href=\"").nth(1).unwrap().split('"').next().unwrap().replace("&amp;", "&");
    let document = in_chromium(&format!("http://{}{link}", server.address), true);
    for shown in ["&lt;iframe src=", "It is a document: text/markdown", " tokens</span>"] {
        assert!(document.contains(shown), "no {shown} in {document}");
    }
    for markup in ["<script", "<img", "<iframe", "<i>", "<b>", "href=\"javascript"] {
        assert!(!hits.contains(markup) && !document.contains(markup), "{markup} in {hits} or {document}");
    }
    assert_eq!(beacon.requests(), 0);
}

#[test]
fn the_pages_show_the_sources_the_schedule_and_why_a_url_is_no_document() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    sandbox.ok(&format!("{} --every 100d", desk.ingest().replace("ingest", "schedule")));
    let server = Server::with(&sandbox, "--documents");
    let (_, sources) = server.get("/corpora/default");
    for shown in ["3 documents", "access=staff", "the next run is", &desk.public.url("/long")] {
        assert!(sources.contains(shown), "no {shown} in {sources}");
    }
    let (_, listed) = server.get(&format!("/corpora/default?source={}", desk.public.url("/")));
    assert!(listed.contains("Tape") && !listed.contains("Prices"), "{listed}");
    let (status, story) = server.get(&format!("/corpora/default/document?url={}", desk.public.url("/missing")));
    assert!(status == 404 && story.contains("It failed") && story.contains("links to"), "{story}");
}
