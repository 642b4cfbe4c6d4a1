//! The task that reads one scanned page.
//!
//! Like a conversion it only fills a cache. The finalizer reads a page that was given up, or reports it.

use std::num::NonZero;
use std::sync::Arc;

use pgtrawl_convert::{Input, Recognitions, Selectors, check_tesseract, recognize};
use pgtrawl_finalizer::ScanTask;
use pgtrawl_store::{OCR_TASK, Store, Task, Token};
use pgtrawl_worker::{RunningTask, TaskError, TaskHandler, TaskOutcome};
use serde::Deserialize;
use tokio::task::spawn_blocking;

use super::convert::MAX_LOSSES;

#[derive(Debug)]
pub(super) struct ScanReader;

impl ScanReader {
    /// A worker without tesseract leaves the pages to those that have it.
    pub(super) fn if_installed() -> Option<Arc<dyn TaskHandler>> {
        let path = std::env::var_os("PATH")?;
        std::env::split_paths(&path).any(|folder| folder.join("tesseract").is_file()).then(|| Arc::new(Self) as _)
    }
}

async fn read(store: &Store, task: &Task) -> Result<TaskOutcome, TaskError> {
    let page = ScanTask::deserialize(&task.payload)?;
    let body = store.body(page.body).await?;
    let reading = spawn_blocking(move || {
        check_tesseract(&page.language)?;
        let input = Input { url: "", content_type: &page.content_type, body: &body, selectors: &Selectors::default() };
        let recognition = recognize(input, &page.scan, &page.language)??;
        Ok::<_, TaskError>((page, recognition))
    });
    let (page, recognition) = reading.await??;
    store
        .keep_recognitions(page.body.sha256, &page.language, &Recognitions::from([(page.scan.picture, recognition)]))
        .await?;
    tracing::info!(page = page.scan.page, "read a scanned page");
    Ok(TaskOutcome::Finished)
}

impl TaskHandler for ScanReader {
    fn kind(&self) -> &'static str {
        OCR_TASK
    }

    fn concurrency(&self) -> usize {
        std::thread::available_parallelism().map_or(1, NonZero::get)
    }

    fn run<'a>(&'a self, store: &'a Store, _: Token, task: &'a Task) -> RunningTask<'a> {
        Box::pin(read(store, task))
    }

    fn max_failures(&self, _: &Task) -> u32 {
        1
    }

    fn max_losses(&self) -> u32 {
        MAX_LOSSES
    }
}
