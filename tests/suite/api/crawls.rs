use pgtrawl_testkit::{ApiServer, Pages, Response, Signal, Site, mesh, page, urlset, wait_until};
use serde_json::{Value, json};

use super::{refusal, server};
use crate::sandbox;

fn paths(status: &Value, site: &Site) -> Vec<String> {
    let path = |page: &Value| page["metadata"]["sourceURL"].as_str().unwrap().replace(&site.origin, "");
    status["data"].as_array().unwrap().iter().map(path).collect()
}

#[test]
fn a_crawl_takes_the_pages_that_its_options_describe() {
    let pages = Pages::from([
        ("/", page("home", &["/docs"])),
        ("/docs", page("docs", &["/", "/docs/a", "/docs/a?print", "/docs-old"])),
        ("/docs/a", page("a", &["/docs/a/deep"])),
        ("/docs/a?print", page("a in print", &[])),
        ("/docs/a/deep", page("deep", &[])),
        ("/docs/orphan", page("orphan", &[])),
        ("/docs-old", page("old", &[])),
    ]);
    let site = pages.serve(0);
    let sandbox = sandbox();
    pages.set("/sitemap.xml", urlset(["/docs/orphan", "/docs-old"].map(|path| (site.url(path), ""))));
    let api = server(&sandbox);
    for (mut options, wanted) in [
        (json!({"includePaths": [], "excludePaths": [""]}), "/docs /docs/a /docs/a/deep /docs/a?print /docs/orphan"),
        (json!({"sitemap": "skip", "ignoreQueryParameters": true}), "/docs /docs/a /docs/a/deep"),
        (json!({"sitemap": "only"}), "/docs /docs/orphan"),
        (json!({"maxDiscoveryDepth": 0}), "/docs /docs/orphan"),
        (json!({"maxDiscoveryDepth": 1, "ignoreSitemap": true}), "/docs /docs/a /docs/a?print"),
        (json!({"maxDepth": 1, "allowBackwardLinks": true}), "/ /docs /docs-old"),
        (json!({"crawlEntireDomain": true, "excludePaths": ["^/docs/"]}), "/ /docs /docs-old"),
        (json!({"includePaths": ["/a$", "deep"]}), "/docs/a /docs/a/deep /docs/a?print"),
        (json!({"includePaths": ["print$"], "regexOnFullURL": true}), "/docs/a?print"),
        (json!({"limit": 2, "maxConcurrency": 4}), "/docs /docs/orphan"),
    ] {
        options["url"] = site.url("/docs").into();
        let status = api.outcome(&api.ok("POST /v2/crawl", &options));
        assert_eq!(paths(&status, &site).join(" "), wanted, "{options}: {status}");
    }
}

#[test]
fn the_pages_of_a_status_hold_every_document_once_and_outlive_the_server_that_began_the_crawl() {
    let site = mesh(130, 1).serve(10);
    let sandbox = sandbox();
    let mut first = ApiServer::start(&sandbox, "--allow-private --lease 2s");
    let id = first.ok("POST /v2/crawl", &json!({"url": site.url("/0"), "crawlEntireDomain": true}))["id"].take();
    site.wait_for(20);
    first.process.signal(Signal::KILL);

    let api = server(&sandbox);
    let status = api.outcome(&json!({"url": format!("{}/v2/crawl/{}", api.origin, id.as_str().unwrap())}));
    let rest = api.follow(&status["next"]);
    let mut wanted: Vec<String> = (0..130).map(|number| format!("/{number}")).collect();
    wanted.sort();
    assert_eq!([paths(&status, &site), paths(&rest, &site)].concat(), wanted);
    assert_eq!((&rest["total"], &rest["completed"], rest.get("next")), (&json!(130), &json!(130), None));
}

