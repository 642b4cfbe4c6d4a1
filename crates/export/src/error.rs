//! Why an export stops.

use std::io;
use std::path::{Path, PathBuf};

use pgtrawl_model::{CorruptBody, causes};

use crate::CorpusError;

/// Why an export, or the reading of one, stopped. Each message includes its cause.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The corpus did not answer.
    #[error("cannot read the corpus: {}", causes(.0.as_ref()))]
    Corpus(CorpusError),
    /// The corpus holds a damaged body.
    #[error(transparent)]
    CorruptBody(#[from] CorruptBody),
    /// The file system refused a change.
    #[error("cannot write {path}: {cause}; put that right or choose another --out, then run the command again")]
    Write {
        /// What was being changed.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A file could not be read.
    #[error("cannot read {path}: {cause}; check its name and permissions")]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A line of a manifest is no row.
    #[error("{path}:{line}: {reason}; give a manifest.jsonl that pgtrawl wrote")]
    BadRow {
        /// The manifest.
        path: PathBuf,
        /// Counted from 1.
        line: u64,
        /// What is wrong with the line.
        reason: String,
    },
    /// The folder holds another program's manifest.
    #[error("{0} is not a manifest of pgtrawl's; move it away or choose another --out")]
    ForeignManifest(PathBuf),
    /// A symbolic link stands where a directory belongs.
    #[error("{0} is a symbolic link, and pgtrawl writes through none; remove it or choose another --out")]
    Symlink(PathBuf),
    /// The folder is not an archi export of this corpus.
    #[error("{0} is not the archi export of the corpus as it is now; export again with --format archi")]
    Outdated(PathBuf),
    /// The receiver of archi's rows failed.
    #[error("cannot update archi's documents table: {}", causes(.0.as_ref()))]
    ArchiTable(CorpusError),
    /// The process that reads a PDF could not be run.
    #[error("cannot run a process to read a PDF: {0}; check the limits on memory and processes, then export again")]
    PdfProcess(io::Error),
}

impl ExportError {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Read { path: path.to_owned(), cause }
    }
}
