//! What runs, workers and hosts are doing now.

use jiff::Timestamp;
use pgtrawl_model::Manner;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::connection::Duty;
use crate::{Progress, RunState, Store, StoreError};

/// One look at the whole database.
#[derive(Debug, Deserialize)]
pub struct Activity {
    /// Every kept run, newest first.
    pub runs: Vec<RunActivity>,
    /// The live ones.
    pub workers: Vec<WorkerActivity>,
    /// Each open run's busiest.
    pub hosts: Vec<HostActivity>,
    /// How many hosts have jobs.
    pub host_count: u64,
}

/// Where a run stands.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunActivity {
    /// Its UUID.
    pub run_id: Uuid,
    /// Whose run it is.
    pub corpus: String,
    /// Where it is in its life.
    pub state: RunState,
    /// Why, unless it is open or published.
    pub reason: Option<String>,
    /// What verification found, if it has decided.
    pub verified: Option<bool>,
    /// When it was opened.
    pub started_at: Timestamp,
    /// When it ended or was held.
    pub ended_at: Option<Timestamp>,
    /// Seconds from its start to its end, or to now.
    pub elapsed_s: f64,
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
    /// The manners that it waits for and no live worker has.
    pub stranded: Vec<Manner>,
    /// Each one's name, the cause, and when the pause ends.
    pub paused_lanes: Vec<(String, String, Timestamp)>,
}

/// A live worker.
#[derive(Debug, Serialize, Deserialize)]
pub struct WorkerActivity {
    /// For people.
    pub name: String,
    /// What it can fetch.
    pub manners: Vec<Manner>,
    /// Slots that it holds.
    pub in_flight: u32,
    /// Slots that it may hold.
    pub concurrency: u32,
    /// When its lease began.
    pub joined_at: Timestamp,
    /// The run that it works for, unless it works for all.
    pub only_run: Option<Uuid>,
}

/// A host that has jobs.
#[derive(Debug, Serialize, Deserialize)]
pub struct HostActivity {
    /// Its name.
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
    /// When its pause ends.
    pub paused_until: Option<Timestamp>,
    /// What paused it.
    pub pause_reason: Option<String>,
    /// Whether its jobs are held back until a probe shows that it still answers.
    pub is_probed: bool,
    /// Whether all its jobs wait to be tried again.
    pub is_backing_off: bool,
}

/// A run's counts, which take a pass over its log.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tally {
    /// Its pages.
    #[serde(flatten)]
    pub pages: Progress,
    /// Documents found.
    pub documents: u64,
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
        self.rows_for(Duty::Urgent, "select from pgtrawl.migrations", &[]).await.map(drop)
    }
}