#[test]
fn what_failed_and_what_robots_txt_disallows_is_listed_and_a_crawl_without_a_page_fails() {
    let pages = Pages::from([
        ("/robots.txt", Response::ok("text/plain", "User-agent: *\nDisallow: /secret")),
        ("/", page("home", &["/gone", "/secret"])),
    ]);
    let site = pages.serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    let started = api.ok("POST /v2/crawl", &json!({"url": site.origin}));
    assert!(api.outcome(&started)["warning"].as_str().unwrap().starts_with("1 page failed"));
    let lists = api.follow(&format!("{}/errors", started["url"].as_str().unwrap()).into());
    assert_eq!(lists["robotsBlocked"], json!([site.url("/secret")]));
    let [error] = &lists["errors"].as_array().unwrap()[..] else { panic!("{lists}") };
    assert_eq!((&error["url"], &error["error"]), (&site.url("/gone").into(), &"HTTP 404 Not Found".into()));

    let failed = api.outcome(&api.ok("POST /v2/crawl", &json!({"url": site.url("/gone")})));
    assert!(failed["status"] == "failed" && failed["error"].as_str().unwrap().contains("404"), "{failed}");
}

#[test]
fn a_crawl_whose_stored_set_is_not_the_sequential_one_fails_and_shows_no_page() {
    let site = mesh(5, 1).serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    sandbox.database().sql(
        "create function public.lose() returns trigger language plpgsql as 'begin return null; end';
         create trigger lose before insert on pgtrawl.document_versions
         for each row when (new.url like '%/3') execute function public.lose()",
    );
    let status = api.outcome(&api.ok("POST /v2/crawl", &json!({"url": site.url("/0"), "crawlEntireDomain": true})));
    assert!(status["error"].as_str().unwrap().contains("verification") && status["data"] == json!([]), "{status}");
}

#[test]
fn a_batch_names_its_pages_as_the_caller_did_and_lists_the_urls_that_it_left_out() {
    let site = Pages::from([("/old", Response::redirect("/new")), ("/new", page("new", &["/b"]))]).serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    let mut batch = json!({"urls": [site.url("/old"), "dir-/tmp", site.url("/old")]});
    let started = api.ok("POST /v2/batch/scrape", &batch);
    assert_eq!(started["invalidURLs"], json!(["dir-/tmp"]));
    assert_eq!(paths(&api.outcome(&started), &site), ["/old"]);
    batch["ignoreInvalidURLs"] = false.into();
    assert_eq!(refusal(&api, "POST /v2/batch/scrape", &batch, "url"), "400 BAD_REQUEST");
}

#[test]
fn open_crawls_are_limited_a_cancelled_one_makes_room_and_a_repeated_one_takes_none() {
    let site = Site::new(|_| Response::status(404).after(60_000));
    let sandbox = sandbox();
    let api = ApiServer::start(&sandbox, "--allow-private --max-crawls 1");
    let crawl = json!({"url": site.origin});
    let key = format!("Authorization: Bearer {}", ApiServer::KEY);
    let keyed = |body: &Value| api.send("POST /v2/crawl", &[&key, "Idempotency-Key: once"], &body.to_string());
    let (status, first) = keyed(&crawl);
    assert_eq!((status, keyed(&crawl)), (200, (200, first.clone())));
    assert_eq!(keyed(&json!({"url": site.url("/other")})).0, 409);
    assert_eq!(refusal(&api, "POST /v2/crawl", &crawl, "limit of 1"), "429 BUSY");

    let first: Value = serde_json::from_str(&first).unwrap();
    api.ok(&format!("DELETE /v2/crawl/{}", first["id"].as_str().unwrap()), &Value::Null);
    assert_eq!(api.outcome(&first)["status"], "cancelled");
    api.ok("POST /v2/crawl", &crawl);
}

