//! What the benchmarks share: sites to crawl, and a way to measure a command.

#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should say so and stop")]

mod measure;
mod sites;

pub use measure::{Cost, measure, median};
pub use sites::{REAL_SITES, RealSite, Traffic, article, synthetic_site};
