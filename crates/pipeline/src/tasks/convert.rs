//! The task that converts and chunks documents while their run is still fetching.
//!
//! It only fills the cache, and the finalizer makes whatever is missing. So a task that fails is simply given up.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::Arc;

use pgtrawl_export::{Chunking, prepare_texts};
use pgtrawl_finalizer::{StoredCorpus, load_chunking};
use pgtrawl_model::{Seed, TextSettings};
use pgtrawl_store::{CONVERT_TASK, RunNo, Store, Task, Token};
use pgtrawl_worker::{RunningTask, TaskError, TaskHandler, TaskOutcome};
use serde::Deserialize;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use crate::calls::{CallExpiry, CallVerifier};
use crate::tasks::ocr::ScanReader;

pub(super) const MAX_LOSSES: u32 = 3;
const MAX_CACHED_RUNS: usize = 16;

/// The kinds of task that a worker on this machine takes.
pub fn task_handlers() -> Vec<Arc<dyn TaskHandler>> {
    let mut handlers: Vec<Arc<dyn TaskHandler>> =
        vec![Arc::new(Converter::default()), Arc::new(CallVerifier), Arc::new(CallExpiry)];
    handlers.extend(ScanReader::if_installed());
    handlers
}

/// What all of a run's tasks need, and would be slow to read for each.
#[derive(Clone, Debug)]
struct Setup {
    seeds: Arc<[Seed]>,
    settings: TextSettings,
    chunking: Arc<Chunking>,
}

#[derive(Debug, Default)]
struct Converter {
    runs: Mutex<HashMap<RunNo, Setup>>,
}

impl Converter {
    async fn convert(&self, store: &Store, task: &Task) -> Result<TaskOutcome, TaskError> {
        let run = task.run.ok_or("it names no run")?;
        let urls = Vec::<String>::deserialize(&task.payload)?;
        let Setup { seeds, settings, chunking } = self.context(store, run).await?;
        let corpus = StoredCorpus::unsettled(store, run, seeds, chunking).delegating_scans();
        let documents = store.documents_at(run, &urls).await?;
        spawn_blocking(move || prepare_texts(&corpus, &Vec::from_iter(&documents), settings.chunks)).await??;
        tracing::info!(documents = urls.len(), "converted");
        Ok(TaskOutcome::Finished)
    }

    async fn context(&self, store: &Store, run: RunNo) -> Result<Setup, TaskError> {
        let settings = store.text_settings_of(run).await?;
        let mut runs = self.runs.lock().await;
        if let Some(context) = runs.get(&run).filter(|context| context.settings == settings) {
            return Ok(context.clone());
        }
        if runs.len() >= MAX_CACHED_RUNS {
            runs.clear();
        }
        let chunking = if settings.chunks { load_chunking(store, &settings).await? } else { Chunking::default() };
        let context = Setup { seeds: store.seeds(run).await?.into(), settings, chunking: Arc::new(chunking) };
        runs.insert(run, context.clone());
        Ok(context)
    }
}

impl TaskHandler for Converter {
    fn kind(&self) -> &'static str {
        CONVERT_TASK
    }

    fn concurrency(&self) -> usize {
        std::thread::available_parallelism().map_or(1, NonZero::get)
    }

    fn run<'a>(&'a self, store: &'a Store, _: Token, task: &'a Task) -> RunningTask<'a> {
        Box::pin(self.convert(store, task))
    }

    fn max_failures(&self, _: &Task) -> u32 {
        1
    }

    fn max_losses(&self) -> u32 {
        MAX_LOSSES
    }
}
