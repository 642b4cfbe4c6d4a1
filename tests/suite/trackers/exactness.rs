//! A night sees every change, asks for little else, and takes no absence for a deletion.

use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_testkit::Response;

use super::{RESTRICTING, comments};
use crate::conformance::kinds::{self, JSON_FIELDS};

#[test]
fn an_edited_comment_is_seen_though_no_date_moves_and_an_item_that_the_listing_misses_stays() {
    for subject in RESTRICTING.into_iter().chain([kinds::github as fn() -> _]).map(|kind| kind()) {
        let thread = |last| comments(&[("One.", false), ("Two.", false), ("Three.", false), (last, false)]);
        subject.tracker.change(1, |ticket| ticket.comments = thread("Oil it."));
        subject.night();
        subject.tracker.change(1, |ticket| ticket.comments = thread("Replace it."));
        subject.tracker.change(2, |ticket| ticket.is_unindexed = true);
        assert_eq!(subject.night(), [0, 1, 0, 0], "{}", subject.line);
        let places =
            ["Pump 1", "One.", "Two.", "Three.", "Replace it."].map(|words| subject.text(1).find(words).unwrap());
        assert!(places.is_sorted(), "{}", subject.text(1));
        assert_eq!(subject.night(), [0; 4], "{}", subject.line);
    }
}

#[test]
fn an_unchanged_version_costs_no_request() {
    for (kind, item) in
        [(kinds::jira_cloud as fn() -> _, "/issue/"), (kinds::confluence_cloud, "/pages/"), (kinds::bucket, ".md")]
    {
        let subject = kind();
        let item_calls = || subject.site().page_targets().iter().filter(|target| target.contains(item)).count();
        subject.night();
        assert!(item_calls() >= 5);
        subject.site().forget();
        subject.night();
        assert_eq!(item_calls(), 0, "{}", subject.line);
    }
}

#[test]
fn a_listing_that_fails_half_way_or_goes_in_circles_leaves_the_source_as_it_was() {
    let subject = kinds::json_api();
    subject.night();
    subject.tracker.state().tickets.remove(&1);
    let circle = Response::json(&serde_json::json!({"result": [], "next": "/cases"}));
    for broken in [Response::status(404), Response::html("Back soon"), circle] {
        subject.tracker.intercept(move |hit| hit.target.contains("from=3").then(|| broken.clone()));
        assert_eq!(subject.night(), [0, 0, 0, 1]);
    }
}

#[test]
fn a_record_that_shifting_pages_hide_once_is_found_by_a_second_listing() {
    let subject = kinds::json_api();
    subject.night();
    let is_first = AtomicBool::new(true);
    let shifted = Response::json(&serde_json::json!({"result": [], "next": null}));
    subject.tracker.intercept(move |hit| {
        (hit.target.contains("from=3") && is_first.swap(false, Ordering::Relaxed)).then(|| shifted.clone())
    });
    assert_eq!(subject.night(), [0; 4]);
}

#[test]
fn pages_are_turned_by_an_offset_or_by_a_number_from_zero_or_one() {
    for paging in ["offset-param = 'from'", "page-param = 'page'", "page-param = 'leaf'"] {
        let subject = kinds::json_api().set(&format!("{JSON_FIELDS}\n{paging}"));
        assert_eq!(subject.night()[3], 0, "{paging}");
        assert!((1..=5).all(|number| subject.text(number).contains("loud")), "{paging}");
        assert!(!subject.sandbox.read("out/documents.jsonl").contains("A caller"));
    }
}

#[test]
fn a_ticket_that_is_reopened_leaves_a_source_of_solved_ones() {
    let cases = [
        (kinds::redmine as fn() -> _, "closed-only = true"),
        (kinds::github, "Closed_Only = 'TRUE'"),
        (kinds::jira_cloud, "closed-only = true"),
        (kinds::jira_data_center, "jql = 'resolution is not empty ORDER BY created DESC'"),
    ];
    for (kind, setting) in cases {
        let subject = kind().set(setting);
        (1..=3).for_each(|number| subject.tracker.change(number, |ticket| ticket.is_closed = true));
        subject.night();
        subject.tracker.change(2, |ticket| ticket.is_closed = false);
        assert_eq!(subject.night(), [0, 0, 1, 0], "{setting}");
        assert_eq!(
            [1, 2, 3, 4].map(|number| subject.rows().contains_key(&subject.url(number))),
            [true, false, true, false]
        );
    }
}

