//! The rows of `manifest.jsonl`, and how to read them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use pgtrawl_model::{Digest, Document, DocumentText, Labels, ManifestRow, TextState, printable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::corpus::Corpus;
use crate::text::{UNREAD_PAGES, text_key};
use crate::{ExportError, Format};

/// A row, with what a later export needs in order to leave its file alone, and to tell what changed.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub(crate) row: ManifestRow,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) recipe: Option<String>,
    /// Why the document has no text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) unconverted: Option<String>,
    /// In a file of many documents, the hash of this one's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) text_digest: Option<Digest>,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub(crate) labels: Labels,
}

/// A hash of all that shapes a document's output, apart from its URL and its served bytes.
pub(crate) fn recipe(corpus: &dyn Corpus, format: Format, document: &Document) -> Option<String> {
    (format != Format::Raw).then(|| {
        let Document { content_type, source, metadata, aliases, .. } = document;
        let text = format.needs_text().then(|| text_key(corpus, document).0);
        let chunks = (format == Format::Chunks).then(|| corpus.chunking().recipe.0);
        // A file of one document does not name them.
        let aliases = matches!(format, Format::Jsonl | Format::Chunks | Format::Warc).then_some(aliases);
        let labels = &document.labels;
        let inputs = serde_json::json!([format.name(), text, chunks, content_type, source, metadata, labels, aliases]);
        hex::encode(&Digest::of(inputs.to_string().as_bytes()).0[..8])
    })
}

/// Whether a file made from `text` may be kept. If not, its entry gets no recipe, and the next export tries again.
pub(crate) fn is_lasting(text: &DocumentText) -> bool {
    text.state != TextState::Interrupted && !text.metadata.contains_key(UNREAD_PAGES)
}

/// Streams a manifest's rows in the file's order. A byte order mark, CRLF and blank lines are accepted.
pub fn read_manifest(
    path: &Path,
) -> Result<impl Iterator<Item = Result<ManifestRow, ExportError>> + use<>, ExportError> {
    read_rows(path)
}

pub(crate) fn read_rows<T: DeserializeOwned>(
    path: &Path,
) -> Result<impl Iterator<Item = Result<T, ExportError>> + use<T>, ExportError> {
    let file = File::open(path).map_err(ExportError::reading(path))?;
    let path = path.to_owned();
    let lines = BufReader::with_capacity(1 << 16, file).split(b'\n');
    // A read error would otherwise repeat for ever.
    let lines = lines.scan(false, |failed, line| (!std::mem::replace(failed, line.is_err())).then_some(line));
    Ok(lines.zip(1..).filter_map(move |(line, number)| match line {
        Ok(line) => {
            let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            let bad_row = |error| ExportError::BadRow { path: path.clone(), line: number, reason: reason(&error) };
            (!json.is_empty()).then(|| serde_json::from_slice(json).map_err(bad_row))
        }
        Err(cause) => Some(Err(ExportError::reading(&path)(cause))),
    }))
}

/// The parser's message without its position, whose line is always 1.
fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    printable(message.rsplit_once(" at line ").map_or(&message, |(reason, _)| reason))
}
