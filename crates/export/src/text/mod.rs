//! Conversions and their chunks, made once and kept in the corpus's cache.

mod chunking;
mod scans;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::take;

use pgtrawl_convert::{Chunk, Conversion, Input, Selectors, Text, Unconvertible, as_written, converter};
use pgtrawl_model::{
    Digest, Document, DocumentText, Key, Media, OcrRules, SourceKind, TextRules, TextState, printable, without_secrets,
};

use crate::batches::for_each_batch;
use crate::corpus::{Corpus, bodies_of};
use crate::error::ExportError;
pub use chunking::Chunking;
use scans::Converted;
pub(crate) use scans::{OCR_PAGES, UNREAD_PAGES};

/// A document's text, and the key under which it is kept.
pub struct KeyedText {
    pub key: Key,
    pub text: DocumentText,
}

impl KeyedText {
    /// The title that the source gave a document, or else its own.
    pub fn title<'a>(&'a self, document: &'a Document) -> &'a str {
        document.metadata.get("title").unwrap_or(&self.text.title)
    }

    /// What the document states, and what its source knows.
    pub fn metadata(&self, document: &Document) -> BTreeMap<String, String> {
        self.text.metadata.clone().into_iter().chain(document.metadata.clone()).collect()
    }
}

/// Sees to it that the cache has these documents' texts, and their chunks if asked. Returns the texts' keys.
pub fn prepare_texts(corpus: &dyn Corpus, documents: &[&Document], with_chunks: bool) -> Result<Vec<Key>, ExportError> {
    fill_cache(corpus, documents, with_chunks, |due| make_texts(corpus, due, with_chunks))
}

/// [`prepare_texts`] on all cores.
pub fn prepare_all_texts(
    corpus: &dyn Corpus,
    documents: &[Document],
    with_chunks: bool,
) -> Result<Vec<Key>, ExportError> {
    let make = |due: &[&Document]| map_batches(due, |batch| make_texts(corpus, batch, with_chunks));
    fill_cache(corpus, &Vec::from_iter(documents), with_chunks, make)
}

/// `make` gets the documents that the cache lacks, and returns the keys of their texts.
fn fill_cache(
    corpus: &dyn Corpus,
    documents: &[&Document],
    with_chunks: bool,
    make: impl FnOnce(&[&Document]) -> Result<Vec<Key>, ExportError>,
) -> Result<Vec<Key>, ExportError> {
    let mut keys: Vec<Key> = documents.iter().map(|document| text_key(corpus, document)).collect();
    let Some(cache) = corpus.cache() else { return Ok(keys) };
    let is_kept = cache.has(&keys, with_chunks.then(|| corpus.chunking().recipe))?;
    let missing: Vec<usize> = (0..keys.len()).filter(|at| !is_kept[*at]).collect();
    let due: Vec<&Document> = missing.iter().map(|at| documents[*at]).collect();
    missing.iter().zip(make(&due)?).for_each(|(at, key)| keys[*at] = key);
    Ok(keys)
}

fn make_texts(corpus: &dyn Corpus, documents: &[&Document], with_chunks: bool) -> Result<Vec<Key>, ExportError> {
    let texts = texts_of(corpus, documents)?;
    if with_chunks {
        chunks_of(corpus, documents, &texts)?;
    }
    Ok(texts.into_iter().map(|text| text.key).collect())
}

/// The hash of each document's title and text, or of its served bytes where it has no text. Uses all cores.
pub fn text_digests(corpus: &dyn Corpus, documents: &[Document]) -> Result<Vec<Digest>, ExportError> {
    let digest = |(KeyedText { text, .. }, document): (KeyedText, &&Document)| match text.state {
        TextState::Converted => digest_of(&text.title, &text.markdown),
        _ => document.body.sha256,
    };
    map_batches(&Vec::from_iter(documents), |batch| {
        Ok(texts_of(corpus, batch)?.into_iter().zip(batch).map(digest).collect())
    })
}

