//! Seeds on one site lead to the same pages. What a visit gave one of them is kept, so that the others need not visit.
//!
//! Each seed still has a walk of its own, since its limits cut that walk. It gets the very step that a visit would give,
//! less the links that it has admitted already.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pgtrawl_model::{Key, Seed, WebUrl};

use crate::admitted::{Admitted, EntryId};
use crate::profile::Profile;
use crate::scope::Bounds;
use crate::source::Source;
use crate::step::{Descent, Entry, Role, Step};

/// Once a round has kept this much, each seed visits the further pages for itself.
const BUDGET: usize = 128 << 20;
/// Roughly what a page takes beside its links, and a link beside its URL.
const PAGE_BYTES: usize = 1200;
const LINK_BYTES: usize = 80;

/// Those of one round, by their view.
#[derive(Default)]
pub(crate) struct Overlaps {
    by_view: Mutex<HashMap<Key, Arc<Overlap>>>,
    bytes: Arc<AtomicUsize>,
}

/// The pages of the seeds that have one view: the same bounds and rules, so that a page gives each of them the same.
#[derive(Debug)]
pub(crate) struct Overlap {
    number: usize,
    first_seed: Key,
    /// None until a second seed joins, so that a seed on its own pays nothing.
    memo: Mutex<Option<Box<Memo>>>,
    bytes: Arc<AtomicUsize>,
}

#[derive(Debug, Default)]
struct Memo {
    /// By the entry, and whether it is on the last level.
    pages: foldhash::HashMap<(EntryId, bool), Page>,
    /// Most links are on many pages, so a page holds only their places here.
    links: Vec<(EntryId, WebUrl)>,
    places: foldhash::HashMap<EntryId, u32>,
}

#[derive(Debug)]
struct Page {
    /// Without its entries.
    step: Box<Step>,
    links: Box<[u32]>,
}

impl Overlaps {
    /// None for a seed that follows no link, or whose requests are its own.
    pub(crate) fn join(&self, source: &Source, bounds: &Bounds, obeys_tags: bool) -> Option<Arc<Overlap>> {
        // Taken apart in full, so that a new field does not compile until it is placed.
        let Seed {
            name,
            target: _,
            depth,
            max_pages: _,
            include,
            exclude,
            render,
            reach,
            pages,
            max_stale_ms,
            text: _,
        } = &source.seed;
        let Profile { host, is_signed_in, api, shard, .. } = &source.profile;
        if *depth <= 1 || api.is_some() {
            return None;
        }
        let rules = (depth, include, exclude, render, reach, pages, max_stale_ms);
        let view = Key::of(&format!("{:?}", (bounds.area()?, obeys_tags, rules, host, is_signed_in, shard)));
        let seed = Key::of(name);
        let mut by_view = locked(&self.by_view);
        let (number, bytes) = (by_view.len(), Arc::clone(&self.bytes));
        let new = || Arc::new(Overlap { number, first_seed: seed, memo: Mutex::default(), bytes });
        let overlap = Arc::clone(by_view.entry(view).or_insert_with(new));
        if overlap.first_seed != seed {
            locked(&overlap.memo).get_or_insert_default();
        }
        Some(overlap)
    }
}

/// What a visit to `entry` gave another seed.
pub(crate) fn recall(source: &Source, entry: &Entry, admitted: &mut Admitted) -> Option<Box<Step>> {
    let (overlap, descent) = overlap_of(entry)?;
    let memo = locked(&overlap.memo);
    let memo = memo.as_ref()?;
    let page = memo.pages.get(&page_key(source, entry, descent)).filter(|page| !is_copy(&page.step, descent))?;
    let below = || Descent {
        level: descent.level + 1,
        lineage: Arc::clone(&descent.lineage),
        parent_text: page.step.text.unwrap_or_default(),
        repeats: 0,
    };
    let is_new = |at: &usize| !admitted.contains_link(overlap.number, *at, || memo.links[*at].0);
    let links = page.links.iter().map(|at| *at as usize).filter(is_new);
    let mut step = page.step.clone();
    step.next = links.map(|at| Entry::new(memo.links[at].1.clone(), Role::Link(below()))).collect();
    Some(step)
}

/// Keeps what a visit to `entry` gave, if other seeds may come to it.
pub(crate) fn remember(source: &Source, entry: &Entry, step: &mut Step) {
    let Some((overlap, descent)) = overlap_of(entry) else { return };
    let Some(memo) = &mut *locked(&overlap.memo) else { return };
    if step.rests_on_root || is_copy(step, descent) || overlap.bytes.load(Ordering::Relaxed) > BUDGET {
        return;
    }
    let (next, mut bytes) = (std::mem::take(&mut step.next), PAGE_BYTES);
    let links = next.iter().filter_map(|link| Some((link.id(), link.url.as_ref()?))).map(|(id, url)| {
        bytes += size_of::<u32>();
        *memo.places.entry(id).or_insert_with(|| {
            bytes += LINK_BYTES + url.as_str().len();
            memo.links.push((id, url.clone()));
            memo.links.len() as u32 - 1
        })
    });
    step.is_shared = true;
    let page = Page { links: links.collect(), step: Box::new(step.clone()) };
    memo.pages.insert(page_key(source, entry, descent), page);
    overlap.bytes.fetch_add(bytes, Ordering::Relaxed);
    step.next = next;
}

fn overlap_of(entry: &Entry) -> Option<(&Overlap, &Descent)> {
    let Role::Link(descent) = &entry.role else { return None };
    Some((descent.lineage.overlap.as_ref()?, descent))
}

fn page_key(source: &Source, entry: &Entry, descent: &Descent) -> (EntryId, bool) {
    (entry.id(), descent.level >= source.seed.depth)
}

/// What a copy of its parent leads to depends on the way to it.
fn is_copy(step: &Step, descent: &Descent) -> bool {
    step.text == Some(descent.parent_text)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
