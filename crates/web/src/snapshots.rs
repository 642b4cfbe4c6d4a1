//! Reads the database for any number of viewers, without loading it and without hanging on it.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use pgtrawl_convert::{Input, Selectors, extract_text};
use pgtrawl_model::{BodyRef, Media};
use pgtrawl_store::{ChangedDocument, Findings, RunActivity, RunState, Store, StoreError, Traffic};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use uuid::Uuid;

use pgtrawl_pipeline::status::{Monitor, Overview, RunStatus};

use crate::link_reports::{LinkReports, Report};

const LOOK_TIMEOUT: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(3);
/// A look is shown again for this many times as long as it took, which bounds the share of the database that it gets.
const REST_FACTOR: u32 = 5;
const CHARTED_HOSTS: u16 = 6;
const CHART_STEPS: u16 = 90;
pub(crate) const CHARTED_REQUESTS: u16 = 20_000;
pub(crate) const LISTED_FINDINGS: u16 = 12;
/// Larger pages are not parsed for the sake of a title.
const MAX_TITLED_BYTES: u64 = 512 << 10;

/// Why the database gave nothing.
pub(crate) struct Outage(pub(crate) String);

/// What is shown of one run beyond its counts.
pub(crate) struct Detail {
    pub(crate) traffic: Option<Traffic>,
    pub(crate) findings: Findings,
}

pub(crate) struct Recent<T> {
    pub(crate) value: Arc<T>,
    fresh_until: Instant,
}

impl<T> Recent<T> {
    pub(crate) fn new(value: T, began: Instant) -> Self {
        Self { value: Arc::new(value), fresh_until: Instant::now() + began.elapsed() * REST_FACTOR }
    }

    pub(crate) fn is_fresh(&self) -> bool {
        Instant::now() < self.fresh_until
    }
}

pub(crate) struct SnapshotCache {
    store: std::sync::Mutex<Store>,
    overview: Mutex<(Monitor, Option<Recent<Overview>>)>,
    /// Of the run that was last shown, in the state that it then had.
    detail: Mutex<Option<(Uuid, RunState, Recent<Detail>)>>,
    links: LinkReports,
}

impl SnapshotCache {
    pub(crate) fn new(store: Store) -> Self {
        Self {
            store: store.into(),
            overview: Mutex::default(),
            detail: Mutex::default(),
            links: LinkReports::default(),
        }
    }

    pub(crate) async fn ping(&self) -> Result<(), Outage> {
        self.within(PING_TIMEOUT, self.store().ping()).await
    }

    pub(crate) async fn overview(&self) -> Result<Arc<Overview>, Outage> {
        let look = async {
            let (monitor, recent) = &mut *self.overview.lock().await;
            if let Some(recent) = recent.as_ref().filter(|recent| recent.is_fresh()) {
                return Ok(Arc::clone(&recent.value));
            }
            let began = Instant::now();
            let overview = monitor.look(&self.store(), |_, _| true).await?;
            Ok(Arc::clone(&recent.insert(Recent::new(overview, began)).value))
        };
        self.within(LOOK_TIMEOUT, look).await
    }

    /// None if the run has been pruned.
    pub(crate) async fn detail(&self, of: &RunActivity) -> Result<Option<Arc<Detail>>, Outage> {
        let look = async {
            let mut last = self.detail.lock().await;
            if let Some((id, state, recent)) = &*last
                && (*id, *state) == (of.run_id, of.state)
                && (recent.is_fresh() || of.ended_at.is_some())
            {
                return Ok(Some(Arc::clone(&recent.value)));
            }
            let store = self.store();
            let began = Instant::now();
            let Some(run) = store.run_by_id(of.run_id).await? else { return Ok(None) };
            let traffic = store.traffic(run.no, CHARTED_HOSTS, CHART_STEPS, CHARTED_REQUESTS).await?;
            let mut findings = store.findings(run.no, LISTED_FINDINGS).await?;
            for change in findings.changes.iter_mut().filter(|change| change.title.is_none()) {
                change.title = title(&store, change).await?;
            }
            let (.., recent) = last.insert((of.run_id, of.state, Recent::new(Detail { traffic, findings }, began)));
            Ok(Some(Arc::clone(&recent.value)))
        };
        self.within(LOOK_TIMEOUT, look).await
    }

    /// Only a published run is searched.
    pub(crate) async fn broken_links(&self, status: &RunStatus) -> Report {
        if status.run.state == RunState::Published && status.tally.pages.failed > 0 {
            self.links.of(self.store(), status.run.run_id).await
        } else {
            Some(Arc::default())
        }
    }

    fn store(&self) -> Store {
        self.store.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn within<T>(
        &self,
        timeout: Duration,
        look: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, Outage> {
        let cause = match tokio::time::timeout(timeout, look).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error.cause(),
            Err(_) => format!("Postgres did not answer within {} s", timeout.as_secs()),
        };
        tracing::warn!("{cause}");
        // Connections that an outage caught may hang for good.
        let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        *store = store.reconnected();
        Err(Outage(cause))
    }
}

async fn title(store: &Store, change: &ChangedDocument) -> Result<Option<String>, StoreError> {
    let (Some(content_type), Some(sha256), Some(bytes)) = (change.content_type.clone(), change.sha256, change.bytes)
    else {
        return Ok(None);
    };
    if Media::of(&content_type) != Media::Html || bytes > MAX_TITLED_BYTES {
        return Ok(None);
    }
    let url = change.url.clone();
    let body = store.body(BodyRef { sha256, bytes }).await?;
    let convert = move || {
        extract_text(Input { url: &url, content_type: &content_type, body: &body, selectors: &Selectors::default() })
    };
    let text = spawn_blocking(move || convert().ok()?.ok()).await.ok().flatten();
    Ok(text.map(|text| text.title).filter(|title| !title.is_empty()))
}
