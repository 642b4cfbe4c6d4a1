//! Which pages a crawl and a sitemap give. Each case runs through the fleet and the sequential loop.

use pgtrawl_testkit::{Pages, Response, Sandbox, page, urlset};

use crate::sandbox;

/// The documents' URLs without `origin`, once both drivers have given the same manifest.
#[track_caller]
fn ingested(sandbox: &Sandbox, arguments: &str, origin: &str) -> Vec<String> {
    sandbox.ok(&format!("sequential {arguments} --out plain"));
    sandbox.ok(&format!("ingest {arguments} --out out --allow-removals"));
    assert_eq!(sandbox.read("out/manifest.jsonl"), sandbox.read("plain/manifest.jsonl"));
    sandbox.paths("out", origin)
}

fn leaves(pages: &Pages, targets: &[&str]) {
    targets.iter().for_each(|target| _ = pages.set(target, page(target, &[])));
}

#[test]
fn a_seed_may_land_on_another_host_but_a_link_may_not() {
    let sandbox = sandbox();
    let third = Pages::default().serve(0);
    let pages = Pages::default();
    let www = pages.serve(0);
    let bare = Pages::from([("/", Response::redirect(&www.url("/en/")))]).serve(0);
    pages.set("/en/", page("home", &["about", "/away", &third.url("/x"), &bare.url("/y")]));
    pages.set("/away", Response::redirect(&third.url("/z"))).set("/en/about", page("about", &[]));
    assert_eq!(ingested(&sandbox, &bare.url("/"), &www.origin), ["/en/", "/en/about"]);
    assert_eq!((third.hits().len(), bare.page_targets()), (0, vec!["/".to_owned(); 2]));
}

#[test]
fn ten_redirects_are_followed_and_eleven_are_not() {
    let sandbox = sandbox();
    let pages = Pages::from([("/", page("home", &["/a/1", "/b/0"]))]);
    for (chain, hop) in ["a", "b"].into_iter().flat_map(|chain| (0..11).map(move |hop| (chain, hop))) {
        pages.set(&format!("/{chain}/{hop}"), Response::redirect(&(hop + 1).to_string()));
    }
    leaves(&pages, &["/a/11", "/b/11"]);
    let site = pages.serve(0);
    assert_eq!(ingested(&sandbox, &site.url("/"), &site.origin), ["/", "/a/11"]);
}

