use pgtrawl_testkit::{ApiServer, Response, Site, mesh, page};
use serde_json::{Value, json};

use super::{refusal, server};
use crate::sandbox;

#[test]
fn the_key_is_needed_and_guards_all_but_the_health_check() {
    let sandbox = sandbox();
    sandbox.run("serve --api --listen 0").exits(2).tells("PGTRAWL_API_KEY");
    let api = server(&sandbox);
    // "anyone:open-sesame"
    let basic = "Authorization: Basic YW55b25lOm9wZW4tc2VzYW1l";
    for line in ["GET /", "GET /metrics", "GET /api/runs", "GET /openapi.json", "GET /v2/team/credit-usage"] {
        let status = |headers: &[&str]| api.send(line, headers, "").0;
        assert_eq!(
            [status(&[]), status(&["Authorization: Bearer open"]), status(&["Authorization: Bearer"])],
            [401; 3]
        );
        assert_eq!([status(&["authorization: bearer open-sesame"]), status(&[basic])], [200; 2], "{line}");
    }
    assert_eq!(api.send("GET /healthz", &[], "").0, 200);
    assert_eq!(api.send("POST /v2/scrape", &[basic, "Origin: http://other.test"], "{}").0, 401);
    assert!(!api.process.stderr().contains(ApiServer::KEY));
}

#[test]
fn a_caller_reaches_no_private_address_even_where_the_settings_file_lets_the_operators_runs() {
    let site = mesh(1, 1).serve(0);
    let sandbox = sandbox();
    sandbox.write("pgtrawl.toml", "allow-private = true");
    let api = ApiServer::start(&sandbox, "");
    for route in ["scrape", "crawl", "map", "batch/scrape"] {
        let body = json!({"url": site.url("/0"), "urls": [site.url("/0")]});
        assert_eq!(refusal(&api, &format!("POST /v2/{route}"), &body, "--allow-private"), "403 PRIVATE_ADDRESS");
    }
    assert_eq!(site.requests(), 0);
}

#[test]
fn a_caller_gets_neither_the_operators_credentials_nor_what_they_fetched_nor_their_runs() {
    let site = Site::new(|hit| match hit.headers.get("x-token") {
        _ if hit.target == "/robots.txt" => Response::status(404),
        Some(_) => page("salaries", &[]),
        None => Response::status(401),
    });
    let mut sandbox = sandbox();
    sandbox.set("TOKEN", "staff-only");
    sandbox
        .write("pgtrawl.toml", format!("[hosts.\"{}\"]\nheaders = {{ x-token = {{ env = \"TOKEN\" }} }}", site.host));
    let run = sandbox.ok(&format!("ingest {} --out out --json", site.origin)).json()["run_id"].take();
    site.forget();

    let api = server(&sandbox);
    assert_eq!(refusal(&api, "POST /v2/scrape", &json!({"url": site.origin}), "401"), "422 PAGE_FAILED");
    assert!(site.hits().iter().all(|hit| !hit.headers.contains_key("x-token")));
    for method in ["GET", "DELETE"] {
        let line = format!("{method} /v2/crawl/{}", run.as_str().unwrap());
        assert_eq!(refusal(&api, &line, &Value::Null, "no crawl"), "404 NOT_FOUND");
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name_before_any_request() {
    let site = mesh(1, 1).serve(0);
    let sandbox = sandbox();
    let api = server(&sandbox);
    for line in ["POST /v2/search", "POST /v1/extract", "GET /v2/scrape"] {
        assert_eq!(refusal(&api, line, &json!({}), line), "400 NOT_OFFERED");
    }
    for (mut body, words, code) in [
        (json!({"prompt": "only the blog"}), "prompt", "400 NOT_OFFERED"),
        (json!({"ignoreRobotsTxt": true}), "ignoreRobotsTxt", "400 NOT_OFFERED"),
        (json!({"allowExternalLinks": true}), "allowExternalLinks", "400 NOT_OFFERED"),
        (json!({"scrapeOptions": {"formats": ["screenshot"]}}), "screenshot", "400 NOT_OFFERED"),
        (json!({"scrapeOptions": {"headers": {"Cookie": "a=b"}}}), "headers", "400 NOT_OFFERED"),
        (json!({"scrapeOptions": {"waitFor": 500}}), "waitFor", "400 NOT_OFFERED"),
        (json!({"scrapeOptions": {"parsers": []}}), "parsers", "400 NOT_OFFERED"),
        (json!({"scrapeOptions": {"includeTags": ["main >"]}}), "includeTags", "400 BAD_REQUEST"),
        (json!({"includePaths": ["*.pdf"]}), "includePaths", "400 BAD_REQUEST"),
        (json!({"excludePaths": ["a\u{0}"]}), "excludePaths", "400 BAD_REQUEST"),
        (json!({"padding": "x".repeat(1 << 20)}), "1 MiB", "413 TOO_LARGE"),
    ] {
        body["url"] = site.url("/0").into();
        assert_eq!(refusal(&api, "POST /v2/crawl", &body, words), code);
    }
    assert_eq!(refusal(&api, "POST /v2/crawl", &json!(["a list"]), "JSON object"), "400 BAD_REQUEST");
    assert_eq!(site.requests(), 0);
}
