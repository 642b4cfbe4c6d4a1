//! Calls of the HTTP API. Each is a run that is never published, and expires.

use std::time::Duration;

use jiff::Timestamp;
use pgtrawl_model::{Digest, Failure, FailureKind, Key, RunConfig, Seed, Webhook};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::connection::{Param, json, uuid_of};
use crate::{RunNo, Store, StoreError};

/// The kind of task that `pgtrawl.finish_walk` adds for a crawl or a batch.
pub const VERIFY_CALL_TASK: &str = "verify-call";
/// There is one such task, from the first call on.
pub const EXPIRE_CALLS_TASK: &str = "expire-calls";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallKind {
    Scrape,
    Map,
    Crawl,
    Batch,
}

/// What a caller wants of each page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PageFormat {
    Markdown,
    Html,
    RawHtml,
    Links,
}

/// Who is told of a call's events.
#[derive(Debug, Serialize)]
pub struct Subscription {
    pub webhook: Webhook,
    pub events: Vec<String>,
    /// The caller's JSON, which each message repeats.
    pub metadata: String,
}

#[derive(Debug)]
pub struct NewCall<'a> {
    pub id: Uuid,
    pub kind: CallKind,
    pub config: &'a RunConfig,
    /// Distinct.
    pub seeds: &'a [Seed],
    pub formats: &'a [PageFormat],
    pub subscription: Option<&'a Subscription>,
    pub idempotency_key: Option<&'a str>,
    pub kept_for: Duration,
    /// Crawls and batches that may be open at once, over all servers.
    pub max_open: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum CallOpening {
    Started {
        run: RunNo,
    },
    /// This earlier call has the same idempotency key and request.
    Repeated {
        id: Uuid,
    },
    /// One has the key, and another request.
    Differs,
    Full,
}

/// The states that Firecrawl's clients know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallState {
    Scraping,
    Completed,
    Failed,
    Cancelled,
}

#[derive(Debug, Deserialize)]
pub struct CallStatus {
    pub run: RunNo,
    pub kind: CallKind,
    pub state: CallState,
    /// Why it failed.
    pub reason: Option<String>,
    pub formats: Vec<PageFormat>,
    pub expires_at: Timestamp,
    pub documents: u64,
    /// Pages that are known, and not yet answered.
    pub pending: u64,
    pub failed: u64,
    /// Copies, and pages that say noindex.
    pub left_out: u64,
}

impl Store {
    pub async fn open_call(&self, new: &NewCall<'_>) -> Result<CallOpening, StoreError> {
        let kind = json(&new.kind);
        let seeds = json(&new.seeds);
        let formats = json(&new.formats);
        let subscription = json(&new.subscription);
        let fingerprint = Digest::of([&*kind, &seeds, &formats, &subscription].concat().as_bytes()).to_string();
        let key = new.idempotency_key.map(|key| uuid_of(Key::of(key)).to_string());
        let sql = "select pgtrawl.open_call($1, $2::jsonb #>> '{}', $3, $4::jsonb, $5::jsonb, $6::json, $7::jsonb,
                                            $8::uuid, $9, $10::int, $11::jsonb)";
        let params: [&dyn Param; 11] = [
            &new.id,
            &kind,
            &fingerprint,
            &json(&new.config.rules),
            &json(&new.config.limits),
            &seeds,
            &formats,
            &key.as_deref(),
            &(new.kept_for.as_millis() as i64),
            &i64::from(new.max_open.min(i32::MAX as u32)),
            &subscription,
        ];
        self.parsed(sql, &params).await
    }

    /// Of a crawl or a batch that has not expired.
    pub async fn call_status(&self, id: Uuid) -> Result<Option<CallStatus>, StoreError> {
        self.parsed("select coalesce(pgtrawl.call_status($1), 'null')", &[&id]).await
    }

    /// Whether a run has nothing more to fetch.
    pub async fn has_settled(&self, run: RunNo) -> Result<bool, StoreError> {
        self.value("select is_walked or state <> 'open' from pgtrawl.runs where no = $1", &[&run.0]).await
    }

    /// False if it had ended. What it has stored stays until it expires.
    pub async fn cancel_call(&self, id: Uuid) -> Result<bool, StoreError> {
        let sql = "select coalesce(
            (select pgtrawl.end_run(no, 'cancelled', null) from pgtrawl.runs where id = $1 and is_call), false)";
        self.value(sql, &[&id]).await
    }

    pub async fn complete_call(&self, run: RunNo) -> Result<(), StoreError> {
        self.rows("select pgtrawl.complete_call($1)", &[&run.0]).await.map(drop)
    }

    /// Returns how many went.
    pub async fn expire_calls(&self) -> Result<i32, StoreError> {
        self.value("select pgtrawl.expire_calls()", &[]).await
    }

    /// By URL.
    pub async fn call_failures(&self, run: RunNo) -> Result<Vec<Failure>, StoreError> {
        let sql = "select to_json(array(select f from (
            select url, status, reason, is_stale as stale from pgtrawl.run_failures where run = $1) f order by url))";
        self.parsed(sql, &[&run.0]).await
    }

    /// Whether any of a run's requests failed in this way.
    pub async fn has_failure(&self, run: RunNo, kind: FailureKind) -> Result<bool, StoreError> {
        let sql = "select exists (
            select from pgtrawl.answers where run = $1 and failure = $2::jsonb #>> '{}')";
        self.value(sql, &[&run.0, &json(&kind)]).await
    }
}
