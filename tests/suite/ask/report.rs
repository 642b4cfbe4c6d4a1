//! `pgtrawl report`.

use pgtrawl_testkit::{Pages, Response, page};
use serde_json::json;

use super::{article, names, rows};
use crate::sandbox;

#[test]
fn the_reports_settings_leave_one_version_in_one_language_without_what_outweighs_it() {
    let pages = Pages::default();
    let mut paths = Vec::from(["/log[1]", "/hidden", "/empty"].map(str::to_owned));
    for edition in ["en/stable", "en/1.0", "de/stable", "de/1.0"] {
        for name in ["install", "use", "faq"] {
            paths.push(format!("/{edition}/{name}"));
            let html = format!(
                "<html lang={}><title>{name}</title><p>On {name}, as the edition {edition} has it.",
                &edition[..2]
            );
            pages.set(&format!("/{edition}/{name}"), Response::html(html));
        }
    }
    pages.set("/", page("Home", &paths.iter().map(String::as_str).collect::<Vec<_>>()));
    pages.set("/log[1]", article("Log", &"<p>Something was changed again.</p>".repeat(300)));
    pages.set("/hidden", Response::html("<meta name=robots content=noindex><p>Hidden"));
    pages.set("/empty", Response::html("<html><body></body></html>"));
    let sandbox = sandbox();
    let site = pages.serve(0);
    let ingest = format!("ingest {} --chunks --allow-removals", site.url("/"));
    sandbox.ok(&ingest).tells("`pgtrawl report`");

    let source = &sandbox.ok("report --json").json()["sources"][0];
    assert_eq!(source["documents"], 15);
    assert_eq!(source["largest"][0]["url"], site.url("/log[1]"));
    assert_eq!(source["languages"], json!({"de": 6, "en": 6}));
    assert_eq!(source["without_text"]["examples"], json!([site.url("/empty")]));
    assert_eq!(source["left_out"]["noindex"]["examples"], json!([site.url("/hidden")]));

    let printed = sandbox.ok("report").stdout;
    let settings: Vec<&str> = printed.lines().skip_while(|line| !line.contains("[sources.")).take(2).collect();
    sandbox.write("pgtrawl.toml", settings.join("\n"));
    assert!(!sandbox.ok(&ingest).stderr.contains("pgtrawl report"));
    let left = rows(&sandbox, "ls");
    assert_eq!(names(&left), ["", "empty", "faq", "install", "use"]);
    assert_eq!(left[2]["url"], site.url("/en/stable/faq"));
    assert!(!sandbox.ok("report").stdout.contains("exclude ="));
}
