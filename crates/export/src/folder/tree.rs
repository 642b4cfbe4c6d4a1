//! File operations below the folder that never pass through a symbolic link.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use pgtrawl_model::Digest;
use sha2::{Digest as _, Sha256};

use crate::ExportError;

/// Takes relative paths of plain components. They mostly come sorted, so it remembers the last directory it checked.
pub(crate) struct Tree<'a> {
    root: &'a Path,
    /// A real directory, with a final slash.
    checked: String,
}

/// What stands between the root and a file.
enum Way {
    Clear,
    Missing,
    File,
    Symlink(PathBuf),
}

impl<'a> Tree<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root, checked: String::new() }
    }

    /// The metadata of the regular file at `path`.
    pub(super) fn file(&mut self, path: &str) -> Option<Metadata> {
        let Ok(Way::Clear) = self.walk(path, false) else { return None };
        fs::symlink_metadata(self.root.join(path)).ok().filter(Metadata::is_file)
    }

    /// The hash of a file that [`Tree::file`] found.
    pub(super) fn digest(&self, path: &str) -> io::Result<Digest> {
        let mut file = File::open(self.root.join(path))?;
        let mut hasher = Sha256::new();
        let mut buffer = [0; 1 << 16];
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(Digest(hasher.finalize().into())),
                length => hasher.update(&buffer[..length]),
            }
        }
    }

    /// Creates the directories above `path`. False if a file is in their way.
    pub(super) fn make_way(&mut self, path: &str) -> Result<bool, ExportError> {
        match self.walk(path, true).map_err(|cause| ExportError::writing(&self.root.join(path))(cause))? {
            Way::Clear => Ok(true),
            Way::Missing | Way::File => Ok(false),
            Way::Symlink(link) => Err(ExportError::Symlink(link)),
        }
    }

    /// Writes a new file. False if something is in its way.
    pub(super) fn create(&mut self, path: &str, bytes: &[u8]) -> Result<bool, ExportError> {
        if !self.make_way(path)? {
            return Ok(false);
        }
        let target = self.root.join(path);
        match File::create_new(&target).and_then(|mut file| file.write_all(bytes)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            written => written.map(|()| true).map_err(ExportError::writing(&target)),
        }
    }

    pub(super) fn rename(&mut self, draft: &Path, path: &str) -> Result<(), ExportError> {
        // If a file is still in the way, renaming says so.
        self.make_way(path)?;
        let target = self.root.join(path);
        fs::rename(draft, &target).map_err(ExportError::writing(&target))
    }

    /// Deletes the regular file at `path`. False if there is none.
    pub(super) fn remove(&mut self, path: &str) -> Result<bool, ExportError> {
        if self.file(path).is_none() {
            return Ok(false);
        }
        let target = self.root.join(path);
        fs::remove_file(&target).map(|()| true).map_err(ExportError::writing(&target))
    }

    /// Deletes `directory` and those above it, as far as they are empty.
    pub(super) fn prune(&mut self, directory: &str) {
        if let Ok(Way::Clear | Way::Missing) = self.walk(&format!("{directory}/"), false) {
            for directory in Path::new(directory).ancestors().take_while(|path| !path.as_os_str().is_empty()) {
                if fs::remove_dir(self.root.join(directory)).is_err_and(|error| error.kind() != ErrorKind::NotFound) {
                    break;
                }
            }
        }
        self.checked.clear();
    }

    fn walk(&mut self, path: &str, create: bool) -> io::Result<Way> {
        for (slash, _) in path.match_indices('/') {
            if self.checked.starts_with(&path[..=slash]) {
                continue;
            }
            let directory = self.root.join(&path[..slash]);
            let mut found = fs::symlink_metadata(&directory);
            if create && found.is_err() {
                found = match fs::create_dir(&directory) {
                    // Another thread may have been faster.
                    Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                    _ => fs::symlink_metadata(&directory),
                };
            }
            match found {
                Ok(found) if found.is_dir() => path[..=slash].clone_into(&mut self.checked),
                Ok(found) if found.is_symlink() => return Ok(Way::Symlink(directory)),
                Ok(_) => return Ok(Way::File),
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Way::Missing),
                Err(error) => return Err(error),
            }
        }
        Ok(Way::Clear)
    }
}
