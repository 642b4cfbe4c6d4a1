//! Writes a published run's files.

use std::path::PathBuf;
use std::sync::Arc;

use pgtrawl_export::{Chunking, Exported, Format, Held};
use pgtrawl_finalizer::{Delivery, deliver};
use pgtrawl_model::{Seed, WebUrl};
use pgtrawl_sources::dir;
use pgtrawl_store::{ArchiCatalog, Run, Store};

use crate::error::PipelineError;
use crate::humanize::count;
use crate::progress::Caller;
use crate::run::archi_embed::embed;
use crate::run::text_request::ChunkRequest;

/// Where a corpus goes, and in what form.
pub struct Output {
    pub folder: PathBuf,
    pub format: Format,
    /// For the format `chunks`.
    pub cut: ChunkRequest,
    /// For the format of that name.
    pub archi: Option<Archi>,
}

impl Output {
    /// Refuses the folder of a `dir-` source. An export within such a source is recognised and skipped.
    pub(crate) fn check_apart_from(&self, seeds: &[Seed]) -> Result<(), PipelineError> {
        let Ok(own) = self.folder.canonicalize() else { return Ok(()) };
        let mut folders = seeds.iter().filter_map(dir::folder_of).filter_map(|folder| folder.canonicalize().ok());
        if folders.any(|folder| folder == own) {
            Err(PipelineError::OutputIsSource(self.folder.clone()))
        } else {
            Ok(())
        }
    }
}

pub struct Archi {
    pub catalog: ArchiCatalog,
    /// The route that makes it embed the rows that have no chunks.
    pub embed_url: Option<WebUrl>,
}

/// Brings the folder up to date with `run`. Its `changes.jsonl` is against `since`, or else what the folder held.
pub async fn export(
    store: &Store,
    run: &Run,
    output: &Output,
    since: Option<&Run>,
    caller: Caller<'_>,
) -> Result<Exported, PipelineError> {
    let Output { folder, format, cut, archi } = output;
    output.check_apart_from(&store.seeds(run.no).await?)?;
    let chunking = if *format == Format::Chunks { cut.chunking_of(store, run).await? } else { Chunking::default() };
    let delivery = Delivery {
        out: folder,
        format: *format,
        chunking: &Arc::new(chunking),
        since: since.map(|since| since.no),
        archi: archi.as_ref().map(|archi| &archi.catalog),
    };
    let exported = deliver(store, run, delivery).await?;
    warn_of_unconverted(&exported, caller);
    if let Some(held) = &exported.replaced
        && let Some(stranger) = stranger(store, run, held).await?
        && exported.changes.removed > 0
    {
        let folder = folder.display();
        let removed = count(exported.changes.removed, "document");
        caller.warn(format_args!(
            "{folder} held {stranger}, and has lost {removed}, which changes.jsonl lists; give each corpus its own --out"
        ));
    }
    if let Some(url) = archi.as_ref().and_then(|archi| archi.embed_url.as_ref()) {
        for warning in embed(url).await.map_err(PipelineError::ArchiEmbed)? {
            caller.warn(format_args!("{warning}"));
        }
    }
    Ok(exported)
}

pub(crate) fn warn_of_unconverted(exported: &Exported, caller: Caller<'_>) {
    for document in &exported.unconverted {
        caller.warn(format_args!("kept {} as it was served: {}", document.url, document.reason));
    }
}

/// What a folder held, unless that was a run of this corpus.
async fn stranger(store: &Store, run: &Run, held: &Held) -> Result<Option<String>, PipelineError> {
    let Some(held) = &held.run else { return Ok(Some("an export that names no run".to_owned())) };
    if held.corpus != run.corpus {
        return Ok(Some(format!("the corpus '{}'", held.corpus)));
    }
    let is_known = match held.run_id.parse() {
        Ok(id) => store.publication(id).await?.is_some(),
        Err(_) => false,
    };
    Ok((!is_known).then(|| "a run that this database does not know".to_owned()))
}
