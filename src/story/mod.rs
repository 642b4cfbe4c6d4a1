//! The story of one URL in one run. Nothing of it is stored: a replay of the run tells it.

mod tracer;

use std::collections::BTreeSet;

use pgtrawl_finalizer::Replay;
use pgtrawl_model::{ChangeKind, WebUrl};
use pgtrawl_reference::walk;
use pgtrawl_sources::RunContext;
use pgtrawl_store::{PastAttempt, Run, RunState, Store, StoreError};
use serde::Serialize;
use uuid::Uuid;

use tracer::Tracer;

#[derive(Debug, Serialize)]
pub(crate) struct Explanation {
    pub(crate) url: String,
    pub(crate) corpus: String,
    pub(crate) run_id: Uuid,
    pub(crate) state: RunState,
    /// Whether the run has every answer that its seeds lead to.
    pub(crate) complete: bool,
    /// Whether a page limit cut any seed short.
    pub(crate) limited: bool,
    #[serde(flatten)]
    pub(crate) fate: UrlStatus,
    /// Against the previous published run.
    pub(crate) change: Option<ChangeKind>,
    /// From the seed on.
    pub(crate) chain: Vec<Hop>,
    /// Further seeds that lead to it.
    pub(crate) other_seeds: Vec<String>,
    pub(crate) attempts: Vec<PastAttempt>,
}

/// What became of a URL. Where seeds differ, the earliest variant here tells the most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "fate", rename_all = "kebab-case")]
pub(crate) enum UrlStatus {
    Document {
        content_type: String,
        bytes: u64,
        sha256: String,
        stale_because: Option<String>,
    },
    Failed {
        reason: String,
    },
    Redirects {
        to: String,
        document: Option<String>,
    },
    /// It was read for what it lists or rules, as a sitemap, a repository or a robots.txt is.
    Read,
    Pending,
    PageLimit {
        max_pages: u32,
    },
    Excluded {
        rule: String,
    },
    Unlinked,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Hop {
    pub(crate) via: Via,
    pub(crate) url: String,
}

/// How a hop follows from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Via {
    Seed,
    Link,
    Listing,
    Redirect,
    File,
}

impl Explanation {
    /// `asked` is as the user typed it, since the URL of a file in a repository need not be a web address.
    pub(crate) async fn of(store: &Store, run: &Run, asked: &str, address: Option<WebUrl>) -> Result<Self, StoreError> {
        let mut tracer = Tracer::new(asked, address.as_ref());
        let mut replay = Replay::new(store, run.no);
        let context = RunContext::new(run.config.rules.clone(), address);
        let crawled = walk(store.seeds(run.no).await?, &context, &mut replay, |visited| tracer.see(&visited)).await?;
        let (url, mut sightings) = tracer.finish();
        let is_kept = crawled.documents.binary_search_by(|document| document.url.cmp(&url)).is_ok();
        for sighting in &mut sightings {
            match sighting.fate {
                UrlStatus::Document { .. } if !is_kept => {
                    sighting.fate = UrlStatus::PageLimit { max_pages: sighting.max_pages }
                }
                UrlStatus::Failed { .. } if sighting.requested.iter().any(|url| replay.unrecorded.contains(url)) => {
                    sighting.fate = UrlStatus::Pending;
                }
                _ => {}
            }
        }
        sightings.sort_by(|a, b| a.fate.cmp(&b.fate));

        let mut sightings = sightings.into_iter();
        let best = sightings.next();
        let requested = best.iter().flat_map(|best| &best.requested).chain([&url]).map(String::as_str);
        let attempts = store.attempts_at(run.no, requested.collect::<BTreeSet<_>>().into_iter().collect()).await?;
        let unlinked =
            if attempts.is_empty() || !url.ends_with("/robots.txt") { UrlStatus::Unlinked } else { UrlStatus::Read };
        let (fate, chain) = best.map_or((unlinked, Vec::new()), |best| (best.fate, best.chain));
        Ok(Self {
            corpus: run.corpus.clone(),
            run_id: run.id,
            state: run.state,
            complete: replay.unrecorded.is_empty(),
            limited: crawled.outcomes.iter().any(|outcome| outcome.limited),
            change: store.change_of(run, &url).await?,
            other_seeds: sightings.filter_map(|other| Some(other.chain.into_iter().next()?.url)).collect(),
            url,
            fate,
            chain,
            attempts,
        })
    }
}
