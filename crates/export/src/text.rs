//! Conversions, made once and kept by the corpus.

use pgtrawl_convert::{Conversion, Input, Selectors, Text, Unconvertible, converter, extract_text};
use pgtrawl_model::{Digest, Document, Key, Media, PackedBody};

use crate::batches::for_each_batch;
use crate::corpus::bodies_of;
use crate::{Corpus, ExportError, TextKey};

/// The hash of each document's title and text, or of its served bytes where it has no text. Uses all cores.
pub fn text_digests(corpus: &dyn Corpus, documents: &[Document]) -> Result<Vec<Digest>, ExportError> {
    let digest = |(conversion, document): (Conversion, &Document)| match conversion {
        Ok(text) => Digest::of(format!("{}\n{}", text.title, text.markdown).as_bytes()),
        Err(_) => document.body.sha256,
    };
    let mut digests = Vec::with_capacity(documents.len());
    for_each_batch(
        documents.iter().map(Ok),
        |document| document.body.bytes,
        |batch| Ok(texts_of(corpus, &batch)?.into_iter().zip(batch).map(digest).collect::<Vec<_>>()),
        |batch| {
            digests.extend(batch);
            Ok(())
        },
    )?;
    Ok(digests)
}

/// The title that the source gave a document, or else its own.
pub(crate) fn title_of<'a>(document: &'a Document, text: &'a Text) -> &'a str {
    document.metadata.get("title").unwrap_or(&text.title)
}

/// The conversion of each document. Bodies are loaded only where none was kept.
pub(crate) fn texts_of(corpus: &dyn Corpus, documents: &[&Document]) -> Result<Vec<Conversion>, ExportError> {
    let kept = kept_conversions(corpus, documents)?;
    let missing = documents.iter().zip(&kept).filter(|(_, kept)| kept.is_none()).map(|(document, _)| document.body);
    let mut bodies = bodies_of(corpus, missing.collect())?;

    let mut conversions = Vec::with_capacity(documents.len());
    let mut fresh = Vec::new();
    for (document, kept) in documents.iter().zip(kept) {
        conversions.push(match kept {
            Some(conversion) => conversion,
            None => {
                let body = bodies.next().expect("each missing conversion has a body")?;
                let Document { url, content_type, .. } = document;
                let conversion =
                    extract_text(Input { url, content_type, body: &body, selectors: &Selectors::default() })?;
                if !matches!(conversion, Err(Unconvertible::Failed(failure)) if failure.is_transient()) {
                    fresh.extend(key_of(document).map(|key| (key, pack(&conversion))));
                }
                conversion
            }
        });
    }
    if !fresh.is_empty() {
        corpus.keep_texts(&fresh).map_err(ExportError::Corpus)?;
    }
    Ok(conversions)
}

fn kept_conversions(corpus: &dyn Corpus, documents: &[&Document]) -> Result<Vec<Option<Conversion>>, ExportError> {
    let keys: Vec<Option<TextKey>> = documents.iter().copied().map(key_of).collect();
    let asked: Vec<TextKey> = keys.iter().flatten().copied().collect();
    let found = if asked.is_empty() { Vec::new() } else { corpus.texts(&asked).map_err(ExportError::Corpus)? };
    let mut found = found.into_iter();
    Ok(keys.into_iter().map(|key| key.and_then(|_| unpack(&found.next()??))).collect())
}

/// `None` where converting costs no more than looking up.
fn key_of(document: &Document) -> Option<TextKey> {
    let Document { url, content_type, body, .. } = document;
    matches!(Media::of(content_type), Media::Html | Media::Pdf | Media::Office | Media::Notebook).then(|| TextKey {
        body: body.sha256,
        variant: Key::of(&format!("{}\n{content_type}\n{url}", converter(content_type))),
    })
}

fn pack(conversion: &Conversion) -> PackedBody {
    PackedBody::new(&serde_json::to_vec(conversion).expect("strings serialize"))
}

/// A damaged conversion is simply made again.
fn unpack(packed: &PackedBody) -> Option<Conversion> {
    serde_json::from_slice(&packed.unpack().ok()?).ok()
}
