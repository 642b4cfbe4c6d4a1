//! The task that opens a schedule's next run.

use std::time::Duration;

use pgtrawl_enqueuer::{EnqueueOptions, locate, new_run};
use pgtrawl_store::{DueSchedule, Opening, Store, TICK_TASK, Task, Tick, TickState, Token};
use pgtrawl_worker::{RunningTask, TaskHandler, TaskOutcome};
use serde::Deserialize;

use crate::cadence::next_tick;
use crate::error::PipelineError;

const WHILE_BLOCKED: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Ticker;

impl TaskHandler for Ticker {
    fn kind(&self) -> &'static str {
        TICK_TASK
    }

    fn run<'a>(&'a self, store: &'a Store, token: Token, task: &'a Task) -> RunningTask<'a> {
        Box::pin(async move {
            let damaged = |error| format!("it is damaged ({error}); run `pgtrawl schedule` again");
            let tick = Tick::deserialize(&task.payload).map_err(damaged)?;
            let error = match take(store, token, &tick).await {
                Ok(outcome) => return Ok(outcome),
                Err(error) => error,
            };
            if !matches!(&error, PipelineError::Store(error) if error.is_transient()) {
                store.note_problem(&tick.corpus, &format!("no run could be opened: {error}")).await?;
            }
            Err(format!("no run of {} could be opened: {error}", tick.corpus).into())
        })
    }
}

async fn take(store: &Store, token: Token, tick: &Tick) -> Result<TaskOutcome, PipelineError> {
    let DueSchedule { now, next_tick_at, cadence, mut seeds, config, handover } = match store.begin_tick(tick).await? {
        TickState::Outdated => return Ok(TaskOutcome::Finished),
        TickState::Blocked => return Ok(TaskOutcome::AgainIn(WHILE_BLOCKED)),
        TickState::Due(schedule) => *schedule,
    };
    let next = if next_tick_at > now { next_tick_at } else { next_tick(&cadence, next_tick_at, now)? };
    // Where a name resolves to belongs to the night, and not to the schedule.
    locate(&mut seeds).await;
    let allow_removals = handover.allow_removals;
    let options = EnqueueOptions { corpus: &tick.corpus, restart: false, allow_removals, writes_files: false };
    let run = new_run(store, &seeds, &config, options).await?;
    match store.take_tick(token, tick, next, &run).await? {
        None => return Ok(TaskOutcome::AgainIn(WHILE_BLOCKED)),
        Some(Opening::Unrelated) => {
            tracing::warn!(corpus = tick.corpus, "no run was opened; `pgtrawl status` says why")
        }
        Some(opening) => tracing::info!(corpus = tick.corpus, ?opening, %next, "took a tick"),
    }
    Ok(TaskOutcome::Finished)
}
