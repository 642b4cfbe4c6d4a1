//! A run's dead links, and the pages that have them.
//!
//! A replay of the visits that failed finds the dead ones. One pass over the stored links then finds who has them, so that no
//! map of all links is held in memory.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use futures_util::{StreamExt, TryStreamExt, stream};
use pgtrawl_finalizer::{Interest, Replay, context_of};
use pgtrawl_model::{FailureKind, Seed, WebUrl};
use pgtrawl_reference::Visited;
use pgtrawl_sources::{Entry, Lead, before_parameters, profile_of, without_tracking};
use pgtrawl_store::{Run, Store, StoreError};
use serde::Serialize;

const PAGES_PER_BATCH: usize = 1000;

#[derive(Clone, Debug, Serialize)]
pub struct BrokenLink {
    pub url: String,
    pub reason: String,
    pub referrers: BTreeSet<String>,
}

/// In the order of their URLs.
pub async fn broken_links(store: &Store, run: &Run) -> Result<Vec<BrokenLink>, StoreError> {
    if store.progress(run.id).await?.failed == 0 {
        return Ok(Vec::new());
    }
    let seeds = store.seeds(run.no).await?;
    let mut dead = dead_links(store, run, &seeds).await?;
    if !dead.is_empty() {
        add_referrers(store, run, &seeds, &mut dead).await?;
    }
    let of_other_pages = |mut link: BrokenLink| {
        link.referrers.remove(&link.url);
        (!link.referrers.is_empty()).then_some(link)
    };
    Ok(dead.into_values().filter_map(of_other_pages).collect())
}

/// Each with the page or listing that first led a seed to it.
async fn dead_links(store: &Store, run: &Run, seeds: &[Seed]) -> Result<BTreeMap<String, BrokenLink>, StoreError> {
    let mut dead = BTreeMap::<String, BrokenLink>::new();
    let mut round = 0;
    // For each visit of the present seed that queued anything, what it read.
    let mut sources = Vec::<Option<String>>::new();
    let mut onlooker = |visited: Visited<'_>| {
        if std::mem::replace(&mut round, visited.round) != visited.round {
            dead.clear();
        }
        if visited.parent.is_none() {
            sources.clear();
        }
        sources.push((!visited.step.next.is_empty()).then(|| source_of_entries(&visited)).flatten());
        if let Some(link) = dead_link(&visited) {
            let referrer = visited.parent.and_then(|parent| sources[parent as usize].clone());
            dead.entry(link.url.clone()).or_insert(link).referrers.extend(referrer);
        }
    };
    let context = context_of(store, run).await?;
    Replay::towards(store, run, Interest::Failures).await?.walk(seeds, context, &mut onlooker).await?;
    Ok(dead)
}

fn source_of_entries(Visited { seed, parent, asked, .. }: &Visited<'_>) -> Option<String> {
    let listing = parent.is_none().then(|| profile_of(seed)).filter(|seed| seed.leads_by != Lead::Links);
    listing.map(|seed| seed.address).or_else(|| asked.last().map(|(page, _)| page.url.clone()))
}

/// A page on the last level has links too, though they are not followed.
async fn add_referrers(
    store: &Store,
    run: &Run,
    seeds: &[Seed],
    dead: &mut BTreeMap<String, BrokenLink>,
) -> Result<(), StoreError> {
    let stems: HashSet<String> = dead.keys().map(|url| before_parameters(url).to_owned()).collect();
    let rules: HashSet<_> = seeds.iter().map(|seed| (!seed.pages.keep_params, &seed.pages.drop_params)).collect();
    let mut keys = store.page_keys(run.no).await?;
    keys.sort_unstable();
    let reads: Vec<_> = keys.chunks(PAGES_PER_BATCH).map(|keys| store.links_of(run.no, keys)).collect();
    let mut batches = stream::iter(reads).buffer_unordered(2);
    while let Some(pages) = batches.try_next().await? {
        for (page, links) in pages {
            for link in links.lines().split('\n').filter(|link| stems.contains(before_parameters(link))) {
                let Ok(link) = WebUrl::parse(link) else { continue };
                let followed = rules.iter().map(|(known, own)| without_tracking(link.clone(), *known, own));
                for url in followed.chain([link.clone()]) {
                    if let Some(link) = dead.get_mut(url.as_str()) {
                        link.referrers.insert(page.clone());
                    }
                }
            }
        }
    }
    Ok(())
}

/// The entry, if it failed with nothing to fall back on, and if that is for the site's owner to mend.
fn dead_link(Visited { seed, entry, step, asked, .. }: &Visited<'_>) -> Option<BrokenLink> {
    let failure = step.failures.iter().find(|failure| !failure.stale).filter(|_| step.documents.is_empty())?;
    let error =
        asked.iter().filter(|(request, _)| !request.is_robots_txt).find_map(|(_, answer)| answer.error.as_ref());
    let has_redirected =
        asked.iter().any(|(_, answer)| answer.reply.as_ref().is_some_and(|reply| reply.location.is_some()));
    let is_dead = matches!(failure.status, Some(404 | 410))
        || error.is_some_and(|error| match error.kind {
            FailureKind::Status | FailureKind::Unknown => !matches!(error.status, None | Some(401 | 403 | 407 | 429)),
            FailureKind::Connect | FailureKind::Certificate | FailureKind::Redirect => true,
            // A loop ends by asking for an earlier run's answer.
            FailureKind::Skipped => {
                has_redirected && asked.iter().filter(|(request, _)| request.url == failure.url).count() > 1
            }
            _ => false,
        });
    let url = if **entry == Entry::SEED { profile_of(seed).address } else { entry.url().to_owned() };
    let reason =
        if failure.url == url { failure.reason.clone() } else { format!("{}, at {}", failure.reason, failure.url) };
    is_dead.then(|| BrokenLink { url, reason, referrers: BTreeSet::new() })
}
