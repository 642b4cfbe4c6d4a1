//! Watches a walk for one URL, and remembers the way to it.

use pgtrawl_model::{Seed, WebUrl};
use pgtrawl_reference::Visited;
use pgtrawl_sources::{Entry, Exclusion, Lead, Note, Step, profile_of};

use super::finding::{Hop, UrlStatus, Via};

/// What one seed's walk made of the URL.
pub(super) struct Trace {
    pub(super) status: UrlStatus,
    pub(super) chain: Vec<Hop>,
    /// The URLs whose attempts belong to the explanation.
    pub(super) requested: Vec<String>,
    pub(super) max_pages: u32,
}

/// A visited entry.
struct Place {
    url: String,
    /// Where its redirects ended, if it had any.
    landing: Option<String>,
    parent: Option<usize>,
}

pub(super) struct Tracer {
    asked: String,
    /// `asked` in its normal form, or as a document spells it.
    url: String,
    /// The places of the present seed's walk.
    places: Vec<Place>,
    present: Option<Trace>,
    is_settled: bool,
    earlier: Vec<Trace>,
}

impl Tracer {
    pub(super) fn new(asked: &str, address: Option<&WebUrl>) -> Self {
        let url = address.map_or(asked, WebUrl::as_str).to_owned();
        Self { asked: asked.to_owned(), url, places: vec![], present: None, is_settled: false, earlier: vec![] }
    }

    pub(super) fn see(&mut self, &Visited { seed, entry, parent, step, .. }: &Visited<'_>) {
        let is_seed = *entry == Entry::SEED;
        if is_seed {
            self.earlier.extend(self.present.take());
            (self.places, self.is_settled) = Default::default();
        }
        let url = if is_seed { &seed.name } else { entry.url() };
        let profile = profile_of(seed);
        let served = step.documents.first().filter(|_| profile.gives_web_pages);
        let landing = served.map(|document| &document.url).filter(|landing| !url.ends_with(*landing)).cloned();
        let here = self.places.len();
        self.places.push(Place { url: url.to_owned(), landing, parent: parent.map(|parent| parent as usize) });
        if let Some(document) = step.documents.iter().find(|document| document.url == self.asked) {
            self.url.clone_from(&document.url);
        }

        let is_own_seed = is_seed && (seed.name == self.asked || profile.address == self.url);
        let status = self.status_in(step, seed).or_else(|| is_own_seed.then(|| seed_status(step)));
        if let Some(status) = status.filter(|status| self.tells_more(status, entry)) {
            let mut chain = self.chain_to(here, seed);
            self.end_at_url(&mut chain, step, seed, is_own_seed);
            let mut requested = vec![self.url.clone()];
            if is_own_seed || profile.leads_by == Lead::Files {
                requested.push(profile.address);
            }
            self.present = Some(Trace { status, chain, requested, max_pages: seed.max_pages });
        }
    }

    /// The URL, and a trace for each seed that led to it.
    pub(super) fn finish(mut self) -> (String, Vec<Trace>) {
        self.earlier.extend(self.present);
        (self.url, self.earlier)
    }

    /// The first visit that gets to the URL has the last word. Until then, being queued outranks being left out.
    fn tells_more(&mut self, status: &UrlStatus, entry: &Entry) -> bool {
        if self.is_settled {
            return false;
        }
        self.is_settled = entry.url() == self.url || *status < UrlStatus::Pending;
        self.is_settled
            || self.present.as_ref().is_none_or(|known| {
                matches!((status, &known.status), (UrlStatus::PageLimit { .. }, UrlStatus::Excluded { .. }))
            })
    }

    fn status_in(&self, step: &Step, seed: &Seed) -> Option<UrlStatus> {
        let failure =
            step.failures.iter().find(|failure| failure.url == self.url).map(|failure| failure.reason.clone());
        if let Some(document) = step.documents.iter().find(|document| document.url == self.url) {
            return Some(UrlStatus::Document {
                content_type: document.content_type.clone(),
                bytes: document.body.bytes,
                sha256: document.body.sha256.to_string(),
                stale_because: failure,
            });
        }
        if let Some(reason) = failure {
            return Some(UrlStatus::Failed { reason });
        }
        let noted = step.notes.iter().find_map(|(_, note)| match note {
            Note::RedirectsTo(to) => {
                let document = step.documents.first().map(|document| document.url.clone());
                Some(UrlStatus::Redirects { to: to.to_string(), document })
            }
            Note::Excluded(Exclusion::Erased) => Some(UrlStatus::Erased),
            Note::Excluded(rule) => Some(UrlStatus::Excluded { rule: rule.to_string() }),
            Note::Requested => None,
        });
        // Only a limit keeps a queued entry from its visit, which will tell more.
        let queued = step.next.iter().any(|next| next.url() == self.url);
        noted
            .or_else(|| was_requested(step).then_some(UrlStatus::Read))
            .or_else(|| queued.then_some(UrlStatus::PageLimit { max_pages: seed.max_pages }))
    }

    fn chain_to(&self, here: usize, seed: &Seed) -> Vec<Hop> {
        let mut chain = Vec::new();
        for place in std::iter::successors(Some(here), |at| self.places[*at].parent).map(|at| &self.places[at]) {
            chain.extend(place.landing.clone().map(|url| Hop { via: Via::Redirect, url }));
            let via = place.parent.map_or(Via::Seed, |parent| onward(seed, parent == 0));
            chain.push(Hop { via, url: place.url.clone() });
        }
        chain.reverse();
        chain
    }

    /// Cuts or extends the way to a visited entry, so that it ends at the URL.
    fn end_at_url(&self, chain: &mut Vec<Hop>, step: &Step, seed: &Seed, is_own_seed: bool) {
        let reached = if is_own_seed { Some(0) } else { chain.iter().rposition(|hop| hop.url == self.url) };
        if let Some(at) = reached {
            return chain.truncate(at + 1);
        }
        let onward = onward(seed, self.places.len() == 1);
        // A page that gave no document has no links, so it can only have redirected.
        let is_hop = onward == Via::Link && (step.documents.is_empty() || was_requested(step));
        if is_hop && !step.documents.is_empty() {
            chain.pop_if(|landing| landing.via == Via::Redirect);
        }
        chain.push(Hop { via: if is_hop { Via::Redirect } else { onward }, url: self.url.clone() });
    }
}

fn was_requested(step: &Step) -> bool {
    step.notes.iter().any(|(_, note)| *note == Note::Requested)
}

fn seed_status(step: &Step) -> UrlStatus {
    step.seed_failure.clone().map_or(UrlStatus::Read, |reason| UrlStatus::Failed { reason })
}

fn onward(seed: &Seed, is_from_seed: bool) -> Via {
    match profile_of(seed).leads_by {
        Lead::Files => Via::File,
        Lead::Listing if is_from_seed => Via::Listing,
        _ => Via::Link,
    }
}
