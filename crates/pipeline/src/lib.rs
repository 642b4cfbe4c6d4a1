//! What the command line and any other caller do with a corpus: plain options in, events and a result out.
//!
//! Nothing here prints, or reads a variable. A [`Caller`] hears of progress, and can ask for a stop.

mod broken_links;
mod caller;
mod corpus;
mod error;
pub mod explain;
mod export;
mod finalize;
mod ingest;
pub mod phrases;
mod probe;
mod publish;
mod sequential;
pub mod status;
mod summary;
mod work;

pub use broken_links::{BrokenLink, broken_links};
pub use caller::{Caller, Event, Observer};
pub use corpus::{latest_run, published_run};
pub use error::PipelineError;
pub use export::{Output, export};
pub use finalize::{finalize, read_hashes};
pub use ingest::{Crawler, ingest, open_retry, retry};
pub use pgtrawl_reference::NetworkError;
pub use probe::{Probe, probe};
pub use publish::{Outcome, PublishOptions};
pub use sequential::sequential;
pub use summary::Summary;
pub use work::work_through;
