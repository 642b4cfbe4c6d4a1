//! One export, from the corpus to the manifest.

use std::path::Path;

use crate::bundle::write_bundle;
use crate::corpus::all_changes;
use crate::files::write_files;
use crate::folder::{Draft, Folder};
use crate::manifest::Entry;
use crate::{Corpus, ExportError, Format, jsonl, warc};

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
    let mut exported = Exported::default();

    let mut changes = folder.draft()?;
    all_changes(corpus).try_for_each(|change| changes.write_line(&change?))?;

    let mut manifest = folder.draft()?;
    let list = |entry| exported.list(entry, &mut manifest);
    match format {
        Format::Raw | Format::Markdown | Format::Archi => write_files(corpus, format, &folder, list),
        Format::Jsonl => write_bundle(corpus, &jsonl::BUNDLE, &folder, list),
        Format::Warc => write_bundle(corpus, &warc::BUNDLE, &folder, list),
    }?;

    let tally = folder.commit(changes, manifest)?;
    Ok(Exported { written: tally.written, removed: tally.removed, ..exported })
}

impl Exported {
    fn list(&mut self, entry: Entry, manifest: &mut Draft) -> Result<(), ExportError> {
        manifest.write_line(&entry)?;
        self.documents += 1;
        self.unconverted.extend(entry.unconverted.map(|reason| Unconverted { url: entry.row.url, reason }));
        Ok(())
    }
}
