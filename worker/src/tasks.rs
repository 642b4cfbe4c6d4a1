//! Work that is no request. The worker claims it under its lease, and its caller says what each kind means.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use pgtrawl_store::{Store, StoreError, Task, Token};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tracing::Instrument;

use crate::errors::unless_panicked;
use crate::session::Session;

/// How long running tasks may still take once the worker is stopping. The rest go back on the queue.
const GRACE: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(15 * 60);

/// What became of a task that did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskOutcome {
    Finished,
    /// It has more to do later.
    AgainIn(Duration),
}

pub type TaskError = Box<dyn std::error::Error + Send + Sync>;
pub type RunningTask<'a> = BoxFuture<'a, Result<TaskOutcome, TaskError>>;

/// Runs the tasks of one kind.
///
/// A task that fails or panics is logged and tried again, after a wait that doubles from a second to 15 minutes.
pub trait TaskHandler: Send + Sync + std::fmt::Debug {
    fn kind(&self) -> &'static str;

    /// How many of them one worker runs at once.
    fn concurrency(&self) -> usize {
        4
    }

    /// It is dropped when the lease ends, and another worker then runs the task again, so a write that must happen once
    /// needs `token`.
    fn run<'a>(&'a self, store: &'a Store, token: Token, task: &'a Task) -> RunningTask<'a>;

    /// The task is given up when it has failed so many times in a row.
    fn max_failures(&self, _: &Task) -> u32 {
        u32::MAX
    }

    /// The task is given up when so many workers have died holding it, since it may be what killed them.
    fn max_losses(&self) -> u32 {
        u32::MAX
    }

    fn give_up<'a>(&'a self, _: &'a Store, _: Token, _: &'a Task) -> RunningTask<'a> {
        Box::pin(async { Ok(TaskOutcome::Finished) })
    }
}

/// Runs until the session drains. `due` is notified when a poll finds a task of this kind.
pub(crate) async fn run_tasks(
    session: Arc<Session>,
    handler: Arc<dyn TaskHandler>,
    due: Arc<Notify>,
) -> Result<(), StoreError> {
    let _ends_session = session.draining.clone().drop_guard();
    let mut running = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            () = session.draining.cancelled() => break,
            Some(ended) = running.join_next() => unless_panicked(ended)?,
            () = due.notified() => {}
        }
        let free = handler.concurrency() - running.len();
        if free > 0 {
            for task in session.store.claim_tasks(session.identity.token, handler.kind(), free).await? {
                let span = tracing::info_span!("task", kind = handler.kind(), id = task.id);
                running.spawn(run_one(Arc::clone(&session), Arc::clone(&handler), task).instrument(span));
            }
        }
        if running.is_empty() {
            session.work_ended.notify_one();
        }
    }
    timeout(GRACE, running.join_all()).await.map_or(Ok(()), |ended| ended.into_iter().collect())
}

async fn run_one(session: Arc<Session>, handler: Arc<dyn TaskHandler>, task: Task) -> Result<(), StoreError> {
    let store = &session.store;
    let token = session.identity.token;
    let kind = handler.kind();
    let is_poison = task.losses >= handler.max_losses();
    let mut outcome = match is_poison {
        true => Err(format!("{} workers died while holding it", task.losses).into()),
        false => unless_it_panics(handler.run(store, token, &task)).await,
    };
    if let Err(error) = &outcome
        && (is_poison || task.attempts + 1 >= handler.max_failures(&task))
    {
        tracing::warn!("a {kind} task is given up: {error}");
        outcome = unless_it_panics(handler.give_up(store, token, &task)).await;
    }
    let (due_in, has_failed) = match outcome {
        Ok(TaskOutcome::Finished) => (None, false),
        Ok(TaskOutcome::AgainIn(wait)) => (Some(wait), false),
        Err(error) => {
            let wait = retry_delay(task.attempts);
            tracing::warn!("a {kind} task failed: {error}; trying again in {wait:?}");
            (Some(wait), true)
        }
    };
    store.finish_task(token, task.id, due_in, has_failed).await
}

async fn unless_it_panics(task: RunningTask<'_>) -> Result<TaskOutcome, TaskError> {
    AssertUnwindSafe(task).catch_unwind().await.unwrap_or_else(|_| Err("pgtrawl panicked; please report it".into()))
}

fn retry_delay(failures: u32) -> Duration {
    LONGEST_RETRY.min(FIRST_RETRY.saturating_mul(2_u32.saturating_pow(failures)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_after_a_failure_doubles_up_to_a_quarter_of_an_hour() {
        assert_eq!([0, 3, 10, 700].map(|failures| retry_delay(failures).as_secs()), [1, 8, 900, 900]);
    }
}
