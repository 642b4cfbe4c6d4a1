//! Explains one URL in one run. A replay of the visits that lead to it shows what became of it.

mod finding;
mod story;
mod tracer;

use std::collections::BTreeSet;

use pgtrawl_finalizer::{Interest, Replay, context_of};
use pgtrawl_model::{ChangeKind, Clock, Removal, WebUrl};
use pgtrawl_reference::Visited;
use pgtrawl_sources::Selection;
use pgtrawl_store::{PastAttempt, Run, RunState, Standing, Store, StoreError};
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
    /// Further seeds that come to it.
    pub other_seeds: Vec<String>,
    pub attempts: Vec<PastAttempt>,
}

impl Explanation {
    /// `asked` is as the user typed it, since the URL of a file in a repository need not be a web address.
    pub async fn of(store: &Store, run: &Run, asked: &str, address: Option<WebUrl>) -> Result<Self, StoreError> {
        let traced: Vec<String> = address.iter().map(WebUrl::to_string).chain([asked.to_owned()]).collect();
        let mut replay = Replay::towards(store, run, Interest::Urls(&traced)).await?;
        let context = context_of(store, run).await?;
        let seeds = store.seeds(run.no).await?;
        let (crawled, url, mut traces) = loop {
            let mut tracer = Tracer::new(asked, address.as_ref());
            let mut round = 0;
            let mut onlooker = |visited: Visited<'_>| {
                if visited.round != round {
                    (tracer, round) = (Tracer::new(asked, address.as_ref()), visited.round);
                }
                tracer.see(&visited);
            };
            let crawled =
                replay.walk(&seeds, context.clone().tracing(traced.iter().cloned().collect()), &mut onlooker).await?;
            let (url, traces) = tracer.finish();
            // A visit may have asked for it in passing, and says nothing of it.
            if replay.is_whole() || !traces.is_empty() {
                break (crawled, url, traces);
            }
            replay = Replay::of(store, run).await?;
        };
        let (standing, outcomes) = if replay.is_whole() {
            (standing_in(&crawled.selection, &url), crawled.outcomes)
        } else {
            (store.standing_of(run.no, &url).await?, store.seed_outcomes(run.no).await?)
        };
        let awaits_answer = |url: &String| {
            let robots_txt = WebUrl::parse(url).map(|url| url.robots_txt().to_string());
            replay.unrecorded.contains(url) || robots_txt.is_ok_and(|url| replay.unrecorded.contains(&url))
        };
        for trace in &mut traces {
            trace.status = match (&trace.status, &standing) {
                (UrlStatus::Document { .. }, None) => UrlStatus::PageLimit { max_pages: trace.max_pages },
                (UrlStatus::Document { .. }, Some(Standing { original: Some(original), .. })) => {
                    UrlStatus::Duplicate { document: original.clone() }
                }
                (UrlStatus::Document { .. }, Some(Standing { omission: Some(rule), .. })) => {
                    UrlStatus::Excluded { rule: rule.clone() }
                }
                (UrlStatus::Failed { .. }, _) if trace.requested.iter().any(awaits_answer) => UrlStatus::Pending,
                _ => continue,
            };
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
        let is_document = standing.as_ref().is_some_and(|standing| standing.omission.is_none());
        Ok(Self {
            corpus: run.corpus.clone(),
            run_id: run.id,
            state: run.state,
            complete: replay.unrecorded.is_empty(),
            limited: outcomes.iter().any(|outcome| outcome.limited),
            removal: if is_document { None } else { store.removal_of(run.no, &url).await? },
            stale: store.clock_of(run.no, &url).await?,
            aliases: standing.map(|standing| standing.aliases).unwrap_or_default(),
            change: store.change_of(run, &url).await?,
            other_seeds: traces.filter_map(|other| Some(other.chain.into_iter().next()?.url)).collect(),
            url,
            status,
            chain,
            attempts,
        })
    }
}

fn standing_in(selection: &Selection, url: &str) -> Option<Standing> {
    Some(Standing {
        aliases: selection.found(url)?.aliases.clone(),
        omission: selection.omission_of(url).map(|omission| omission.detail.clone()),
        original: selection.original_of(url).map(|original| original.url.clone()),
    })
}
