//! Where an export reads from.

use std::iter;

use pgtrawl_model::{BodyRef, Change, CorruptBody, Digest, Document, Key, PackedBody};

use crate::ExportError;

const PAGE_ROWS: usize = 2000;

/// Whatever a [`Corpus`] fails with.
pub type CorpusError = Box<dyn std::error::Error + Send + Sync>;

/// Where an export reads from: Postgres for the fleet, a spool file for `sequential`.
///
/// It is called from several plain threads at once, and must show the same documents for as long as it lives.
pub trait Corpus: Sync {
    /// Up to `limit` documents whose URL sorts bytewise after `after` ("" for the first page), in that order.
    fn documents(&self, after: &str, limit: usize) -> Result<Vec<Document>, CorpusError>;

    /// Likewise, the rows of `changes.jsonl`.
    fn changes(&self, after: &str, limit: usize) -> Result<Vec<Change>, CorpusError>;

    /// These bodies, in this order. An id may occur more than once.
    fn bodies(&self, ids: &[BodyRef]) -> Result<Vec<PackedBody>, CorpusError>;

    /// Conversions kept earlier, in this order.
    fn texts(&self, keys: &[TextKey]) -> Result<Vec<Option<PackedBody>>, CorpusError> {
        Ok(vec![None; keys.len()])
    }

    /// Keeps conversions, which are opaque to the keeper, for later exports.
    fn keep_texts(&self, _texts: &[(TextKey, PackedBody)]) -> Result<(), CorpusError> {
        Ok(())
    }
}

/// Names one conversion of one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextKey {
    pub body: Digest,
    /// All else that shapes the text: the URL, the content type and the converter's version.
    pub variant: Key,
}

/// Every document, by URL.
pub(crate) fn all_documents(corpus: &dyn Corpus) -> impl Iterator<Item = Result<Document, ExportError>> {
    paged(|after| corpus.documents(after, PAGE_ROWS), |document| &document.url)
}

/// Every change, by URL.
pub(crate) fn all_changes(corpus: &dyn Corpus) -> impl Iterator<Item = Result<Change, ExportError>> {
    paged(|after| corpus.changes(after, PAGE_ROWS), |change| &change.url)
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
