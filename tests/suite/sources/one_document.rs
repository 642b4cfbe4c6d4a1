//! One page is one document, and junk is none.

use pgtrawl_testkit::{Pages, Response, Sandbox, Site, page};

use crate::sandbox;

fn with_head(head: &str, text: &str, links: &[&str]) -> Response {
    let anchors: String = links.iter().map(|link| format!("<a href='{link}'>more</a>")).collect();
    Response::html(format!("<head>{head}</head><nav>{anchors}</nav><main><p>{text}</main>"))
}

/// The documents' paths, on which the fleet and the sequential crawler agree.
fn crawl(sandbox: &Sandbox, site: &Site, seed: &str, flags: &str) -> String {
    sandbox.ok(&format!("ingest {} --depth 9 --out out --allow-removals {flags}", site.url(seed)));
    sandbox.ok(&format!("sequential {} --depth 9 --out alone --allow-removals {flags}", site.url(seed)));
    assert_eq!(sandbox.paths("out", &site.origin), sandbox.paths("alone", &site.origin));
    sandbox.paths("out", &site.origin).join(" ")
}

#[test]
fn copies_merge_into_the_same_survivor_in_any_order_and_hide_no_page() {
    let canonical = "<link rel=canonical href=/guide/long-name>";
    for links in
        [["/b/same", "/a/same", "/print", "/guide/long-name"], ["/guide/long-name", "/print", "/a/same", "/b/same"]]
    {
        let pages = Pages::from([
            ("/", page("home", &links)),
            ("/a/same", page("same", &["next"])),
            ("/b/same", page("same", &["next"])),
            ("/b/next", page("only behind the copy", &[])),
            ("/guide/long-name", with_head("", "The guide.", &[])),
            ("/print", with_head(canonical, "The guide.", &[])),
        ]);
        let sandbox = sandbox();
        let site = pages.serve(0);
        assert_eq!(crawl(&sandbox, &site, "/", ""), "/ /a/same /b/next /guide/long-name");
        let rows = sandbox.rows("out/manifest.jsonl");
        assert_eq!(
            (&rows[1]["aliases"][0], &rows[3]["aliases"][0]),
            (&site.url("/b/same").into(), &site.url("/print").into())
        );
        assert!(sandbox.ok(&format!("why {}", site.url("/print"))).stdout.contains("a copy of"));
        assert_eq!(crawl(&sandbox, &site, "/", "--keep-duplicates").split(' ').count(), 6);
    }
}

#[test]
fn a_canonical_link_merges_only_pages_with_the_same_text() {
    let home = "<link rel=canonical href=/>";
    let pages =
        Pages::from([("/", page("home", &["/a", "/b", "/b?print"])), ("/a", with_head(home, "Its own text.", &[]))]);
    pages.set("/b", with_head(home, "Another.", &[])).set("/b?print", with_head(home, "Another.<!-- print -->", &[]));
    assert_eq!(crawl(&sandbox(), &pages.serve(0), "/", ""), "/ /a /b");
}

#[test]
fn robots_tags_hold_for_linked_pages_and_the_user_is_told() {
    let pages = Pages::from([
        ("/", page("home", &["/hidden", "/closed", "/header"])),
        ("/hidden", with_head("<META NAME=Robots CONTENT='NoIndex'>", "Hidden.", &["/behind-hidden"])),
        ("/closed", with_head("<meta name=robots content=nofollow>", "Closed.", &["/behind-closed"])),
        ("/header", page("header", &[]).header("x-robots-tag", "none")),
        ("/behind-hidden", page("one", &[])),
        ("/behind-closed", page("two", &[])),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/"))).tells("--ignore-robots-tags");
    assert_eq!(crawl(&sandbox, &site, "/", ""), "/ /behind-hidden /closed");
    assert_eq!(crawl(&sandbox, &site, "/", "--ignore-robots-tags").split(' ').count(), 6);
    assert_eq!(crawl(&sandbox, &site, "/hidden", ""), "/behind-hidden /hidden");
}

#[test]
fn tracking_parameters_and_session_ids_are_never_requested() {
    let links =
        ["/a?utm_source=x&id=1", "/a?id=1&fbclid=y", "/a;jsessionid=0123456789ABCDEF?id=1", "/a?id=1&from=menu"];
    let sandbox = sandbox();
    let site = Pages::from([("/", page("home", &links)), ("/a?id=1", page("a", &[]))]).serve(0);
    sandbox.ok(&format!("ingest {} --drop-param from", site.url("/")));
    assert_eq!(site.page_targets(), ["/", "/a?id=1"]);
}

#[test]
fn a_server_that_answers_every_path_alike_is_not_crawled_to_the_depth_limit() {
    let site =
        Site::new(|hit| if hit.target == "/robots.txt" { Response::status(404) } else { page("all", &["a/", "b/"]) });
    assert_eq!(sandbox().ok(&format!("ingest {} --depth 9 --json", site.url("/"))).json()["documents"], 1);
    assert_eq!(site.page_targets().len(), 7);
}

#[test]
fn scope_path_keeps_a_crawl_under_its_seeds_folder() {
    let site = Pages::from([
        ("/docs/index.html", page("docs", &["a", "/docs-old/b", "/"])),
        ("/docs/a", page("a", &[])),
        ("/docs-old/b", page("b", &[])),
        ("/", page("home", &[])),
    ])
    .serve(0);
    assert_eq!(crawl(&sandbox(), &site, "/docs/index.html", "--scope path"), "/docs/a /docs/index.html");
}

#[test]
fn junk_with_status_200_is_no_document_but_a_page_about_it_is() {
    let prose = "When a server says page not found, or asks you to verify you are human, do as follows. ".repeat(12);
    let form = "<form><input name=user><input type=password name=word></form>";
    let site = Pages::from([
        ("/", page("home", &["/missing", "/login", "/blank", "/about-404", "/with-box", "/frames", "/short"])),
        ("/missing", Response::html("<title>404 Not Found</title><h1>Page not found</h1>")),
        ("/login", Response::html(format!("<title>Sign in</title>{form}"))),
        ("/blank", Response::html("\n")),
        ("/about-404", Response::html(format!("<title>Page not found: what to do</title><p>{prose}"))),
        ("/with-box", Response::html(format!("<title>News</title><aside>{form}</aside><p>{prose}"))),
        ("/frames", Response::html("<frameset><frame src=/short></frameset>")),
        ("/short", Response::html("<p>Room 404")),
    ])
    .serve(0);
    assert_eq!(crawl(&sandbox(), &site, "/", ""), "/ /about-404 /frames /short /with-box");
}
