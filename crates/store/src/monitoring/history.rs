//! What happened in a run: to its hosts, to its documents, and to one URL.

use jiff::Timestamp;
use pgtrawl_model::{ChangeKind, Digest};
use serde::{Deserialize, Serialize};

use crate::{ChangeCounts, Run, RunNo, Store, StoreError};

/// Requests in flight over time.
#[derive(Debug, Deserialize)]
pub struct Traffic {
    /// When the first step begins.
    pub from: Timestamp,
    /// When the last one ends.
    pub to: Timestamp,
    /// The attempts that it covers.
    pub requests: u64,
    /// How many hosts those went to.
    pub host_count: u64,
    pub hosts: Vec<HostTraffic>,
}

/// One host's part of [`Traffic`].
#[derive(Debug, Deserialize)]
pub struct HostTraffic {
    pub host: String,
    pub requests: u64,
    /// The mean in each step.
    pub in_flight: Vec<f64>,
    /// The run's cap for it in each step.
    pub cap: Vec<u32>,
}

/// The head of each list that a run leaves behind.
#[derive(Debug, Deserialize)]
pub struct Findings {
    /// The commonest first.
    pub causes: Vec<Cause>,
    /// Of all changes.
    pub change_counts: ChangeCounts,
    /// Removed, changed, then added.
    pub changes: Vec<ChangedDocument>,
    /// The newest first.
    pub events: Vec<Event>,
}

/// Failures that share a reason.
#[derive(Debug, Deserialize)]
pub struct Cause {
    pub reason: String,
    pub count: u64,
    /// For how many of them an earlier answer stands in.
    pub stale: u64,
    /// A few of them.
    pub examples: Vec<String>,
}

/// A change, with what the run has of the document unless it was removed.
#[derive(Debug, Deserialize)]
pub struct ChangedDocument {
    pub url: String,
    pub change: ChangeKind,
    pub cause: Option<pgtrawl_model::Cause>,
    /// If its source gave one.
    pub title: Option<String>,
    pub content_type: Option<String>,
    pub sha256: Option<Digest>,
    pub bytes: Option<u64>,
}

/// A row of the `events` view.
#[derive(Debug, Deserialize)]
pub struct Event {
    pub at: Timestamp,
    /// One word.
    pub kind: String,
    /// For people.
    pub message: String,
}

/// One row of the log, for people.
#[derive(Debug, Serialize, Deserialize)]
pub struct PastAttempt {
    pub url: String,
    /// Counted from 1; 0 for an answer that needed no request.
    pub attempt: u8,
    pub started_at: Timestamp,
    /// How long the host took.
    pub elapsed_ms: f32,
    /// The HTTP status, if there was one.
    pub status: Option<u16>,
    pub reason: Option<String>,
    pub location: Option<String>,
    pub content_type: Option<String>,
    #[serde(skip_serializing)]
    pub is_robots_txt: bool,
}

impl Store {
    /// The traffic of a run's busiest `hosts` over its latest `requests`, in `steps`. None before the first answer.
    pub async fn traffic(
        &self,
        run: RunNo,
        hosts: u16,
        steps: u16,
        requests: u16,
    ) -> Result<Option<Traffic>, StoreError> {
        let [hosts, steps, requests] = [hosts, steps, requests].map(i32::from);
        let sql = "select coalesce(pgtrawl.traffic($1, $2, $3, $4), 'null')";
        self.parsed(sql, &[&run.0, &hosts, &steps, &requests]).await
    }

    /// Up to `limit` causes of failure, changes and events.
    pub async fn findings(&self, run: RunNo, limit: u16) -> Result<Findings, StoreError> {
        self.parsed("select pgtrawl.findings($1, $2)", &[&run.0, &i32::from(limit)]).await
    }

    /// Every attempt at these URLs, in order.
    pub async fn attempts_at(&self, run: RunNo, urls: Vec<&str>) -> Result<Vec<PastAttempt>, StoreError> {
        let sql = "select coalesce(json_agg(a order by started_at, attempt), '[]') from (
                       select a.url, a.attempt, a.started_at, a.elapsed_ms, a.status, a.error as reason, a.is_robots_txt,
                              p.reply::json ->> 'location' as location, p.reply::json ->> 'content_type' as content_type
                       from pgtrawl.answers a left join lateral pgtrawl.page_of(a) p on a.is_final
                       where a.run = $1 and a.url = any ($2)) a";
        self.parsed(sql, &[&run.0, &urls]).await
    }

    /// How a document differs from the previous run's, once `run` is verified.
    pub async fn change_of(&self, run: &Run, url: &str) -> Result<Option<ChangeKind>, StoreError> {
        let sql = "select coalesce(to_json(coalesce(
                       (select change from pgtrawl.run_changes where run = $1 and base = $2 and key = pgtrawl.key_of($3)),
                       (select 'added' from pgtrawl.runs r, pgtrawl.documents_at($1, array[$3])
                        where r.no = $1 and $2 is null and (believes_removals is not null or state = 'published')))), 'null')";
        self.parsed(sql, &[&run.no.0, &run.previous.map(|run| run.0), &url]).await
    }
}
