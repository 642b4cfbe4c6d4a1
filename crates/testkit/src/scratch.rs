//! The temporary folder of a sandbox's commands, by which the programs that they start can be told from all others.

use std::fs;
use std::path::PathBuf;

use crate::Sandbox;

/// A `TMPDIR` of its own.
pub struct Scratch(PathBuf);

impl Sandbox {
    /// Gives later commands an empty `TMPDIR`.
    pub fn give_tmpdir(&mut self) -> Scratch {
        let folder = self.path("tmp");
        fs::create_dir(&folder).unwrap();
        self.set("TMPDIR", folder.to_str().unwrap());
        Scratch(folder)
    }
}

impl Scratch {
    /// Whether it holds a file, or any process works in it or names it on its command line.
    pub fn is_in_use(&self) -> bool {
        let uses_it = |process: PathBuf| {
            let arguments = fs::read(process.join("cmdline")).unwrap_or_default();
            String::from_utf8_lossy(&arguments).contains(self.0.to_str().unwrap())
                || fs::read_link(process.join("cwd")).is_ok_and(|folder| folder.starts_with(&self.0))
        };
        fs::read_dir(&self.0).unwrap().next().is_some()
            || fs::read_dir("/proc").unwrap().flatten().any(|process| uses_it(process.path()))
    }
}
