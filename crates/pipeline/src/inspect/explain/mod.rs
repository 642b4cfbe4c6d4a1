//! Explains one URL in one run. Nothing of it is stored: a replay of the run shows it.

mod finding;
mod story;
mod tracer;

use std::collections::BTreeSet;

use pgtrawl_finalizer::{Replay, context_of};
use pgtrawl_model::{ChangeKind, Clock, Removal, WebUrl};
use pgtrawl_reference::Visited;
use pgtrawl_store::{PastAttempt, Run, RunState, Store, StoreError};
use serde::Serialize;
use uuid::Uuid;

pub use finding::{Hop, UrlStatus, Via};
pub use story::lines;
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
    /// Why it was last removed, unless it is a document now.
    pub removal: Option<Removal>,
    /// Since when an earlier copy stands in, or it is suspect.
    pub stale: Option<Clock>,
    /// Its copies.
    pub aliases: Vec<String>,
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
        let mut round = 0;
        let mut replay = Replay::of(store, run).await?;
        let traced = address.iter().map(WebUrl::to_string).chain([asked.to_owned()]).collect();
        let context = context_of(store, run).await?.tracing(traced);
        let seeds = store.seeds(run.no).await?;
        let mut onlooker = |visited: Visited<'_>| {
            if visited.round != round {
                (tracer, round) = (Tracer::new(asked, address.as_ref()), visited.round);
            }
            tracer.see(&visited);
        };
        let crawled = replay.walk(&seeds, context, &mut onlooker).await?;
        let (url, mut traces) = tracer.finish();
        let selection = &crawled.selection;
        let is_kept = selection.found(&url).is_some();
        let awaits_answer = |url: &String| {
            let robots_txt = WebUrl::parse(url).map(|url| url.robots_txt().to_string());
            replay.unrecorded.contains(url) || robots_txt.is_ok_and(|url| replay.unrecorded.contains(&url))
        };
        for trace in &mut traces {
            match trace.status {
                UrlStatus::Document { .. } if !is_kept => {
                    trace.status = UrlStatus::PageLimit { max_pages: trace.max_pages }
                }
                UrlStatus::Document { .. } if let Some(omission) = selection.omission_of(&url) => {
                    trace.status = match selection.original_of(&url) {
                        Some(document) => UrlStatus::Duplicate { document: document.url.clone() },
                        None => UrlStatus::Excluded { rule: omission.detail.clone() },
                    };
                }
                UrlStatus::Failed { .. } if trace.requested.iter().any(awaits_answer) => {
                    trace.status = UrlStatus::Pending;
                }
                _ => {}
            }
        }
        traces.sort_by(|a, b| a.status.cmp(&b.status));

        let mut traces = traces.into_iter();
        let best = traces.next();
        let requested = best.iter().flat_map(|best| &best.requested).chain([&url]).map(String::as_str);
        let attempts = store.attempts_at(run.no, requested.collect::<BTreeSet<_>>().into_iter().collect()).await?;
        let is_robots_txt = attempts.iter().any(|attempt| attempt.is_robots_txt);
        let unlinked = if is_robots_txt { UrlStatus::Read } else { UrlStatus::Unlinked };
        let (status, chain) = best.map_or((unlinked, Vec::new()), |best| (best.status, best.chain));
        let status = if store.erasures().await?.has_url(&url) { UrlStatus::Erased } else { status };
        Ok(Self {
            corpus: run.corpus.clone(),
            run_id: run.id,
            state: run.state,
            complete: replay.unrecorded.is_empty(),
            limited: crawled.outcomes.iter().any(|outcome| outcome.limited),
            removal: if selection.has_document(&url) { None } else { store.removal_of(run.no, &url).await? },
            stale: store.clock_of(run.no, &url).await?,
            aliases: selection.found(&url).map(|document| document.aliases.clone()).unwrap_or_default(),
            change: store.change_of(run, &url).await?,
            other_seeds: traces.filter_map(|other| Some(other.chain.into_iter().next()?.url)).collect(),
            url,
            status,
            chain,
            attempts,
        })
    }
}
