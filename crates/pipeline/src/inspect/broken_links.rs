//! A run's dead links, and the pages that have them. None of it is stored: two replays of the run show it.
//!
//! The first finds the dead links and the second their referrers, so that no map of all links is held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pgtrawl_finalizer::Replay;
use pgtrawl_model::{Answer, BodyRef, FailureKind, PackedBody, Request};
use pgtrawl_reference::{Answers, Visited, walk};
use pgtrawl_sources::{Bodies, Entry, Lead, RunContext, profile_of};
use pgtrawl_store::{Run, Store, StoreError};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct BrokenLink {
    pub url: String,
    pub reason: String,
    pub referrers: BTreeSet<String>,
}

/// A URL that one visit asked for, and its answer.
type Asked = (String, Arc<Answer>);

/// In the order of their URLs.
pub async fn broken_links(store: &Store, run: &Run) -> Result<Vec<BrokenLink>, StoreError> {
    let (mut dead, mut last_round) = (BTreeMap::new(), 0);
    replay(store, run, |visited, asked| {
        if std::mem::replace(&mut last_round, visited.round) != visited.round {
            dead.clear();
        }
        dead.extend(dead_link(visited, asked).map(|link| (link.url.clone(), link)));
    })
    .await?;
    if dead.is_empty() {
        return Ok(Vec::new());
    }
    replay(store, run, |visited, asked| {
        if visited.round != last_round {
            return;
        }
        let mut note = |url: &str, referrer: &str| {
            if let Some(link) = dead.get_mut(url).filter(|_| url != referrer) {
                link.referrers.insert(referrer.to_owned());
            }
        };
        // A page on the last level has links too, though they are not followed.
        for (page, answer) in asked {
            answer.reply.iter().flat_map(|reply| reply.links.unpack()).for_each(|link| note(link.as_str(), page));
        }
        let listing = (*visited.entry == Entry::SEED)
            .then(|| profile_of(visited.seed))
            .filter(|seed| seed.leads_by != Lead::Links);
        if let Some(referrer) = listing.as_ref().map(|seed| &seed.address).or(asked.last().map(|(page, _)| page)) {
            visited.step.next.iter().for_each(|next| note(next.url(), referrer));
        }
    })
    .await?;
    Ok(dead.into_values().filter(|link| !link.referrers.is_empty()).collect())
}

/// The entry, if it failed with nothing to fall back on, and if that is for the site's owner to mend.
fn dead_link(Visited { seed, entry, step, .. }: &Visited<'_>, asked: &[Asked]) -> Option<BrokenLink> {
    let failure = step.failures.iter().find(|failure| !failure.stale).filter(|_| step.documents.is_empty())?;
    let error =
        asked.iter().filter(|(url, _)| !url.ends_with("/robots.txt")).find_map(|(_, answer)| answer.error.as_ref());
    let has_redirected =
        asked.iter().any(|(_, answer)| answer.reply.as_ref().is_some_and(|reply| reply.location.is_some()));
    let is_dead = matches!(failure.status, Some(404 | 410))
        || error.is_some_and(|error| match error.kind {
            FailureKind::Status | FailureKind::Unknown => !matches!(error.status, None | Some(401 | 403 | 407 | 429)),
            FailureKind::Connect | FailureKind::Certificate | FailureKind::Redirect => true,
            // A loop ends by asking for an earlier run's answer.
            FailureKind::Skipped => has_redirected && asked.iter().filter(|(url, _)| *url == failure.url).count() > 1,
            _ => false,
        });
    let url = if **entry == Entry::SEED { profile_of(seed).address } else { entry.url().to_owned() };
    let reason =
        if failure.url == url { failure.reason.clone() } else { format!("{}, at {}", failure.reason, failure.url) };
    is_dead.then(|| BrokenLink { url, reason, referrers: BTreeSet::new() })
}

/// Shows each visit together with what it asked for.
async fn replay(store: &Store, run: &Run, mut onlooker: impl FnMut(&Visited<'_>, &[Asked])) -> Result<(), StoreError> {
    let context = RunContext::new(run.config.rules.clone()).with_history(store.history(run.no).await?);
    let asked = Log::default();
    let mut answers = Logged { replay: Replay::new(store, run.no), asked: &asked };
    let show = |visited: Visited<'_>| onlooker(&visited, &std::mem::take(&mut *asked.entries()));
    walk(&store.seeds(run.no).await?, context, &mut answers, show).await.map(drop)
}

#[derive(Default)]
struct Log(Mutex<Vec<Asked>>);

impl Log {
    fn entries(&self) -> MutexGuard<'_, Vec<Asked>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Logged<'a> {
    replay: Replay<'a>,
    asked: &'a Log,
}

impl Bodies for Logged<'_> {
    type Error = StoreError;

    async fn body(&mut self, id: BodyRef) -> Result<Vec<u8>, StoreError> {
        self.replay.body(id).await
    }
}

impl Answers for Logged<'_> {
    async fn answer(
        &mut self,
        request: &Request,
        upcoming: impl Iterator<Item = Request> + Send,
    ) -> Result<Arc<Answer>, StoreError> {
        let answer = self.replay.answer(request, upcoming).await?;
        self.asked.entries().push((request.url.clone(), Arc::clone(&answer)));
        Ok(answer)
    }

    fn keep(&mut self, body: PackedBody) -> Result<(), StoreError> {
        self.replay.keep(body)
    }
}
