//! The formats with one file for all documents: `jsonl` and `warc`.
//!
//! Every row of the manifest describes that whole file, and tells its own document by `source_sha256`.

use std::collections::HashMap;

use pgtrawl_model::{BodyRef, Digest, Document, ManifestRow};
use sha2::{Digest as _, Sha256};

use crate::batches::for_each_batch;
use crate::corpus::all_documents;
use crate::folder::{Folder, Origin};
use crate::manifest::{Entry, recipe};
use crate::{Corpus, ExportError, Format};

/// A format whose file is a header and then a record for each document.
pub(crate) struct Bundle {
    pub(crate) format: Format,
    pub(crate) path: &'static str,
    pub(crate) content_type: &'static str,
    pub(crate) header: fn() -> Vec<u8>,
    pub(crate) encode: fn(&dyn Corpus, &[Document]) -> Result<Records, ExportError>,
}

/// A stretch of a bundle.
#[derive(Default)]
pub(crate) struct Records {
    pub(crate) bytes: Vec<u8>,
    /// Why documents have no text, by URL.
    pub(crate) unconverted: HashMap<String, String>,
}

/// Writes the bundle unless it is up to date, and lists its documents by URL.
pub(crate) fn write_bundle(
    corpus: &dyn Corpus,
    bundle: &Bundle,
    folder: &Folder,
    mut list: impl FnMut(Entry) -> Result<(), ExportError>,
) -> Result<(), ExportError> {
    let mut origin = Origin::default();
    for document in all_documents(corpus) {
        let document = document?;
        origin = origin.and(&document.url, document.body.sha256, recipe(bundle.format, &document).as_deref());
    }
    // No row would list the file, so no later export could remove it.
    if origin == Origin::default() {
        return Ok(());
    }

    let kept = folder.keep(&mut folder.tree(), bundle.path, || origin);
    let (file, mut reasons) = match kept {
        Some(file) => (file, HashMap::new()),
        None => write_anew(corpus, bundle, folder)?,
    };
    all_documents(corpus).try_for_each(|document| {
        let document = document?;
        let recipe = recipe(bundle.format, &document);
        let unconverted = match kept {
            Some(_) => folder.unconverted(&document.url).map(str::to_owned),
            None => reasons.remove(&document.url),
        };
        let row = ManifestRow {
            url: document.url,
            sha256: file.sha256,
            bytes: file.bytes,
            content_type: bundle.content_type.to_owned(),
            path: bundle.path.to_owned(),
            source_sha256: Some(document.body.sha256),
            aliases: document.aliases,
        };
        list(Entry { row, recipe, unconverted })
    })
}

fn write_anew(
    corpus: &dyn Corpus,
    bundle: &Bundle,
    folder: &Folder,
) -> Result<(BodyRef, HashMap<String, String>), ExportError> {
    let mut draft = folder.draft()?;
    let (mut hasher, mut bytes, mut unconverted) = (Sha256::new(), 0, HashMap::new());
    let mut append = |records: Records| {
        hasher.update(&records.bytes);
        bytes += records.bytes.len() as u64;
        unconverted.extend(records.unconverted);
        draft.write(&records.bytes)
    };
    append(Records { bytes: (bundle.header)(), ..Records::default() })?;
    let encode = |batch: Vec<Document>| (bundle.encode)(corpus, &batch);
    for_each_batch(all_documents(corpus), |document| document.body.bytes, encode, append)?;

    folder.announce([bundle.path])?;
    folder.install(&mut folder.tree(), draft, bundle.path)?;
    Ok((BodyRef { sha256: Digest(hasher.finalize().into()), bytes }, unconverted))
}
