//! What only Jira does.

use pgtrawl_testkit::{Response, Site};
use serde_json::json;

use super::comments;
use crate::conformance::kinds;

#[test]
fn a_comment_that_only_a_property_makes_internal_goes_that_night() {
    for subject in [kinds::jira_cloud(), kinds::jira_data_center()] {
        let thread = |is_hidden| comments(&[("One.", false), ("Two.", false), ("Hush.", is_hidden)]);
        subject.tracker.change(1, |ticket| ticket.comments = thread(false));
        subject.night();
        subject.tracker.change(1, |ticket| ticket.comments = thread(true));
        assert_eq!(subject.night(), [0, 1, 0, 0]);
        assert!(!subject.text(1).contains("Hush."));
    }
}

#[test]
fn an_issue_whose_security_level_fails_to_load_does_not_pass_for_public() {
    let subject = kinds::jira_cloud();
    subject.tracker.change(1, |ticket| ticket.is_private = true);
    let issue = json!({"key": "OPS-1", "fields": {"summary": "Hush."}});
    subject.tracker.intercept(move |hit| {
        let answer = if hit.target.contains("/search/") { json!({"issues": [issue]}) } else { issue.clone() };
        let is_strict = hit.target.contains("failFast=true");
        let response = if is_strict { Response::status(500) } else { Response::json(&answer) };
        hit.target.contains("security").then_some(response)
    });
    assert_eq!(subject.night()[3], 1);
    assert!(!subject.sandbox.read("out/documents.jsonl").contains("Hush."));
}

#[test]
fn a_search_that_is_cut_short_fails_the_source() {
    let subject = kinds::jira_cloud();
    let warning = json!({"type": "CLAUSE_LIMIT_EXCEEDED", "message": "Too many values"});
    let answer = Response::json(&json!({"issues": [], "isLast": true, "warnings": [warning]}));
    subject.tracker.intercept(move |hit| hit.target.contains("/search/").then(|| answer.clone()));
    subject.sandbox.run(&format!("sequential {}", subject.line)).exits(1).tells("cut short (Too many values)");
}

#[test]
fn an_issue_that_moves_to_another_project_goes_with_its_file() {
    let storage = Site::new(|_| Response::ok("application/octet-stream", "Out of oil."));
    for subject in [kinds::jira_cloud(), kinds::jira_data_center()].map(|subject| subject.set("attachments = true")) {
        subject.tracker.state().storage.clone_from(&storage.origin);
        subject.tracker.change(1, |ticket| ticket.file = Some("Out of oil.".to_owned()));
        subject.night();
        assert_eq!(subject.rows()[&subject.site().url("/secure/attachment/1/log.txt")]["markdown"], "Out of oil.");
        subject.tracker.change(1, |ticket| ticket.fate = Some("moved"));
        assert_eq!(subject.night(), [0, 0, 2, 0]);
    }
}
