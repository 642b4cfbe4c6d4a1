//! Gives each document of a run its text and chunks, before the run is published.
//!
//! The fleet's tasks have made nearly all of them by now. What they have not, because no worker was left or the settings
//! came later, is made here.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_export::{Chunking, ExportError, prepare_all_texts};
use pgtrawl_model::{Key, TextSettings};
use pgtrawl_store::{CONVERT_TASK, Run, RunNo, RunState, Store, StoreError};
use tokio::task::block_in_place;

use crate::FinalizeError;
use crate::stored_corpus::StoredCorpus;

const PAGE: usize = 2000;
const POLL: Duration = Duration::from_millis(20);
/// Several of a worker's polls. If no task is held for this long, no worker is left to take one.
const UNCLAIMED_TIMEOUT: Duration = Duration::from_millis(500);

pub async fn load_chunking(store: &Store, settings: &TextSettings) -> Result<Chunking, FinalizeError> {
    let tokenizer = match settings.tokenizer {
        Some(id) => Some(store.tokenizer(id).await?),
        None => None,
    };
    Ok(block_in_place(|| Chunking::new(settings.chunk_tokens, tokenizer.as_deref())).map_err(ExportError::from)?)
}

/// A published run keeps the texts that it has.
pub(crate) async fn settle(store: &Store, run: &Run) -> Result<(), FinalizeError> {
    if run.state == RunState::Published {
        return Ok(());
    }
    let settings = store.text_settings(&run.corpus).await?;
    if !settings.text {
        return Ok(store.finish_texts(run.no, &settings, None).await?);
    }
    wait_for_tasks(store, run.no).await?;
    let chunking = if settings.chunks { load_chunking(store, &settings).await? } else { Chunking::default() };
    let recipe = settings.chunks.then_some(chunking.recipe);
    let mut corpus =
        StoredCorpus::unsettled(store, run.no, store.document_seeds(run.no).await?.into(), Arc::new(chunking));
    let mut after = String::new();
    loop {
        let mut page = store.documents(run.no, &after, PAGE).await?;
        let Some(last) = page.last() else { break };
        after.clone_from(&last.url);
        let texts = block_in_place(|| prepare_all_texts(&corpus, &page, settings.chunks))?;
        let pairs: Vec<(Key, Key)> = page.iter().map(|document| Key::of(&document.url)).zip(texts).collect();
        corpus.settled = store.settle_texts(run.no, &pairs).await?;
        // An earlier text that stands in may have no chunks of tonight's kind.
        page.retain(|document| corpus.settled.contains_key(&Key::of(&document.url)));
        block_in_place(|| prepare_all_texts(&corpus, &page, settings.chunks))?;
    }
    Ok(store.finish_texts(run.no, &settings, recipe).await?)
}

async fn wait_for_tasks(store: &Store, run: RunNo) -> Result<(), StoreError> {
    let mut last_held = Instant::now();
    loop {
        match store.tasks_left(run, CONVERT_TASK).await? {
            (0, _) => return Ok(()),
            (_, 0) if last_held.elapsed() > UNCLAIMED_TIMEOUT => return Ok(()),
            (_, 0) => {}
            _ => last_held = Instant::now(),
        }
        tokio::time::sleep(POLL).await;
    }
}
