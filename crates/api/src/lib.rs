//! The server of `pgtrawl serve --api`: Firecrawl's routes, in front of the dashboard.
//!
//! `key` guards every route. `fields` reads a request's body, and `page_options` and `site_options` make seeds of it.
//! Each call is then a run in the fleet's queue. `scrapes` waits for its run, and `crawls` lets the caller poll.

mod corpora;
mod crawls;
mod document;
mod fields;
mod key;
mod page_options;
mod results;
mod routes;
mod scrape_limiter;
mod scrapes;
mod site_options;
mod state;
mod webhook;

use std::sync::Arc;
use std::time::Duration;

use pgtrawl_fetch::Fetcher;
use pgtrawl_sources::CALL_SHARD;
use pgtrawl_store::{Store, StoreError};
use pgtrawl_web::error;
use pgtrawl_worker::{WorkerOptions, work};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use key::ApiKey;
use state::Api;
pub use state::ApiOptions;
pub use webhook::WEBHOOK_SECRET;

/// The API's connection pools are sized for this many workers, since each open call is a run with its own planner.
const LIKE_WORKERS: usize = 8;
const DATABASE_TIMEOUT: Duration = Duration::from_secs(60);

/// The two workers of this process. Calls have a worker to themselves, which a large run cannot fill.
pub struct Workers {
    pub for_calls: Arc<Fetcher>,
    pub for_all: Arc<Fetcher>,
    pub options: WorkerOptions,
}

/// Answers on `listener` until `stop` is cancelled. An error is that of a worker.
pub async fn serve(
    store: &Store,
    listener: TcpListener,
    options: ApiOptions,
    workers: Workers,
    stop: &CancellationToken,
) -> Result<(), StoreError> {
    let shards = Some(vec![CALL_SHARD.to_owned()]);
    let wakeups = Arc::default();
    let for_calls =
        WorkerOptions { shards, tasks: Vec::new(), wakeups: Arc::clone(&wakeups), ..workers.options.clone() };
    let api = Api::new(store.for_workers(LIKE_WORKERS).giving_up_after(DATABASE_TIMEOUT), options, wakeups);
    let server = pgtrawl_web::serve(listener, routes::router(api, store));
    let calls_store = store.for_workers(LIKE_WORKERS);
    tokio::try_join!(
        async { Ok(stop.run_until_cancelled(server).await) },
        work(&calls_store, workers.for_calls, &for_calls, stop),
        work(store, workers.for_all, &workers.options, stop),
    )?;
    Ok(())
}
