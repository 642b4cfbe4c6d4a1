//! The formats with one file for all documents: `jsonl`, `chunks` and `warc`.
//!
//! Every row of the manifest describes that whole file, and tells its own document by `source_sha256`.

use pgtrawl_model::{BodyRef, Digest, Document, DocumentText, ManifestRow};
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::batches::for_each_batch;
use crate::corpus::all_documents;
use crate::folder::{Folder, Origin};
use crate::manifest::{Entry, is_lasting, recipe};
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
    /// One for each document, in a format that holds text.
    pub(crate) notes: Vec<Note>,
}

impl Records {
    pub(crate) fn add_line(&mut self, line: &impl Serialize) {
        serde_json::to_writer(&mut self.bytes, line).expect("strings and numbers serialize");
        self.bytes.push(b'\n');
    }
}

/// What the manifest says of a document's text.
pub(crate) struct Note {
    unconverted: Option<String>,
    digest: Digest,
    is_lasting: bool,
}

impl Note {
    pub(crate) fn new(text: &DocumentText, digest: Digest) -> Self {
        Self { unconverted: text.reason.clone(), digest, is_lasting: is_lasting(text) }
    }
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
        origin = origin.and(&document.url, document.body.sha256, recipe(corpus, bundle.format, &document).as_deref());
    }
    // No row would list the file, so no later export could remove it.
    if origin == Origin::default() {
        return Ok(());
    }

    if folder.keep(&mut folder.tree(), bundle.path, || origin).is_some() {
        return folder
            .entries()?
            .filter(|entry| entry.as_ref().map_or(true, |entry| entry.row.path == bundle.path))
            .try_for_each(|entry| list(entry?));
    }
    let (file, notes) = write_anew(corpus, bundle, folder)?;
    let mut notes = notes.into_iter();
    all_documents(corpus).try_for_each(|document| {
        let document = document?;
        let note = notes.next();
        let recipe =
            recipe(corpus, bundle.format, &document).filter(|_| note.as_ref().is_none_or(|note| note.is_lasting));
        let text_digest = note.as_ref().map(|note| note.digest);
        let labels = document.labels.clone();
        let row = ManifestRow {
            url: document.url,
            sha256: file.sha256,
            bytes: file.bytes,
            content_type: bundle.content_type.to_owned(),
            path: bundle.path.to_owned(),
            source_sha256: Some(document.body.sha256),
            aliases: document.aliases,
        };
        list(Entry { row, recipe, unconverted: note.and_then(|note| note.unconverted), text_digest, labels })
    })
}

fn write_anew(corpus: &dyn Corpus, bundle: &Bundle, folder: &Folder) -> Result<(BodyRef, Vec<Note>), ExportError> {
    let mut draft = folder.draft()?;
    let mut hasher = Sha256::new();
    let mut bytes = 0;
    let mut notes = Vec::new();
    let mut append = |records: Records| {
        hasher.update(&records.bytes);
        bytes += records.bytes.len() as u64;
        notes.extend(records.notes);
        draft.write(&records.bytes)
    };
    append(Records { bytes: (bundle.header)(), ..Records::default() })?;
    let encode = |batch: Vec<Document>| (bundle.encode)(corpus, &batch);
    for_each_batch(all_documents(corpus), |document| document.body.bytes, encode, append)?;

    folder.announce([bundle.path])?;
    folder.install(&mut folder.tree(), draft, bundle.path)?;
    Ok((BodyRef { sha256: Digest(hasher.finalize().into()), bytes }, notes))
}
