//! Work that is no request. The worker claims it under its lease, and its caller says what each kind means.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use pgtrawl_store::{Store, StoreError, Task, Token};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tracing::Instrument;

use crate::errors::unless_panicked;
use crate::session::Session;

/// How long running tasks may still take once the worker is stopping. The rest go back on the queue.
const GRACE: Duration = Duration::from_secs(2);
/// A handler that panicked would most likely do so again at once.
const AFTER_PANIC: Duration = Duration::from_secs(60);

/// What became of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskOutcome {
    /// It is done, or given up.
    Finished,
    RetryIn(Duration),
}

pub type RunningTask<'a> = Pin<Box<dyn Future<Output = TaskOutcome> + Send + 'a>>;

/// Runs the tasks of one kind.
pub trait TaskHandler: Send + Sync + std::fmt::Debug {
    fn kind(&self) -> &'static str;

    /// How many of them one worker runs at once.
    fn concurrency(&self) -> usize;

    /// It logs its own errors. It is dropped when the lease ends, and another worker then runs the task again, so a
    /// write that must happen once needs `token`.
    fn run<'a>(&'a self, store: &'a Store, token: Token, task: Task) -> RunningTask<'a>;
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
    let id = task.id;
    let token = session.identity.token;
    let run = std::panic::AssertUnwindSafe(handler.run(&session.store, token, task));
    let retry_in = match futures_util::FutureExt::catch_unwind(run).await {
        Ok(TaskOutcome::Finished) => None,
        Ok(TaskOutcome::RetryIn(wait)) => Some(wait),
        Err(_) => {
            tracing::error!("pgtrawl panicked on this task, and tries it again in {AFTER_PANIC:?}; please report it");
            Some(AFTER_PANIC)
        }
    };
    session.store.finish_task(token, id, retry_in).await
}
