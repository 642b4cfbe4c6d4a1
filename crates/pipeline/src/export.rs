//! Writes a published run's files.

use std::path::PathBuf;

use pgtrawl_export::{Exported, Format};
use pgtrawl_finalizer::{Delivery, deliver};
use pgtrawl_store::{ArchiCatalog, Run, RunNo, RunState, Store};
use uuid::Uuid;

use crate::caller::Caller;
use crate::error::PipelineError;

/// Where a corpus goes, and in what form.
pub struct Output {
    pub folder: PathBuf,
    pub format: Format,
    /// For the format of that name.
    pub archi: Option<ArchiCatalog>,
}

/// Brings the folder up to date with `run`. Its `changes.jsonl` is against the run `since`, or else the previous one.
pub async fn export(
    store: &Store,
    run: &Run,
    output: &Output,
    since: Option<Uuid>,
    caller: Caller<'_>,
) -> Result<Exported, PipelineError> {
    let since = match since {
        Some(id) => Some(earlier_run(store, run, id).await?),
        None => None,
    };
    let delivery = Delivery { out: &output.folder, format: output.format, since, archi: output.archi.as_ref() };
    let exported = deliver(store, run, delivery).await?;
    warn_of_unconverted(&exported, caller);
    Ok(exported)
}

pub(crate) fn warn_of_unconverted(exported: &Exported, caller: Caller<'_>) {
    for document in &exported.unconverted {
        caller.warn(format_args!("kept {} as it was served: {}", document.url, document.reason));
    }
}

async fn earlier_run(store: &Store, run: &Run, id: Uuid) -> Result<RunNo, PipelineError> {
    match store.run_by_id(id).await? {
        Some(earlier) if earlier.corpus == run.corpus && earlier.state == RunState::Published => Ok(earlier.no),
        _ => Err(PipelineError::UnknownBase { corpus: run.corpus.clone(), id }),
    }
}
