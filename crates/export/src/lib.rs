//! Writes a corpus as raw files, Markdown, JSONL, WARC or archi's layout.
//!
//! [`export`] reads a [`Corpus`] in batches on all cores and brings a folder up to date with it. Everything here
//! blocks.

mod archi_rows;
mod batches;
mod bundle;
mod changes;
mod corpus;
mod error;
mod export;
mod files;
mod folder;
mod format;
mod jsonl;
mod layout;
mod manifest;
mod text;
mod warc;

pub use archi_rows::{ArchiRow, archi_rows};
pub use changes::changes_against_folder;
pub use corpus::{Corpus, CorpusError, TextKey};
pub use error::ExportError;
pub use export::{Exported, Unconverted, export};
pub use folder::check_writable;
pub use format::{Format, UnknownFormat};
pub use manifest::read_manifest;
pub use text::text_digests;
