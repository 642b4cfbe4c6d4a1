//! Finds a corpus's runs, or says why there is none.

use pgtrawl_store::{Run, Store};

use crate::error::PipelineError;

pub async fn latest_run(store: &Store, corpus: &str) -> Result<Run, PipelineError> {
    match store.latest_run(corpus).await? {
        Some(run) => Ok(run),
        None => Err(PipelineError::NoRun { corpus: corpus.to_owned(), others: store.corpora().await? }),
    }
}

pub async fn published_run(store: &Store, corpus: &str) -> Result<Run, PipelineError> {
    let Run { corpus, state, .. } = latest_run(store, corpus).await?;
    store.published_run(&corpus).await?.ok_or(PipelineError::Unpublished { corpus, state })
}
