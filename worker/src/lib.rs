//! A worker: it claims jobs, fetches them and records the answers, and may plan a run by admitting its links.
//!
//! - `session`: one life under one `lease`; a worker that loses the database starts another.
//! - `supervisor`: starts the parts below for each session, and ends them together.
//! - `dispatcher`: claims slots and jobs, and keeps each slot of its `leased_slots` busy.
//! - `job`: one request, from its start time to the `recorder`, which stores answers in batches.
//! - `planner`: reads a run's answers in any order and admits their links in the sequential one.
//! - `tasks`: work that is no request, such as converting a document.
//!
//! All state here is a cache of the database, so a worker can be killed at any moment.

mod dispatcher;
mod errors;
mod job;
mod lease;
mod leased_slots;
mod options;
mod planner;
mod recorder;
mod session;
mod supervisor;
mod tasks;
mod wakeups;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use pgtrawl_fetch::Fetcher;
use pgtrawl_store::{Store, StoreError, WorkerProfile};
use tokio_util::sync::CancellationToken;

pub use options::{Ending, WorkerOptions};
use session::Session;
pub use tasks::{RunningTask, TaskError, TaskHandler, TaskOutcome};
pub use wakeups::{Wakeups, Walks};

/// How long a worker that was told to stop may take in all.
const STOP_LIMIT: Duration = Duration::from_secs(8);
/// A call that goes unanswered for this many leases ends the session. Renewing has a connection of its own, so a worker
/// could otherwise stay alive and hold its jobs for good.
const SILENT_LEASES: u32 = 6;
const FIRST_RECONNECT: Duration = Duration::from_millis(200);
const LONGEST_RECONNECT: Duration = Duration::from_secs(2);

/// Works until `stop` is cancelled, or until idle if the options say so. An outage of the database is waited out.
///
/// The future is boxed so that the worker is compiled here, and not again in each crate that awaits it.
pub fn work<'a>(
    store: &'a Store,
    fetcher: Arc<Fetcher>,
    options: &'a WorkerOptions,
    stop: &'a CancellationToken,
) -> BoxFuture<'a, Result<Ending, StoreError>> {
    let concurrency = options.concurrency.min(fetcher.max_concurrency());
    if concurrency < options.concurrency {
        tracing::warn!(
            "the limit on open files allows a --concurrency of only {concurrency}; raise ulimit -n for more"
        );
    }
    let options = WorkerOptions { concurrency, ..options.clone() };
    let overdue = async {
        stop.cancelled().await;
        tokio::time::sleep(STOP_LIMIT).await;
        tracing::warn!("stopping took over {STOP_LIMIT:?}; what this worker holds is freed when its lease expires");
    };
    Box::pin(async move {
        tokio::select! {
            ending = live(store, fetcher, &options, stop) => ending,
            () = overdue => Ok(Ending::Stopped),
        }
    })
}

async fn live(
    store: &Store,
    fetcher: Arc<Fetcher>,
    options: &WorkerOptions,
    stop: &CancellationToken,
) -> Result<Ending, StoreError> {
    let machine = || format!("{}:{}", rustix::system::uname().nodename().to_string_lossy(), std::process::id());
    let profile = WorkerProfile {
        name: options.name.clone().unwrap_or_else(machine),
        fetch_kinds: fetcher.fetch_kinds(),
        shards: options.shards.clone(),
        only_run: options.only_run,
        concurrency: options.concurrency,
    };
    let mut store = store.giving_up_after(options.lease.saturating_mul(SILENT_LEASES));
    let mut earlier = None;
    let mut wait = FIRST_RECONNECT;
    loop {
        let joining = Session::join(store.clone(), Arc::clone(&fetcher), &profile, options.lease, earlier);
        let error = match stop.run_until_cancelled(joining).await {
            None => return Ok(Ending::Stopped),
            Some(Err(error)) => error,
            Some(Ok(session)) => {
                (earlier, wait) = (Some(session.identity), FIRST_RECONNECT);
                match supervisor::run(session, options, stop).await {
                    Ok(ending) => return Ok(ending),
                    Err(error) => error,
                }
            }
        };
        // A run that is dropped under its jobs is no reason to leave the others.
        if !error.is_transient() && !matches!(error, StoreError::Pruned) {
            return Err(store.diagnose(error).await);
        }
        if wait == FIRST_RECONNECT {
            tracing::warn!("{}; waiting for the database, then carrying on", error.cause());
        } else {
            tracing::info!("{}; still waiting for the database", error.cause());
        }
        stop.run_until_cancelled(tokio::time::sleep(wait)).await;
        (store, wait) = (store.reconnected(), LONGEST_RECONNECT.min(wait * 2));
    }
}
