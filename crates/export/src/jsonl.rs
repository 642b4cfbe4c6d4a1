//! The lines of `documents.jsonl`.

use std::collections::BTreeMap;

use pgtrawl_model::{Digest, Document, SourceKind};
use serde::Serialize;

use crate::bundle::{Bundle, Records};
use crate::layout::JSONL_BUNDLE;
use crate::text::{texts_of, title_of};
use crate::{Corpus, ExportError, Format};

pub(crate) const BUNDLE: Bundle =
    Bundle { format: Format::Jsonl, path: JSONL_BUNDLE, content_type: "application/jsonl", header: Vec::new, encode };

#[derive(Serialize)]
struct Line<'a> {
    url: &'a str,
    title: &'a str,
    sha256: Digest,
    bytes: u64,
    content_type: &'a str,
    source: SourceKind,
    metadata: &'a BTreeMap<String, String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    aliases: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    unconverted: Option<&'a str>,
    markdown: &'a str,
}

fn encode(corpus: &dyn Corpus, documents: &[Document]) -> Result<Records, ExportError> {
    let mut records = Records::default();
    let conversions = texts_of(corpus, &documents.iter().collect::<Vec<_>>())?;
    for (document, conversion) in documents.iter().zip(conversions) {
        let unconverted = conversion.as_ref().err().map(ToString::to_string);
        let text = conversion.unwrap_or_default();
        let line = Line {
            url: &document.url,
            title: title_of(document, &text),
            sha256: document.body.sha256,
            bytes: document.body.bytes,
            content_type: &document.content_type,
            source: document.source,
            metadata: &document.metadata,
            aliases: &document.aliases,
            unconverted: unconverted.as_deref(),
            markdown: &text.markdown,
        };
        serde_json::to_writer(&mut records.bytes, &line).expect("strings and numbers serialize");
        records.bytes.push(b'\n');
        records.unconverted.extend(unconverted.map(|reason| (document.url.clone(), reason)));
    }
    Ok(records)
}
