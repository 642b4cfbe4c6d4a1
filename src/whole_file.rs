//! Files that readers see whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::exit::Error;

/// Fails now rather than after the crawl.
pub(crate) fn check(path: &Path) -> Result<(), Error> {
    if path.file_name().is_none() || fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(Error::Usage(format!("{} is not a regular file; choose another path", path.display())));
    }
    let folder = folder_of(path);
    let probe = fs::create_dir_all(folder).and_then(|()| {
        let draft = draft_of(path);
        File::create_new(&draft).and_then(|_| fs::remove_file(&draft))
    });
    probe.map_err(|cause| unwritable(path, &cause))
}

/// Replaces `path` by a rename.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let draft = draft_of(path);
    let replace = || {
        fs::create_dir_all(folder_of(path))?;
        let mut file = File::create_new(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    replace().map_err(|cause| {
        let _ = fs::remove_file(&draft);
        unwritable(path, &cause)
    })
}

/// Indented by two spaces, with a final newline.
pub(crate) fn pretty_json(value: &impl Serialize) -> Vec<u8> {
    format!("{:#}\n", serde_json::json!(value)).into_bytes()
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.tmp", uuid::Uuid::new_v4()))
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::Failed(format!("cannot write {}: {cause}; make room there, or choose another folder", path.display()))
}
