//! What only some may read stays out, and a token that expires changes nothing.

use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_testkit::{Response, Site, Tracker};
use serde_json::json;

use super::{RESTRICTING, comments};
use crate::conformance::{Subject, kinds};

fn causes_of_removal(subject: &Subject) -> Vec<String> {
    let changes = subject.sandbox.rows("out/changes.jsonl");
    changes.iter().filter_map(|change| Some(change["cause"].as_str()?.to_owned())).collect()
}

#[test]
fn a_ticket_that_becomes_private_goes_that_night_and_no_outage_brings_it_back() {
    for subject in RESTRICTING.map(|kind| kind()) {
        subject.night();
        (1..=4).for_each(|number| subject.tracker.change(number, |ticket| ticket.is_private = true));
        assert_eq!(subject.night(), [0, 0, 4, 0], "{}", subject.line);
        assert_eq!(causes_of_removal(&subject), ["denied"; 4]);
        subject.tracker.intercept(|_| Some(Response::html("Back soon")));
        assert_eq!(subject.night(), [0, 0, 0, 1], "{}", subject.line);
    }
}

#[test]
fn an_internal_comment_stays_out_however_it_is_marked() {
    for subject in
        [kinds::redmine, kinds::jira_cloud, kinds::jira_data_center, kinds::gitlab, kinds::github].map(|kind| kind())
    {
        let thread =
            |is_hidden| comments(&[("Hush.", true), ("Hush..", true), ("Hush...", true), ("Oil it.", is_hidden)]);
        subject.tracker.change(1, |ticket| ticket.comments = thread(false));
        subject.night();
        let published = subject.sandbox.read("out/documents.jsonl");
        assert!(published.contains("Oil it.") && !published.contains("Hush") && !published.contains("support@"));
        subject.tracker.change(1, |ticket| ticket.comments = thread(true));
        subject.night();
        assert!(!subject.text(1).contains("Oil it."), "{}", subject.line);
    }
}

#[test]
fn a_restriction_takes_the_pages_below_it_and_their_files() {
    let storage = Site::new(|_| Response::ok("application/octet-stream", "Out of oil."));
    for subject in [kinds::confluence_cloud(), kinds::confluence_data_center()] {
        subject.tracker.state().storage.clone_from(&storage.origin);
        subject.tracker.change(2, |page| page.parent = Some(1));
        subject.tracker.change(3, |page| page.parent = Some(2));
        subject.tracker.change(3, |page| page.file = Some("Out of oil.".to_owned()));
        subject.night();
        assert!(subject.sandbox.read("out/documents.jsonl").contains("Out of oil."));
        assert!(!subject.sandbox.database().holds("token=signed"), "a download's token is stored");
        subject.tracker.change(1, |page| page.is_private = true);
        subject.tracker.change(1, |page| page.is_unindexed = true);
        assert_eq!(subject.night(), [0, 0, 4, 0]);
        assert_eq!(causes_of_removal(&subject), ["denied"; 4]);
    }
    assert!(storage.requests() == 1 && !storage.hits()[0].headers.contains_key("authorization"));
}

#[test]
fn an_expired_token_fails_the_source_and_changes_nothing() {
    for mut subject in RESTRICTING.map(|kind| kind()) {
        subject.night();
        assert!(!subject.sandbox.database().holds(Tracker::TOKEN), "{}", subject.line);
        subject.tracker.state().tickets.remove(&1);
        subject.sandbox.set("TOKEN", "Bearer expired");
        assert_eq!(subject.night(), [0, 0, 0, 1], "{}", subject.line);
    }
}

#[test]
fn a_token_that_expires_after_the_listing_removes_nothing() {
    let subject = kinds::confluence_data_center();
    subject.night();
    subject.tracker.write(1, "Pump 1 is quiet now.");
    let has_expired = AtomicBool::new(false);
    subject.tracker.intercept(move |hit| {
        has_expired.fetch_or(hit.target.contains("/content/1?"), Ordering::Relaxed);
        let anonymous = Response::json(&json!({"type": "anonymous"}));
        has_expired
            .load(Ordering::Relaxed)
            .then(|| if hit.target.contains("/user/") { anonymous } else { Response::status(404) })
    });
    assert_eq!(subject.night(), [0; 4]);
    assert!(subject.text(1).contains("loud"));
}

