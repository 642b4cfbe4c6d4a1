//! What `status`, the dashboard and the metrics all show: runs with their counts and pace, hosts, and workers.

pub mod freshness;
mod waits;

use std::collections::{HashMap, HashSet};

use pgtrawl_store::{
    Activity, Consumer, CorpusActivity, HostActivity, RunActivity, RunState, StaleGroup, Store, StoreError, Tally,
    WorkerActivity,
};
use serde::Serialize;
use uuid::Uuid;

/// For each open run.
const LISTED_HOSTS: u16 = 10;

#[derive(Debug, Serialize)]
pub struct Overview {
    /// Newest first.
    pub runs: Vec<RunStatus>,
    pub hosts: Vec<HostActivity>,
    pub host_count: u64,
    pub workers: Vec<WorkerActivity>,
    /// Of the corpora whose runs are listed.
    pub consumers: Vec<Consumer>,
    /// Those too, and all that have a schedule.
    pub corpora: Vec<CorpusActivity>,
}

#[derive(Debug, Serialize)]
pub struct RunStatus {
    #[serde(flatten)]
    pub run: RunActivity,
    #[serde(flatten)]
    pub tally: Tally,
    /// Whether its corpus has no newer run.
    pub is_latest: bool,
    pub pages_per_s: Option<f64>,
    /// For the pages that are known so far.
    pub seconds_left: Option<f64>,
    pub waiting_for: Vec<String>,
    /// The largest of what it keeps stale or holds suspect, if it is the latest.
    pub outages: Vec<StaleGroup>,
}

/// Looks again and again, and counts a run that has ended only once.
#[derive(Default)]
pub struct Monitor {
    ended: HashMap<Uuid, Tally>,
}

impl Monitor {
    /// `is_wanted` is told whether a run is its corpus's latest.
    pub async fn look(
        &mut self,
        store: &Store,
        is_wanted: impl Fn(&RunActivity, bool) -> bool,
    ) -> Result<Overview, StoreError> {
        let Activity { runs, workers, hosts, host_count } = store.activity(LISTED_HOSTS).await?;
        self.ended.retain(|id, _| runs.iter().any(|run| run.run_id == *id));
        let mut statuses = Vec::new();
        let mut corpora = HashSet::new();
        for run in runs {
            let is_latest = corpora.insert(run.corpus.clone());
            if is_wanted(&run, is_latest)
                && let Some(tally) = self.tally(store, &run).await?
            {
                let pace = run.work.as_ref().map(|work| (work.pages_per_s, work.room));
                let left = |(pace, room): (f64, u64)| room.min(tally.pages.queued + tally.pages.running) as f64 / pace;
                let has_outages = is_latest && tally.stale + tally.suspect > 0;
                let outages = match if has_outages { store.run_by_id(run.run_id).await? } else { None } {
                    Some(run) => store.staleness(run.no, LISTED_HOSTS).await?.groups,
                    None => Vec::new(),
                };
                statuses.push(RunStatus {
                    pages_per_s: pace.map(|(pace, _)| (pace * 100.0).round() / 100.0),
                    seconds_left: pace.map(left).filter(|seconds| seconds.is_finite()).map(f64::ceil),
                    waiting_for: waits::of(&run, &hosts, &workers),
                    outages,
                    is_latest,
                    tally,
                    run,
                });
            }
        }
        let mut consumers = store.consumers().await?;
        consumers.retain(|consumer| statuses.iter().any(|status| status.run.corpus == consumer.corpus));
        let mut corpora = store.corpus_activity().await?;
        let is_listed = |name: &str| statuses.iter().any(|status| status.run.corpus == name);
        corpora.retain(|known| known.schedule.is_some() || is_listed(&known.corpus));
        for status in
            statuses.iter_mut().filter(|status| status.run.state == RunState::Open && status.run.work.is_none())
        {
            let mut schedules = corpora.iter().filter_map(|known| known.schedule.as_ref());
            if schedules.any(|schedule| schedule.last_run_id == Some(status.run.run_id)) {
                status.waiting_for = vec!["all is fetched; a worker verifies and publishes it".to_owned()];
            }
        }
        Ok(Overview { corpora, runs: statuses, hosts, host_count, consumers, workers })
    }

    async fn tally(&mut self, store: &Store, run: &RunActivity) -> Result<Option<Tally>, StoreError> {
        if let Some(tally) = self.ended.get(&run.run_id) {
            return Ok(Some(*tally));
        }
        let tally = store.tally(run.run_id).await?;
        if matches!(run.state, RunState::Published | RunState::Failed | RunState::Cancelled) {
            self.ended.extend(tally.map(|tally| (run.run_id, tally)));
        }
        Ok(tally)
    }
}
