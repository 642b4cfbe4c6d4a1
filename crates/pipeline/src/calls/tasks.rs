//! The tasks that end a crawl or a batch, and that delete old calls.

use std::sync::Arc;
use std::time::Duration;

use pgtrawl_export::prepare_texts;
use pgtrawl_finalizer::{StoredCorpus, verify_and_judge};
use pgtrawl_model::SeedOutcome;
use pgtrawl_store::{EXPIRE_CALLS_TASK, RunFailure, RunNo, RunState, Store, StoreError, Task, Token, VERIFY_CALL_TASK};
use pgtrawl_worker::{RunningTask, TaskHandler, TaskOutcome};
use tokio::task::spawn_blocking;

use crate::tasks::blocking::on_own_thread;

const VERIFIED_AT_ONCE: usize = 4;
/// After so many tries, or deaths of its workers, the caller is told that the call failed.
const MAX_TRIES: u32 = 4;
const RETRY_DELAY: Duration = Duration::from_secs(2);
const CONVERTED_AT_ONCE: usize = 32;
const SWEEP_PERIOD: Duration = Duration::from_secs(15 * 60);

#[derive(Debug)]
pub(crate) struct CallVerifier;

impl TaskHandler for CallVerifier {
    fn kind(&self) -> &'static str {
        VERIFY_CALL_TASK
    }

    fn concurrency(&self) -> usize {
        VERIFIED_AT_ONCE
    }

    fn run<'a>(&'a self, store: &'a Store, _: Token, task: Task) -> RunningTask<'a> {
        Box::pin(async move {
            let Some(run) = task.run else { return TaskOutcome::Finished };
            let ended = if task.attempts + task.losses < MAX_TRIES {
                let store = store.clone();
                on_own_thread(move || async move { verify(&store, run).await }).await
            } else {
                let reason = "its result could not be verified; the workers' logs say why";
                store.fail_run(run, RunFailure::Verification, reason).await.map(drop)
            };
            match ended {
                Ok(()) | Err(StoreError::Pruned) => TaskOutcome::Finished,
                Err(error) => {
                    tracing::warn!("cannot verify an API call, and will try again: {}", error.cause());
                    TaskOutcome::RetryIn(RETRY_DELAY)
                }
            }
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
    convert(store, run.no).await?;
    store.complete_call(run.no).await
}

/// Fills the cache of texts, so that reading the result is quick.
async fn convert(store: &Store, run: RunNo) -> Result<(), StoreError> {
    let corpus = Arc::new(StoredCorpus::unsettled(store, run, store.seeds(run).await?.into(), Arc::default()));
    let mut after = String::new();
    loop {
        let documents = store.documents(run, &after, CONVERTED_AT_ONCE).await?;
        let corpus = Arc::clone(&corpus);
        let Some(last) = documents.last() else { return Ok(()) };
        after.clone_from(&last.url);
        let prepared = spawn_blocking(move || prepare_texts(&*corpus, &Vec::from_iter(&documents), false)).await;
        if let Err(error) = prepared.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())) {
            tracing::warn!("leaving an API call's pages to be converted when they are read: {error}");
            return Ok(());
        }
    }
}

#[derive(Debug)]
pub(crate) struct CallExpiry;

impl TaskHandler for CallExpiry {
    fn kind(&self) -> &'static str {
        EXPIRE_CALLS_TASK
    }

    fn concurrency(&self) -> usize {
        1
    }

    /// It never finishes, since a call that was opened meanwhile would have added no other.
    fn run<'a>(&'a self, store: &'a Store, _: Token, _: Task) -> RunningTask<'a> {
        Box::pin(async move {
            match store.expire_calls().await {
                Ok(0) => {}
                Ok(calls) => {
                    tracing::info!(calls, "expired");
                    return TaskOutcome::RetryIn(Duration::ZERO);
                }
                Err(error) => tracing::warn!("cannot delete expired API calls, and will try again: {}", error.cause()),
            }
            TaskOutcome::RetryIn(SWEEP_PERIOD)
        })
    }
}
