//! Watches a walk for the documents that it no longer finds, and says why each is missing.

use std::collections::{HashMap, HashSet};

use pgtrawl_model::{Cause, Removal, Seed};

use crate::files::Skip;
use crate::{Entry, Exclusion, Note, Selection, Step};

/// The walk's context must trace the same URLs.
#[derive(Default)]
pub struct Causes {
    missing: HashSet<String>,
    round: u32,
    seen: HashMap<String, Removal>,
    accidental: HashSet<String>,
}

impl Causes {
    pub fn new(missing: HashSet<String>) -> Self {
        Self { missing, ..Self::default() }
    }

    pub fn see(&mut self, round: u32, seed: &Seed, entry: &Entry, step: &Step) {
        if std::mem::replace(&mut self.round, round) != round {
            self.seen.clear();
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
                Note::Excluded(rule) => {
                    let is_accidental = *rule == Exclusion::File(Skip::Empty) || rule.is_of_a_link();
                    self.accidental.extend(is_accidental.then(|| url.clone()));
                    self.note(url, rule.cause(), || rule.to_string());
                }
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

    /// Why `url` is no document, if the walk came across it.
    pub fn removal_of(&self, url: &str, selection: &Selection) -> Option<Removal> {
        let withheld = selection.omission_of(url).filter(|_| selection.found(url).is_some());
        withheld.map(Removal::from).or_else(|| self.seen.get(url).cloned())
    }

    /// Whether an outage could be why a rule now keeps it out. A copy onto a full disk leaves an empty file. And when a
    /// sitemap loses a page, the links that are left may be ones that the crawl does not follow.
    pub fn may_be_accident(&self, url: &str) -> bool {
        self.accidental.contains(url)
    }

    fn note(&mut self, url: &str, cause: Cause, evidence: impl FnOnce() -> String) {
        if self.missing.contains(url) && self.seen.get(url).is_none_or(|known| weight(cause) > weight(known.cause)) {
            self.seen.insert(url.to_owned(), Removal { cause, evidence: evidence() });
        }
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
        Cause::Expired | Cause::Denied | Cause::Erased => 5,
    }
}
