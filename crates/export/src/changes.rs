//! `changes.jsonl`: a merge, by URL, of the run's changes, the folder's old manifest and its new one.

use std::collections::HashMap;
use std::iter::{self, Peekable};

use pgtrawl_model::{Change, ChangeKind, Digest, Key};
use serde::Deserialize;

use crate::corpus::{Basis, Corpus, all_changes};
use crate::error::ExportError;
use crate::folder::{Draft, Folder};
use crate::layout::{JSONL_BUNDLE, is_bundle};
use crate::manifest::{Entry, read_rows};
use crate::text::digest_of;

type Rows<'a, T> = Peekable<Box<dyn Iterator<Item = Result<T, ExportError>> + 'a>>;

/// The rows of `changes.jsonl`, by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeTally {
    pub added: u64,
    pub changed: u64,
    pub removed: u64,
}

/// How the folder changes at one URL.
#[derive(Clone, Copy)]
struct Difference {
    kind: ChangeKind,
    /// None where the manifests cannot tell.
    has_other_text: Option<bool>,
}

pub(crate) struct ChangeLog<'a> {
    corpus: &'a dyn Corpus,
    folder: &'a Folder,
    basis: Basis,
    noted: Rows<'a, Change>,
    held: Rows<'a, Entry>,
    /// Read only for a manifest that has no digests of its own.
    old_texts: Option<HashMap<Key, Digest>>,
    draft: Draft,
    tally: ChangeTally,
}

impl<'a> ChangeLog<'a> {
    pub(crate) fn new(corpus: &'a dyn Corpus, folder: &'a Folder, basis: Basis) -> Result<Self, ExportError> {
        let noted: Box<dyn Iterator<Item = _>> = Box::new(corpus.history().into_iter().flat_map(all_changes));
        let held = if basis == Basis::History { Box::new(iter::empty()) } else { folder.entries()? };
        let noted = noted.peekable();
        let held = held.peekable();
        let tally = ChangeTally::default();
        Ok(Self { corpus, folder, basis, noted, held, old_texts: None, draft: folder.draft()?, tally })
    }

    /// Takes the next entry of the new manifest.
    pub(crate) fn add(&mut self, entry: &Entry) -> Result<(), ExportError> {
        let url = &entry.row.url;
        self.remove_held(Some(url))?;
        let difference = match take_if(&mut self.held, |old| old.row.url == *url)? {
            Some(old) => self.compare(&old, entry),
            None => Some(Difference { kind: ChangeKind::Added, has_other_text: Some(true) }),
        };
        self.write(url, difference)
    }

    pub(crate) fn finish(mut self) -> Result<(Draft, ChangeTally), ExportError> {
        self.remove_held(None)?;
        self.pass_noted(None)?;
        Ok((self.draft, self.tally))
    }

    /// Lists as removed what the folder held before `url`.
    fn remove_held(&mut self, url: Option<&String>) -> Result<(), ExportError> {
        while let Some(old) = take_if(&mut self.held, |old| url.is_none_or(|url| old.row.url < *url))? {
            self.write(&old.row.url, Some(Difference { kind: ChangeKind::Removed, has_other_text: Some(true) }))?;
        }
        Ok(())
    }

    /// Passes the run's changes before `url`. They are removals of what the folder does not hold.
    fn pass_noted(&mut self, url: Option<&String>) -> Result<(), ExportError> {
        while let Some(change) = take_if(&mut self.noted, |change| url.is_none_or(|url| change.url < *url))? {
            // A reader who gets a new folder every night would otherwise never hear of a removal.
            if self.basis != Basis::Folder || self.folder.held().is_none() {
                self.append(&change)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, url: &String, difference: Option<Difference>) -> Result<(), ExportError> {
        self.pass_noted(Some(url))?;
        let noted = take_if(&mut self.noted, |change| change.url == *url)?;
        let change = match (self.basis, difference) {
            (Basis::History, _) | (Basis::Both, None) => noted,
            (Basis::Folder, None) => None,
            (basis, Some(Difference { kind, has_other_text })) => {
                let noted = noted.filter(|noted| noted.change == kind);
                let text_changed = match &noted {
                    Some(noted) if basis == Basis::Both => noted.text_changed || has_other_text == Some(true),
                    _ => has_other_text.unwrap_or(true),
                };
                let cause = match noted.and_then(|noted| noted.cause) {
                    None if kind == ChangeKind::Removed => Some(self.corpus.cause_of_removal(url)?),
                    cause => cause,
                };
                Some(Change { url: url.clone(), change: kind, text_changed, cause })
            }
        };
        change.map_or(Ok(()), |change| self.append(&change))
    }

    fn append(&mut self, change: &Change) -> Result<(), ExportError> {
        *match change.change {
            ChangeKind::Added => &mut self.tally.added,
            ChangeKind::Changed => &mut self.tally.changed,
            ChangeKind::Removed => &mut self.tally.removed,
        } += 1;
        self.draft.write_line(change)
    }

    fn compare(&mut self, old: &Entry, new: &Entry) -> Option<Difference> {
        let has_other_bytes = old.row.served_sha256() != new.row.served_sha256();
        let has_other_text = self.has_other_text(old, new).or((!has_other_bytes).then_some(false));
        (has_other_bytes || has_other_text == Some(true) || old.labels != new.labels)
            .then_some(Difference { kind: ChangeKind::Changed, has_other_text })
    }

    /// Only exports of one form can be compared.
    fn has_other_text(&mut self, old: &Entry, new: &Entry) -> Option<bool> {
        let holds_text = |entry: &Entry| entry.recipe.is_some() || entry.unconverted.is_some();
        if !is_bundle(&old.row.path) && !is_bundle(&new.row.path) {
            return (holds_text(old) && holds_text(new)).then_some(old.row.sha256 != new.row.sha256);
        }
        let new_digest = new.text_digest.filter(|_| old.row.path == new.row.path)?;
        let old_digest = old.text_digest.or_else(|| self.old_text(&old.row.url));
        // Without a text, all that can change is the bytes.
        let is_textless = old.unconverted.is_some() && new.unconverted.is_some();
        (!is_textless).then_some(old_digest != Some(new_digest))
    }

    /// From the `documents.jsonl` that version 0.1 wrote. A line that cannot be read counts as a change.
    fn old_text(&mut self, url: &str) -> Option<Digest> {
        #[derive(Deserialize)]
        struct Line {
            url: String,
            title: String,
            markdown: String,
        }
        let digest = |line: Line| (Key::of(&line.url), digest_of(&line.title, &line.markdown));
        let read =
            || read_rows(&self.folder.root().join(JSONL_BUNDLE)).into_iter().flatten().flatten().map(digest).collect();
        self.old_texts.get_or_insert_with(read).get(&Key::of(url)).copied()
    }
}

fn take_if<T>(rows: &mut Rows<'_, T>, is_wanted: impl FnOnce(&T) -> bool) -> Result<Option<T>, ExportError> {
    rows.next_if(|row| row.as_ref().map_or(true, is_wanted)).transpose()
}
