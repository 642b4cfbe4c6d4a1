//! The sequential loop that defines the document set.
//!
//! [`walk`] visits one entry after another. It takes its answers from the [`Network`], which is `pgtrawl sequential`,
//! or from a run's recordings, which is how the finalizer checks the fleet.

mod ledger;
mod network;
mod spool;
mod walk;

pub use network::{Network, NetworkError};
pub use spool::Spool;
pub use walk::{Answers, CrawlResult, Exchange, Upcoming, Visited, walk};
