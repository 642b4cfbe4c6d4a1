//! The task that does for a run what `finalize --wait` would, once [`Store::hand_over`] has left it to the workers.
//!
//! It looks at its run now and then, and at once when the walk ends. It stays while the run is stopped or held, so that
//! whatever a person then does is followed up. Each step can be done twice, so its worker may die at any point.

use std::time::Duration;

use jiff::Timestamp;
use pgtrawl_finalizer::FinalizeError;
use pgtrawl_model::Handover;
use pgtrawl_store::{FINALIZE_TASK, Run, RunState, Store, StoreError, Task, Token};
use pgtrawl_worker::{RunningTask, TaskHandler, TaskOutcome};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::error::PipelineError;
use crate::progress::{Caller, Event, Observer};
use crate::run::announcement::problem_of;
use crate::run::finalize::STRANDED_TIMEOUT;
use crate::run::in_process_worker::give_up;
use crate::run::publish::{PublishOptions, publish_run};
use crate::run::summary::Summary;
use crate::run::text_request::TextRequest;
use crate::tasks::blocking::on_own_thread;
use crate::tasks::webhook::Announcement;

const LOOK_AGAIN: TaskOutcome = TaskOutcome::AgainIn(Duration::from_secs(1));
const MAX_LOSSES: u32 = 5;

#[derive(Deserialize)]
struct Payload {
    #[serde(flatten)]
    handover: Handover,
    #[serde(flatten)]
    notes: Notes,
}

/// What one look leaves for the next.
#[derive(Default, Serialize, Deserialize)]
struct Notes {
    /// `pgtrawl.tick_must_wait` reads this.
    announced: Option<Halt>,
    stranded_since: Option<Timestamp>,
}

/// Resuming raises the revision, so a second stop differs from the first.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Halt {
    state: RunState,
    revision: i32,
}

#[derive(Debug)]
pub(crate) struct Finalizer;

impl TaskHandler for Finalizer {
    fn kind(&self) -> &'static str {
        FINALIZE_TASK
    }

    fn run<'a>(&'a self, store: &'a Store, token: Token, task: &'a Task) -> RunningTask<'a> {
        Box::pin(async move { Ok(look(store, token, task).await?) })
    }

    fn max_losses(&self) -> u32 {
        MAX_LOSSES
    }

    /// The task stays to announce the stop, so its losses are forgiven.
    fn give_up<'a>(&'a self, store: &'a Store, token: Token, task: &'a Task) -> RunningTask<'a> {
        Box::pin(async move {
            let run = task.run.ok_or(StoreError::Pruned)?;
            store.stop_run(run, &format!("{} workers died while verifying it", task.losses)).await?;
            store.amend_task(token, task.id, &serde_json::Map::new()).await?;
            Ok(LOOK_AGAIN)
        })
    }
}

async fn look(store: &Store, token: Token, task: &Task) -> Result<TaskOutcome, PipelineError> {
    let run = store.run(task.run.ok_or(StoreError::Pruned)?).await?;
    let Payload { handover, notes } = Payload::deserialize(&task.payload).map_err(PipelineError::DamagedTask)?;
    match (run.state, notes.announced.filter(|halt| halt.revision == run.revision)) {
        (RunState::Open, _) if !run.is_walked => {
            store.enforce_guardrails(run.no).await?;
            let stranded_since = give_up_if_stranded(store, &run, notes.stranded_since).await?;
            if stranded_since != notes.stranded_since || task.losses > 0 {
                store.amend_task(token, task.id, &Notes { stranded_since, ..notes }).await?;
            }
            return Ok(LOOK_AGAIN);
        }
        // The stop was announced, so cancelling the run sends no second webhook.
        (RunState::Cancelled, Some(_)) => return Ok(TaskOutcome::Finished),
        (state, Some(halt)) if halt.state == state => return Ok(after(state)),
        _ => {}
    }
    match conclude(store, &run, &handover).await {
        Ok(halt) => {
            store.amend_task(token, task.id, &Notes { announced: Some(halt), stranded_since: None }).await?;
            Ok(after(halt.state))
        }
        Err(error) if is_transient(&error) => Err(error),
        Err(error) => {
            // The next look announces it, and the next tick replaces it.
            let reason = format!("it could not be published: {error}");
            store.stop_run(run.no, &reason).await?;
            if store.run(run.no).await?.state == run.state {
                store.note_problem(&run.corpus, &format!("the run {} cannot be summed up: {error}", run.id)).await?;
                return Err(error);
            }
            tracing::error!(corpus = run.corpus, run = %run.id, "{reason}");
            Ok(LOOK_AGAIN)
        }
    }
}

