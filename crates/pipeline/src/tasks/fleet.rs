//! What a worker of the fleet does beside fetching and converting.

use std::sync::Arc;

use pgtrawl_fetch::Fetcher;
use pgtrawl_worker::WorkerOptions;

use crate::schedule::Ticker;
use crate::tasks::finalize_task::Finalizer;
use crate::tasks::webhook::Sender;

/// Adds finalizing, webhooks and ticks. A worker that ends when idle takes no tick, or it might never end.
pub fn with_fleet_tasks(mut options: WorkerOptions, fetcher: &Arc<Fetcher>) -> WorkerOptions {
    options.tasks.push(Arc::new(Finalizer));
    options.tasks.push(Arc::new(Sender(Arc::clone(fetcher))));
    if !options.until_idle {
        options.tasks.push(Arc::new(Ticker));
    }
    options
}
