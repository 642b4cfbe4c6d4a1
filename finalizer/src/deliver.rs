//! Writes a published run to a folder, and to archi's table.

use std::path::Path;
use std::sync::Arc;

use pgtrawl_export::{Chunking, ExportError, Exported, Format, archi_rows, current_archi_files, export};
use pgtrawl_model::CorruptBody;
use pgtrawl_store::{ArchiCatalog, Run, RunNo, Store, StoreError};
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use crate::history::StoredHistory;
use crate::stored_corpus::StoredCorpus;
use crate::{FinalizeError, changes};

/// Where a run goes, and in what form.
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    pub out: &'a Path,
    pub format: Format,
    /// For the format `chunks`.
    pub chunking: &'a Arc<Chunking>,
    /// The run that `changes.jsonl` is against, instead of the previous one.
    pub since: Option<RunNo>,
    /// archi's database, for the format of that name.
    pub archi: Option<&'a ArchiCatalog>,
}

/// Brings the folder up to date with `run`.
pub async fn deliver(store: &Store, run: &Run, delivery: Delivery<'_>) -> Result<Exported, FinalizeError> {
    let mut corpus = StoredCorpus::open(store, run.no).await?;
    let mut history = StoredHistory::open(store, run, delivery.since).await?;
    match delivery.since {
        Some(since) if delivery.since != run.previous && corpus.is_read_only => {
            history.unnoted = Some(changes::in_memory(store, run.no, since).await?);
        }
        Some(since) => _ = changes::between(store, run.no, Some(since)).await?,
        None => {}
    }
    corpus.chunking = Arc::clone(delivery.chunking);
    corpus.history = Some(Box::new(history));
    if let Some(catalog) = delivery.archi {
        let scraped = catalog.scraped_files().await?;
        catalog.adopt(&block_in_place(|| current_archi_files(&corpus, delivery.out, &scraped))?).await?;
    }
    let exported = block_in_place(|| export(&corpus, delivery.format, delivery.out));
    if let Some(body) = exported.as_ref().err().and_then(corrupt_body) {
        store.report_damage(None, run.no, &body.into()).await?;
    }
    let exported = exported?;
    if let Some(catalog) = delivery.archi {
        let runtime = Handle::current();
        let mut present = Vec::new();
        block_in_place(|| {
            archi_rows(&corpus, delivery.out, |rows| {
                present.extend(runtime.block_on(catalog.upsert(&rows))?);
                Ok(())
            })
        })?;
        catalog.delete_all_but(&present).await?;
    }
    if !corpus.is_read_only {
        store.set_owes_files(run.no, false).await?;
    }
    Ok(exported)
}

fn corrupt_body(error: &ExportError) -> Option<CorruptBody> {
    match error {
        ExportError::CorruptBody(body) => Some(CorruptBody(body.0)),
        ExportError::Corpus(error) => match error.downcast_ref() {
            Some(StoreError::Corrupt(body)) => Some(CorruptBody(body.0)),
            _ => None,
        },
        _ => None,
    }
}
