//! Watches a walk for the documents that it no longer finds, and says why each is missing.

use std::collections::{HashMap, HashSet};

use pgtrawl_model::{Cause, Omission, Removal};
use pgtrawl_sources::{Entry, Exclusion, Note};

use crate::walk::Visited;

/// The walk's context must trace the same URLs.
pub struct Causes<'a> {
    missing: &'a HashSet<String>,
    round: u32,
    seen: HashMap<String, Removal>,
}

impl<'a> Causes<'a> {
    pub fn new(missing: &'a HashSet<String>) -> Self {
        Self { missing, round: 0, seen: HashMap::new() }
    }

    pub fn see(&mut self, &Visited { round, entry, step, seed, .. }: &Visited<'_>) {
        if round != self.round {
            (self.round, self.seen) = (round, HashMap::new());
        }
        if self.missing.is_empty() {
            return;
        }
        for (url, note) in &step.notes {
            match note {
                Note::RedirectsTo(to) if step.documents.is_empty() && !step.failures.is_empty() => {
                    self.note(url, Cause::Gone, || format!("it redirects to {to}: {}", step.failures[0].reason));
                }
                Note::RedirectsTo(to) => self.note(url, Cause::Moved, || format!("it redirects to {to}")),
                Note::Excluded(rule) => self.note(url, cause_of(rule), || rule.to_string()),
                Note::Requested => {}
            }
        }
        for failure in step.failures.iter().filter(|failure| !failure.stale) {
            let is_excused = |(url, note): &(String, Note)| *url == failure.url && matches!(note, Note::Excluded(_));
            if !(step.notes.iter().any(is_excused)) {
                self.note(&failure.url, Cause::Gone, || failure.reason.clone());
            }
        }
        // Only a limit keeps a found page out, and a queued entry from the visit that will tell more.
        let over_limit = || format!("its seed reached the page limit of {}", seed.max_pages);
        let found = step.documents.iter().map(|document| document.url.as_str());
        for url in found
            .chain(step.next.iter().map(Entry::url))
            .filter(|url| *url != entry.url() || !step.documents.is_empty())
        {
            self.note(url, Cause::Limit, over_limit);
        }
    }

    /// For each missing URL that the walk came across.
    pub fn into_seen(self) -> HashMap<String, Removal> {
        self.seen
    }

    fn note(&mut self, url: &str, cause: Cause, evidence: impl FnOnce() -> String) {
        if self.missing.contains(url) && self.seen.get(url).is_none_or(|known| weight(cause) > weight(known.cause)) {
            self.seen.insert(url.to_owned(), Removal { cause, evidence: evidence() });
        }
    }
}

/// The removal of a page that was found, and left out.
pub fn removal_of(omission: &Omission) -> Removal {
    match omission {
        Omission::Duplicate(survivor) => {
            Removal { cause: Cause::Duplicate, evidence: format!("it is a copy of {survivor}") }
        }
        Omission::Index => Removal { cause: Cause::Excluded, evidence: "it is a wiki's own list of pages".to_owned() },
        Omission::Noindex(evidence) => Removal { cause: Cause::Noindex, evidence: evidence.clone() },
    }
}

fn cause_of(rule: &Exclusion) -> Cause {
    match rule {
        Exclusion::Robots => Cause::Robots,
        Exclusion::Depth(_) => Cause::Limit,
        Exclusion::Nofollow => Cause::Unlinked,
        Exclusion::Repeats | Exclusion::Rewritten(_) => Cause::Duplicate,
        Exclusion::Expired(_) => Cause::Expired,
        _ => Cause::Excluded,
    }
}

/// What a request showed says more than what kept one link from being followed.
fn weight(cause: Cause) -> u8 {
    match cause {
        Cause::Unlinked | Cause::Unlisted => 0,
        Cause::Limit => 1,
        Cause::Excluded | Cause::Duplicate | Cause::Noindex => 2,
        Cause::Robots => 3,
        Cause::Moved | Cause::Gone => 4,
        Cause::Expired => 5,
    }
}
