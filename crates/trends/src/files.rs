//! Files that readers see whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::error::TrendError;

/// Fails now rather than after the crawl.
pub(crate) fn check(path: &Path) -> Result<(), TrendError> {
    if path.file_name().is_none() || fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(TrendError::NotAFile(path.to_owned()));
    }
    draft_beside(path).map(drop).map_err(|cause| TrendError::Unwritable { path: path.to_owned(), cause })
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), TrendError> {
    let replace = |mut draft: NamedTempFile| {
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(path).map(drop)?)
    };
    draft_beside(path).and_then(replace).map_err(|cause| TrendError::Unwritable { path: path.to_owned(), cause })
}

/// Indented by two spaces, with a final newline.
pub(crate) fn pretty_json(value: &impl Serialize) -> Vec<u8> {
    format!("{:#}\n", serde_json::json!(value)).into_bytes()
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder_of(path))
}
