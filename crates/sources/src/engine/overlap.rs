//! Seeds on one site lead to the same pages. What a visit gave one of them is kept, so that the others need not visit.
//!
//! Each seed still has a walk of its own, since its limits cut that walk. It gets the very step that a visit would give,
//! less the links that it has admitted already, and less a document to which an earlier seed has the better claim.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pgtrawl_model::{DepthRule, Key, Seed, WebUrl};

use crate::engine::admitted::EntryId;
use crate::engine::source::Source;
use crate::engine::step::{Descent, Entry, Role, Step};
use crate::kinds::profile::Profile;
use crate::scope::bounds::Bounds;

/// Once a round has kept this much, each seed visits the further pages for itself.
const BUDGET: usize = 128 << 20;
/// Roughly what a page takes beside its links, and a link beside its URL.
const PAGE_BYTES: usize = 1200;
const LINK_BYTES: usize = 80;

/// Those of one round. An overlap is the pages of the seeds that have one view: the same bounds and rules, so that a
/// page gives each of them the same.
#[derive(Default)]
pub(crate) struct Overlaps(Mutex<Round>);

#[derive(Default)]
struct Round {
    /// The number of each view's overlap, and its first seed.
    by_view: HashMap<Key, (usize, Key)>,
    /// By that number. There is none until a second seed joins, so that a seed on its own pays nothing.
    memos: foldhash::HashMap<usize, Memo>,
    bytes: usize,
}

#[derive(Debug, Default)]
struct Memo {
    /// By the entry, and whether it is on the last level.
    pages: foldhash::HashMap<(EntryId, bool), SharedVisit>,
    /// Most links are on many pages, so a page holds only their places here.
    links: Vec<(EntryId, WebUrl)>,
    places: foldhash::HashMap<EntryId, u32>,
}

#[derive(Debug)]
struct SharedVisit {
    /// Without its entries.
    step: Box<Step>,
    /// Its document's URL. Whether that lies under the seed differs within an overlap.
    landing: Option<WebUrl>,
    links: Box<[u32]>,
    /// What of the step a seed needs that only passes by. It is here so that the step stays out of the CPU's cache.
    text: Option<(u64, u64)>,
    is_served_tonight: bool,
    /// The step is one document at the entry's own URL, and nothing else.
    is_plain: bool,
    /// The earliest seed that has been given the whole step, as a page in its folder.
    claimant: Option<usize>,
}

impl Overlaps {
    /// The number of the seed's overlap. None for a seed that follows no link.
    pub(crate) fn join(&self, seed: &Seed, profile: &Profile, bounds: &Bounds, obeys_tags: bool) -> Option<usize> {
        // Taken apart in full, so that a new field does not compile until it is placed.
        let Seed {
            name,
            target: _,
            depth,
            depth_rule,
            max_pages: _,
            include,
            exclude,
            render,
            reach,
            pages,
            max_stale_ms,
            text: _,
        } = seed;
        let Profile { host, is_signed_in, shard, .. } = profile;
        if *depth <= 1 {
            return None;
        }
        let rules = (depth, depth_rule, include, exclude, render, reach, pages, max_stale_ms);
        let view = Key::of(&format!("{:?}", (bounds.area()?, obeys_tags, rules, host, is_signed_in, shard)));
        let seed = Key::of(name);
        let mut round = self.round();
        let next = round.by_view.len();
        let (number, first_seed) = *round.by_view.entry(view).or_insert((next, seed));
        if first_seed != seed {
            round.memos.entry(number).or_default();
        }
        Some(number)
    }

    /// Whether a second seed has joined it.
    pub(crate) fn is_shared(&self, number: usize) -> bool {
        self.round().memos.contains_key(&number)
    }

    /// Equal for the visits of all seeds that may share one step for `entry`.
    pub(crate) fn key(&self, seed: &Seed, entry: &Entry) -> Option<(usize, EntryId)> {
        let (number, _) = overlap_of(seed, entry).filter(|(number, _)| self.is_shared(*number))?;
        Some((number, entry.id()))
    }

    /// Whether [`Self::recall`] has a step for `entry`. It then has for the rest of the round.
    pub(crate) fn has(&self, seed: &Seed, entry: &Entry) -> bool {
        overlap_of(seed, entry).is_some_and(|(number, descent)| {
            let round = self.round();
            let page = round.memos.get(&number).and_then(|memo| memo.pages.get(&page_key(seed, entry, descent)));
            page.is_some_and(|page| !is_copy(page.text, descent))
        })
    }

