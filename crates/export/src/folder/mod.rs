//! The output folder, changed so that an export can die at any moment.
//!
//! 1. A path goes into the journal before anything is written for it, so the next export can clear it up.
//! 2. A file at a free path is written in place, since no manifest lists it yet. Any other waits in the workshop.
//! 3. Committing deletes what is no longer wanted and renames what waited, the manifest last. It writes no data.
//!
//! Nothing is synced. A killed process loses no writes, and a file that a power cut left short is written again.

mod draft;
mod previous;
mod staging;
mod tree;

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use pgtrawl_model::BodyRef;

pub(crate) use draft::Draft;
pub(crate) use previous::Origin;
use previous::Previous;
use previous::previous_entries;
use staging::Staging;
pub(crate) use tree::Tree;

use crate::ExportError;
use crate::layout::{CHANGES, MANIFEST, RUN, is_ours};
use crate::manifest::Entry;
use crate::run_file::{Held, RunFile};

/// Fails early, before a crawl, when `out` cannot be created or written. Leaves no manifest.
pub fn check_writable(out: &Path) -> Result<(), ExportError> {
    let _lock = lock(out)?;
    previous_entries(out)?.try_for_each(|entry| entry.map(drop))?;
    Staging::open(out)?.0.close_if_unused()
}

/// The URLs that the manifest in `out` lists, if there is one.
pub fn held_urls(out: &Path) -> Result<HashSet<String>, ExportError> {
    previous_entries(out)?.map(|entry| Ok(entry?.row.url)).collect()
}

/// Creates the folder and locks it against other exports. Locking the directory itself leaves no lock file behind.
pub(crate) fn lock(root: &Path) -> Result<File, ExportError> {
    let locked = fs::create_dir_all(root).and_then(|()| File::open(root)).and_then(|root| root.lock().map(|()| root));
    locked.map_err(ExportError::writing(root))
}

/// A folder that this export has to itself. Any number of threads may write to it.
pub(crate) struct Folder {
    root: PathBuf,
    previous: Previous,
    staging: Staging,
    /// Finished files in the workshop, and where each belongs.
    waiting: Mutex<Vec<(PathBuf, String)>>,
    written: AtomicU64,
    /// Last, so that it is released last.
    _lock: File,
}

/// Counts of files.
pub(crate) struct Tally {
    pub(crate) written: u64,
    pub(crate) removed: u64,
}

impl Folder {
    pub(crate) fn open(root: &Path) -> Result<Self, ExportError> {
        let lock = lock(root)?;
        let mut previous = Previous::read(root)?;
        let (staging, interrupted) = Staging::open(root)?;
        // No manifest lists these. Left there, each would need room for a second copy until the commit.
        let mut tree = Tree::new(root);
        for path in interrupted.iter().filter(|path| is_ours(path) && !previous.lists(path)) {
            tree.remove(path)?;
        }
        previous.distrust(interrupted);
        let (waiting, written) = Default::default();
        Ok(Self { root: root.to_owned(), previous, staging, waiting, written, _lock: lock })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// None if it has no manifest.
    pub(crate) fn held(&self) -> Option<&Held> {
        self.previous.held.as_ref()
    }

    /// The last export's entries, by URL.
    pub(crate) fn entries(&self) -> Result<Box<dyn Iterator<Item = Result<Entry, ExportError>>>, ExportError> {
        let entries = previous_entries(&self.root)?;
        if self.previous.is_sorted {
            return Ok(Box::new(entries));
        }
        let mut entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
        entries.sort_by(|a, b| a.row.url.cmp(&b.row.url));
        entries.dedup_by(|a, b| a.row.url == b.row.url);
        Ok(Box::new(entries.into_iter().map(Ok)))
    }

    /// A way into the folder for one thread.
    pub(crate) fn tree(&self) -> Tree<'_> {
        Tree::new(&self.root)
    }

    /// Keeps the file at `path` if the last export made it from `origin` and it is still as it was.
    pub(crate) fn keep(&self, tree: &mut Tree, path: &str, origin: impl FnOnce() -> Origin) -> Option<BodyRef> {
        self.previous.intact(tree, path, origin).inspect(|_| self.previous.retain(path))
    }

    /// Why the last export found no text in the document at `url`.
    pub(crate) fn unconverted(&self, url: &str) -> Option<&str> {
        self.previous.unconverted(url)
    }

    /// Takes charge of `paths`. This must come before they are written.
    pub(crate) fn announce<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<(), ExportError> {
        self.staging.journal(paths.into_iter().filter(|path| !self.previous.is_journaled(path)))
    }

    /// Makes `path` hold `bytes` by the time of the commit.
    pub(crate) fn write(&self, tree: &mut Tree, path: &str, bytes: &[u8]) -> Result<(), ExportError> {
        if !self.previous.lists(path) && tree.create(path, bytes)? {
            self.previous.retain(path);
            self.written.fetch_add(1, Ordering::Relaxed);
            return Ok(());
        }
        let mut draft = self.draft()?;
        draft.write(bytes)?;
        self.install(tree, draft, path)
    }

    /// An empty file in the workshop.
    pub(crate) fn draft(&self) -> Result<Draft, ExportError> {
        self.staging.draft()
    }

    /// Moves `draft` to `path` at the commit.
    pub(crate) fn install(&self, tree: &mut Tree, draft: Draft, path: &str) -> Result<(), ExportError> {
        // A symbolic link is better refused now than halfway through the commit.
        tree.make_way(path)?;
        self.previous.retain(path);
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).push((draft.finish()?, path.to_owned()));
        self.written.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    pub(crate) fn commit(self, changes: Draft, run: Option<RunFile>, manifest: Draft) -> Result<Tally, ExportError> {
        let write_run = |run: RunFile| {
            let mut draft = self.draft()?;
            draft.write_line(&run)?;
            draft.finish()
        };
        let run = run.map(write_run).transpose()?;
        let changes = changes.finish()?;
        let manifest = manifest.finish()?;

        // Deleting comes first, as an old file may stand where a new directory belongs, or the other way round.
        let mut removed = 0;
        let mut emptied = HashSet::new();
        let mut tree = self.tree();
        for path in self.previous.unwanted() {
            removed += u64::from(tree.remove(path)?);
            emptied.extend(path.rsplit_once('/').map(|(directory, _)| directory));
        }
        emptied.into_iter().for_each(|directory| tree.prune(directory));

        for (draft, path) in self.waiting.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            tree.rename(draft, path)?;
        }
        tree.rename(&changes, CHANGES)?;
        match run {
            Some(run) => tree.rename(&run, RUN)?,
            None if RunFile::read(&self.root).is_some() => drop(tree.remove(RUN)?),
            None => {}
        }
        tree.rename(&manifest, MANIFEST)?;
        self.staging.close()?;
        Ok(Tally { written: self.written.load(Ordering::Relaxed), removed })
    }
}
