//! Which of the pages that the walks found are no documents: copies of another, and those that say noindex.
//!
//! It is a function of the set, so the order of links cannot change which copy survives.

use std::collections::HashMap;

use pgtrawl_model::{Document, LeftOut, Omission};
use pgtrawl_sources::Traits;

/// `documents` are sorted by URL, and so is the result. `own` are their traits.
pub(crate) fn left_out(documents: &[Document], own: &[&Traits]) -> Vec<LeftOut> {
    let noindex = |at: usize| {
        let traits = Some(own[at]).filter(|traits| !traits.is_listed)?;
        if traits.is_index {
            Some(Omission::Index)
        } else {
            traits.noindex.map(|why| Omission::Noindex(why.to_owned()))
        }
    };
    let mergeable = |at: usize| Some(own[at]).filter(|traits| traits.may_merge && noindex(at).is_none());
    let (mut groups, mut by_bytes) = (Groups((0..documents.len()).collect()), HashMap::with_capacity(documents.len()));
    let mut by_canonical = HashMap::new();
    let mut is_canonical = vec![false; documents.len()];
    let named = |traits: &Traits| {
        let canonical = traits.canonical.as_ref()?.as_str();
        documents.binary_search_by(|document| document.url.as_str().cmp(canonical)).ok()
    };
    for (at, traits) in (0..documents.len()).filter_map(|at| Some((at, mergeable(at)?))) {
        groups.join(at, *by_bytes.entry(&documents[at].body.sha256).or_insert(at));
        if let Some(claim) = traits.canonical.as_ref().zip(traits.text) {
            groups.join(at, *by_canonical.entry(claim).or_insert(at));
        }
        let has_same_text =
            |other: &usize| mergeable(*other).is_some_and(|other| other.text.is_some() && other.text == traits.text);
        if let Some(canonical) = named(traits).filter(has_same_text) {
            is_canonical[canonical] = true;
            groups.join(at, canonical);
        }
    }
    let is_listed = |at: usize| own[at].is_listed;
    let rank = |at: usize| (!is_listed(at), !is_canonical[at], documents[at].url.len(), at);
    let mut survivors: Vec<usize> = (0..documents.len()).collect();
    for at in 0..documents.len() {
        let survivor = &mut survivors[groups.root(at)];
        *survivor = std::cmp::min_by_key(*survivor, at, |at| rank(*at));
    }
    let omission = |at: usize| match (noindex(at), survivors[groups.root(at)]) {
        (Some(omission), _) => Some((at, omission)),
        (None, survivor) => {
            (survivor != at && !is_listed(at)).then(|| (at, Omission::Duplicate(documents[survivor].url.clone())))
        }
    };
    (0..documents.len()).filter_map(omission).map(|(at, why)| LeftOut { url: documents[at].url.clone(), why }).collect()
}

/// Disjoint sets, each element with its parent.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.0[one.max(other)] = one.min(other);
    }
}
