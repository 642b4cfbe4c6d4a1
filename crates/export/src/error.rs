//! Why an export stops.

use std::io;
use std::path::{Path, PathBuf};

use pgtrawl_model::{CorruptBody, causes};

/// Whatever a corpus fails with.
pub type CorpusError = Box<dyn std::error::Error + Send + Sync>;

/// Why an export, or the reading of one, stopped. Each message includes its cause.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("cannot read the corpus: {}", causes(.0.as_ref()))]
    Corpus(CorpusError),
    #[error(transparent)]
    CorruptBody(#[from] CorruptBody),
    #[error("cannot write {path}: {cause}; put that right or choose another --out, then run the command again")]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot read {path}: {cause}; check its name and permissions")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path}:{line}: {reason}; give a manifest.jsonl that pgtrawl wrote")]
    BadRow {
        path: PathBuf,
        /// Counted from 1.
        line: u64,
        /// What is wrong with the line.
        reason: String,
    },
    #[error("{0} is not a manifest of pgtrawl's; move it away or choose another --out")]
    ForeignManifest(PathBuf),
    #[error("{0} is a symbolic link, and pgtrawl writes through none; remove it or choose another --out")]
    Symlink(PathBuf),
    #[error("{0} is not the archi export of the corpus as it is now; export again with --format archi")]
    Outdated(PathBuf),
    #[error("cannot update archi's documents table: {}", causes(.0.as_ref()))]
    ArchiTable(CorpusError),
    #[error(transparent)]
    Converter(#[from] pgtrawl_convert::ProcessError),
    #[error(transparent)]
    Tokenizer(#[from] pgtrawl_convert::TokenizerError),
}

impl From<CorpusError> for ExportError {
    fn from(error: CorpusError) -> Self {
        Self::Corpus(error)
    }
}

impl ExportError {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Read { path: path.to_owned(), cause }
    }
}
