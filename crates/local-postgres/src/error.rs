//! Why the private Postgres is not available.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum LocalError {
    #[error(
        "found no {wanted} to run the private database with{place}; install it with `{install}`, or name its folder \
         with --postgres-bin, or give a server with --database-url"
    )]
    NotInstalled {
        wanted: String,
        /// Where the search was confined to, if it was.
        place: String,
        /// The command that installs it here.
        install: String,
    },
    #[error("cannot use {} for the private database: {cause}; choose a writable --state-dir", path.display())]
    Folder { path: PathBuf, cause: io::Error },
    #[error(
        "the disk is full under {}, where the private database is; free space there, then run the same command again",
        .0.display()
    )]
    DiskFull(PathBuf),
    #[error("the private Postgres did not {action}: {cause}; its log is {}", log.display())]
    Server {
        /// What it should have done.
        action: &'static str,
        /// The last that it said.
        cause: String,
        log: PathBuf,
    },
}

pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> LocalError {
    move |cause| match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => LocalError::DiskFull(path.to_owned()),
        _ => LocalError::Folder { path: path.to_owned(), cause },
    }
}
