//! Publishes a run that other processes have worked on.

use std::path::Path;
use std::time::{Duration, Instant};

use pgtrawl_export::{ExportError, read_manifest};
use pgtrawl_model::{Digest, FetchKind};
use pgtrawl_store::{Run, RunNo, RunState, Store, StoreError};

use crate::corpus::latest_run;
use crate::error::PipelineError;
use crate::progress::Caller;
use crate::run::publish::{Outcome, PublishOptions, publish_run};

const POLL: Duration = Duration::from_millis(100);
/// Time for a worker with the missing credentials or program to start.
pub(crate) const STRANDED_TIMEOUT: Duration = Duration::from_secs(15);

/// Ends the corpus's latest run. Unless it `waits`, work that is left is an error.
pub async fn finalize(
    store: &Store,
    corpus: &str,
    waits: bool,
    publish: &PublishOptions,
    caller: Caller<'_>,
) -> Result<Outcome, PipelineError> {
    let mut run = latest_run(store, corpus).await?;
    publish.text.apply(store, corpus).await?;
    if waits {
        run = caller.watching(store, &run, wait_for_workers(store, run.no)).await?;
    } else if is_working(&run) {
        let progress = store.progress(run.id).await?;
        let advice = "start `pgtrawl worker --until-idle`, or pass --wait".to_owned();
        let advice = lacking(&store.stranded_fetch_kinds(run.no).await?).unwrap_or(advice);
        return Err(PipelineError::Unfinished { id: run.id, jobs: progress.queued + progress.running, advice });
    }
    publish_run(store, &run, publish, caller).await
}

/// A manifest as [`PublishOptions::against`] takes it.
pub fn read_hashes(manifest: &Path) -> Result<Vec<(String, Digest)>, ExportError> {
    let rows = read_manifest(manifest)?.map(|row| row.map(|row| (row.url.clone(), row.served_sha256())));
    let mut rows = rows.collect::<Result<Vec<_>, _>>()?;
    rows.sort_unstable();
    Ok(rows)
}

fn is_working(run: &Run) -> bool {
    run.state == RunState::Open && !run.is_walked
}

/// Rides out an outage of the database, as the workers do.
async fn wait_for_workers(store: &Store, run: RunNo) -> Result<Run, PipelineError> {
    let mut last_served = Instant::now();
    loop {
        let look = async {
            store.enforce_guardrails(run).await?;
            Ok::<_, StoreError>((store.run(run).await?, store.stranded_fetch_kinds(run).await?))
        };
        match look.await {
            Ok((run, _)) if !is_working(&run) => return Ok(run),
            Ok((_, fetch_kinds)) => match lacking(&fetch_kinds) {
                Some(advice) if last_served.elapsed() > STRANDED_TIMEOUT => {
                    return Err(PipelineError::Stranded(advice));
                }
                Some(_) => {}
                None => last_served = Instant::now(),
            },
            Err(error) if error.is_transient() => {
                tracing::info!("{}; waiting for the database", error.cause());
                last_served = Instant::now();
            }
            Err(error) => return Err(error.into()),
        }
        tokio::time::sleep(POLL).await;
    }
}

fn lacking(fetch_kinds: &[FetchKind]) -> Option<String> {
    let needs: Vec<&str> = fetch_kinds.iter().map(|fetch_kind| fetch_kind.needs()).collect();
    (!needs.is_empty()).then(|| format!("no live worker has {}; start one that has", needs.join(", or ")))
}
