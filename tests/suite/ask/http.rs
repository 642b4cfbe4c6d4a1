//! The routes under `/api/corpora`, and who may use them.

use pgtrawl_testkit::ApiServer;
use serde_json::{Value, json};

use super::{Desk, article, names, rows};
use crate::operating::dashboard::Server;
use crate::sandbox;

fn get(api: &ApiServer, target: &str) -> Value {
    let (status, page) = api.call(&format!("GET {}", target.trim_start_matches(&api.origin)), &Value::Null);
    assert_eq!(status, 200, "{target}: {page}");
    page
}

/// The results of this page and all that follow it.
fn all_from(api: &ApiServer, page: Value) -> Vec<Value> {
    let pages = std::iter::successors(Some(page), |page| Some(get(api, page["next"].as_str()?)));
    pages.flat_map(|page| page["results"].as_array().unwrap().clone()).collect()
}

#[test]
fn the_pages_of_each_route_add_up_to_what_its_command_prints() {
    let sandbox = sandbox();
    let _desk = Desk::new(&sandbox);
    let api = ApiServer::start(&sandbox, "");
    let all = |route: &str| all_from(&api, get(&api, &format!("/api/corpora/default/{route}")));
    assert_eq!(all("documents?limit=1&label=access%3Dpublic"), rows(&sandbox, "ls --label access=public"));
    assert_eq!(all("search?q=long+glacier&limit=7"), rows(&sandbox, "search long glacier --limit 1000"));
    for (query, flag) in [("", ""), ("&chunks=true", "--chunks")] {
        let mut paged = all(&format!("feed?consumer=index&limit=2{query}"));
        let printed = sandbox.ok(&format!("feed --consumer index {flag}")).stdout;
        let mut whole: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        paged.sort_by_key(Value::to_string);
        whole.sort_by_key(Value::to_string);
        assert_eq!(paged, whole);
    }
    let refusals = [
        ("default/search", 400),
        ("default/search?q=a&limit=101", 400),
        ("default/search?q=a&label=", 400),
        ("default/search?q=a&labels=access%3Dpublic", 400),
        ("default/feed?consumer=a&after=b", 400),
        ("default/feed?consumer=%00", 400),
        ("default/document?url=%00", 404),
        ("%00/documents", 404),
    ];
    for (route, status) in refusals {
        assert_eq!(api.call(&format!("GET /api/corpora/{route}"), &Value::Null).0, status, "{route}");
    }
}

#[test]
fn what_is_published_between_two_pages_of_the_feed_comes_in_the_next_batch() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    let api = ApiServer::start(&sandbox, "");
    let feed = "/api/corpora/default/feed?consumer=index&limit=1";
    let first = get(&api, feed);
    let run_id = first["results"][0]["run_id"].clone();
    desk.pages.set("/tape", article("Tape", "<p>Old data is on disks now, and restoring it takes a minute.</p>"));
    sandbox.ok(&desk.ingest());
    api.ok("POST /api/corpora/default/feed/ack", &json!({"consumer": "index", "run_id": run_id}));
    let batch = all_from(&api, first);
    assert!(batch.len() == 4 && batch.iter().all(|row| row["run_id"] == run_id), "{batch:?}");
    assert_eq!(names(&all_from(&api, get(&api, feed))), ["tape"]);
}

#[test]
fn documents_are_given_out_only_with_a_key_or_when_asked_for_on_loopback() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    let document = format!("default/document?url={}", desk.staff.url("/prices"));
    let targets = [
        format!("/api/corpora/{document}"),
        format!("/corpora/{document}"),
        "/api/corpora/default/search?q=francs".to_owned(),
        "/corpora/default?q=francs".to_owned(),
    ];
    let dashboard = Server::start(&sandbox);
    let open = Server::with(&sandbox, "--documents");
    let keyed = ApiServer::start(&sandbox, "--documents");
    for target in &targets {
        assert!(open.get(target).1.contains("SECRET"), "{target}");
    }
    for target in targets.iter().map(String::as_str).chain(["/mcp", "/api/corpora"]) {
        let (status, advice) = dashboard.get(target);
        assert!(status == 403 && advice.contains("--api") && advice.contains("--documents"), "{target}: {advice}");
        assert!(open.ask(&format!("GET {target}"), "rebound.example").starts_with("HTTP/1.1 403"));
        assert_eq!(keyed.send(&format!("GET {target}"), &[], "").0, 401);
    }
    assert_eq!(open.get("/api/corpora/default/feed?consumer=index").0, 403);
    sandbox.run("serve --documents --listen 192.0.2.1:8080").exits(2).tells("loopback");
}

#[test]
fn every_link_and_form_of_a_page_keeps_its_label() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    let server = Server::with(&sandbox, "--documents");
    let (source, tape) = (desk.public.url("/"), desk.public.url("/tape"));
    for query in ["?q=glacier".to_owned(), format!("?source={source}"), format!("/document?url={tape}")] {
        let (status, page) = server.get(&format!("/corpora/default{query}&label=access%3Dpublic"));
        assert!(status == 200 && !page.contains("SECRET"), "{page}");
        let links: Vec<&str> =
            page.split("href=\"/corpora/").skip(1).filter_map(|rest| rest.split('"').next()).collect();
        assert!(!links.is_empty() && links.iter().all(|link| link.contains("label=access%3Dpublic")), "{links:?}");
        assert_eq!(page.matches("<form").count(), page.matches("name=\"label\"").count(), "{page}");
    }
}
