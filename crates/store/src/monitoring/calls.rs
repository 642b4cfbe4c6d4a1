//! What a run's calls cost, and the limits that they met.

use pgtrawl_model::FailureKind;
use serde::Deserialize;

use crate::{RunNo, Store, StoreError};

/// A run's account with the hosts that it called.
#[derive(Debug, Default, Deserialize)]
pub struct Calls {
    /// Requests sent.
    pub sent: u64,
    /// Those that were answered 304.
    pub confirmed: u64,
    /// The headers that were kept of the latest reply.
    pub last_headers: Vec<(String, String)>,
    /// Whether the run has a budget, and nothing is left of it.
    pub is_budget_spent: bool,
    /// In order.
    pub pauses: Vec<Pause>,
}

/// An answer that made every worker wait.
#[derive(Debug, Deserialize)]
pub struct Pause {
    /// When, in milliseconds since the epoch.
    pub at_ms: i64,
    /// The name of the worker that got it.
    pub worker: Option<String>,
    /// The kind of the answer, if it also stopped the run.
    pub failure: Option<FailureKind>,
    /// For people.
    pub message: String,
    pub wait_ms: u64,
}

impl Store {
    /// Over all invocations of the run.
    pub async fn calls(&self, run: RunNo) -> Result<Calls, StoreError> {
        let sql = "select json_build_object(
            'sent', coalesce(sum(requests), 0),
            'confirmed', count(*) filter (where status = 304),
            'last_headers', coalesce((select headers from (select * from pgtrawl.answers where run = $1 and is_final and error is null
                                                           order by ordinal desc) a,
                                           lateral (select reply::json -> 'headers' from pgtrawl.page_of(a)) page (headers)
                                      where headers is not null limit 1), '[]'),
            'is_budget_spent', exists (select from pgtrawl.runs where no = $1 and budget_left = 0),
            'pauses', array(select json_build_object('at_ms', (extract(epoch from at) * 1000)::bigint, 'worker', worker,
                                                     'failure', failure, 'message', message, 'wait_ms', wait_ms)
                            from pgtrawl.run_events where run = $1 and kind = 'pause' order by id))
            from pgtrawl.answers where run = $1";
        self.parsed(sql, &[&run.0]).await
    }
}