pub(crate) fn digest_of(title: &str, markdown: &str) -> Digest {
    Digest::of(format!("{title}\n{markdown}").as_bytes())
}

fn map_batches<T: Send>(
    documents: &[&Document],
    work: impl Fn(&[&Document]) -> Result<Vec<T>, ExportError> + Sync,
) -> Result<Vec<T>, ExportError> {
    let mut results = Vec::with_capacity(documents.len());
    let collect = |batch: Vec<T>| {
        results.extend(batch);
        Ok(())
    };
    for_each_batch(documents.iter().copied().map(Ok), |document| document.body.bytes, |batch| work(&batch), collect)?;
    Ok(results)
}

/// The text of each document. Bodies are loaded only where none was kept.
pub fn texts_of(corpus: &dyn Corpus, documents: &[&Document]) -> Result<Vec<KeyedText>, ExportError> {
    let keys: Vec<Key> = documents.iter().map(|document| text_key(corpus, document)).collect();
    let cache = corpus.cache().filter(|_| !keys.is_empty());
    let kept = cache.map_or(Ok(vec![None; keys.len()]), |cache| cache.texts(&keys))?;
    let missing: Vec<usize> = (0..keys.len()).filter(|at| kept[*at].is_none()).collect();
    let mut bodies = bodies_of(corpus, missing.iter().map(|at| documents[*at].body).collect())?;

    let mut texts = Vec::with_capacity(documents.len());
    for ((document, key), kept) in documents.iter().zip(keys).zip(kept) {
        texts.push(match kept {
            Some(text) => KeyedText { key, text },
            None => convert(corpus, document, &bodies.next().expect("each missing text has a body")?)?,
        });
    }
    if let Some(cache) = cache.filter(|_| !missing.is_empty()) {
        let fresh = missing.iter().map(|&at| (texts[at].key, documents[at].body.sha256, &texts[at].text));
        cache.keep_texts(&fresh.collect::<Vec<_>>())?;
    }
    Ok(texts)
}

/// The chunks of each document, given its text.
pub(crate) fn chunks_of(
    corpus: &dyn Corpus,
    documents: &[&Document],
    texts: &[KeyedText],
) -> Result<Vec<Vec<Chunk>>, ExportError> {
    let chunking = corpus.chunking();
    let keys = Vec::from_iter(texts.iter().map(|text| text.key));
    let cache = corpus.cache().filter(|_| !keys.is_empty());
    let kept = cache.map_or(Ok(vec![None; keys.len()]), |cache| cache.chunks(&keys, chunking.recipe))?;
    let missing: Vec<usize> = (0..keys.len()).filter(|at| kept[*at].is_none()).collect();
    let cut = |at: usize| chunking.chunker.chunks(&restore(&texts[at], documents[at]), &documents[at].url);
    let chunks = kept.into_iter().enumerate().map(|(at, kept)| kept.map_or_else(|| cut(at), Ok));
    let chunks: Vec<Vec<Chunk>> = chunks.collect::<Result<_, _>>()?;
    if let Some(cache) = cache.filter(|_| !missing.is_empty()) {
        cache.keep_chunks(&Vec::from_iter(missing.iter().map(|&at| (keys[at], &chunks[at][..]))), chunking.recipe)?;
    }
    Ok(chunks)
}

/// Names the text that a document has in this corpus.
pub fn text_key(corpus: &dyn Corpus, document: &Document) -> Key {
    let settled = corpus.cache().and_then(|cache| cache.settled(&document.url));
    settled.unwrap_or_else(|| Rules::of(corpus, document).key(document))
}

/// A text file as the formats with a file for each document write it: in its own syntax, but without what is hidden.
pub(crate) fn text_file<'a>(document: &'a Document, body: &'a [u8]) -> Cow<'a, str> {
    static NONE: Selectors = Selectors { select: Vec::new(), remove: Vec::new() };
    let text = as_written(Input { url: &document.url, content_type: &document.content_type, body, selectors: &NONE });
    match without_secrets(&text) {
        Cow::Owned(redacted) => redacted.into(),
        Cow::Borrowed(_) => text,
    }
}

