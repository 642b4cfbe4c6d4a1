//! Gets a week's payload: from a file of the same day, or by a crawl.

use std::path::PathBuf;

use jiff::Timestamp;
use pgtrawl_enqueuer::{EnqueueError, EnqueueOptions, enqueue};
use pgtrawl_finalizer::{Checks, Verdict, finalize};
use pgtrawl_model::RunConfig;
use pgtrawl_pipeline::{Caller, Crawler, PipelineError};
use pgtrawl_sources::github::{Bucket, is_trend_crawl, seed_of};
use pgtrawl_store::{Opening, Run, RunState, Store};
use serde_json::Value;
use uuid::Uuid;

use crate::crawl::{Crawl, require_token};
use crate::error::TrendError;
use crate::files::{self, pretty_json};
use crate::payload::{Provenance, RefreshPolicy};
use crate::pool::WorkerPool;
use crate::reuse::reusable;

/// The files are the history, and only the latest run's ETags are used.
const KEPT_RUNS: u32 = 2;

pub struct WeekOptions {
    /// The default is under `data/raw`.
    pub output: Option<PathBuf>,
    pub policy: RefreshPolicy,
    /// The payload to reuse, if it is not the output.
    pub reuse_artifact: Option<PathBuf>,
    /// A payload is reused only if it was crawled on the day of this time. The default is now.
    pub run_started_at: Option<Timestamp>,
    /// Recorded in the payload, and one that records another is not reused.
    pub code_sha: String,
    /// Recorded in the payload.
    pub ci_run_id: String,
    /// Drop an unfinished crawl of the topic.
    pub restart: bool,
    pub shards: u32,
}

/// A payload that has been written.
pub struct Payload {
    pub path: PathBuf,
    pub json: Value,
    /// None if it was reused.
    pub run_id: Option<Uuid>,
}

impl Crawl {
    /// Writes an earlier payload again, if one can take the place of this crawl.
    pub fn reuse(&self, options: &WeekOptions) -> Result<Option<Payload>, TrendError> {
        let path = self.output(options);
        files::check(&path)?;
        if options.policy == RefreshPolicy::ForceRefresh {
            return Ok(None);
        }
        let artifact = options.reuse_artifact.as_ref().unwrap_or(&path);
        let now = options.run_started_at.unwrap_or(self.started);
        let Some(json) = reusable(self, artifact, now, &options.code_sha) else { return Ok(None) };
        files::write(&path, &pretty_json(&json))?;
        Ok(Some(Payload { path, json, run_id: None }))
    }

    /// Checks what can be checked without a database.
    pub fn check(&self, crawler: &Crawler) -> Result<(), TrendError> {
        require_token(&crawler.fetcher)?;
        files::check(&self.snapshot_path())
    }

    /// Crawls, verifies, and writes the snapshot and the payload.
    pub async fn run(
        &self,
        store: &Store,
        RunConfig { rules, mut limits }: RunConfig,
        options: &WeekOptions,
        crawler: &Crawler,
        caller: Caller<'_>,
    ) -> Result<Payload, TrendError> {
        limits.refresh = options.policy == RefreshPolicy::ForceRefresh;
        let config = self.config(rules, limits);
        let run = caller.unless_stopped(open(store, self, &config, options.restart, caller)).await?;
        let pool = WorkerPool::new(Bucket::all_of(&self.search), options.shards, crawler.worker.concurrency, None);
        pool.work_on(store, &run, crawler, caller).await?;
        caller.unless_stopped(self.write_files(store, &run, options, caller)).await
    }

    async fn write_files(
        &self,
        store: &Store,
        run: &Run,
        options: &WeekOptions,
        caller: Caller<'_>,
    ) -> Result<Payload, TrendError> {
        verify(store, &store.run(run.no).await?).await?;
        let path = self.output(options);
        let snapshot_path = self.snapshot_path();
        let earlier = self.earlier_week(files::folder_of(&path), caller);
        let trends = self.trends(store, run.no, earlier.as_ref().map(|week| &week.stars)).await?;
        let provenance = Provenance {
            calls: &store.calls(run.no).await?,
            earlier: earlier.as_ref(),
            run_id: &options.ci_run_id,
            snapshot_path: &snapshot_path,
            policy: options.policy,
            code_sha: &options.code_sha,
            experiment: None,
        };
        let json = self.payload(&trends, &provenance);
        // The payload goes last, since it is what a later command takes for a finished crawl.
        files::write(&snapshot_path, &pretty_json(&self.snapshot(&trends)))?;
        files::write(&path, &pretty_json(&json))?;
        store.prune(&run.corpus, KEPT_RUNS).await?;
        Ok(Payload { path, json, run_id: Some(run.id) })
    }

    fn output(&self, options: &WeekOptions) -> PathBuf {
        options.output.clone().unwrap_or_else(|| self.default_output())
    }
}

async fn open(
    store: &Store,
    crawl: &Crawl,
    config: &RunConfig,
    restart: bool,
    caller: Caller<'_>,
) -> Result<Run, TrendError> {
    let corpus = crawl.corpus();
    if let Some(latest) = store.latest_run(&corpus).await?
        && !store.seeds(latest.no).await?.iter().all(is_trend_crawl)
    {
        return Err(TrendError::OtherSources(corpus));
    }
    // Each week has other repositories, so removing most of them is no accident.
    let enqueue_options = EnqueueOptions { corpus: &corpus, restart, allow_removals: true, writes_files: false };
    match enqueue(store, &[seed_of(crawl.search.clone())], config, enqueue_options).await {
        Ok((Opening::Started, run)) => Ok(run),
        Ok((_, run)) => {
            caller.notify(format_args!("carrying on with the run {}", run.id));
            Ok(run)
        }
        Err(EnqueueError::Differs { .. }) => Err(TrendError::OtherCrawl(corpus)),
        Err(error) => Err(error.into()),
    }
}

/// Succeeds if the run is complete and its documents are the sequential loop's.
async fn verify(store: &Store, run: &Run) -> Result<(), TrendError> {
    let reason = run.reason.as_deref().unwrap_or("no reason was given");
    let dropped = || TrendError::Dropped(reason.to_owned());
    match run.state {
        RunState::Stopped => Err(TrendError::Stopped(reason.to_owned())),
        RunState::Cancelled => Err(dropped()),
        _ => match finalize(store, run, Checks { against: None, allow_removals: true }).await? {
            Verdict::Differs(differences) => Err(PipelineError::Differs(differences).into()),
            Verdict::Sound(_) if !store.publish_run(run.no, None).await? => Err(dropped()),
            // A failed search is verified all the same, and the payload lists it.
            Verdict::Sound(_) | Verdict::Held { .. } | Verdict::EverySeedFailed => Ok(()),
        },
    }
}
