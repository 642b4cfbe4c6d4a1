//! Takes every kind of source through the same nights and commands. A kind joins with one entry in `kinds.rs`.

pub(crate) mod kinds;

use std::collections::BTreeMap;

use pgtrawl_testkit::{Response, Sandbox, Site, Tracker};
use serde_json::Value;

use crate::sandbox;

/// A source that shows a tracker's tickets in its own way, and the corpus that is made of it.
pub(crate) struct Subject {
    pub(crate) sandbox: Sandbox,
    pub(crate) tracker: Tracker,
    pub(crate) site: Option<Site>,
    pub(crate) line: String,
    /// The URL of a ticket's document, with `{N}` for its number.
    pub(crate) url: String,
    /// Brings files on disk in line with the tracker.
    sync: fn(&Self),
}

impl Subject {
    fn new(tracker: Tracker, line: String, url: String) -> Self {
        let sandbox = sandbox();
        // With it, the failure of the source is not that of the whole run.
        (0..8).for_each(|number| sandbox.write(&format!("steady/{number}.md"), format!("Steady {number}")));
        Self { sandbox, tracker, site: None, line, url, sync: |_| {} }
    }

    pub(crate) fn url(&self, number: u32) -> String {
        self.url.replace("{N}", &number.to_string())
    }

    pub(crate) fn site(&self) -> &Site {
        self.site.as_ref().unwrap()
    }

    /// Runs a command that publishes, and returns its summary.
    #[track_caller]
    pub(crate) fn publish(&self, command: &str) -> Value {
        (self.sync)(self);
        self.sandbox.ok(&format!("{command} --format jsonl --out out --json")).json()
    }

    /// Its counts of added, changed and removed documents, and of failed sources.
    #[track_caller]
    pub(crate) fn night(&self) -> [u64; 4] {
        let summary = self.publish(&format!("ingest {} dir-steady", self.line));
        ["added", "changed", "removed", "failed_seeds"].map(|key| summary[key].as_u64().unwrap())
    }

    /// The published rows, by URL.
    pub(crate) fn rows(&self) -> BTreeMap<String, Value> {
        let rows = self.sandbox.rows("out/documents.jsonl").into_iter();
        rows.map(|row| (row["url"].as_str().unwrap().to_owned(), row)).collect()
    }

    #[track_caller]
    pub(crate) fn text(&self, number: u32) -> String {
        let rows = self.rows();
        let row = rows.get(&self.url(number)).unwrap_or_else(|| panic!("no {number} among {:?}", rows.keys()));
        row["markdown"].as_str().unwrap().to_owned()
    }

    /// Asserts that each ticket's document has its present text, and that no other ticket has a document.
    #[track_caller]
    fn is_up_to_date(&self) {
        let tickets = self.tracker.state().tickets.clone();
        for number in 1..10 {
            match tickets.get(&number) {
                Some(ticket) => assert!(self.text(number).contains(&ticket.text), "{}", self.text(number)),
                None => assert!(!self.rows().contains_key(&self.url(number)), "{number} is still there"),
            }
        }
    }
}

fn conforms(subject: &Subject) {
    assert_eq!(subject.night()[1..], [0, 0, 0]);
    subject.is_up_to_date();
    every_format_has_the_text(subject);
    assert_eq!(subject.night(), [0; 4], "an unchanged night");

    subject.tracker.write(2, "Pump 2 is quiet now.");
    subject.tracker.state().tickets.remove(&3);
    assert_eq!(subject.night(), [0, 1, 1, 0], "an edit and a deletion");
    subject.is_up_to_date();

    subject.tracker.intercept(|_| Some(Response::status(500)));
    assert_eq!(subject.night(), [0, 0, 0, 1], "an outage");
    subject.is_up_to_date();

    subject.tracker.state().interception = None;
    subject.tracker.write(4, "Pump 4 is new.");
    let retried = subject.publish("retry");
    assert_eq!(["changed", "removed", "stale", "failed_seeds"].map(|key| &retried[key]), [1, 0, 0, 0], "a retry");
    subject.is_up_to_date();

    subject.tracker.write(5, "Pump 5 is corrected.");
    let refreshed = subject.publish(&format!("refresh {}", subject.url(5)));
    assert_eq!(["added", "changed", "removed"].map(|key| &refreshed[key]), [0, 1, 0], "a refresh");
    subject.is_up_to_date();
    let explanation = subject.sandbox.ok(&format!("why {} --json", subject.url(5))).json();
    assert_eq!(explanation["fate"], "document", "{explanation}");
    assert_eq!(subject.night(), [0; 4], "the night after them");
}

#[track_caller]
fn every_format_has_the_text(subject: &Subject) {
    for format in ["raw", "markdown", "jsonl", "chunks", "warc", "archi"] {
        subject.sandbox.ok(&format!("export --format {format} --out {format}"));
        let manifest = subject.sandbox.rows(&format!("{format}/manifest.jsonl"));
        let row = manifest.iter().find(|row| row["url"] == subject.url(1)).unwrap_or_else(|| panic!("not in {format}"));
        let path = format!("{format}/{}", row["path"].as_str().unwrap());
        let mut bytes = std::fs::read(subject.sandbox.path(&path)).unwrap();
        if path.ends_with(".gz") {
            bytes = std::io::read_to_string(flate2::read::MultiGzDecoder::new(&bytes[..])).unwrap().into_bytes();
        }
        assert!(String::from_utf8_lossy(&bytes).contains("Pump 1 is loud."), "{path}");
    }
}
