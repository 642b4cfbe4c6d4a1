//! The GitHub trend crawl, from its options to its two files, and the experiment that times a crawl in shards.

mod checksum;
mod crawl;
mod error;
pub mod experiment;
mod files;
mod payload;
mod pool;
mod prior;
mod reuse;
mod week;

pub use crawl::{Crawl, Topic, TrendOptions};
pub use error::TrendError;
pub use payload::RefreshPolicy;
pub use week::{Payload, WeekOptions};
