//! ELOG logbooks.

use pgtrawl_testkit::{Logbook, Response, mesh};

use crate::sandbox;

#[test]
fn every_entry_is_read_in_either_sort_order_and_no_command_is_requested() {
    for ids in [(1..=50).collect::<Vec<u32>>(), (1..=50).rev().collect()] {
        let sandbox = sandbox();
        let site = Logbook::default().list(ids).serve(30);
        sandbox.ok(&format!("ingest {} --out out --strict", site.url("/elog/ops")));
        let documents = sandbox.documents("out");
        let logbook = site.url("/elog/ops/");
        let text = format!(
            "ELOG entry 7 of {logbook}\nScraper: elog\nEntry time: 3 March, 09:07\nSubject: Shift 7\n\nNote 7.\n"
        );
        assert_eq!((documents.len(), &documents[&format!("{logbook}7")]), (50, &text.into_bytes()));
        assert!(site.page_targets().iter().all(|target| !target.contains("cmd") && !target.contains("other")));
        assert!((2..=4).contains(&site.peak()) && site.repeats() == 0, "peak {}", site.peak());
    }
}

#[test]
fn hidden_replies_and_document_attachments_are_found_and_a_deleted_entry_is_no_document() {
    let sandbox = sandbox();
    let logbook = Logbook::default();
    let files = "<tr><td class=attribname>Attachment 1:<td><a href='260303_090000/plan.pdf?lb=ops'>plan</a>\
        <a href=260303_090001/plot.png>plot</a>";
    let overrides = &logbook.list([1, 2]).overrides;
    overrides
        .set("/elog/ops/1", Logbook::entry(1, "Reply to this: <b><a href=3>3</a></b>", "<p>A <i>rich</i> note", files));
    overrides.set("/elog/ops/2", Response::html("<table><tr><td class=errormsg>This entry has been deleted</table>"));
    overrides.set("/elog/ops/260303_090000/plan.pdf", Response::ok("application/pdf", "%PDF-1.4"));
    let site = logbook.serve(0);
    sandbox.ok(&format!("ingest elog-{} --out out", site.url("/elog/ops/")));
    assert_eq!(sandbox.paths("out", &site.url("/elog/ops/")), ["1", "260303_090000/plan.pdf", "3"]);
    assert!(sandbox.documents("out")[&site.url("/elog/ops/1")].ends_with(b"\n\nA rich note\n"));
    assert!(site.page_targets().iter().all(|target| !target.ends_with(".png")));
}

#[test]
fn a_failed_list_page_fails_the_seed_and_loses_no_entry_though_the_pages_have_shifted() {
    for broken in [Response::status(500), Response::html("Down for maintenance")] {
        let sandbox = sandbox();
        let logbook = Logbook::default();
        let other = mesh(1, 1).serve(0);
        let site = logbook.list((1..=50).rev()).serve(0);
        let command = format!("ingest {} {} --out out --json", site.url("/elog/ops/"), other.url("/0"));
        sandbox.ok(&command);
        logbook.list((1..=55).rev()).overrides.set("/elog/ops/page2", broken);
        logbook.overrides.set("/elog/ops/9", Response::html("Down for maintenance"));
        for added in [5, 0] {
            let summary = sandbox.ok(&command).json();
            let counts = ["failed_seeds", "added", "changed", "removed"].map(|key| summary[key].as_u64().unwrap());
            assert_eq!(counts, [1, added, 0, 0]);
        }
    }
}

#[test]
fn a_page_limit_keeps_the_newest_entries_and_spares_the_older_list_pages() {
    let sandbox = sandbox();
    let site = Logbook::default().list((100..400).rev()).serve(0);
    sandbox.ok(&format!("ingest {} --max-pages 3 --out out", site.url("/elog/ops/")));
    assert_eq!(sandbox.paths("out", &site.url("/elog/ops/")), ["397", "398", "399"]);
    assert!(!site.page_targets().contains(&"/elog/ops/page3?last=0".to_owned()));
}

#[test]
fn a_list_of_the_last_days_is_widened_and_the_name_may_be_spelled_in_any_way() {
    let sandbox = sandbox();
    let mut logbook = Logbook::default();
    logbook.recent = Some(7);
    let site = logbook.list((1..=65).rev()).serve(0);
    sandbox.ok(&format!("ingest {} --out out --strict", site.url("/elog/Shift%20Log/")));
    assert_eq!(sandbox.documents("out").len(), 65);
}

#[test]
fn an_empty_logbook_is_no_failure() {
    let sandbox = sandbox();
    let site = Logbook::default().serve(0);
    let other = mesh(1, 1).serve(0);
    sandbox.ok(&format!("ingest {} {} --strict", site.url("/elog/ops/"), other.url("/0")));
}

#[test]
fn a_draft_is_no_document_and_a_locked_entry_keeps_its_formatted_attributes() {
    let sandbox = sandbox();
    let logbook = Logbook::default();
    let entry = |notice: &str| {
        Response::html(format!(
            "<table class=listframe><tr><td class=errormsg>{notice}<tr><td class=attribhead>Message ID: <b>1</b>\
             <tr><td><table><tr><td colspan=2><table><tr><td nowrap class=subjname>Subject:</td>\
             <td class=messageframe>Dump&nbsp;</td></table></td></table></table><table><td class=messageframe>Text"
        ))
    };
    let overrides = &logbook.list([1, 2]).overrides;
    overrides.set("/elog/ops/1", entry("<img src=stop.png>Entry is currently edited by B."));
    overrides.set("/elog/ops/2", entry("Dies ist ein Entwurf <input type=button value=Bearbeiten>"));
    let site = logbook.serve(0);
    sandbox.ok(&format!("ingest {} --out out --strict", site.url("/elog/ops/")));
    assert_eq!(sandbox.paths("out", &site.url("/elog/ops/")), ["1"]);
    assert!(sandbox.documents("out")[&site.url("/elog/ops/1")].ends_with(b"Message ID: 1\nSubject: Dump\n\nText\n"));
    assert!(crate::sources::forges::rule(&sandbox, &site.url("/elog/ops/2")).contains("draft"));
}
