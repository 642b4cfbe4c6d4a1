//! The private Postgres: started by the first command that needs it, shared, and stopped by the last to leave.
//!
//! In the state folder, `start.lock` is held while the server starts or stops, and every user holds `users.lock`
//! shared. The kernel drops both when a process dies, so a server that outlives its users is simply adopted. One that
//! dies under its users is started again by the first of them that cannot connect.

mod binaries;
mod error;
mod home;
mod server;

use std::fs::{self, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pgtrawl_store::{Endpoint, StoreError};

pub use error::LocalError;
use error::at;
use home::Home;
use server::SUPERUSER;

/// A share in the running private server. Dropping the last one stops the server.
pub struct LocalPostgres {
    socket_folder: PathBuf,
    /// A file lock does not keep this process's threads apart. None once the share is given up.
    share: Arc<Mutex<Option<Share>>>,
}

struct Share {
    home: Home,
    binaries: Option<PathBuf>,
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
        let start_lock = lock("start.lock")?;
        let users_lock = lock("users.lock")?;
        start_lock.lock().and_then(|()| users_lock.lock_shared()).map_err(at(state_dir))?;
        let home = Home::open(state_dir)?;
        server::ensure_running(&home, binaries)?;
        start_lock.unlock().map_err(at(state_dir))?;
        let socket_folder = home.socket_folder();
        let share = Share { home, binaries: binaries.map(Path::to_owned), start_lock, users_lock };
        Ok(Self { socket_folder, share: Arc::new(Mutex::new(Some(share))) })
    }

    /// How to connect, for as long as this value lives.
    pub fn endpoint(&self) -> Result<Endpoint, StoreError> {
        let share = Arc::clone(&self.share);
        let restart =
            move || Ok(share.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map_or(Ok(()), Share::restart)?);
        Endpoint::private(&self.socket_folder, SUPERUSER, Arc::new(restart))
    }

    /// The same as a URL, for another program such as `psql`.
    pub fn url(&self) -> String {
        let folder = self.socket_folder.to_string_lossy();
        format!("postgres://{SUPERUSER}@{}:5432/postgres", utf8_percent_encode(&folder, NON_ALPHANUMERIC))
    }
}

impl Drop for LocalPostgres {
    fn drop(&mut self) {
        if let Some(share) = self.share.lock().unwrap_or_else(PoisonError::into_inner).take() {
            share.give_up();
        }
    }
}

impl Share {
    fn restart(&self) -> Result<(), LocalError> {
        // It would come up, and die again at the next write.
        self.home.check_space()?;
        self.start_lock.lock().map_err(at(&self.home.path))?;
        let running = server::ensure_running(&self.home, self.binaries.as_deref());
        self.start_lock.unlock().map_err(at(&self.home.path))?;
        running
    }

    fn give_up(self) {
        if self.start_lock.lock().is_ok() && self.users_lock.unlock().is_ok() && self.users_lock.try_lock().is_ok() {
            server::stop(&self.home);
        }
        // In this order, so that whoever starts next finds no user left.
        if let Err(error) = self.users_lock.unlock().and_then(|()| self.start_lock.unlock()) {
            tracing::warn!("cannot unlock the private database: {error}");
        }
    }
}
