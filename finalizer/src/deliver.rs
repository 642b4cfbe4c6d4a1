//! Writes a published run to a folder, and to archi's table.

use std::path::Path;

use pgtrawl_export::{ExportError, Exported, Format, archi_rows, export};
use pgtrawl_model::CorruptBody;
use pgtrawl_store::{ArchiCatalog, Run, RunNo, Store, StoreError};
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use crate::stored_corpus::StoredCorpus;
use crate::{FinalizeError, changes};

/// Where a run goes, and in what form.
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    pub out: &'a Path,
    pub format: Format,
    /// The run that `changes.jsonl` is against, instead of the previous one.
    pub since: Option<RunNo>,
    /// archi's database, for the format of that name.
    pub archi: Option<&'a ArchiCatalog>,
}

/// Brings the folder up to date with `run`.
pub async fn deliver(store: &Store, run: &Run, delivery: Delivery<'_>) -> Result<Exported, FinalizeError> {
    if delivery.since.is_some() {
        changes::between(store, run.no, delivery.since).await?;
    }
    let corpus = StoredCorpus::new(store, run.no, delivery.since.or(run.previous));
    let exported = block_in_place(|| export(&corpus, delivery.format, delivery.out));
    if let Some(body) = exported.as_ref().err().and_then(corrupt_body) {
        store.report_damage(None, run.no, &body.into()).await?;
    }
    let exported = exported?;
    if let Some(catalog) = delivery.archi {
        let (runtime, mut present) = (Handle::current(), Vec::new());
        block_in_place(|| {
            archi_rows(&corpus, delivery.out, |rows| {
                runtime.block_on(catalog.upsert(&rows))?;
                present.extend(rows.into_iter().map(|row| row.resource_hash));
                Ok(())
            })
        })?;
        catalog.delete_all_but(&present).await?;
    }
    store.set_owes_files(run.no, false).await?;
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
