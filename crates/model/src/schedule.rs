//! What is stored for runs that nobody attends.

use serde::{Deserialize, Serialize};

use crate::Webhook;

/// When a schedule ticks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cadence {
    Every { ms: u64 },
    Cron { expression: String, time_zone: String },
}

/// The trouble that makes a published run an alarm all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Alarm {
    /// A source failed or is suspect as a whole.
    Source,
    /// That, or any page.
    Any,
}

/// How workers are to end a run that is left to them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handover {
    /// It may remove over half of the corpus.
    pub allow_removals: bool,
    pub keep_runs: u32,
    pub alarm: Option<Alarm>,
    /// Gets the summary.
    pub webhook: Option<Webhook>,
}
