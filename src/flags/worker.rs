//! What belongs to one process rather than to a run.

use std::sync::Arc;
use std::time::Duration;

use pgtrawl_fetch::{FetchSettings, Fetcher};
use pgtrawl_store::RunNo;
use pgtrawl_worker::WorkerOptions;

use crate::exit::Error;
use crate::settings::units;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Worker")]
pub(crate) struct FetchFlags {}

impl FetchFlags {
    pub(crate) fn fetcher(&self, concurrency: usize) -> Result<Fetcher, Error> {
        Ok(Fetcher::new(&FetchSettings { concurrency, ..FetchSettings::default() })?)
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Worker")]
pub(crate) struct WorkerFlags {
    /// Requests in flight in this process
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = units::positive)]
    concurrency: u32,
    /// How long a silent worker keeps its jobs and slots
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = units::lease)]
    lease: Duration,
    #[command(flatten)]
    fetch: FetchFlags,
}

impl WorkerFlags {
    pub(crate) fn fetcher(&self) -> Result<Arc<Fetcher>, Error> {
        self.fetch.fetcher(self.concurrency as usize).map(Arc::new)
    }

    pub(crate) fn options(&self, until_idle: bool, only_run: Option<RunNo>) -> WorkerOptions {
        let concurrency = self.concurrency as usize;
        WorkerOptions { concurrency, lease: self.lease, until_idle, only_run, shards: None, name: None }
    }
}