fn after(state: RunState) -> TaskOutcome {
    match state {
        RunState::Open | RunState::Stopped | RunState::Held => LOOK_AGAIN,
        RunState::Published | RunState::Failed | RunState::Cancelled => TaskOutcome::Finished,
    }
}

/// Publishes the run if it may be, and tells of the result.
async fn conclude(store: &Store, run: &Run, handover: &Handover) -> Result<Halt, PipelineError> {
    let Handover { allow_removals, keep_runs, alarm, ref webhook } = *handover;
    let options = PublishOptions {
        against: None,
        allow_removals,
        keep_runs: Some(keep_runs),
        webhook: webhook.clone(),
        alarm,
        text: TextRequest::default(),
        output: None,
    };
    let summary = publish_apart(store, run.clone(), options).await?;
    // One that had stopped may be open again by now.
    let run = &if run.state == RunState::Stopped { run.clone() } else { store.run(run.no).await? };
    let summary = &Summary { elapsed_s: run.elapsed_s, ..summary };

    summary.warnings.iter().for_each(|warning| tracing::warn!(corpus = run.corpus, "{warning}"));
    tracing::info!(corpus = run.corpus, run = %run.id, state = %run.state, "{summary}");
    let problem = problem_of(run, summary, alarm);
    if let Some(problem) = &problem {
        tracing::warn!(corpus = run.corpus, "{problem}");
        store.note_problem(&run.corpus, problem).await?;
    }
    if let Some(webhook) = webhook {
        store
            .queue_webhook(&Announcement { run, summary, problem: problem.as_deref() }.call(webhook, Duration::ZERO))
            .await?;
    }
    Ok(Halt { state: run.state, revision: run.revision })
}

/// On a thread and connections of its own: a large run would keep the worker from polling, and outlast its timeouts.
async fn publish_apart(store: &Store, run: Run, options: PublishOptions) -> Result<Summary, PipelineError> {
    let store = store.reconnected().giving_up_after(Duration::MAX);
    let stop = CancellationToken::new();
    let _stops_when_dropped = stop.clone().drop_guard();
    let publishing = on_own_thread(move || async move {
        let caller = Caller { observer: &Log, stop: &stop };
        caller.unless_stopped(publish_run(&store, &run, &options, caller)).await
    });
    Ok(publishing.await?.summary)
}

/// Since when the run has waited only for jobs that no live worker can take.
async fn give_up_if_stranded(
    store: &Store,
    run: &Run,
    since: Option<Timestamp>,
) -> Result<Option<Timestamp>, StoreError> {
    let fetch_kinds = store.stranded_fetch_kinds(run.no).await?;
    if fetch_kinds.is_empty() {
        return Ok(None);
    }
    let now = store.now().await?;
    let since = since.unwrap_or(now);
    if now.duration_since(since).unsigned_abs() < STRANDED_TIMEOUT {
        return Ok(Some(since));
    }
    give_up(store, run, &fetch_kinds).await.map(|()| None)
}

fn is_transient(error: &PipelineError) -> bool {
    matches!(error, PipelineError::Interrupted)
        || matches!(error, PipelineError::Store(error) | PipelineError::Finalize(FinalizeError::Store(error)) if error.is_transient())
}

struct Log;

impl Observer for Log {
    fn observe(&self, event: Event) {
        match event {
            Event::Notice(notice) => tracing::info!("{notice}"),
            Event::Warning(warning) => tracing::warn!("{warning}"),
            Event::Progress(..) | Event::ProgressEnded => {}
        }
    }

    fn progress_period(&self) -> Option<Duration> {
        None
    }
}