/// What shapes a document's text, beside the document. Each rule is set only for the types that it can change.
#[derive(Default)]
struct Rules {
    selectors: Selectors,
    ocr: OcrRules,
    /// The tokens on a web page are public, and mostly examples.
    keeps_secrets: bool,
}

impl Rules {
    fn of(corpus: &dyn Corpus, document: &Document) -> Self {
        let unset = TextRules::default();
        let rules = corpus.seeds().get(document.seed).map_or(&unset, |seed| &seed.text);
        match Media::of(&document.content_type) {
            // A page that a source puts together has no furniture to look for.
            Media::Html if matches!(document.source, SourceKind::Jira | SourceKind::Confluence | SourceKind::Json) => {
                let select = vec!["body.pgtrawl-article".to_owned()];
                Self { selectors: Selectors { select, remove: rules.remove.clone() }, ..Self::default() }
            }
            Media::Html => Self {
                selectors: Selectors { select: rules.select.clone(), remove: rules.remove.clone() },
                keeps_secrets: matches!(document.source, SourceKind::Web | SourceKind::Rendered | SourceKind::Sso),
                ..Self::default()
            },
            Media::Pdf | Media::Mail | Media::Asset => {
                Self { ocr: OcrRules { images: false, ..rules.ocr.clone() }, ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    /// The source's title is part of it, since the chunks that are kept under the key repeat that.
    fn key(&self, Document { url, content_type, body, metadata, .. }: &Document) -> Key {
        let Self { selectors, ocr, keeps_secrets } = self;
        let document = (body.sha256, content_type, url, metadata.get("title"));
        Key::of(&serde_json::json!([converter(content_type), document, selectors, ocr, keeps_secrets]).to_string())
    }
}

fn convert(corpus: &dyn Corpus, document: &Document, body: &[u8]) -> Result<KeyedText, ExportError> {
    let rules = Rules::of(corpus, document);
    let input = Input { url: &document.url, content_type: &document.content_type, body, selectors: &rules.selectors };
    let Converted { mut conversion, pages, is_provisional } = scans::convert(corpus, document, input, &rules.ocr)?;
    if let Ok(text) = &mut conversion
        && !rules.keeps_secrets
    {
        text.redact();
    }
    let mut text = storable(conversion);
    text.metadata.extend(pages);
    let mut key = rules.key(document);
    // A run must be able to name this result, and the next lookup must not find it.
    if is_provisional || text.state == TextState::Interrupted {
        key = Key::of(&serde_json::json!([hex::encode(key.0), text.reason, text.metadata]).to_string());
    }
    Ok(KeyedText { key, text })
}

fn storable(conversion: Conversion) -> DocumentText {
    // Postgres holds no NUL. A space has the same length, so the outline's offsets stay true.
    let clean = |text: String| if text.contains('\0') { text.replace('\0', " ") } else { text };
    match conversion {
        Ok(mut text) => DocumentText {
            state: TextState::Converted,
            reason: None,
            title: clean(take(&mut text.title)),
            markdown: clean(take(&mut text.markdown)),
            metadata: take(&mut text.metadata).into_iter().map(|(name, value)| (name, clean(value))).collect(),
            outline: serde_json::to_string(&text).expect("strings and numbers serialize"),
        },
        Err(reason) => {
            let state = match reason {
                Unconvertible::Failed(failure) if failure.is_transient() => TextState::Interrupted,
                Unconvertible::Failed(_) => TextState::Failed,
                _ => TextState::Unconvertible,
            };
            DocumentText { state, reason: Some(reason.to_string()), ..DocumentText::default() }
        }
    }
}

/// A text without an outline has no anchors.
fn restore(kept: &KeyedText, document: &Document) -> Text {
    let mut title = printable(&without_secrets(kept.title(document)));
    title.truncate(title.floor_char_boundary(Text::MAX_TITLE_BYTES));
    Text { title, markdown: kept.text.markdown.clone(), ..serde_json::from_str(&kept.text.outline).unwrap_or_default() }
}
