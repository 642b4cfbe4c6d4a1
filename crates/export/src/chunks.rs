//! The lines of `chunks.jsonl`.

use pgtrawl_convert::Chunk;
use pgtrawl_model::{Digest, Document, Labels};
use serde::Serialize;

use crate::bundle::{Bundle, Note, Records};
use crate::layout::CHUNKS_BUNDLE;
use crate::text::{chunks_of, texts_of};
use crate::{Corpus, ExportError, Format};

pub(crate) const BUNDLE: Bundle =
    Bundle { format: Format::Chunks, path: CHUNKS_BUNDLE, content_type: "application/jsonl", header: Vec::new, encode };

#[derive(Serialize)]
struct Line<'a> {
    url: &'a str,
    #[serde(flatten)]
    chunk: &'a Chunk,
    labels: &'a Labels,
}

fn encode(corpus: &dyn Corpus, documents: &[Document]) -> Result<Records, ExportError> {
    let mut records = Records::default();
    let documents = Vec::from_iter(documents);
    let texts = texts_of(corpus, &documents)?;
    for ((document, text), chunks) in documents.iter().zip(&texts).zip(chunks_of(corpus, &documents, &texts)?) {
        let Document { url, labels, .. } = document;
        chunks.iter().for_each(|chunk| records.add_line(&Line { url, chunk, labels }));
        let ids: String = chunks.iter().map(|chunk| format!("{}{}", chunk.id, chunk.embed_sha256)).collect();
        records.notes.push(Note::new(&text.text, Digest::of(ids.as_bytes())));
    }
    Ok(records)
}
