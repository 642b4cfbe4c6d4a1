//! Published runs that are kept under a name.

use pgtrawl_store::{Run, RunState, Store, StoreError};

use crate::corpus::published_run;
use crate::error::PipelineError;

/// Saying it twice for one run is harmless. A name is never moved in silence.
pub async fn pin(store: &Store, corpus: &str, name: &str) -> Result<Run, PipelineError> {
    let published = published_run(store, corpus).await?;
    let pinned = store.run(store.pin(corpus, name).await?.ok_or(StoreError::Pruned)?).await?;
    if pinned.no < published.no {
        return Err(PipelineError::PinTaken { name: name.to_owned(), id: pinned.id });
    }
    Ok(pinned)
}

pub async fn unpin(store: &Store, corpus: &str, name: &str) -> Result<(), PipelineError> {
    if store.unpin(corpus, name).await? { Ok(()) } else { Err(unknown(store, corpus, name).await?) }
}

/// By name.
pub async fn pins(store: &Store, corpus: &str) -> Result<Vec<(String, Run)>, PipelineError> {
    let mut pins = Vec::new();
    for (name, run) in store.pins(corpus).await? {
        pins.push((name, store.run(run).await?));
    }
    Ok(pins)
}

/// The corpus's published run with this pin or id, or else its latest.
pub async fn named_run(store: &Store, corpus: &str, name: Option<&str>) -> Result<Run, PipelineError> {
    let latest = published_run(store, corpus).await?;
    let Some(name) = name else { return Ok(latest) };
    let run = match (name.parse(), store.pins(corpus).await?.into_iter().find(|(pin, _)| pin == name)) {
        (_, Some((_, run))) => Some(store.run(run).await?),
        (Ok(id), None) => store.run_by_id(id).await?,
        (Err(_), None) => None,
    };
    match run {
        Some(run) if run.corpus == corpus && run.state == RunState::Published => Ok(run),
        _ => Err(unknown(store, corpus, name).await?),
    }
}

async fn unknown(store: &Store, corpus: &str, name: &str) -> Result<PipelineError, StoreError> {
    let pins = store.pins(corpus).await?.into_iter().map(|(name, _)| name).collect();
    Ok(PipelineError::UnknownRun { corpus: corpus.to_owned(), name: name.to_owned(), pins })
}
