//! What runs, workers and hosts are doing now.

use jiff::Timestamp;
use pgtrawl_model::FetchKind;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::connection::PoolKind;
use crate::{Progress, RunState, Store, StoreError};

/// One look at the whole database.
#[derive(Debug, Deserialize)]
pub struct Activity {
    /// Every kept run, newest first.
    pub runs: Vec<RunActivity>,
    pub workers: Vec<WorkerActivity>,
    /// Each open run's busiest.
    pub hosts: Vec<HostActivity>,
    /// How many hosts have jobs.
    pub host_count: u64,
}

/// Where a run stands.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunActivity {
    pub run_id: Uuid,
    pub corpus: String,
    /// Where it is in its life.
    pub state: RunState,
    /// Why, unless it is open or published.
    pub reason: Option<String>,
    /// What verification found, if it has decided.
    pub verified: Option<bool>,
    pub started_at: Timestamp,
    /// When it ended or was held.
    pub ended_at: Option<Timestamp>,
    /// Seconds from its start to its end, or to now.
    pub elapsed_s: f64,
    /// Scanned pages that wait for OCR.
    pub waiting_scans: u64,
    /// Present while it is open and has work left.
    #[serde(skip_serializing)]
    pub work: Option<Work>,
}

/// How the fetching of an open run is going.
#[derive(Debug, Deserialize)]
pub struct Work {
    /// Over its latest answers.
    pub pages_per_s: f64,
    /// How many more documents its page limits allow.
    pub room: u64,
    /// The fetch kinds that it waits for and no live worker has.
    pub stranded: Vec<FetchKind>,
    /// Each one's name, the cause, and when the pause ends.
    pub paused_lanes: Vec<(String, String, Timestamp)>,
}

/// A live worker.
#[derive(Debug, Serialize, Deserialize)]
pub struct WorkerActivity {
    /// For people.
    pub name: String,
    #[serde(rename = "manners")]
    pub fetch_kinds: Vec<FetchKind>,
    /// Slots that it holds.
    pub in_flight: u32,
    /// Slots that it may hold.
    pub concurrency: u32,
    pub joined_at: Timestamp,
    /// The run that it works for, unless it works for all.
    pub only_run: Option<Uuid>,
}

/// A host that has jobs.
#[derive(Debug, Serialize, Deserialize)]
pub struct HostActivity {
    pub host: String,
    /// Those whose open runs have jobs for it.
    pub corpora: Vec<String>,
    /// Slots in use.
    pub in_flight: u32,
    /// Slots that may be.
    pub cap: u32,
    /// Jobs that wait for a slot.
    pub queued: u64,
    /// Requests a second, if they are limited.
    pub rate: Option<f64>,
    pub paused_until: Option<Timestamp>,
    pub pause_reason: Option<String>,
    /// Whether its jobs are held back until a probe shows that it still answers.
    pub is_probed: bool,
    /// Whether all its jobs wait to be tried again.
    pub is_backing_off: bool,
}

/// A run's counts, which take a pass over its log.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tally {
    #[serde(flatten)]
    pub pages: Progress,
    /// Documents found.
    pub documents: u64,
    /// Pages for which an earlier copy stands in.
    pub stale: u64,
    /// Pages, sources and lines.
    pub suspect: u64,
    /// Requests sent.
    pub requests: u64,
}

impl Store {
    /// Lists up to `hosts` hosts for each open run.
    pub async fn activity(&self, hosts: u16) -> Result<Activity, StoreError> {
        self.parsed("select pgtrawl.activity($1)", &[&i32::from(hosts)]).await
    }

    /// A run's counts, unless it has been pruned.
    pub async fn tally(&self, run: Uuid) -> Result<Option<Tally>, StoreError> {
        self.parsed("select coalesce((select to_json(p) from pgtrawl.progress p where run_id = $1), 'null')", &[&run])
            .await
    }

    /// Succeeds if the database answers.
    pub async fn ping(&self) -> Result<(), StoreError> {
        self.via(PoolKind::Urgent).rows("select from pgtrawl.migrations", &[]).await.map(drop)
    }
}
