//! One export, from the corpus to the manifest.

use std::path::Path;

use crate::bundle::write_bundle;
use crate::changes::{ChangeLog, ChangeTally};
use crate::corpus::Basis;
use crate::files::write_files;
use crate::folder::Folder;
use crate::manifest::Entry;
use crate::run_file::{Held, RunFile, SetDigest};
use crate::{Corpus, ExportError, Format, chunks, jsonl, warc};

/// What an export did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exported {
    /// Rows of the manifest.
    pub documents: u64,
    /// Files that were written, not counting the manifest and the changes.
    pub written: u64,
    /// Files of earlier exports that were deleted.
    pub removed: u64,
    /// Documents that should have become text and could not, by URL.
    pub unconverted: Vec<Unconverted>,
    pub changes: ChangeTally,
    /// What the folder held, if that was neither this run nor the one before it.
    pub replaced: Option<Held>,
}

/// A document that was kept as it was served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unconverted {
    pub url: String,
    /// Printable text for a person.
    pub reason: String,
}

/// Brings `out` up to date with `corpus`, after waiting for any other export to the same folder.
pub fn export(corpus: &dyn Corpus, format: Format, out: &Path) -> Result<Exported, ExportError> {
    let folder = Folder::open(out)?;
    let basis = corpus.history().map_or(Ok(Basis::Folder), |history| history.basis(folder.held()))?;
    let mut exported =
        Exported { replaced: folder.held().filter(|_| basis == Basis::Folder).cloned(), ..Exported::default() };

    let mut changes = ChangeLog::new(corpus, &folder, basis)?;
    let mut manifest = folder.draft()?;
    let mut digest = SetDigest::default();
    let list = |entry: Entry| {
        manifest.write_line(&entry)?;
        changes.add(&entry)?;
        digest.add(&entry.row.url, entry.row.served_sha256());
        exported.documents += 1;
        exported.unconverted.extend(entry.unconverted.map(|reason| Unconverted { url: entry.row.url, reason }));
        Ok(())
    };
    match format {
        Format::Raw | Format::Markdown | Format::Archi => write_files(corpus, format, &folder, list),
        Format::Jsonl => write_bundle(corpus, &jsonl::BUNDLE, &folder, list),
        Format::Chunks => write_bundle(corpus, &chunks::BUNDLE, &folder, list),
        Format::Warc => write_bundle(corpus, &warc::BUNDLE, &folder, list),
    }?;

    let (changes, change_tally) = changes.finish()?;
    let run = corpus.history().map(|history| RunFile { run: history.run().clone(), digest: digest.finish() });
    let tally = folder.commit(changes, run, manifest)?;
    Ok(Exported { written: tally.written, removed: tally.removed, changes: change_tally, ..exported })
}
