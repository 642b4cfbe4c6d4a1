//! Changes for a caller that has no database: the folder is its memory.

use std::collections::HashMap;
use std::path::Path;

use pgtrawl_model::{Change, ChangeKind, Document};

use crate::ExportError;
use crate::folder::previous_entries;

/// The rows of `changes.jsonl` for `documents` against the manifest in `out`, by URL. Without one, all are added.
///
/// The earlier bodies are gone, so every change counts as a change of text.
pub fn changes_against_folder(documents: &[Document], out: &Path) -> Result<Vec<Change>, ExportError> {
    let mut before = HashMap::new();
    previous_entries(out, |entry| {
        let served = entry.row.served_sha256();
        before.insert(entry.row.url, served);
    })?;

    let row = |url, change| Change { url, change, text_changed: true, cause: None };
    let mut changes = Vec::new();
    for document in documents {
        match before.remove(&document.url) {
            None => changes.push(row(document.url.clone(), ChangeKind::Added)),
            Some(served) if served == document.body.sha256 => {}
            Some(_) => changes.push(row(document.url.clone(), ChangeKind::Changed)),
        }
    }
    changes.extend(before.into_keys().map(|url| row(url, ChangeKind::Removed)));
    changes.sort_unstable_by(|a, b| a.url.cmp(&b.url));
    Ok(changes)
}
