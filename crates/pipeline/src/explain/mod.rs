//! Explains one URL in one run. Nothing of it is stored: a replay of the run shows it.

mod finding;
mod tracer;

use std::collections::BTreeSet;

use pgtrawl_finalizer::Replay;
use pgtrawl_model::{ChangeKind, WebUrl};
use pgtrawl_reference::walk;
use pgtrawl_sources::RunContext;
use pgtrawl_store::{PastAttempt, Run, RunState, Store, StoreError};
use serde::Serialize;
use uuid::Uuid;

pub use finding::{Hop, UrlStatus, Via};
use tracer::Tracer;

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub url: String,
    pub corpus: String,
    pub run_id: Uuid,
    pub state: RunState,
    /// Whether the run has every answer that its seeds lead to.
    pub complete: bool,
    /// Whether a page limit cut any seed short.
    pub limited: bool,
    #[serde(flatten)]
    pub status: UrlStatus,
    /// Against the previous published run.
    pub change: Option<ChangeKind>,
    /// From the seed on.
    pub chain: Vec<Hop>,
    /// Further seeds that lead to it.
    pub other_seeds: Vec<String>,
    pub attempts: Vec<PastAttempt>,
}

impl Explanation {
    /// `asked` is as the user typed it, since the URL of a file in a repository need not be a web address.
    pub async fn of(store: &Store, run: &Run, asked: &str, address: Option<WebUrl>) -> Result<Self, StoreError> {
        let mut tracer = Tracer::new(asked, address.as_ref());
        let mut replay = Replay::new(store, run.no);
        let context = RunContext::new(run.config.rules.clone(), Some(address.as_ref().map_or(asked, WebUrl::as_str)));
        let crawled = walk(store.seeds(run.no).await?, &context, &mut replay, |visited| tracer.see(&visited)).await?;
        let (url, mut sightings) = tracer.finish();
        let is_kept = crawled.documents.binary_search_by(|document| document.url.cmp(&url)).is_ok();
        for sighting in &mut sightings {
            match sighting.status {
                UrlStatus::Document { .. } if !is_kept => {
                    sighting.status = UrlStatus::PageLimit { max_pages: sighting.max_pages }
                }
                UrlStatus::Failed { .. } if sighting.requested.iter().any(|url| replay.unrecorded.contains(url)) => {
                    sighting.status = UrlStatus::Pending;
                }
                _ => {}
            }
        }
        sightings.sort_by(|a, b| a.status.cmp(&b.status));

        let mut sightings = sightings.into_iter();
        let best = sightings.next();
        let requested = best.iter().flat_map(|best| &best.requested).chain([&url]).map(String::as_str);
        let attempts = store.attempts_at(run.no, requested.collect::<BTreeSet<_>>().into_iter().collect()).await?;
        let unlinked =
            if attempts.is_empty() || !url.ends_with("/robots.txt") { UrlStatus::Unlinked } else { UrlStatus::Read };
        let (status, chain) = best.map_or((unlinked, Vec::new()), |best| (best.status, best.chain));
        Ok(Self {
            corpus: run.corpus.clone(),
            run_id: run.id,
            state: run.state,
            complete: replay.unrecorded.is_empty(),
            limited: crawled.outcomes.iter().any(|outcome| outcome.limited),
            change: store.change_of(run, &url).await?,
            other_seeds: sightings.filter_map(|other| Some(other.chain.into_iter().next()?.url)).collect(),
            url,
            status,
            chain,
            attempts,
        })
    }
}
