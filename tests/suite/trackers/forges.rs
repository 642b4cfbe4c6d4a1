//! What only GitHub or GitLab does.

use super::comments;
use crate::conformance::kinds;

#[test]
fn a_pull_request_has_the_comments_on_its_lines_that_were_sent() {
    for (subject, path) in [(kinds::github(), "/lab/tool/pull/1"), (kinds::gitlab(), "/lab/tool/-/merge_requests/1")] {
        subject.tracker.write(1, "");
        subject.tracker.change(1, |pull| pull.kind = Some("pull"));
        subject.tracker.change(1, |pull| pull.comments = comments(&[("Oil it.", false), ("Hush.", true)]));
        subject.night();
        let text = subject.rows()[&subject.site().url(path)]["markdown"].as_str().unwrap().to_owned();
        assert!(text.contains("Pull request 1") && text.contains("On `pump.c`:\n\nOil it."), "{text}");
        assert!(!text.contains("Hush") && !text.contains("null"), "{text}");
    }
}

#[test]
fn an_issue_that_is_transferred_goes_though_its_number_and_the_end_of_its_address_stay() {
    let subject = kinds::github();
    subject.night();
    subject.tracker.change(1, |ticket| ticket.fate = Some("moved"));
    assert_eq!(subject.night(), [0, 0, 1, 0]);
}

#[test]
fn gitlab_without_a_token_fails_once_and_says_why() {
    let subject = kinds::gitlab();
    subject.sandbox.write("pgtrawl.toml", "");
    let run = subject.sandbox.run(&format!("sequential {}", subject.line));
    run.exits(1).tells("shows comments only to an account").tells("give headers or basic-auth");
    assert_eq!(subject.site().page_targets().iter().filter(|target| target.contains("/notes")).count(), 1);
}
