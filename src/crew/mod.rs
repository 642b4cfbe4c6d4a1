//! The workers that a command runs in its own process, for one run.

mod shards;

use std::sync::Arc;

use pgtrawl_fetch::Fetcher;
use pgtrawl_store::{Run, RunState, Store};
use pgtrawl_worker::{Ending, WorkerOptions, work};
use tokio_util::sync::CancellationToken;

use crate::exit::Error;
use crate::interrupt::Interrupt;
use crate::report;
pub(crate) use shards::{Overrun, WorkerPool};

/// One worker, with a progress bar. Returns the run once it has no work left or is no longer open.
pub(crate) async fn work_on(
    store: &Store,
    run: &Run,
    fetcher: &Arc<Fetcher>,
    options: &WorkerOptions,
    interrupt: &Interrupt,
) -> Result<Run, Error> {
    let working = work_through(store, run, fetcher, options, &interrupt.token);
    report::with_progress(working, async || store.progress(run.id).await.ok()).await?.ok_or_else(|| interrupt.error())
}

/// None if `stop` came first. Jobs that no live worker can take are given up, so that the run does not hang.
async fn work_through(
    store: &Store,
    run: &Run,
    fetcher: &Arc<Fetcher>,
    options: &WorkerOptions,
    stop: &CancellationToken,
) -> Result<Option<Run>, Error> {
    loop {
        match work(store, Arc::clone(fetcher), options, stop).await? {
            Ending::Stopped => return Ok(None),
            Ending::Stranded(fetch_kinds) => {
                for fetch_kind in fetch_kinds {
                    store
                        .give_up_fetch_kind(run.no, fetch_kind, &format!("no live worker has {}", fetch_kind.needs()))
                        .await?;
                }
            }
            Ending::Idle => {}
        }
        let run = store.run(run.no).await?;
        if run.is_walked || run.state != RunState::Open {
            return Ok(Some(run));
        }
    }
}
