//! Decides when a document that is refused to us leaves the corpus.
//!
//! A refusal means something only beside the source's other pages. So at first the last good copy stands in, the review counts
//! what was served and what was refused, and the next round acts on its ruling.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use pgtrawl_model::{FetchError, Subject};
use serde::{Deserialize, Serialize};

use crate::engine::step::{Exclusion, Step};
use crate::engine::visit::Visitor;
use crate::outage::evidence::Refusal;

/// More refused pages than this, and than this share of their source, are more likely a fault than a decision.
const FEW: usize = 2;
const ONE_IN: usize = 5;

/// How many of a source's documents are refused, while others are served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Extent {
    Few,
    Many,
}

/// What each source served and refused in one round.
#[derive(Default)]
pub(crate) struct Tallies(HashMap<Arc<str>, Tally>);

#[derive(Default)]
struct Tally {
    served: usize,
    is_served_tonight: bool,
    refused: BTreeSet<String>,
}

impl Tallies {
    pub(crate) fn add(&mut self, source: &Arc<str>, step: &mut Step) {
        let tally = self.0.entry(Arc::clone(source)).or_default();
        if step.failures.is_empty() {
            tally.served += step.documents.len() + usize::from(step.is_known_document);
            tally.is_served_tonight |= step.is_served_tonight;
        }
        tally.refused.extend(step.refused.drain(..));
    }

    /// A source that serves nothing has an outage, and its pages get no ruling. Of two sources, the warier decides.
    pub(crate) fn rulings(&self) -> HashMap<&str, Extent> {
        let mut rulings = HashMap::<&str, Extent>::default();
        for Tally { served, refused, .. } in self.0.values().filter(|tally| tally.served > 0 && tally.is_served_tonight)
        {
            let is_many = refused.len() > FEW && refused.len() * ONE_IN > served + refused.len();
            let extent = if is_many { Extent::Many } else { Extent::Few };
            for url in refused {
                rulings.entry(url).and_modify(|known| *known = extent.max(*known)).or_insert(extent);
            }
        }
        rulings
    }
}

/// What becomes of a document that has no fresh answer.
#[derive(PartialEq, Eq)]
pub(crate) enum Access {
    /// Its last good copy stands in.
    Undecided,
    /// It is denied if a second request is refused too.
    AskAgain,
    Denied,
}

/// One that was denied stays so until it is served, or else any outage would bring its old copy back.
pub(crate) fn access(visit: &mut Visitor, url: &str, error: &FetchError, refusal: Option<Refusal>) -> Access {
    let context = Arc::clone(&visit.source.context);
    if context.history.get(Subject::Denied, url).is_some() {
        return Access::Denied;
    }
    let Some(refusal) = refusal else { return Access::Undecided };
    if context.rules.refreshed.contains(url) {
        return Access::Denied;
    }
    visit.step.refused.push(url.to_owned());
    match (context.suspects.refusals.get(url), refusal) {
        (None, _) => Access::Undecided,
        (Some(Extent::Few), Refusal::Plain) => Access::AskAgain,
        (Some(_), _) if visit.stays_suspect(url, &error.reason) => Access::Undecided,
        (Some(_), _) => Access::Denied,
    }
}

/// Removes the document. True while its old links are still followed, so that the pages behind it get their own answers.
pub(crate) fn deny(visit: &mut Visitor, url: &str, error: &FetchError) -> bool {
    let context = &visit.source.context;
    let evidence = context.history.get(Subject::Denied, url).map_or(&error.reason, |clock| &clock.evidence);
    let clock = context.history.suspicion(Subject::Denied, url, evidence, context.rules.grace_ms());
    let is_in_grace = !clock.is_believed;
    visit.fail(url, error, false);
    visit.leave_out(url, &Exclusion::Denied(clock.evidence.clone()));
    visit.step.clocks.retain(|other| other.name != url);
    visit.step.clocks.push(clock);
    is_in_grace
}
