//! Since when something has been failing or suspect. Each run inherits the clocks of the one before.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What a [`Clock`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// A list line that has become malformed.
    Line,
    Source,
    Page,
    /// A document that stays because its source or a line is suspect.
    Kept,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clock {
    pub subject: Subject,
    /// The page's URL, the source's name or the line's text.
    pub name: String,
    pub host: Option<String>,
    pub evidence: String,
    /// The first night without a fresh copy.
    pub since: Timestamp,
    /// None for a plain failure.
    pub suspect_since: Option<Timestamp>,
    /// When it will be believed, or its copy expires.
    pub until: Option<Timestamp>,
    /// Whether the grace has run out. The clock is kept for a run that is then not published.
    pub is_believed: bool,
    /// How many documents stand in because of it.
    pub documents: u64,
}

/// What a run knows of time. It is fixed when the run opens, so that a replay judges as the fleet did.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub now: Timestamp,
    clocks: HashMap<(Subject, String), (Timestamp, Option<Timestamp>)>,
}

impl History {
    pub fn new(now: Timestamp, inherited: impl IntoIterator<Item = Clock>) -> Self {
        let entry = |clock: Clock| ((clock.subject, clock.name), (clock.since, clock.suspect_since));
        Self { now, clocks: inherited.into_iter().map(entry).collect() }
    }

    pub fn has(&self, subject: Subject, name: &str) -> bool {
        self.clocks.contains_key(&(subject, name.to_owned()))
    }

    /// The clock of a failure, which expires after `max_stale_ms`.
    pub fn failure(&self, url: &str, evidence: &str, max_stale_ms: Option<u64>) -> Clock {
        let clock = self.clock(Subject::Page, url, evidence);
        Clock { suspect_since: None, until: max_stale_ms.map(|ms| later(clock.since, ms)), ..clock }
    }

    /// The clock of a suspicion, which is believed after `grace_ms`.
    pub fn suspicion(&self, subject: Subject, name: &str, evidence: &str, grace_ms: u64) -> Clock {
        let clock = self.clock(subject, name, evidence);
        let since = clock.suspect_since.unwrap_or(self.now);
        let until = later(since, grace_ms);
        Clock { suspect_since: Some(since), until: Some(until), is_believed: until <= self.now, ..clock }
    }

    fn clock(&self, subject: Subject, name: &str, evidence: &str) -> Clock {
        let (since, suspect_since) = self.clocks.get(&(subject, name.to_owned())).copied().unwrap_or((self.now, None));
        Clock {
            subject,
            name: name.to_owned(),
            host: crate::WebUrl::parse(name).ok().map(|url| url.host().to_owned()),
            evidence: evidence.to_owned(),
            since,
            suspect_since,
            until: None,
            is_believed: false,
            documents: 0,
        }
    }
}

fn later(since: Timestamp, ms: u64) -> Timestamp {
    since.checked_add(std::time::Duration::from_millis(ms)).unwrap_or(Timestamp::MAX)
}
