//! One run of an experiment: opened cold in a corpus of its own, measured, and deleted whatever became of it.

use std::path::Path;
use std::time::Instant;

use pgtrawl_enqueuer::{EnqueueOptions, enqueue};
use pgtrawl_finalizer::compare_with_replay;
use pgtrawl_model::RunConfig;
use pgtrawl_pipeline::{Caller, Crawler};
use pgtrawl_store::{Run, RunTotals, Store};
use serde::Serialize;
use uuid::Uuid;

use super::events::{Event, Kind, events_of};
use super::subject::{Output, Size, Subject};
use crate::error::TrendError;
use crate::files;
use crate::pool::WorkerPool;

/// What all runs of an experiment share.
pub(super) struct Bench<'a> {
    pub(super) store: &'a Store,
    pub(super) subject: &'a Subject,
    pub(super) config: &'a RunConfig,
    pub(super) crawler: &'a Crawler,
    pub(super) caller: Caller<'a>,
}

/// A run's part of the report.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Figures {
    pub(super) wall_clock_s: f64,
    pub(super) api_calls: u64,
    rate_limit_events: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    shards_used: Option<usize>,
    #[serde(flatten)]
    size: Size,
}

/// What is left of a run.
pub(super) struct Trial {
    pub(super) figures: Figures,
    pub(super) output: Output,
    pub(super) events: Vec<Event>,
    /// URLs that gave no answer to use, dead links among them.
    pub(super) failed: u64,
    /// Why it does not count, if it does not.
    pub(super) flaw: Option<String>,
    /// Whether it ran to its end, and its documents are those of the sequential loop over the same answers.
    pub(super) is_stable: bool,
}

impl Bench<'_> {
    /// The cap of 1 holds it to one request at a time to each host, even if workers of other processes join in.
    pub(super) async fn baseline(&self, folder: &Path) -> Result<Trial, TrendError> {
        let mut config = self.config.clone();
        config.limits.per_host = 1;
        config.limits.hosts.values_mut().for_each(|host| host.cap = None);
        self.trial("baseline", &WorkerPool::baseline(), &config, folder).await
    }

    /// With a budget of the baseline's calls times `multiplier`.
    pub(super) async fn sharded(
        &self,
        pool: &WorkerPool,
        baseline: &Trial,
        multiplier: f64,
        folder: &Path,
    ) -> Result<Trial, TrendError> {
        // The small term keeps a product such as 100 x 1.15 from falling just short of its whole number.
        let cap = (baseline.figures.api_calls as f64 * multiplier + 1e-6).clamp(1.0, u32::MAX.into()) as u64;
        let mut config = self.config.clone();
        config.limits.budget = Some(config.limits.budget.map_or(cap, |budget| budget.min(cap)));
        let mut trial = self.trial("shard", pool, &config, folder).await?;
        trial.figures.shards_used = Some(pool.size());
        Ok(trial)
    }

    async fn trial(
        &self,
        side: &str,
        pool: &WorkerPool,
        config: &RunConfig,
        folder: &Path,
    ) -> Result<Trial, TrendError> {
        let corpus = format!("experiment-{}", Uuid::new_v4());
        let began = Instant::now();
        let enqueue_options =
            EnqueueOptions { corpus: &corpus, restart: false, allow_removals: false, writes_files: false };
        let (_, run) = enqueue(self.store, &self.subject.seeds(), config, enqueue_options).await?;
        let trial = self.measure(side, pool, &run, began, folder).await;
        let discarded = self.store.discard(&run).await;
        let trial = trial?;
        discarded?;
        trial.write_to(folder)?;
        Ok(trial)
    }

    async fn measure(
        &self,
        side: &str,
        pool: &WorkerPool,
        run: &Run,
        began: Instant,
        folder: &Path,
    ) -> Result<Trial, TrendError> {
        let Self { store, subject, .. } = *self;
        let overruns = pool.work_on(store, run, self.crawler, self.caller).await?;
        let wall_clock_s = began.elapsed().as_millis() as f64 / 1000.0;
        let reading = async {
            let run = store.run(run.no).await?;
            // Workers of other processes must not go on with it while it is read.
            store.stop_run(run.no, "its experiment is over").await?;
            let calls = store.calls(run.no).await?;
            let totals = store.totals(run.no).await?;
            if totals.workers > pool.size() as u64 {
                self.caller.warn(format_args!("other workers joined the {side} run; stop them for a fair time"));
            }
            let output = subject.output(store, run.no, &calls, side, folder).await?;
            let events = events_of(&run, &calls, &overruns);
            let api_calls = calls.sent;
            let rate_limit_events = calls.pauses.len();
            Ok(Trial {
                figures: Figures { wall_clock_s, api_calls, rate_limit_events, shards_used: None, size: output.size },
                flaw: unfinished(&run).or_else(|| output.gap.clone()).or_else(|| lost_source(&totals)),
                is_stable: run.is_walked && compare_with_replay(store, &run).await?.is_empty(),
                failed: totals.failed,
                output,
                events,
            })
        };
        self.caller.unless_stopped(reading).await
    }
}

impl Figures {
    /// Of a sharded run that never began.
    pub(super) fn none(subject: &Subject) -> Self {
        Self { wall_clock_s: 0.0, api_calls: 0, rate_limit_events: 0, shards_used: Some(0), size: subject.nothing() }
    }
}

impl Trial {
    /// Whether a further run could still be compared with it.
    pub(super) fn is_whole(&self) -> bool {
        self.flaw.is_none()
    }

    pub(super) fn secondary_limits(&self) -> usize {
        self.events.iter().filter(|event| event.kind == Kind::SecondaryRateLimit).count()
    }

    pub(super) fn write_to(&self, folder: &Path) -> Result<(), TrendError> {
        self.output.files.iter().try_for_each(|(name, bytes)| files::write(&folder.join(name), bytes))
    }
}

fn unfinished(run: &Run) -> Option<String> {
    match &run.reason {
        Some(reason) => Some(format!("it stopped: {reason}")),
        None if run.is_walked => None,
        None => Some("work was left when its last shard ran out of time; raise --wall-clock-budget".to_owned()),
    }
}

fn lost_source(totals: &RunTotals) -> Option<String> {
    let failed_seed = totals
        .seeds
        .iter()
        .find_map(|(name, outcome)| Some(format!("the seed {name} failed: {}", outcome.as_ref()?.failure.as_ref()?)));
    failed_seed.or_else(|| totals.given_up.first().map(|(_, reason)| reason.clone()))
}
