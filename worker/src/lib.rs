//! A worker: it claims jobs, fetches them and records the answers, and may plan a run by admitting its links.
//!
//! - `session`: one life under one `lease`; a worker that loses the database starts another.
//! - `dispatcher`: claims slots and jobs, and keeps each slot of its `leased_slots` busy.
//! - `job`: one request, from its start time to the `recorder`, which stores answers in batches.
//! - `planner`: reads a run's answers in any order and admits their links in the sequential one.
//!
//! All state here is a cache of the database, so a worker can be killed at any moment.

mod dispatcher;
mod job;
mod lease;
mod leased_slots;
mod planner;
mod recorder;
mod session;

use std::sync::Arc;
use std::time::Duration;

use pgtrawl_fetch::Fetcher;
use pgtrawl_model::FetchKind;
use pgtrawl_store::{RunNo, Store, StoreError, WorkerProfile};
use tokio_util::sync::CancellationToken;

use session::Session;

/// How long a worker that was told to stop may take in all.
const STOP_LIMIT: Duration = Duration::from_secs(8);
/// A call that goes unanswered for this many leases ends the session. Renewing has a connection of its own, so a worker
/// could otherwise stay alive and hold its jobs for good.
const SILENT_LEASES: u32 = 6;
const FIRST_RECONNECT: Duration = Duration::from_millis(200);
const LONGEST_RECONNECT: Duration = Duration::from_secs(2);

/// What belongs to one worker rather than to a run.
#[derive(Clone, Debug)]
pub struct WorkerOptions {
    /// Requests in flight.
    pub concurrency: usize,
    /// How long it keeps its jobs and slots after falling silent.
    pub lease: Duration,
    /// End once no open run has work left.
    pub until_idle: bool,
    /// Work for this run alone.
    pub only_run: Option<RunNo>,
    /// Take only jobs with one of these labels.
    pub shards: Option<Vec<String>>,
    /// For people. The default is the machine's name and the process id.
    pub name: Option<String>,
}

/// Why a worker ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No open run has work left.
    Idle,
    /// All that is left needs these fetch kinds, which no live worker has.
    Stranded(Vec<FetchKind>),
    /// It was told to stop, and has finished or handed back its jobs.
    Stopped,
}

/// Works until `stop` is cancelled, or until idle if the options say so. An outage of the database is waited out.
pub async fn work(
    store: &Store,
    fetcher: Arc<Fetcher>,
    options: &WorkerOptions,
    stop: &CancellationToken,
) -> Result<Ending, StoreError> {
    let overdue = async {
        stop.cancelled().await;
        tokio::time::sleep(STOP_LIMIT).await;
    };
    tokio::select! {
        ending = live(store, fetcher, options, stop) => ending,
        () = overdue => Ok(Ending::Stopped),
    }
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
    let (mut store, mut earlier, mut wait) =
        (store.giving_up_after(options.lease.saturating_mul(SILENT_LEASES)), None, FIRST_RECONNECT);
    loop {
        let joining = Session::join(store.clone(), Arc::clone(&fetcher), &profile, options.lease, earlier);
        let error = match stop.run_until_cancelled(joining).await {
            None => return Ok(Ending::Stopped),
            Some(Err(error)) => error,
            Some(Ok(session)) => {
                (earlier, wait) = (Some(session.identity), FIRST_RECONNECT);
                match session.run(options, stop).await {
                    Ok(ending) => return Ok(ending),
                    Err(error) => error,
                }
            }
        };
        if !error.is_transient() {
            return Err(store.diagnose(error).await);
        }
        if wait == FIRST_RECONNECT {
            tracing::warn!("{}; waiting for the database, then carrying on", error.cause());
        }
        stop.run_until_cancelled(tokio::time::sleep(wait)).await;
        (store, wait) = (store.reconnected(), LONGEST_RECONNECT.min(wait * 2));
    }
}
