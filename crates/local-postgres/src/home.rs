//! The server's own folder, and the account that it runs under.
//!
//! Postgres refuses to run as root, and another account cannot pass a 0700 parent such as root's home. A socket's path
//! also ends at 107 bytes. On Linux one trick solves both: reach the folder through an open descriptor,
//! `/proc/self/fd/N`.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::error::{LocalError, at};

const NOBODY: u32 = 65534;
/// Leaves room for the socket's own name.
const LONGEST_SOCKET_FOLDER: usize = 85;
/// Two segments of the write-ahead log. With less, Postgres is about to fail or has.
const MIN_FREE_BYTES: u64 = 32 << 20;

pub(crate) struct Home {
    pub(crate) path: PathBuf,
    pub(crate) log: PathBuf,
    handle: File,
    /// The user and group to become, when we are root.
    account: Option<(u32, u32)>,
}

impl Home {
    pub(crate) fn open(state_dir: &Path) -> Result<Self, LocalError> {
        let state_dir = fs::canonicalize(state_dir).map_err(at(state_dir))?;
        let path = state_dir.join("postgres");
        let open = || {
            fs::DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
            // The folder often sits in a checkout.
            fs::write(state_dir.join(".gitignore"), "*\n")?;
            let handle = File::open(&path)?;
            let is_root = rustix::process::geteuid().is_root();
            if is_root && handle.metadata()?.uid() == 0 {
                hand_over(&path)?;
            }
            let owner = handle.metadata()?;
            Ok((handle, is_root.then(|| (owner.uid(), owner.gid()))))
        };
        let (handle, account) = open().map_err(at(&path))?;
        Ok(Self { path, log: state_dir.join("postgres.log"), handle, account })
    }

    /// The folder of the server's socket, as this process and its children can reach it.
    pub(crate) fn socket_folder(&self) -> PathBuf {
        if self.path.as_os_str().len() > LONGEST_SOCKET_FOLDER && has_proc() {
            format!("/proc/{}/fd/{}", std::process::id(), self.handle.as_raw_fd()).into()
        } else {
            self.path.clone()
        }
    }

    /// A server on a full disk cannot even log why it died.
    pub(crate) fn check_space(&self) -> Result<(), LocalError> {
        let disk = rustix::fs::fstatvfs(&self.handle).map_err(|error| at(&self.path)(error.into()))?;
        let is_full = disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < MIN_FREE_BYTES;
        if is_full { Err(LocalError::DiskFull(self.path.clone())) } else { Ok(()) }
    }

    /// Runs a Postgres program. `arguments` is given this folder's path as that program can reach it.
    pub(crate) fn spawn(&self, program: &Path, arguments: impl FnOnce(&str) -> Vec<String>) -> io::Result<Child> {
        // Unlike ours, a duplicate stays open across exec.
        let inherited = rustix::io::dup(&self.handle)?;
        let folder = if has_proc() {
            format!("/proc/self/fd/{}", inherited.as_raw_fd())
        } else {
            self.path.display().to_string()
        };
        let log = File::create(&self.log)?;
        let mut command = Command::new(program);
        command.args(arguments(&folder)).current_dir("/").env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C");
        // Its own process group keeps Ctrl-C from reaching it before we have handed back our jobs.
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
        if let Some((user, group)) = self.account {
            command.uid(user).gid(group);
        }
        command.spawn()
    }
}

/// Gives a tree to `nobody`. It may be a copy that root made of an earlier one.
fn hand_over(path: &Path) -> io::Result<()> {
    if path.is_symlink() {
        return Ok(());
    }
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| hand_over(&entry?.path()))?;
    }
    chown(path, Some(NOBODY), Some(NOBODY))
}

fn has_proc() -> bool {
    Path::new("/proc/self/fd").is_dir()
}
