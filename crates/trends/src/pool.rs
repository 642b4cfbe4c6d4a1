//! Works on one run with several named workers in this process, each with a deadline of its own.

use std::future::pending;
use std::time::Duration;

use futures_util::future::try_join_all;
use jiff::Timestamp;
use pgtrawl_pipeline::{Caller, Crawler, PipelineError, work_through};
use pgtrawl_sources::github::Bucket;
use pgtrawl_store::{Run, Store};
use pgtrawl_worker::WorkerOptions;
use tokio::time::sleep;

const SEARCH_POLL: Duration = Duration::from_millis(20);

/// Who works on a run.
pub(crate) struct WorkerPool {
    /// A shard for each of these comes first, and takes only that bucket's searches.
    searchers: &'static [Bucket],
    /// These start when the searchers have ended, and take every job, so also those that a searcher left.
    others: Vec<String>,
    /// Requests in flight over all of them.
    concurrency: usize,
    /// How long each may work, from its own start. One that runs out is not replaced.
    time_limit: Option<Duration>,
}

/// A shard that ran out of time.
pub(crate) struct Overrun {
    pub(crate) shard: String,
    pub(crate) at: Timestamp,
    pub(crate) time_limit: Duration,
    /// On the queue, once it had handed its own back.
    pub(crate) jobs_left: u64,
}

impl WorkerPool {
    /// One request at a time, for as long as it takes.
    pub(crate) fn baseline() -> Self {
        Self { searchers: &[], others: vec!["baseline".to_owned()], concurrency: 1, time_limit: None }
    }

    /// `shards` in all, or fewer where `--concurrency` would not give each a request.
    pub(crate) fn new(
        buckets: &'static [Bucket],
        shards: u32,
        concurrency: usize,
        time_limit: Option<Duration>,
    ) -> Self {
        let searchers = if concurrency < buckets.len() { &[] } else { buckets };
        let count = (shards as usize).saturating_sub(searchers.len()).clamp(1, concurrency);
        let role = if buckets.is_empty() { "shard" } else { "validate" };
        Self {
            searchers,
            others: (1..=count).map(|number| format!("{role}-{number}")).collect(),
            concurrency,
            time_limit,
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.searchers.len() + self.others.len()
    }

    /// Works until the run has no work left, is no longer open, or has outlasted every shard.
    pub(crate) async fn work_on(
        &self,
        store: &Store,
        run: &Run,
        crawler: &Crawler,
        caller: Caller<'_>,
    ) -> Result<Vec<Overrun>, PipelineError> {
        let shards_store = store.for_workers(self.size());
        let phase = Phase { store: &shards_store, run, crawler, time_limit: self.time_limit, caller };
        let options = |name: &str, label: Option<&str>, among: usize| WorkerOptions {
            concurrency: self.concurrency / among,
            name: Some(name.to_owned()),
            shards: label.map(|label| vec![label.to_owned()]),
            ..crawler.worker.clone()
        };
        let working = async {
            let mut overruns = Vec::new();
            if !self.searchers.is_empty() && !self.has_searched(store, run).await {
                let searcher = |bucket: &Bucket| options(bucket.shard(), Some(bucket.shard()), self.searchers.len());
                let searched = async {
                    while !self.has_searched(store, run).await {
                        sleep(SEARCH_POLL).await;
                    }
                };
                overruns = phase.run(self.searchers.iter().map(searcher), searched).await?;
            }
            let others = self.others.iter().map(|name| options(name, None, self.others.len()));
            overruns.extend(phase.run(others, pending()).await?);
            Ok(overruns)
        };
        caller.watching(store, run, working).await
    }

    /// The buckets' documents are the first that a trend crawl admits. An outage of the database is waited out.
    async fn has_searched(&self, store: &Store, run: &Run) -> bool {
        let count = self.searchers.len();
        store.documents(run.no, "", count).await.is_ok_and(|documents| documents.len() == count)
    }
}

/// Shards that start together.
struct Phase<'a> {
    store: &'a Store,
    run: &'a Run,
    crawler: &'a Crawler,
    time_limit: Option<Duration>,
    caller: Caller<'a>,
}

impl Phase<'_> {
    /// Ends when `done` does, at the latest.
    async fn run(
        &self,
        shards: impl Iterator<Item = WorkerOptions>,
        done: impl Future<Output = ()>,
    ) -> Result<Vec<Overrun>, PipelineError> {
        let stop = self.caller.stop.child_token();
        let mut expired = None;
        let working = try_join_all(shards.map(|options| {
            let stop = &stop;
            async move {
                let ended = work_through(self.store, self.run, &self.crawler.fetcher, &options, stop).await?;
                Ok::<_, PipelineError>(options.name.filter(|_| ended.is_none()))
            }
        }));
        let stopping = async {
            tokio::select! {
                () = done => {}
                () = sleep(self.time_limit.unwrap_or_default()), if self.time_limit.is_some() => {
                    expired = self.time_limit.map(|limit| (Timestamp::now(), limit));
                }
            }
            stop.cancel();
            pending().await
        };
        let stopped = tokio::select! {
            stopped = working => stopped?,
            never = stopping => never,
        };
        if self.caller.stop.is_cancelled() {
            return Err(PipelineError::Interrupted);
        }
        let Some((at, time_limit)) = expired else { return Ok(Vec::new()) };
        let jobs_left = self.store.progress(self.run.id).await?.queued;
        Ok(stopped.into_iter().flatten().map(|shard| Overrun { shard, at, time_limit, jobs_left }).collect())
    }
}