#[test]
fn with_labels_for_it_what_is_restricted_is_kept_apart_from_the_rest() {
    let subject =
        kinds::redmine().set("labels = { access = 'all', team = 'ops' }\nrestricted-labels = { access = 'staff' }");
    subject.tracker.change(1, |ticket| ticket.comments = comments(&[("Hush.", true), ("Oil it.", false)]));
    subject.tracker.change(2, |ticket| ticket.file = Some("Hush, a log.".to_owned()));
    subject.tracker.write(2, "Hush, a secret.");
    subject.night();
    subject.tracker.change(2, |ticket| ticket.is_private = true);
    for _ in ["a night", "an outage"] {
        subject.night();
        let rows = subject.rows().into_values().filter(|row| row["source"] == "redmine");
        let (hushed, open): (Vec<_>, Vec<_>) = rows.partition(|row| row["markdown"].as_str().unwrap().contains("Hush"));
        assert_eq!((hushed.len(), open.len()), (3, 4));
        assert!(hushed.iter().all(|row| row["labels"] == json!({"access": "staff", "team": "ops"})), "{hushed:?}");
        assert!(open.iter().all(|row| row["labels"]["access"] == "all"));
        subject.tracker.intercept(|_| Some(Response::html("Back soon")));
    }
}

#[test]
fn an_object_that_is_listed_and_refused_stays_for_the_grace_and_then_goes() {
    let subject = kinds::bucket();
    subject.night();
    subject.tracker.write(1, "For staff.");
    subject.tracker.intercept(|hit| hit.target.ends_with("/1.md").then(|| Response::status(403)));
    assert_eq!(subject.night(), [0; 4]);
    subject.sandbox.ok(&format!("ingest {} dir-steady --grace 1ms --format jsonl --out out", subject.line));
    assert_eq!(causes_of_removal(&subject), ["denied"]);
}

#[test]
fn an_erased_ticket_stays_away_and_is_not_requested() {
    let subject = kinds::redmine();
    subject.night();
    subject.sandbox.ok(&format!("erase {} --yes", subject.url(2)));
    subject.site().forget();
    subject.night();
    assert!(!subject.rows().contains_key(&subject.url(2)));
    assert!(subject.site().page_targets().iter().all(|target| !target.starts_with("/issues/2")));
}

#[test]
fn a_restriction_that_only_a_broken_listing_showed_lasts_and_follows_its_labels() {
    let labels =
        |restricted| format!("labels = {{ access = 'all' }}\nrestricted-labels = {{ access = '{restricted}' }}");
    let access = |subject: &Subject| subject.rows()[&subject.url(2)]["labels"]["access"].clone();
    let subject = kinds::redmine().set(&labels("staff"));
    subject.night();
    subject.tracker.change(2, |ticket| ticket.is_private = true);
    subject.tracker.intercept(|hit| hit.target.contains("wiki/index").then(|| Response::status(400)));
    assert_eq!((subject.night(), access(&subject)), ([0, 1, 0, 1], json!("staff")));
    subject.publish("refresh steady/1.md");
    assert_eq!(access(&subject), "staff");

    subject.tracker.intercept(|_| Some(Response::html("Back soon")));
    let subject = subject.set(&format!("{}\nclosed-only = true", labels("admins")));
    assert_eq!((subject.night(), access(&subject)), ([0, 1, 0, 1], json!("admins")));
    let subject = subject.set("labels = { access = 'all' }\nclosed-only = true");
    assert_eq!((subject.night(), causes_of_removal(&subject)), ([0, 0, 1, 1], vec!["denied".to_owned()]));
}

#[test]
fn a_refresh_asks_the_tracker_for_a_ticket_that_is_no_document_and_never_for_its_web_page() {
    let subject = kinds::redmine();
    subject.tracker.change(2, |ticket| ticket.is_private = true);
    subject.night();
    subject.tracker.write(6, "Pump 6 is new.");
    subject.tracker.intercept(|hit| (!hit.target.contains(".json")).then(|| Response::html("<p>Hush, a page.")));
    assert_eq!(subject.publish(&format!("refresh {} {}", subject.url(2), subject.url(6)))["added"], 1);
    assert!(subject.text(6).contains("new") && !subject.rows().contains_key(&subject.url(2)));
}

#[test]
fn a_web_source_on_the_trackers_host_lets_no_private_ticket_in_by_a_refresh() {
    let subject = kinds::redmine();
    subject
        .tracker
        .intercept(|hit| (!hit.target.contains(".json")).then(|| Response::html(format!("<p>Of {}", hit.target))));
    let [news, later] = ["/news/", "/news/later"].map(|path| subject.site().url(path));
    subject.publish(&format!("ingest {} {news} {},1", subject.line, subject.site().url("/issues/about")));
    subject.tracker.write(6, "Secret.");
    subject.tracker.change(6, |ticket| ticket.is_private = true);
    subject.publish(&format!("refresh {} {later}", subject.url(6)));
    assert!(subject.rows().contains_key(&later) && !subject.rows().contains_key(&subject.url(6)));
    subject.sandbox.ok(&format!("refresh {}", subject.site().url("/about"))).tells("add it to your sources");
}
