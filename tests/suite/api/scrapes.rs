use pgtrawl_testkit::{Pages, Response, page, urlset, wait_until};
use serde_json::{Value, json};

use super::{refusal, server};
use crate::sandbox;

const ARTICLE: &str = "<!doctype html><html lang=en><title>Tides</title><meta name=description content='When to sail'>\
    <nav><a href=/home>Harbour office</a></nav><main><h1>Tides</h1><p>High water is at noon.</p>\
    <p class=note>Bring a coat.</p></main>";

#[test]
fn a_scrape_follows_redirects_and_gives_the_formats_and_the_parts_that_were_asked_for() {
    let site = Pages::from([("/old,2", Response::redirect("/tides")), ("/tides", Response::html(ARTICLE))]).serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    let scrape = |mut options: Value| {
        options["url"] = site.url("/old,2").into();
        api.ok("POST /v2/scrape", &options)["data"].take()
    };

    let data = scrape(json!({"formats": ["markdown", {"type": "links"}, "rawHtml"], "origin": "x", "headers": {}}));
    let metadata = ["sourceURL", "url", "title", "description", "language"].map(|name| data["metadata"][name].clone());
    assert_eq!(metadata, [&site.url("/old,2"), &site.url("/tides"), "Tides", "When to sail", "en"]);
    assert_eq!((&data["links"], &data["rawHtml"]), (&json!([site.url("/home")]), &json!(ARTICLE)));

    let parts = |options| {
        let markdown = scrape(options)["markdown"].to_string();
        ["Harbour office", "High water", "coat"].map(|words| markdown.contains(words))
    };
    assert_eq!(parts(json!({"formats": null})), [false, true, true]);
    assert_eq!(parts(json!({"onlyMainContent": false})), [true, true, true]);
    assert_eq!(parts(json!({"includeTags": [".note"]})), [false, false, true]);
    assert_eq!(parts(json!({"excludeTags": [".note"]})), [false, true, false]);
}

#[test]
fn a_page_that_gives_no_document_is_refused_with_its_cause_and_leaves_no_run_open() {
    let pages = Pages::from([
        ("/robots.txt", Response::ok("text/plain", "User-agent: *\nDisallow: /secret")),
        ("/detour", Response::redirect("/secret")),
        ("/logo.png", Response::ok("image/png", *b"\x89PNG\r\n\x1a\n\0")),
        ("/app", Response::html("<!doctype html><title>App</title><div id=root></div><script src=a.js></script>")),
        ("/slow", page("slow", &[]).after(60_000)),
    ]);
    let site = pages.serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    let refused = |path, words| refusal(&api, "POST /v2/scrape", &json!({"url": site.url(path)}), words);
    assert_eq!(refused("/gone", "404"), "422 PAGE_FAILED");
    assert_eq!(refused("/logo.png", "image/png"), "422 PAGE_FAILED");
    assert_eq!(refused("/app", "no text"), "422 PAGE_FAILED");
    assert_eq!(refused("/secret", "robots.txt"), "403 ROBOTS_DISALLOWED");
    assert_eq!(refused("/detour", "/secret"), "403 ROBOTS_DISALLOWED");
    let hurried = json!({"url": site.url("/slow"), "timeout": 300});
    assert_eq!(refusal(&api, "POST /v2/scrape", &hurried, "300 ms"), "408 TIMEOUT");

    assert!(!site.page_targets().contains(&"/secret".to_owned()));
    let open = "select count(*) from pgtrawl.runs where state = 'open'";
    wait_until("every run has ended", || sandbox.database().sql(open) == "0");
}

#[test]
fn a_map_lists_what_the_start_page_and_the_sitemaps_name_and_fetches_none_of_it() {
    let pages = Pages::default();
    let sandbox = sandbox();
    let site = pages.serve(0);
    let api = server(&sandbox);
    pages.set("/", page("home", &["/nets?page=2", "/nets?page=3", "http://elsewhere.test/"]));
    pages.set("/robots.txt", Response::ok("text/plain", "Sitemap: /index.xml"));
    pages.set(
        "/index.xml",
        Response::ok("text/xml", "<sitemapindex><sitemap><loc>/a.xml</loc></sitemap></sitemapindex>"),
    );
    pages.set("/a.xml", urlset(["/tides", "/tides/nets"].map(|path| (site.url(path), ""))));
    let map = |mut options: Value| {
        options["url"] = site.origin.as_str().into();
        let links = api.ok("POST /v1/map", &options)["links"].take();
        Vec::from_iter(links.as_array().unwrap().iter().map(|url| url.as_str().unwrap().replace(&site.origin, "")))
    };
    assert_eq!(map(json!({})), ["/", "/tides", "/tides/nets", "/nets"]);
    assert_eq!(map(json!({"sitemap": "only", "limit": 2})), ["/", "/tides"]);
    assert_eq!(map(json!({"sitemap": "skip", "ignoreQueryParameters": false})), ["/", "/nets?page=2", "/nets?page=3"]);
    assert_eq!(map(json!({"search": "Nets tides"})), ["/tides/nets", "/tides", "/nets"]);
    assert!(site.page_targets().iter().all(|target| target == "/" || target.ends_with(".xml")));
}