#[test]
fn a_call_is_in_none_of_the_operators_views_and_a_plain_worker_deletes_all_of_it_when_it_expires() {
    let site = mesh(5, 1).serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    let database = sandbox.database();
    api.ok("POST /v2/scrape", &json!({"url": site.url("/1")}));
    let started = api.ok("POST /v2/crawl", &json!({"url": site.url("/gone")}));
    api.outcome(&started);
    api.outcome(&api.ok("POST /v2/crawl", &json!({"url": site.url("/0"), "crawlEntireDomain": true})));
    let rows = |tables: &str| {
        let counts: Vec<String> =
            tables.split(' ').map(|name| format!("(select count(*) from pgtrawl.{name})")).collect();
        database.sql(&format!("select {}", counts.join(" + ")))
    };
    assert_eq!(rows("progress documents document_texts failures changes change_history"), "0");
    assert_eq!(api.call("GET /api/runs", &Value::Null), (200, json!([])));

    database.sql("update pgtrawl.api_calls set expires_at = now()");
    let line = format!("GET /v2/crawl/{}", started["id"].as_str().unwrap());
    assert_eq!(refusal(&api, &line, &Value::Null, "expired"), "404 NOT_FOUND");
    wait_until("the first sweep is over", || database.sql("select min(due_at) > now() from pgtrawl.tasks") == "t");
    drop(api);
    database.sql("update pgtrawl.tasks set due_at = now()");
    let _worker = sandbox.start("worker");
    wait_until("all is deleted", || {
        rows("runs answers page_versions document_versions bodies conversions queues") == "0"
    });
}

#[test]
fn a_batch_has_a_result_for_each_url_although_two_lead_to_one_page() {
    let pages =
        Pages::from([("/a", Response::redirect("/c")), ("/b", Response::redirect("/c")), ("/c", page("c", &[]))]);
    let site = pages.serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    let urls = ["/a", "/b", "/c", "/gone"].map(|path| site.url(path));
    let status = api.outcome(&api.ok("POST /v2/batch/scrape", &json!({"urls": urls})));
    assert_eq!(paths(&status, &site), ["/a", "/b", "/c"]);
    assert!(status["completed"] == 3 && status["data"][1]["metadata"]["url"] == site.url("/c"), "{status}");
}

#[test]
fn a_sitemaps_url_gives_its_pages_and_results_are_paged_by_skip_and_limit() {
    let pages = mesh(9, 1);
    let sandbox = sandbox();
    let site = pages.serve(0);
    let api = server(&sandbox);
    let listed = ["/1", "/2", "/3", "/4", "/5"];
    pages.set("/maps/posts.xml", urlset(listed.map(|path| (site.url(path), ""))));
    let url = site.url("/maps/posts.xml");
    assert_eq!(api.ok("POST /v1/map", &json!({"url": url}))["links"], json!(listed.map(|path| site.url(path))));
    let started = api.ok("POST /v2/crawl", &json!({"url": url, "maxDiscoveryDepth": 0}));
    assert_eq!(paths(&api.outcome(&started), &site), listed);

    let at = |query: &str| api.follow(&format!("{}?{query}", started["url"].as_str().unwrap()).into());
    let middle = at("skip=1&limit=2");
    assert_eq!(paths(&middle, &site), ["/2", "/3"]);
    let last = api.follow(&middle["next"]);
    assert!(paths(&last, &site) == ["/4", "/5"] && last.get("next").is_none(), "{last}");
    assert_eq!(at("skip=99999999999")["data"], json!([]));
}

#[test]
fn max_concurrency_bounds_a_calls_requests_in_flight_and_is_never_refused() {
    let site = mesh(12, 1).serve(30);
    let sandbox = sandbox();
    let api = server(&sandbox);
    for (bound, subdomains) in [(1, false), (100, true)] {
        let crawl = json!({"url": site.url("/0"), "crawlEntireDomain": true, "maxConcurrency": bound, "allowSubdomains": subdomains});
        assert_eq!(api.outcome(&api.ok("POST /v2/crawl", &crawl))["completed"], 12);
        assert!(site.peak() <= bound, "{} at once", site.peak());
    }
}
