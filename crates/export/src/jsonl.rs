//! The lines of `documents.jsonl`.

use std::collections::BTreeMap;

use pgtrawl_model::{Digest, Document, Labels, SourceKind};
use serde::Serialize;

use crate::bundle::{Bundle, Note, Records};
use crate::layout::JSONL_BUNDLE;
use crate::text::{KeyedText, digest_of, texts_of};
use crate::{Corpus, ExportError, Format};

pub(crate) const BUNDLE: Bundle =
    Bundle { format: Format::Jsonl, path: JSONL_BUNDLE, content_type: "application/jsonl", header: Vec::new, encode };

/// One document with its text.
#[derive(Serialize)]
pub struct DocumentLine<'a> {
    url: &'a str,
    title: &'a str,
    sha256: Digest,
    bytes: u64,
    content_type: &'a str,
    source: SourceKind,
    metadata: BTreeMap<String, String>,
    labels: &'a Labels,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    aliases: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    unconverted: Option<&'a str>,
    markdown: &'a str,
}

impl<'a> DocumentLine<'a> {
    pub fn new(document: &'a Document, text: &'a KeyedText) -> Self {
        Self {
            url: &document.url,
            title: text.title(document),
            sha256: document.body.sha256,
            bytes: document.body.bytes,
            content_type: &document.content_type,
            source: document.source,
            aliases: &document.aliases,
            metadata: text.metadata(document),
            labels: &document.labels,
            unconverted: text.text.reason.as_deref(),
            markdown: &text.text.markdown,
        }
    }
}

fn encode(corpus: &dyn Corpus, documents: &[Document]) -> Result<Records, ExportError> {
    let mut records = Records::default();
    for (document, text) in documents.iter().zip(texts_of(corpus, &Vec::from_iter(documents))?) {
        let line = DocumentLine::new(document, &text);
        records.add_line(&line);
        records.notes.push(Note::new(&text.text, digest_of(line.title, line.markdown)));
    }
    Ok(records)
}
