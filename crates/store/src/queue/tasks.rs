//! Work that is no request. A task is claimed under a worker's lease, and needs no slot.

use std::time::Duration;

use pgtrawl_model::Handover;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::connection::json;
use crate::{RunNo, Store, StoreError, Token};

/// The kind that `pgtrawl.queue_conversions` adds. Its payload is a list of the run's URLs.
pub const CONVERT_TASK: &str = "convert";
/// The kind that [`Store::queue_scans`] adds.
pub const OCR_TASK: &str = "ocr";
/// The kind that [`Store::hand_over`] adds.
pub const FINALIZE_TASK: &str = "finalize";

/// A task that one worker holds.
#[derive(Debug, Deserialize)]
pub struct Task {
    pub id: i64,
    pub run: Option<RunNo>,
    pub payload: Value,
    /// How many times in a row it has failed.
    pub attempts: u32,
    /// Workers that died holding it.
    pub losses: u32,
}

/// Kinds of task, as a poll found them.
#[derive(Debug, Default, Deserialize)]
pub struct TaskBacklog {
    /// Those with one to claim.
    pub due: Vec<String>,
    /// Those with one that an open run waits for, whoever holds it.
    pub awaited: Vec<String>,
}

impl Store {
    pub async fn claim_tasks(&self, token: Token, kind: &str, count: usize) -> Result<Vec<Task>, StoreError> {
        self.parsed("select pgtrawl.claim_tasks($1, $2, $3)", &[&token.0, &kind, &(count as i32)]).await
    }

    /// Deletes a task, or makes it due again.
    pub async fn finish_task(
        &self,
        token: Token,
        id: i64,
        due_in: Option<Duration>,
        has_failed: bool,
    ) -> Result<(), StoreError> {
        let due_ms = due_in.map_or(-1, |wait| i64::try_from(wait.as_millis()).unwrap_or(i64::MAX));
        let sql = "select pgtrawl.finish_task($1, $2, nullif($3, -1), $4)";
        self.rows(sql, &[&token.0, &id, &due_ms, &has_failed]).await.map(drop)
    }

    /// Merges the fields of `notes` into the payload, for the task's next turn.
    pub async fn amend_task(&self, token: Token, id: i64, notes: &impl Serialize) -> Result<(), StoreError> {
        self.rows("select pgtrawl.amend_task($1, $2, $3::jsonb)", &[&token.0, &id, &json(notes)]).await.map(drop)
    }

    /// Leaves it to the workers to verify, publish and announce a run.
    pub async fn hand_over(&self, run: RunNo, handover: &Handover) -> Result<(), StoreError> {
        self.rows("select pgtrawl.hand_over($1, $2::jsonb)", &[&run.0, &json(handover)]).await.map(drop)
    }

    /// How many tasks of these kinds a run has left, and how many of them live workers hold.
    pub async fn tasks_left(&self, run: RunNo, kinds: &[&str]) -> Result<(u64, u64), StoreError> {
        let sql = "select json_build_array(count(*), count(w.token)) from pgtrawl.tasks t
                   left join pgtrawl.workers w on w.token = t.holder and w.expires_at > now()
                   where t.run = $1 and t.kind = any ($2)";
        self.parsed(sql, &[&run.0, &kinds.to_vec()]).await
    }
}
