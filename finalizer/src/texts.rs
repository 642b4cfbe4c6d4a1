//! Gives each document of a run its text and chunks, before the run is published.
//!
//! The fleet's tasks have made nearly all of them by now. What they have not, because no worker was left or the settings
//! came later, is made here.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_export::{Chunking, ExportError, prepare_all_texts, text_key};
use pgtrawl_model::{Document, Key, TextSettings};
use pgtrawl_store::{CONVERT_TASK, OCR_TASK, Run, RunNo, Store, StoreError, StoredDocument};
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

pub async fn settle(store: &Store, run: &Run, settings: &TextSettings) -> Result<(), FinalizeError> {
    if !settings.text {
        store.note_text_settings(run.no, settings, None).await?;
        let unwanted: Vec<_> = store.run_texts(run.no).await?.into_keys().map(|key| (key, None)).collect();
        for page in unwanted.chunks(PAGE) {
            store.settle_texts(run.no, page).await?;
        }
        return Ok(());
    }
    let chunking = if settings.chunks { load_chunking(store, settings).await? } else { Chunking::default() };
    let recipe = settings.chunks.then_some(chunking.recipe);
    store.note_text_settings(run.no, settings, recipe).await?;
    wait_for_tasks(store, run.no).await?;
    let cuts_all_anew = !has_chunks_of(store, run.previous, recipe).await?;
    let mut corpus =
        StoredCorpus::unsettled(store, run.no, store.document_seeds(run.no).await?.into(), Arc::new(chunking));
    let mut after = String::new();
    loop {
        let page = store.stored_documents(run.no, &after, PAGE, false).await?;
        let Some(last) = page.last() else { return Ok(()) };
        after.clone_from(&last.document.url);
        let is_due = |stored: &StoredDocument| {
            cuts_all_anew || stored.is_own || stored.conversion != Some(text_key(&corpus, &stored.document))
        };
        let due: Vec<Document> = page.into_iter().filter(is_due).map(|stored| stored.document).collect();
        if due.is_empty() {
            continue;
        }
        let texts = block_in_place(|| prepare_all_texts(&corpus, &due, settings.chunks))?;
        let pairs: Vec<_> =
            due.iter().zip(texts).map(|(document, text)| (Key::of(&document.url), Some(text))).collect();
        corpus.settled = store.settle_texts(run.no, &pairs).await?;
        // Until now pruning could take a text or its chunks, and an earlier text that stands in may have none of this kind.
        block_in_place(|| prepare_all_texts(&corpus, &due, settings.chunks))?;
    }
}

/// Whether the documents of a published run are known to have the chunks of this recipe.
async fn has_chunks_of(store: &Store, run: Option<RunNo>, recipe: Option<Key>) -> Result<bool, StoreError> {
    let Some(run) = run.filter(|_| recipe.is_some()) else { return Ok(true) };
    Ok(store.run_chunking(run).await?.map(|(_, own)| own) == recipe && !store.run(run).await?.is_of_other_release)
}

async fn wait_for_tasks(store: &Store, run: RunNo) -> Result<(), StoreError> {
    let mut last_held = Instant::now();
    loop {
        match store.tasks_left(run, &[CONVERT_TASK, OCR_TASK]).await? {
            (0, _) => return Ok(()),
            (_, 0) if last_held.elapsed() > UNCLAIMED_TIMEOUT => return store.drop_queued_scans(run).await,
            (_, 0) => {}
            _ => last_held = Instant::now(),
        }
        tokio::time::sleep(POLL).await;
    }
}
