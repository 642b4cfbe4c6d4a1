//! Where an export reads from.

use std::iter;

use pgtrawl_convert::{Chunk, Recognitions, Scan};
use pgtrawl_model::{BodyRef, Cause, Change, CorruptBody, Digest, Document, DocumentText, Key, PackedBody, Seed};

use crate::error::{CorpusError, ExportError};
use crate::run_file::{Held, PublishedRun};
use crate::text::Chunking;

const PAGE_ROWS: usize = 2000;

/// Where an export reads from: Postgres for the fleet, a spool file for `sequential`.
///
/// It is called from several plain threads at once, and must show the same documents for as long as it lives.
pub trait Corpus: Sync {
    /// Up to `limit` documents whose URL sorts bytewise after `after` ("" for the first page), in that order.
    fn documents(&self, after: &str, limit: usize) -> Result<Vec<Document>, CorpusError>;

    /// These bodies, in this order. An id may occur more than once.
    fn bodies(&self, ids: &[BodyRef]) -> Result<Vec<PackedBody>, CorpusError>;

    /// For a document that the folder holds and the corpus does not, where the run's changes do not say.
    fn cause_of_removal(&self, url: &str) -> Result<Cause, CorpusError>;

    /// By the position that a document names.
    fn seeds(&self) -> &[Seed];

    fn chunking(&self) -> &Chunking;

    /// Without one, every export converts anew.
    fn cache(&self) -> Option<&dyn TextCache> {
        None
    }

    /// Without one, the folder is the only memory.
    fn history(&self) -> Option<&dyn History> {
        None
    }
}

/// Keeps conversions and their chunks. Lookups answer in the order of their keys.
pub trait TextCache: Sync {
    /// The conversion that the document at `url` was published with, which a later converter does not replace.
    fn settled(&self, url: &str) -> Option<Key>;

    /// Whether each is kept, and with its chunks if there is a `recipe`.
    fn has(&self, keys: &[Key], recipe: Option<Key>) -> Result<Vec<bool>, CorpusError>;

    fn texts(&self, keys: &[Key]) -> Result<Vec<Option<DocumentText>>, CorpusError>;

    /// Each comes with the hash of its body.
    fn keep_texts(&self, texts: &[(Key, Digest, &DocumentText)]) -> Result<(), CorpusError>;

    fn chunks(&self, keys: &[Key], recipe: Key) -> Result<Vec<Option<Vec<Chunk>>>, CorpusError>;

    fn keep_chunks(&self, chunks: &[(Key, &[Chunk])], recipe: Key) -> Result<(), CorpusError>;

    /// Without one, scans are read anew for each conversion.
    fn scans(&self) -> Option<&dyn ScanCache> {
        None
    }
}

/// Keeps what OCR has read of each page.
pub trait ScanCache {
    /// Those that are kept, of any document.
    fn recognitions(&self, pictures: &[Digest], language: &str) -> Result<Recognitions, CorpusError>;

    /// They last as long as the body.
    fn keep_recognitions(&self, body: Digest, language: &str, read: &Recognitions) -> Result<(), CorpusError>;

    /// Hands the scans to the workers. False if the caller has to read them itself.
    fn delegate(&self, document: &Document, language: &str, scans: &[&Scan]) -> Result<bool, CorpusError>;
}

/// What a database knows of a corpus's past.
pub trait History: Sync {
    fn run(&self) -> &PublishedRun;

    /// The run's changes, paged like [`Corpus::documents`].
    fn changes(&self, after: &str, limit: usize) -> Result<Vec<Change>, CorpusError>;

    /// What `changes.jsonl` should tell, given what the folder holds.
    fn basis(&self, held: Option<&Held>) -> Result<Basis, CorpusError>;
}

/// What the rows of `changes.jsonl` come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The run's changes alone.
    History,
    /// Those, and whatever else the export changes in the folder.
    Both,
    /// Every difference from what the folder held.
    Folder,
}

/// Every document, by URL.
pub fn all_documents(corpus: &dyn Corpus) -> impl Iterator<Item = Result<Document, ExportError>> {
    paged(|after| corpus.documents(after, PAGE_ROWS), |document| &document.url)
}

/// Every change, by URL.
pub(crate) fn all_changes(history: &dyn History) -> impl Iterator<Item = Result<Change, ExportError>> {
    paged(|after| history.changes(after, PAGE_ROWS), |change| &change.url)
}

fn paged<T>(
    page_after: impl Fn(&str) -> Result<Vec<T>, CorpusError>,
    url_of: fn(&T) -> &String,
) -> impl Iterator<Item = Result<T, ExportError>> {
    let mut cursor = Some(String::new());
    let mut rows = Vec::new().into_iter();
    iter::from_fn(move || {
        if rows.as_slice().is_empty() {
            rows = match page_after(&cursor.take()?) {
                Ok(page) => page.into_iter(),
                Err(error) => return Some(Err(ExportError::Corpus(error))),
            };
            cursor = rows.as_slice().last().map(url_of).cloned();
        }
        rows.next().map(Ok)
    })
}

/// Exactly these bodies, fetched at once and unpacked one by one.
pub(crate) fn bodies_of(
    corpus: &dyn Corpus,
    ids: Vec<BodyRef>,
) -> Result<impl Iterator<Item = Result<Vec<u8>, CorruptBody>>, ExportError> {
    let packed = if ids.is_empty() { Vec::new() } else { corpus.bodies(&ids).map_err(ExportError::Corpus)? };
    let mut packed = packed.into_iter();
    Ok(ids
        .into_iter()
        .map(move |id| packed.next().filter(|body| body.id == id).ok_or(CorruptBody(id.sha256))?.unpack()))
}
