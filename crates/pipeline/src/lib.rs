//! What the command line and any other caller do with a corpus: plain options in, events and a result out.
//!
//! Nothing here prints, or reads a variable. A [`Caller`] hears of progress, and can ask for a stop.

pub mod allocator;
mod cadence;
mod calls;
mod corpus;
mod erasure;
mod error;
mod feed;
pub mod humanize;
mod inspect;
mod pins;
mod progress;
pub mod reader;
pub mod report;
mod run;
pub mod schedule;
mod tasks;

pub use calls::{CallPage, batch_results, blocked_by_robots, call_pages};
pub use corpus::{latest_run, published_run};
pub use erasure::{ErasurePlan, plan_erasure, undo_erasure};
pub use error::PipelineError;
pub use feed::{forget_consumer, read_feed};
pub use inspect::broken_links::{BrokenLink, broken_links};
pub use inspect::documents::{Shown, diff, show};
pub use inspect::probe::{Probe, probe};
pub use inspect::url_argument::UrlArgument;
pub use inspect::{explain, status};
pub use pgtrawl_reference::NetworkError;
pub use pins::{named_run, pin, pins, unpin};
pub use progress::{Caller, Event, Observer};
pub use run::announcement::announce;
pub use run::export::{Archi, Output, export};
pub use run::finalize::{finalize, read_hashes};
pub use run::in_process_worker::work_through;
pub use run::ingest::{Crawler, ingest, retry};
pub use run::partial::{open_refresh, open_retry};
pub use run::publish::{DEFAULT_KEEP_RUNS, Outcome, PublishOptions};
pub use run::sequential::sequential;
pub use run::summary::Summary;
pub use run::text_request::{ChunkRequest, TextRequest};
pub use tasks::convert::task_handlers;
pub use tasks::fleet::with_fleet_tasks;
pub use tasks::webhook::{WEBHOOK_SECRET, summary_webhook};
