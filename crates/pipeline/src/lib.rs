//! What the command line and any other caller do with a corpus: plain options in, events and a result out.
//!
//! Nothing here prints, or reads a variable. A [`Caller`] hears of progress, and can ask for a stop.

pub mod allocator;
mod asked;
mod broken_links;
mod caller;
mod calls;
mod convert;
mod corpus;
mod ending;
mod error;
pub mod explain;
mod export;
mod feed;
mod finalize;
mod fleet;
mod ingest;
mod inspect;
pub mod phrases;
mod pins;
mod probe;
mod publish;
mod refresh;
pub mod schedule;
mod sequential;
pub mod status;
mod summary;
mod text_request;
mod unattended;
mod webhook;
mod work;

pub use asked::Asked;
pub use broken_links::{BrokenLink, broken_links};
pub use caller::{Caller, Event, Observer};
pub use calls::{CallPage, blocked_by_robots, call_pages};
pub use convert::task_handlers;
pub use corpus::{latest_run, published_run};
pub use ending::announce;
pub use error::PipelineError;
pub use export::{Archi, Output, export};
pub use feed::{forget_consumer, read_feed};
pub use finalize::{finalize, read_hashes};
pub use fleet::with_fleet_tasks;
pub use ingest::{Crawler, ingest, open_retry, retry};
pub use inspect::{Shown, diff, show};
pub use pgtrawl_reference::NetworkError;
pub use pins::{named_run, pin, pins, unpin};
pub use probe::{Probe, probe};
pub use publish::{Outcome, PublishOptions};
pub use refresh::open_refresh;
pub use sequential::sequential;
pub use summary::Summary;
pub use text_request::{ChunkRequest, TextRequest};
pub use webhook::{WEBHOOK_SECRET, summary_webhook};
pub use work::work_through;
