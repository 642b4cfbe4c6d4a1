//! The broken links of the runs that were last shown. Finding them reads every page's links, so it is done once and off the request.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pgtrawl_pipeline::{BrokenLink, broken_links};
use pgtrawl_store::{Store, StoreError};
use tokio::sync::watch;
use uuid::Uuid;

const KEPT_RUNS: usize = 8;
/// A small run's page is whole at the first look. A large one's is when it reloads.
const WAIT: Duration = Duration::from_secs(2);

/// None while it is being worked out.
pub(crate) type Report = Option<Arc<[BrokenLink]>>;

#[derive(Default)]
pub(crate) struct LinkReports(Mutex<VecDeque<(Uuid, watch::Receiver<Report>)>>);

impl LinkReports {
    pub(crate) async fn of(&self, store: Store, run_id: Uuid) -> Report {
        let mut report = self.receiver(store, run_id);
        tokio::time::timeout(WAIT, report.wait_for(Option::is_some)).await.ok()?.ok()?.clone()
    }

    fn receiver(&self, store: Store, run_id: Uuid) -> watch::Receiver<Report> {
        let mut reports = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // One whose search failed is begun again.
        reports.retain(|(_, report)| report.has_changed().is_ok() || report.borrow().is_some());
        if let Some((_, report)) = reports.iter().find(|(id, _)| *id == run_id) {
            return report.clone();
        }
        let (sender, receiver) = watch::channel(None);
        tokio::spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                found = search(&store, run_id) => match found {
                    Ok(links) => drop(sender.send_replace(Some(links.into()))),
                    Err(error) => tracing::warn!("cannot look for broken links: {}", error.cause()),
                },
            }
        });
        reports.push_front((run_id, receiver.clone()));
        reports.truncate(KEPT_RUNS);
        receiver
    }
}

async fn search(store: &Store, run_id: Uuid) -> Result<Vec<BrokenLink>, StoreError> {
    match store.run_by_id(run_id).await? {
        Some(run) => broken_links(store, &run).await,
        None => Ok(Vec::new()),
    }
}