#[test]
fn a_spent_quota_is_waited_for_and_is_no_denial() {
    let subject = kinds::github();
    let is_first = AtomicBool::new(true);
    let refusal = Response::status(403).header("x-ratelimit-remaining", "0").header("x-ratelimit-reset", "2");
    subject.tracker.intercept(move |hit| {
        (hit.target.contains("page=2") && is_first.swap(false, Ordering::Relaxed)).then(|| refusal.clone())
    });
    assert_eq!(subject.night()[3], 0);
    let hits = subject.site().hits();
    let refused = hits.iter().position(|hit| hit.answered.unwrap().1 == 403).unwrap();
    assert!(hits[refused + 1].started - hits[refused].started >= std::time::Duration::from_secs(2));
    assert!(hits.iter().all(|hit| hit.target != "/robots.txt"));
}

#[test]
fn the_members_of_a_buckets_zip_file_are_documents_and_outlast_an_outage() {
    let subject = kinds::bucket();
    subject.sandbox.write("oil.md", "Oil it.");
    pgtrawl_testkit::shell(&subject.sandbox.path(""), "python3 -m zipfile -c all.zip oil.md");
    let archive = std::fs::read(subject.sandbox.path("all.zip")).unwrap();
    let listing = "<ListBucketResult><Contents><Key>guide/all.zip</Key><Size>9</Size></Contents></ListBucketResult>";
    subject.tracker.intercept(move |hit| {
        Some(Response::ok(
            "application/octet-stream",
            if hit.target.contains('?') { listing.into() } else { archive.clone() },
        ))
    });
    for failed_sources in [0, 1] {
        assert_eq!(subject.night()[2..], [0, failed_sources]);
        assert_eq!(subject.rows()["s3://docs/guide/all.zip!/oil.md"]["metadata"]["path"], "all.zip!/oil.md");
        subject.tracker.intercept(|_| Some(Response::html("Back soon")));
    }
}

#[test]
fn a_source_that_fails_under_new_settings_keeps_its_documents_until_they_expire() {
    let subject = kinds::json_api();
    subject.night();
    let subject = subject.set(&JSON_FIELDS.replace("/result", "/rows"));
    for _ in ["the first night", "the second"] {
        assert_eq!(subject.night(), [0, 0, 0, 1]);
    }
    let story = subject.sandbox.ok(&format!("why {}", subject.url(1))).stdout;
    assert!(story.contains("It is still a document") && story.contains("/rows"), "{story}");
    let ingest = format!("ingest {} dir-steady", subject.line);
    assert_eq!(subject.publish(&format!("{ingest} --exclude */case/1"))["removed"], 1);
    assert_eq!(subject.publish(&format!("{ingest} --max-stale 1ms"))["removed"], 4);

    let subject = kinds::redmine();
    subject.night();
    subject.tracker.intercept(|_| Some(Response::html("Back soon")));
    assert_eq!(subject.set("closed-only = true").night(), [0, 0, 0, 1]);
}

#[test]
fn an_empty_listing_is_as_suspect_in_a_refresh_and_after_an_edit_of_the_settings() {
    let subject = kinds::json_api();
    subject.night();
    let tickets = std::mem::take(&mut subject.tracker.state().tickets);
    assert_eq!(subject.publish(&format!("refresh {}", subject.url(1)))["removed"], 0);
    assert_eq!(subject.publish(&format!("ingest {} dir-steady --exclude */case/5", subject.line))["removed"], 1);
    subject.tracker.state().tickets = tickets;
    subject.tracker.write(2, "Pump 2 is back.");
    assert_eq!(subject.publish(&format!("refresh {}", subject.url(2)))["removed"], 0);
    assert!(subject.text(2).contains("back"));
}

#[test]
fn a_retry_mends_a_listing_that_failed_on_a_new_page() {
    let subject = kinds::json_api();
    subject.night();
    (6..=8).for_each(|number| subject.tracker.write(number, "New."));
    subject.tracker.intercept(|hit| hit.target.contains("from=6").then(|| Response::status(400)));
    assert_eq!(subject.night(), [0, 0, 0, 1]);
    subject.tracker.state().interception = None;
    let summary = subject.publish("retry");
    assert_eq!([&summary["added"], &summary["failed"]], [3, 0]);
}

#[test]
fn a_refresh_gets_a_ticket_whose_listing_failed_last_night() {
    let subject = kinds::redmine();
    subject.night();
    subject.tracker.intercept(|_| Some(Response::status(400)));
    subject.night();
    subject.tracker.state().interception = None;
    subject.tracker.write(2, "Pump 2 is corrected.");
    subject.publish(&format!("refresh {}", subject.url(2)));
    assert!(subject.text(2).contains("corrected"));
}
