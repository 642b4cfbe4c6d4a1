//! The enqueuer, a worker and the finalizer in one process.

use std::sync::Arc;
use std::time::Instant;

use pgtrawl_enqueuer::{EnqueueOptions, enqueue};
use pgtrawl_fetch::Fetcher;
use pgtrawl_model::{RunConfig, Seed};
use pgtrawl_store::{Opening, Run, RunState, Store};
use pgtrawl_worker::WorkerOptions;

use crate::allocator;
use crate::error::PipelineError;
use crate::progress::Caller;
use crate::run::in_process_worker::work_through;
use crate::run::publish::{Outcome, PublishOptions, publish_run};

/// The means to fetch in this process.
pub struct Crawler {
    pub fetcher: Arc<Fetcher>,
    pub worker: WorkerOptions,
    /// The summary's time counts from here.
    pub began: Instant,
}

/// Opens a run or joins the same one, and takes it to its end.
pub async fn ingest(
    store: &Store,
    (seeds, config): (Vec<Seed>, &RunConfig),
    opening: EnqueueOptions<'_>,
    crawler: &Crawler,
    publish: &PublishOptions,
    caller: Caller<'_>,
) -> Result<Outcome, PipelineError> {
    publish.output.iter().try_for_each(|output| output.check_apart_from(&seeds))?;
    // The seeds go with it, as the planner reads its own.
    let opening = async move {
        let (opened, ()) = tokio::join!(enqueue(store, &seeds, config, opening), store.connect_ahead());
        Ok::<_, PipelineError>(opened?)
    };
    let (opening, run) = caller.unless_stopped(opening).await?;
    if opening != Opening::Started {
        caller.notify(format_args!("carrying on with the run {}", run.id));
    }
    finish(store, &run, crawler, publish, caller).await
}

/// Takes what [`crate::open_retry`] or [`crate::open_refresh`] gave to its end.
pub async fn retry(
    store: &Store,
    run: &Run,
    crawler: &Crawler,
    publish: &PublishOptions,
    caller: Caller<'_>,
) -> Result<Outcome, PipelineError> {
    match run.state {
        RunState::Open => finish(store, run, crawler, publish, caller).await,
        _ => caller.unless_stopped(publish_run(store, run, publish, caller)).await,
    }
}

async fn finish(
    store: &Store,
    run: &Run,
    crawler: &Crawler,
    publish: &PublishOptions,
    caller: Caller<'_>,
) -> Result<Outcome, PipelineError> {
    caller.unless_stopped(publish.text.apply(store, &run.corpus)).await?;
    let working = work_through(store, run, &crawler.fetcher, &crawler.worker, caller.stop);
    let run = caller.watching(store, run, working).await?.ok_or(PipelineError::Interrupted)?;
    allocator::trim();
    let mut outcome = caller.unless_stopped(publish_run(store, &run, publish, caller)).await?;
    outcome.summary.elapsed_s = crawler.began.elapsed().as_secs_f64();
    Ok(outcome)
}
