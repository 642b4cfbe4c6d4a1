//! Runs one crawl twice, one request at a time and then in shards, and judges the difference.
//!
//! - `subject`: what is crawled, and the files that show the result.
//! - `trial`: one cold run, measured and then deleted.
//! - `events`: what the guardrails did to it.
//! - `judgement`: the comparison, the verdict and the report.

mod events;
mod judgement;
mod subject;
mod trial;

pub(crate) use judgement::{Report, Round, Verdict};
pub(crate) use subject::Subject;
pub(crate) use trial::Bench;
use trial::Trial;
