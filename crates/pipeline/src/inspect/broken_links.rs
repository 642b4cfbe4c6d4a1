//! A run's dead links, and the pages that have them. None of it is stored: two replays of the run show it.
//!
//! The first finds the dead links and the second their referrers, so that no map of all links is held in memory.

use std::collections::{BTreeMap, BTreeSet};

use pgtrawl_finalizer::{Replay, context_of};
use pgtrawl_model::FailureKind;
use pgtrawl_reference::Visited;
use pgtrawl_sources::{Entry, Lead, profile_of};
use pgtrawl_store::{Run, Store, StoreError};
use serde::Serialize;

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
    let mut dead = BTreeMap::new();
    let mut last_round = 0;
    replay(store, run, |visited| {
        if std::mem::replace(&mut last_round, visited.round) != visited.round {
            dead.clear();
        }
        dead.extend(dead_link(visited).map(|link| (link.url.clone(), link)));
    })
    .await?;
    if dead.is_empty() {
        return Ok(Vec::new());
    }
    replay(store, run, |visited| {
        if visited.round != last_round {
            return;
        }
        let mut note = |url: &str, referrer: &str| {
            if let Some(link) = dead.get_mut(url).filter(|_| url != referrer) {
                link.referrers.insert(referrer.to_owned());
            }
        };
        // A page on the last level has links too, though they are not followed.
        for (page, answer) in visited.asked {
            answer.reply.iter().flat_map(|reply| reply.links.unpack()).for_each(|link| note(link.as_str(), &page.url));
        }
        let listing = (*visited.entry == Entry::SEED)
            .then(|| profile_of(visited.seed))
            .filter(|seed| seed.leads_by != Lead::Links);
        if let Some(referrer) =
            listing.as_ref().map(|seed| &seed.address).or(visited.asked.last().map(|(page, _)| &page.url))
        {
            visited.step.next.iter().for_each(|next| note(next.url(), referrer));
        }
    })
    .await?;
    Ok(dead.into_values().filter(|link| !link.referrers.is_empty()).collect())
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

async fn replay(store: &Store, run: &Run, mut onlooker: impl FnMut(&Visited<'_>) + Send) -> Result<(), StoreError> {
    let seeds = store.seeds(run.no).await?;
    let context = context_of(store, run).await?;
    Replay::of(store, run).await?.walk(&seeds, context, &mut |visited| onlooker(&visited)).await.map(drop)
}
