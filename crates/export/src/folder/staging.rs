//! The hidden directory of an unfinished export: its journal and its drafts.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use super::Draft;
use crate::ExportError;
use crate::layout::WORKSHOP;

const JOURNAL: &str = "journal";

/// Ends a line of the journal. No path holds it, so a line that a full disk cut short is never taken for a path.
const END_OF_PATH: char = '|';

pub(super) struct Staging {
    directory: PathBuf,
    journal: Mutex<File>,
    drafts: AtomicU64,
}

impl Staging {
    /// Also gives the paths that unfinished exports have journaled. They stay there until one finishes.
    pub(super) fn open(root: &Path) -> Result<(Self, Vec<String>), ExportError> {
        let directory = root.join(WORKSHOP);
        if let Some(link) = [directory.clone(), directory.join(JOURNAL)].into_iter().find(|path| path.is_symlink()) {
            return Err(ExportError::Symlink(link));
        }
        let (journal, lines) = open_journal(&directory).map_err(ExportError::writing(root))?;
        let staging = Self { directory, journal: Mutex::new(journal), drafts: AtomicU64::new(0) };
        staging.discard_drafts().map_err(ExportError::writing(&staging.directory))?;
        Ok((staging, lines.lines().filter_map(|line| line.strip_suffix(END_OF_PATH)).map(str::to_owned).collect()))
    }

    pub(super) fn journal<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<(), ExportError> {
        let lines: String = paths.into_iter().map(|path| format!("\n{path}{END_OF_PATH}")).collect();
        let mut journal = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        journal.write_all(lines.as_bytes()).map_err(ExportError::writing(&self.directory))
    }

    pub(super) fn draft(&self) -> Result<Draft, ExportError> {
        Draft::create(self.directory.join(self.drafts.fetch_add(1, Ordering::Relaxed).to_string()))
    }

    /// Forgets the journal, once the manifest tells the truth about every path in it.
    pub(super) fn close(&self) -> Result<(), ExportError> {
        fs::remove_dir_all(&self.directory).map_err(ExportError::writing(&self.directory))
    }

    pub(super) fn close_if_unused(&self) -> Result<(), ExportError> {
        let unused = fs::metadata(self.directory.join(JOURNAL)).is_ok_and(|journal| journal.len() == 0);
        if unused { self.close() } else { Ok(()) }
    }

    fn discard_drafts(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.directory)? {
            let entry = entry?;
            if entry.file_name() != JOURNAL {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

impl Drop for Staging {
    /// Gives the space back after a failure, which may well be a full disk. What stays, the next export removes.
    fn drop(&mut self) {
        let _ = self.discard_drafts();
        let _ = self.close_if_unused();
    }
}

fn open_journal(directory: &Path) -> io::Result<(File, String)> {
    fs::create_dir_all(directory)?;
    let mut journal = File::options().read(true).append(true).create(true).open(directory.join(JOURNAL))?;
    let mut lines = Vec::new();
    journal.read_to_end(&mut lines)?;
    Ok((journal, String::from_utf8_lossy(&lines).into_owned()))
}
