use pgtrawl_testkit::{ApiServer, Response, Site, mesh, wait_until};
use serde_json::{Value, json};

use super::{refusal, server};
use crate::sandbox;

#[test]
fn a_post_starts_a_run_of_a_scheduled_corpus_which_the_servers_own_worker_publishes() {
    let site = mesh(3, 1).serve(0);
    let sandbox = sandbox();
    sandbox.ok(&format!("schedule {} --corpus kb --every 100d", site.url("/0")));
    let api = ApiServer::start(&sandbox, "");
    assert_eq!(refusal(&api, "POST /api/corpora/other/runs", &Value::Null, "no schedule"), "404 NOT_FOUND");
    let published = || sandbox.database().count("select count(*) from pgtrawl.progress where state = 'published'");
    for _ in 0..2 {
        let before = published();
        api.ok("POST /api/corpora/kb/runs", &Value::Null);
        wait_until("a run is published", || published() > before);
    }
}

#[test]
fn a_webhook_gets_the_events_that_it_names_signed_and_again_after_a_failure() {
    let site = mesh(3, 1).serve(0);
    let mut sandbox = sandbox();
    let hook = Site::new(|hit| Response::status(if hit.number == 0 { 500 } else { 204 }));
    sandbox.set("PGTRAWL_API_WEBHOOK_SECRET", "spring-tide");
    let api = server(&sandbox);
    let webhook = json!({"url": hook.origin, "events": ["completed", "failed"], "metadata": {"ticket": 7}});
    let crawl = api.ok("POST /v2/crawl", &json!({"url": site.url("/0"), "webhook": webhook}));
    hook.wait_for(2);
    api.ok("POST /v2/batch/scrape", &json!({"urls": [site.url("/gone")], "webhook": webhook}));
    hook.wait_for(3);

    let bodies: Vec<Value> = hook.hits().iter().map(|hit| serde_json::from_slice(&hit.body).unwrap()).collect();
    let completed = json!({
        "success": true, "type": "crawl.completed", "id": crawl["id"], "data": [], "metadata": {"ticket": 7}, "error": null,
    });
    assert_eq!(bodies[..2], [completed.clone(), completed]);
    assert!(bodies[2]["type"] == "batch_scrape.failed" && bodies[2]["error"].as_str().unwrap().contains("404"));
    assert!(hook.hits().iter().all(|hit| hit.headers["x-firecrawl-signature"].starts_with("sha256=")));
    assert!(!sandbox.database().holds("spring-tide"));

    for (webhook, words) in
        [(json!(hook.origin), "page"), (json!({"url": hook.origin, "headers": {"a": "b"}}), "headers")]
    {
        let body = json!({"url": site.url("/0"), "webhook": webhook});
        assert_eq!(refusal(&api, "POST /v2/crawl", &body, words), "400 NOT_OFFERED");
    }
}
