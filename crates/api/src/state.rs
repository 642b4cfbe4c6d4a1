//! What all routes share, and the one place where a call becomes a run.

use std::sync::Arc;
use std::time::Duration;

use pgtrawl_model::{Document, Limits, Rules, RunConfig, Seed};
use pgtrawl_pipeline::{CallPage, call_pages};
use pgtrawl_store::{CallKind, CallOpening, NewCall, PageFormat, RunNo, Store, Subscription};
use pgtrawl_worker::Wakeups;
use tokio::sync::Semaphore;
use uuid::Uuid;

use crate::error::ApiError;
use crate::key::ApiKey;
use crate::scrape_limiter::ScrapeLimiter;

/// The run of a scrape or a map is read once, so it only has to outlast the longest timeout.
const SCRAPES_KEPT_FOR: Duration = Duration::from_secs(10 * 60);
/// How many results are read at once. Each may need a converter's process, and megabytes of bodies.
const READERS: usize = 8;

/// What the operator decides.
#[derive(Debug)]
pub struct ApiOptions {
    pub key: ApiKey,
    pub allow_private: bool,
    /// Whether callers' webhooks must be signed. A worker without [`crate::WEBHOOK_SECRET`] then sends none.
    pub signs_webhooks: bool,
    pub user_agent: String,
    pub limits: Limits,
    /// Crawls and batches that may be open at once.
    pub max_crawls: u32,
    /// How long after its start a crawl or a batch is deleted.
    pub keep_crawls: Duration,
}

impl ApiOptions {
    pub(crate) fn cap(&self, host: &str) -> u32 {
        self.limits.hosts.get(host).and_then(|limits| limits.cap).unwrap_or(self.limits.per_host)
    }
}

pub(crate) struct Api {
    pub(crate) store: Store,
    pub(crate) options: ApiOptions,
    /// Wakes the worker that takes only calls.
    pub(crate) wakeups: Arc<Wakeups>,
    pub(crate) limiter: ScrapeLimiter,
    readers: Semaphore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    V1,
    V2,
}

impl Version {
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::V1 => "/v1",
            Self::V2 => "/v2",
        }
    }
}

/// What a caller decides.
pub(crate) struct Call {
    pub(crate) kind: CallKind,
    pub(crate) seeds: Arc<[Seed]>,
    pub(crate) formats: Vec<PageFormat>,
    /// The time limit for one page.
    pub(crate) timeout: Duration,
}

impl Api {
    pub(crate) fn new(store: Store, options: ApiOptions, wakeups: Arc<Wakeups>) -> Arc<Self> {
        Arc::new(Self { store, options, wakeups, limiter: ScrapeLimiter::default(), readers: Semaphore::new(READERS) })
    }

    pub(crate) async fn open(
        &self,
        id: Uuid,
        call: &Call,
        subscription: Option<&Subscription>,
        idempotency_key: Option<&str>,
    ) -> Result<CallOpening, ApiError> {
        let ApiOptions { allow_private, user_agent, limits, max_crawls, keep_crawls, .. } = &self.options;
        // These rules have no host sections, so a caller never gets the use of the operator's credentials.
        let rules = Rules { allow_private: *allow_private, user_agent: user_agent.clone(), ..Rules::default() };
        let timeout_ms = call.timeout.as_millis() as u64;
        let (max_wait_ms, kept_for) = match call.kind {
            CallKind::Scrape | CallKind::Map => (timeout_ms, SCRAPES_KEPT_FOR),
            CallKind::Crawl | CallKind::Batch => (limits.max_wait_ms, *keep_crawls),
        };
        let config = &RunConfig { rules, limits: Limits { timeout_ms, max_wait_ms, ..limits.clone() } };
        let Call { kind, seeds, formats, .. } = call;
        let new = NewCall {
            id,
            kind: *kind,
            config,
            seeds,
            formats,
            subscription,
            idempotency_key,
            kept_for,
            max_open: *max_crawls,
        };
        let opening = self.store.open_call(&new).await?;
        self.wakeups.announce_run();
        Ok(opening)
    }

    pub(crate) async fn pages(
        &self,
        run: RunNo,
        seeds: &Arc<[Seed]>,
        documents: Vec<Document>,
        formats: &[PageFormat],
    ) -> Result<Vec<CallPage>, ApiError> {
        let _reader = self.readers.acquire().await;
        Ok(call_pages(&self.store, run, Arc::clone(seeds), documents, formats).await?)
    }
}
