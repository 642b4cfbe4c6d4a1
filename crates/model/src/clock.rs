//! Since when something has been failing or suspect. Each run inherits the clocks of the one before.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::WebUrl;

/// What a [`Clock`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// A list line that has become malformed.
    Line,
    Source,
    Page,
    /// A document that stays because its source has failed or is suspect, or a line is.
    Kept,
    /// A page that went because it may no longer be read. Its links count until the grace ends.
    Denied,
    /// The corpus, while its runs would remove over half of it.
    Hold,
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

/// What a run knows of time, and of the runs before it. It is fixed when the run opens, so that a replay judges as the fleet did.
#[derive(Clone, Debug, Default)]
pub struct History {
    now: Timestamp,
    /// For a partial run, the start of the last whole one. A run that requests a few pages ends no grace.
    judged_as_of: Option<Timestamp>,
    inherited: HashMap<Subject, HashMap<String, Clock>>,
    /// The previous run's [`crate::SeedOutcome::landing`] of each seed, by its name.
    pub landings: HashMap<String, WebUrl>,
}

impl History {
    pub fn new(now: Timestamp, judged_as_of: Option<Timestamp>, clocks: impl IntoIterator<Item = Clock>) -> Self {
        let mut inherited = HashMap::<Subject, HashMap<String, Clock>>::new();
        for clock in clocks {
            inherited.entry(clock.subject).or_default().insert(clock.name.clone(), clock);
        }
        Self { now, judged_as_of, inherited, landings: HashMap::new() }
    }

    pub fn get(&self, subject: Subject, name: &str) -> Option<&Clock> {
        self.inherited.get(&subject)?.get(name)
    }

    pub fn all(&self, subject: Subject) -> impl Iterator<Item = &Clock> {
        self.inherited.get(&subject).into_iter().flat_map(HashMap::values)
    }

    pub fn has_passed(&self, moment: Timestamp) -> bool {
        moment <= self.judged_as_of.unwrap_or(self.now)
    }

    /// The clock of a failure, which expires after `max_stale_ms`.
    pub fn failure(&self, url: &str, evidence: &str, max_stale_ms: Option<u64>) -> Clock {
        let clock = self.clock(Subject::Page, url, evidence);
        Clock { suspect_since: None, until: max_stale_ms.map(|ms| later(clock.since, ms)), ..clock }
    }

    /// The suspicion that a partial run takes over with a page's stand-in, since it has not seen the evidence itself.
    pub fn carried_suspicion(&self, url: &str) -> Option<Clock> {
        self.get(Subject::Page, url)
            .filter(|clock| self.judged_as_of.is_some() && clock.suspect_since.is_some())
            .cloned()
    }

    /// The clock of a suspicion, which is believed after `grace_ms`.
    pub fn suspicion(&self, subject: Subject, name: &str, evidence: &str, grace_ms: u64) -> Clock {
        let clock = self.clock(subject, name, evidence);
        let since = clock.suspect_since.unwrap_or(self.now);
        let until = later(since, grace_ms);
        Clock {
            suspect_since: Some(since),
            until: Some(until),
            is_believed: grace_ms == 0 || self.has_passed(until),
            ..clock
        }
    }

    fn clock(&self, subject: Subject, name: &str, evidence: &str) -> Clock {
        let inherited = self.get(subject, name);
        Clock {
            subject,
            name: name.to_owned(),
            host: crate::WebUrl::parse(name).ok().map(|url| url.host().to_owned()),
            evidence: evidence.to_owned(),
            since: inherited.map_or(self.now, |clock| clock.since),
            suspect_since: inherited.and_then(|clock| clock.suspect_since),
            until: None,
            is_believed: false,
            documents: 0,
        }
    }
}

fn later(since: Timestamp, ms: u64) -> Timestamp {
    since.checked_add(std::time::Duration::from_millis(ms)).unwrap_or(Timestamp::MAX)
}
