//! The tasks that end a crawl or a batch, and that delete old calls.

use std::time::Duration;

use pgtrawl_finalizer::{FinalizeError, settle_texts, verify_and_judge};
use pgtrawl_model::{SeedOutcome, TextSettings};
use pgtrawl_store::{EXPIRE_CALLS_TASK, RunFailure, RunNo, RunState, Store, StoreError, Task, Token, VERIFY_CALL_TASK};
use pgtrawl_worker::{RunningTask, TaskHandler, TaskOutcome};

use crate::tasks::blocking::on_own_thread;

/// After so many tries, or deaths of its workers, the caller is told that the call failed.
const MAX_TRIES: u32 = 4;
const SWEEP_PERIOD: Duration = Duration::from_secs(15 * 60);

#[derive(Debug)]
pub(crate) struct CallVerifier;

impl TaskHandler for CallVerifier {
    fn kind(&self) -> &'static str {
        VERIFY_CALL_TASK
    }

    fn run<'a>(&'a self, store: &'a Store, _: Token, task: &'a Task) -> RunningTask<'a> {
        let store = store.clone();
        Box::pin(async move {
            let run = task.run.ok_or(StoreError::Pruned)?;
            match on_own_thread(move || async move { verify(&store, run).await }).await {
                Ok(()) | Err(StoreError::Pruned) => Ok(TaskOutcome::Finished),
                Err(error) => Err(error.cause().into()),
            }
        })
    }

    fn max_failures(&self, _: &Task) -> u32 {
        MAX_TRIES
    }

    fn max_losses(&self) -> u32 {
        MAX_TRIES
    }

    fn give_up<'a>(&'a self, store: &'a Store, _: Token, task: &'a Task) -> RunningTask<'a> {
        Box::pin(async move {
            if let Some(run) = task.run {
                let reason = "its result could not be verified; the workers' logs say why";
                store.fail_run(run, RunFailure::Verification, reason).await?;
            }
            Ok(TaskOutcome::Finished)
        })
    }
}

async fn verify(store: &Store, run: RunNo) -> Result<(), StoreError> {
    let run = store.run(run).await?;
    if run.state != RunState::Open {
        return Ok(());
    }
    let (differences, _) = verify_and_judge(store, &run, true).await?;
    if !differences.is_empty() {
        let reason = format!("verification found {} differences; start it again", differences.len());
        return store.fail_run(run.no, RunFailure::Verification, &reason).await.map(drop);
    }
    let totals = store.totals(run.no).await?;
    if totals.documents == 0 {
        let failure = |(name, outcome): (String, Option<SeedOutcome>)| {
            Some(format!("{name} gave no page: {}", outcome?.failure?))
        };
        let reason = totals.seeds.into_iter().find_map(failure);
        let reason = reason.as_deref().unwrap_or("no page was found that includePaths and excludePaths allow");
        return store.fail_run(run.no, RunFailure::EverySeedFailed, reason).await.map(drop);
    }
    // Reading the result is then quick.
    match settle_texts(store, &run, &TextSettings { text: true, ..TextSettings::default() }).await {
        Ok(()) => {}
        Err(FinalizeError::Store(error)) => return Err(error),
        Err(error) => tracing::warn!("leaving an API call's pages to be converted when they are read: {error}"),
    }
    store.complete_call(run.no).await
}

#[derive(Debug)]
pub(crate) struct CallExpiry;

impl TaskHandler for CallExpiry {
    fn kind(&self) -> &'static str {
        EXPIRE_CALLS_TASK
    }

    /// It never finishes, since a call that was opened meanwhile would have added no other.
    fn run<'a>(&'a self, store: &'a Store, _: Token, _: &'a Task) -> RunningTask<'a> {
        Box::pin(async move {
            let calls = store.expire_calls().await?;
            if calls > 0 {
                tracing::info!(calls, "expired");
            }
            Ok(TaskOutcome::AgainIn(if calls > 0 { Duration::ZERO } else { SWEEP_PERIOD }))
        })
    }
}
