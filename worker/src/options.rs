//! What a worker is told, and how it ends.

use std::sync::Arc;
use std::time::Duration;

use pgtrawl_model::FetchKind;
use pgtrawl_store::RunNo;

use crate::tasks::TaskHandler;
use crate::wakeups::Wakeups;

/// What belongs to one worker rather than to a run.
#[derive(Clone, Debug)]
pub struct WorkerOptions {
    /// Requests in flight.
    pub concurrency: usize,
    /// How long it keeps its jobs and slots after falling silent.
    pub lease: Duration,
    /// End once no open run has work left.
    pub until_idle: bool,
    /// Work for this run alone.
    pub only_run: Option<RunNo>,
    /// Take only jobs with one of these labels.
    pub shards: Option<Vec<String>>,
    /// For people. The default is the machine's name and the process id.
    pub name: Option<String>,
    pub wakeups: Arc<Wakeups>,
    /// One for each kind of task that it takes.
    pub tasks: Vec<Arc<dyn TaskHandler>>,
}

/// Why a worker ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No open run has work left.
    Idle,
    /// All that is left needs these fetch kinds, which no live worker has.
    Stranded(Vec<FetchKind>),
    /// It was told to stop, and has finished or handed back its jobs.
    Stopped,
}