    /// What a visit to `entry` gave another seed.
    pub(crate) fn recall(&self, source: &Source, position: usize, entry: &Entry) -> Option<Box<Step>> {
        let seed = &source.seed;
        let (number, descent) = overlap_of(seed, entry)?;
        let mut round = self.round();
        let Memo { pages, links, .. } = round.memos.get_mut(&number)?;
        let page = pages.get_mut(&page_key(seed, entry, descent)).filter(|page| !is_copy(page.text, descent))?;
        let adds_nothing = page.is_plain && seed.text.labels.is_empty() && !source.context.is_tracing();
        let mut step = if adds_nothing && page.claimant.is_some_and(|claimant| claimant < position) {
            Box::new(Step { is_known_document: true, is_served_tonight: page.is_served_tonight, ..Step::default() })
        } else {
            page.step.clone()
        };
        if let Some((traits, landing)) = step.traits.as_mut().zip(page.landing.as_ref()) {
            traits.is_under_seed = descent.lineage.bounds.is_in_folder(landing);
            page.claimant = page.claimant.into_iter().chain(traits.is_under_seed.then_some(position)).min();
        }
        let (text, wording) = page.text.unwrap_or_default();
        let below = LazyCell::new(|| descent.below(text, wording, 0));
        let mut admitted = source.admitted();
        let is_new = |at: &usize| admitted.meets_link(number, *at, || links[*at].0);
        let new = page.links.iter().map(|at| *at as usize).filter(is_new);
        step.next = new.map(|at| Entry::new(links[at].1.clone(), Role::Link(Descent::clone(&below)))).collect();
        Some(step)
    }

    /// Keeps what a visit to `entry` gave, if other seeds may come to it.
    pub(crate) fn remember(&self, seed: &Seed, entry: &Entry, step: &mut Step) {
        let Some((number, descent)) = overlap_of(seed, entry) else { return };
        let Round { memos, bytes, .. } = &mut *self.round();
        let Some(memo) = memos.get_mut(&number) else { return };
        if step.rests_on_root || is_copy(step.text, descent) || *bytes > BUDGET {
            return;
        }
        let next = std::mem::take(&mut step.next);
        *bytes += PAGE_BYTES;
        let links = next.iter().filter_map(|link| Some((link.id(), link.url.as_ref()?))).map(|(id, url)| {
            *bytes += size_of::<u32>();
            *memo.places.entry(id).or_insert_with(|| {
                *bytes += LINK_BYTES + url.as_str().len();
                memo.links.push((id, url.clone()));
                memo.links.len() as u32 - 1
            })
        });
        // What is left out has been told once.
        let omitted = std::mem::take(&mut step.omitted);
        let landing = step.documents.first().and_then(|document| WebUrl::parse(&document.url).ok());
        let is_plain = matches!(&step.documents[..], [document] if document.url == entry.url())
            && step.failures.is_empty()
            && step.clocks.is_empty();
        let page = SharedVisit {
            step: Box::new(step.clone()),
            landing,
            links: links.collect(),
            text: step.text,
            is_served_tonight: step.is_served_tonight,
            is_plain,
            claimant: None,
        };
        step.omitted = omitted;
        memo.pages.entry(page_key(seed, entry, descent)).or_insert(page);
        step.next = next;
    }

    fn round(&self) -> MutexGuard<'_, Round> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether a deep page of an open crawl leads on depends on the way to it, so such a page is in no overlap.
fn overlap_of<'a>(seed: &Seed, entry: &'a Entry) -> Option<(usize, &'a Descent)> {
    let Role::Link(descent) = &entry.role else { return None };
    let is_deep = seed.depth_rule == DepthRule::Open && descent.level >= seed.depth;
    Some((descent.lineage.overlap.filter(|_| !is_deep)?, descent))
}

fn page_key(seed: &Seed, entry: &Entry, descent: &Descent) -> (EntryId, bool) {
    (entry.id(), descent.level >= seed.depth)
}

/// What a copy of its parent leads to depends on the way to it.
fn is_copy(text: Option<(u64, u64)>, descent: &Descent) -> bool {
    text.is_some_and(|(text, _)| text == descent.parent_text)
}
