//! What earlier exports left in the folder.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use pgtrawl_model::{BodyRef, Digest, Key};

use super::Tree;
use crate::ExportError;
use crate::layout::{MANIFEST, is_ours};
use crate::manifest::{Entry, read_rows};
use crate::run_file::{Held, RunFile, SetDigest};

/// A hash of all that went into a file: each of its documents, and the recipe for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Origin([u8; 16]);

impl Origin {
    /// This origin with one more document.
    pub(crate) fn and(self, url: &str, served: Digest, recipe: Option<&str>) -> Self {
        Self(Key::of(&format!("{} {served} {} {url}", hex::encode(self.0), recipe.unwrap_or_default())).0)
    }
}

/// A file of the last manifest. It is kept small, since all of them are in memory.
struct Listed {
    content: BodyRef,
    origin: Origin,
}

#[derive(Default)]
struct Known {
    /// Absent where an export that never finished may have touched the file.
    listed: Option<Listed>,
    is_in_manifest: bool,
    retained: AtomicBool,
}

/// The paths that earlier exports are answerable for.
pub(super) struct Previous {
    paths: HashMap<Box<str>, Known>,
    /// Why documents had no text, by URL.
    unconverted: HashMap<String, String>,
    manifest_written: Option<SystemTime>,
    pub(super) held: Option<Held>,
    /// Somebody may have edited the manifest.
    pub(super) is_sorted: bool,
}

impl Previous {
    pub(super) fn read(root: &Path) -> Result<Self, ExportError> {
        let mut paths = HashMap::<Box<str>, Known>::new();
        let mut reasons = HashMap::new();
        let mut digest = SetDigest::default();
        let mut last_url = String::new();
        let mut is_sorted = true;
        for entry in previous_entries(root)? {
            let Entry { row, recipe, unconverted, .. } = entry?;
            digest.add(&row.url, row.served_sha256());
            is_sorted &= last_url < row.url;
            last_url.clone_from(&row.url);
            if is_ours(&row.path) {
                let content = BodyRef { sha256: row.sha256, bytes: row.bytes };
                let known = paths.entry(row.path.as_str().into()).or_default();
                known.is_in_manifest = true;
                let listed = known.listed.get_or_insert(Listed { content, origin: Origin::default() });
                listed.origin = listed.origin.and(&row.url, row.served_sha256(), recipe.as_deref());
                reasons.extend(unconverted.map(|reason| (row.url, reason)));
            }
        }
        let manifest_written = root.join(MANIFEST).metadata().and_then(|manifest| manifest.modified()).ok();
        let digest = digest.finish();
        // An export that was killed between the two files has left a run.json that is not the manifest's.
        let run = RunFile::read(root).filter(|file| file.digest == digest).map(|file| file.run);
        let held = manifest_written.map(|_| Held { run, digest });
        Ok(Self { paths, unconverted: reasons, manifest_written, held, is_sorted })
    }

    /// Takes on `paths` without believing anything about their content.
    pub(super) fn distrust(&mut self, paths: Vec<String>) {
        for path in paths.into_iter().filter(|path| is_ours(path)) {
            self.paths.entry(path.into()).or_default().listed = None;
        }
    }

    pub(super) fn is_journaled(&self, path: &str) -> bool {
        self.paths.get(path).is_some_and(|known| known.listed.is_none())
    }

    pub(super) fn lists(&self, path: &str) -> bool {
        self.paths.get(path).is_some_and(|known| known.is_in_manifest)
    }

    pub(super) fn unconverted(&self, url: &str) -> Option<&str> {
        self.unconverted.get(url).map(String::as_str)
    }

    /// The file at `path`, if it was made from `origin` and nobody has changed it since.
    pub(super) fn intact(&self, tree: &mut Tree, path: &str, origin: impl FnOnce() -> Origin) -> Option<BodyRef> {
        let listed = self.paths.get(path)?.listed.as_ref().filter(|listed| listed.origin == origin())?;
        let file = tree.file(path).filter(|file| file.len() == listed.content.bytes)?;
        // Only a file as young as the manifest is worth reading.
        let untouched = file.modified().ok().zip(self.manifest_written).is_some_and(|(file, manifest)| file < manifest);
        (untouched || tree.digest(path).ok()? == listed.content.sha256).then_some(listed.content)
    }

    /// Saves `path` from being [`Previous::unwanted`].
    pub(super) fn retain(&self, path: &str) {
        if let Some(known) = self.paths.get(path) {
            known.retained.store(true, Ordering::Relaxed);
        }
    }

    /// Sorted, so that each directory is visited once.
    pub(super) fn unwanted(&self) -> BTreeSet<&str> {
        let unwanted = self.paths.iter().filter(|(_, known)| !known.retained.load(Ordering::Relaxed));
        unwanted.map(|(path, _)| &**path).collect()
    }
}

/// The rows of the folder's manifest, if it has one. Damaged lines are skipped, unless there are only such.
pub(super) fn previous_entries(
    root: &Path,
) -> Result<impl Iterator<Item = Result<Entry, ExportError>> + use<>, ExportError> {
    let path = root.join(MANIFEST);
    let rows = match read_rows(&path) {
        Err(ExportError::Read { cause, .. }) if cause.kind() == ErrorKind::NotFound => None,
        rows => Some(rows?),
    };
    let mut rows = rows.into_iter().flatten().peekable();
    let has_lines = rows.peek().is_some();
    let mut entries = rows.filter(|row| !matches!(row, Err(ExportError::BadRow { .. }))).peekable();
    if has_lines && entries.peek().is_none() { Err(ExportError::ForeignManifest(path)) } else { Ok(entries) }
}
