//! Reads published runs: one document of one, or how two differ.

use pgtrawl_export::{DocumentLine, texts_of};
use pgtrawl_finalizer::{StoredCorpus, note_changes};
use pgtrawl_model::{Change, Document, WebUrl};
use pgtrawl_store::{Run, Store};
use tokio::task::block_in_place;

use crate::error::PipelineError;
use crate::inspect::url_argument::UrlArgument;

const PAGE: usize = 2000;

/// One document with its text.
pub struct Shown {
    pub document: Document,
    /// Or why it has none.
    pub markdown: Result<String, String>,
    /// As `documents.jsonl` has it.
    pub line: serde_json::Value,
}

/// By its URL, or by one of its aliases.
pub(crate) async fn find_document(
    store: &Store,
    run: &Run,
    asked: &UrlArgument,
) -> Result<Option<Document>, PipelineError> {
    let spellings: Vec<String> =
        [asked.text.clone()].into_iter().chain(asked.page.iter().map(WebUrl::to_string)).collect();
    if let Some(document) = store.documents_at(run.no, &spellings).await?.into_iter().next() {
        return Ok(Some(document));
    }
    let original = store.document_with_alias(run.no, &spellings[spellings.len() - 1]).await?;
    Ok(store.documents_at(run.no, &Vec::from_iter(original)).await?.pop())
}

pub async fn show(store: &Store, run: &Run, url: &str) -> Result<Shown, PipelineError> {
    let unknown =
        || PipelineError::NoDocument { corpus: run.corpus.clone(), url: pgtrawl_sources::redact(url).to_string() };
    let document = find_document(store, run, &UrlArgument::new(url)).await?.ok_or_else(unknown)?;
    with_text(store, run, document).await
}

pub(crate) async fn with_text(store: &Store, run: &Run, document: Document) -> Result<Shown, PipelineError> {
    let corpus = StoredCorpus::for_document(store, run.no, &document.url).await?;
    let text = block_in_place(|| texts_of(&corpus, &[&document]))?.remove(0);
    let line = serde_json::json!(DocumentLine::new(&document, &text));
    Ok(Shown { document, markdown: text.text.reason.map_or(Ok(text.text.markdown), Err), line })
}

/// Hands `each` what changed from one run to the other, by URL and a page at a time, while it returns true.
pub async fn diff<E: From<PipelineError>>(
    store: &Store,
    (from, to): (&Run, &Run),
    mut each: impl FnMut(&[Change]) -> Result<bool, E>,
) -> Result<(), E> {
    note_changes(store, to.no, Some(from.no)).await.map_err(PipelineError::from)?;
    let mut after = String::new();
    loop {
        let mut page = store.changes(to.no, Some(from.no), &after, PAGE).await.map_err(PipelineError::from)?;
        match (each(&page)?, page.pop()) {
            (true, Some(last)) => after = last.url,
            _ => return Ok(()),
        }
    }
}
