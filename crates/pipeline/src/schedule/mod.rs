//! Corpora whose runs the workers open by themselves.
//!
//! A schedule always has one task, which is due at its next tick. Whoever claims it opens a run and hands it over to
//! the workers, so no process leads.

mod sources;
mod tick;

use jiff::Timestamp;
use pgtrawl_enqueuer::{EnqueueError, EnqueueOptions, new_run};
use pgtrawl_model::{Cadence, Handover, RunConfig, Seed};
use pgtrawl_store::{CorpusActivity, NewSchedule, Schedule, Store};

use crate::cadence;
pub use crate::cadence::{CadenceError, next_tick};
use crate::error::PipelineError;
use crate::run::text_request::TextRequest;
pub use sources::{add_sources, remove_sources, sources_of};
pub(crate) use tick::Ticker;

pub struct ScheduleOptions<'a> {
    pub corpus: &'a str,
    pub cadence: Cadence,
    /// Beside its ticks.
    pub runs_now: bool,
    /// A tick drops a stopped run, instead of resuming it.
    pub restart: bool,
    pub text: TextRequest,
    pub handover: Handover,
    /// Kept for the sources that are added later.
    pub source_flags: serde_json::Map<String, serde_json::Value>,
}

/// Stores or replaces the corpus's schedule. An interval's first tick is now.
pub async fn schedule(
    store: &Store,
    (seeds, config): (&[Seed], &RunConfig),
    options: &ScheduleOptions<'_>,
) -> Result<Schedule, PipelineError> {
    let ScheduleOptions { corpus, cadence, runs_now, restart, text, handover, source_flags } = options;
    let now = store.now().await?;
    let first_tick_at = match cadence {
        Cadence::Every { .. } => now,
        Cadence::Cron { .. } => next_tick(cadence, now, now)?,
    };
    let opening =
        EnqueueOptions { corpus, restart: *restart, allow_removals: handover.allow_removals, writes_files: false };
    let run = new_run(store, seeds, config, opening).await?;
    if !handover.allow_removals && store.is_unrelated(&run).await? {
        return Err(EnqueueError::Unrelated((*corpus).to_owned()).into());
    }
    // A worker may take the first tick at once.
    text.apply(store, corpus).await?;
    let new = NewSchedule {
        run,
        cadence,
        description: cadence::describe(cadence),
        first_tick_at,
        runs_now: *runs_now,
        handover,
        source_flags,
    };
    store.put_schedule(&new).await?;
    schedule_of(store, corpus).await
}

/// Asks for a run now. It follows the corpus's open run, if there is one.
pub async fn trigger(store: &Store, corpus: &str) -> Result<Schedule, PipelineError> {
    store.trigger(corpus).await?;
    schedule_of(store, corpus).await
}

/// A run that is open is still taken to its end.
pub async fn unschedule(store: &Store, corpus: &str) -> Result<(), PipelineError> {
    if store.unschedule(corpus).await? { Ok(()) } else { Err(unscheduled(corpus, store.corpus_activity().await?)) }
}

/// The second tick after the last publication. A corpus that is not published again by then has missed a whole turn.
pub fn stale_at(corpus: &CorpusActivity) -> Option<Timestamp> {
    let Schedule { cadence, scheduled_at, .. } = corpus.schedule.as_ref()?;
    let since = corpus.published_at.map_or(*scheduled_at, |published| published.max(*scheduled_at));
    let second = next_tick(cadence, since, since).and_then(|first| next_tick(cadence, first, first));
    second.inspect_err(|error| tracing::warn!(corpus = corpus.corpus, "{error}")).ok()
}

async fn schedule_of(store: &Store, corpus: &str) -> Result<Schedule, PipelineError> {
    let all = store.corpus_activity().await?;
    let found = all.iter().find(|known| known.corpus == corpus).and_then(|known| known.schedule.clone());
    found.ok_or_else(|| unscheduled(corpus, all))
}

fn unscheduled(corpus: &str, all: Vec<CorpusActivity>) -> PipelineError {
    let others = all.into_iter().filter(|known| known.schedule.is_some()).map(|known| known.corpus).collect();
    PipelineError::NoSchedule { corpus: corpus.to_owned(), others }
}
