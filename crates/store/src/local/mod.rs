//! The private Postgres: started by the first command that needs it, shared, and stopped by the last to leave.
//!
//! In the state folder, `start.lock` is held while the server starts or stops, and every user holds `users.lock`
//! shared. The kernel drops both when a process dies, so a server that outlives its users is simply adopted.

mod binaries;
mod home;
mod server;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::{Endpoint, StoreError};
use home::Home;

const SUPERUSER: &str = "pgtrawl";

/// Why the private Postgres is not available.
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
    #[error("the private Postgres did not {action}: {cause}; its log is {}", log.display())]
    Server {
        /// What it should have done.
        action: &'static str,
        /// The last that it said.
        cause: String,
        log: PathBuf,
    },
}

/// A share in the running private server. Dropping the last one stops the server.
pub struct LocalPostgres {
    home: Home,
    start_lock: File,
    users_lock: File,
}

impl LocalPostgres {
    /// Starts or adopts the server whose data is under `state_dir`, creating it the first time. This blocks.
    pub fn start(state_dir: &Path, binaries: Option<&Path>) -> Result<Self, LocalError> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(state_dir).map_err(at(state_dir))?;
        let lock = |name| {
            let path = state_dir.join(name);
            File::options().create(true).append(true).open(&path).map_err(at(&path))
        };
        let (start_lock, users_lock) = (lock("start.lock")?, lock("users.lock")?);
        start_lock.lock().and_then(|()| users_lock.lock_shared()).map_err(at(state_dir))?;
        let home = Home::open(state_dir)?;
        server::ensure_running(&home, binaries)?;
        start_lock.unlock().map_err(at(state_dir))?;
        Ok(Self { home, start_lock, users_lock })
    }

    /// How to connect, for as long as this value lives.
    pub fn endpoint(&self) -> Result<Endpoint, StoreError> {
        Endpoint::socket(&self.home.socket_folder(), SUPERUSER)
    }

    /// The same as a URL, for another program such as `psql`.
    pub fn url(&self) -> String {
        let folder = self.home.socket_folder();
        let host = percent_encoding::utf8_percent_encode(&folder.to_string_lossy(), percent_encoding::NON_ALPHANUMERIC)
            .to_string();
        format!("postgres://{SUPERUSER}@{host}:5432/postgres")
    }
}

impl Drop for LocalPostgres {
    fn drop(&mut self) {
        if self.start_lock.lock().is_ok() && self.users_lock.unlock().is_ok() && self.users_lock.try_lock().is_ok() {
            server::stop(&self.home);
        }
        // In this order, so that whoever starts next finds no user left.
        let _ = self.users_lock.unlock().and_then(|()| self.start_lock.unlock());
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> LocalError {
    move |cause| LocalError::Folder { path: path.to_owned(), cause }
}
