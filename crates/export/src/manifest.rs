//! The rows of `manifest.jsonl`, and how to read them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use pgtrawl_model::{Digest, Document, ManifestRow, printable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{ExportError, Format};

/// A row, with what a later export needs in order to leave its file alone.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub(crate) row: ManifestRow,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) recipe: Option<String>,
    /// Why the document has no text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) unconverted: Option<String>,
}

/// A hash of all that shapes a document's output, apart from its URL and its served bytes.
pub(crate) fn recipe(format: Format, document: &Document) -> Option<String> {
    (format != Format::Raw).then(|| {
        let Document { content_type, source, metadata, aliases, .. } = document;
        let mut inputs = serde_json::json!([
            format.name(),
            pgtrawl_convert::converter(content_type),
            content_type,
            source,
            metadata
        ]);
        if let Some(inputs) = inputs.as_array_mut().filter(|_| format == Format::Jsonl) {
            inputs.extend(aliases.iter().map(|alias| alias.as_str().into()));
        }
        hex::encode(&Digest::of(inputs.to_string().as_bytes()).0[..8])
    })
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
