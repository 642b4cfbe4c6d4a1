//! A worker that runs in the caller's own process, for one run.

use std::sync::Arc;

use pgtrawl_fetch::Fetcher;
use pgtrawl_model::FetchKind;
use pgtrawl_store::{Run, RunState, Store, StoreError};
use pgtrawl_worker::{Ending, WorkerOptions, work};
use tokio_util::sync::CancellationToken;

/// None if `stop` came first. Jobs that no live worker can take are given up, so that the run does not hang.
pub async fn work_through(
    store: &Store,
    run: &Run,
    fetcher: &Arc<Fetcher>,
    options: &WorkerOptions,
    stop: &CancellationToken,
) -> Result<Option<Run>, StoreError> {
    let options = &WorkerOptions { until_idle: true, only_run: Some(run.no), ..options.clone() };
    loop {
        match work(store, Arc::clone(fetcher), options, stop).await? {
            Ending::Stopped => return Ok(None),
            Ending::Stranded(fetch_kinds) => give_up(store, run, &fetch_kinds).await?,
            Ending::Idle => {}
        }
        let run = store.run(run.no).await?;
        if run.is_walked || run.state != RunState::Open {
            return Ok(Some(run));
        }
    }
}

pub(crate) async fn give_up(store: &Store, run: &Run, fetch_kinds: &[FetchKind]) -> Result<(), StoreError> {
    for &fetch_kind in fetch_kinds {
        store.give_up_fetch_kind(run.no, fetch_kind, &format!("no live worker has {}", fetch_kind.needs())).await?;
    }
    Ok(())
}