#[test]
fn the_answers_type_decides_what_is_a_document_and_named_assets_are_not_requested() {
    let pages = Pages::from([
        ("/", page("home", &["/get?1", "/get?2", "/get?3", "/get?4", "/logo.PNG", "/all.tar.gz"])),
        ("/get?1", Response::ok("application/octet-stream", "%PDF-1.7")),
        ("/get?2", Response::ok("text/css", "p {}")),
        ("/get?3", Response::ok("text/plain", "<a href=/not-a-link>\0")),
        ("/get?4", Response::ok("application/zip", "PK\x03\x04")),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    assert_eq!(ingested(&sandbox, &site.url("/"), &site.origin), ["/", "/get?1", "/get?3"]);
    assert!(sandbox.rows("out/manifest.jsonl")[1]["path"].as_str().unwrap().ends_with(".pdf"));
    assert!(site.page_targets().iter().all(|target| target == "/" || target.starts_with("/get")));
}

#[test]
fn very_long_and_hostile_urls_are_stored_in_order_and_inside_the_folder() {
    let long = "x".repeat(5000);
    let targets =
        [&format!("/{long}b"), &format!("/{long}a"), "/A", "/a", "/a/", "/..%2f..%2fup", "/';drop%20table%20jobs--%00"];
    let sandbox = sandbox();
    let pages = Pages::from([("/", page("home", &targets))]);
    leaves(&pages, &targets);
    let site = pages.serve(0);
    assert_eq!(ingested(&sandbox, &site.url("/"), &site.origin).len(), 8);
    assert!(
        sandbox.rows("out/manifest.jsonl").iter().all(|row| row["path"]
            .as_str()
            .unwrap()
            .split('/')
            .all(|name| name != ".."))
    );
}

#[test]
fn globs_apply_before_a_request_and_a_source_may_have_its_own() {
    let sandbox = sandbox();
    let pages = Pages::from([("/", page("home", &["/docs/a", "/docs/old/b", "/blog/c"]))]);
    leaves(&pages, &["/docs/a", "/docs/old/b", "/blog/c"]);
    let site = pages.serve(0);
    let arguments = format!("{} --include */docs/* --exclude */old/*", site.url("/"));
    assert_eq!(ingested(&sandbox, &arguments, &site.origin), ["/", "/docs/a"]);
    assert_eq!(site.page_targets().len(), 4);
    sandbox.write("pgtrawl.toml", format!("[sources.'{}']\ninclude = '/blog/*'", site.origin));
    assert_eq!(ingested(&sandbox, &arguments, &site.origin), ["/", "/blog/c"]);
}

#[test]
fn a_sitemap_is_found_through_robots_txt_and_a_page_that_is_also_listed_is_fetched_once() {
    let sandbox = sandbox();
    let pages = Pages::from([("/a", page("a", &["/linked"]))]);
    leaves(&pages, &["/b", "/linked"]);
    let site = pages.serve(0);
    let index =
        "<sitemapindex><sitemap><loc>one.xml</loc></sitemap><sitemap><loc>two.txt</loc></sitemap></sitemapindex>";
    pages.set("/robots.txt", Response::ok("text/plain", format!("Sitemap: {}", site.url("/maps/index"))));
    pages.set("/maps/index", Response::ok("text/xml", index)).set("/maps/one.xml", urlset([(site.url("/a"), "")]));
    pages.set("/maps/two.txt", Response::ok("text/plain", site.url("/b")));
    sandbox.write("sources.list", format!("sitemap-{}\n{}", site.url("/"), site.url("/a")));
    sandbox.ok("ingest sources.list");
    assert_eq!(site.repeats(), 0);
    assert_eq!(ingested(&sandbox, "sources.list", &site.origin), ["/a", "/b"]);
    assert_eq!(ingested(&sandbox, &format!("sitemap-{},2", site.url("/")), &site.origin), ["/a", "/b", "/linked"]);
}

#[test]
fn a_sitemaps_pages_are_confined_to_allowed_hosts_and_to_its_bounds() {
    let sandbox = sandbox();
    let pages = Pages::from([("/own", page("own", &[]))]);
    let site = pages.serve(0);
    let other = Pages::from([("/foreign", page("foreign", &[]))]).serve(0);
    pages.set("/map.xml", urlset([(site.url("/own"), ""), (other.url("/foreign"), "")]));
    let source = format!("sitemap-{}", site.url("/map.xml"));
    sandbox
        .run(&format!("sequential {source} --sitemap-min-pages 2"))
        .exits(1)
        .tells(&format!("--allowed-host {}", other.host));
    assert_eq!((ingested(&sandbox, &source, &site.origin), other.hits().len()), (vec!["/own".to_owned()], 0));
    let source = format!("{source} --allowed-host {}", other.host);
    assert_eq!(ingested(&sandbox, &source, &site.origin).len(), 2);
    sandbox.run(&format!("sequential {source} --sitemap-max-pages 1")).exits(1).tells("--sitemap-max-pages");
}

#[test]
fn a_page_with_more_links_than_are_read_is_named_in_a_warning() {
    let links: String = (0..200_001).map(|n| format!("<a href={n}.png></a>")).collect();
    let pages = Pages::from([("/", page("home", &["/all"])), ("/all", Response::html(format!("<p>All{links}")))]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    for command in ["ingest", "sequential"] {
        sandbox.ok(&format!("{command} {}", site.url("/"))).tells(&format!("{}: it has more links", site.url("/all")));
    }
}
