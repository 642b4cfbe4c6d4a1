//! Writes a corpus as raw files, Markdown, JSONL, chunks, WARC or archi's layout.
//!
//! [`export`] reads a [`Corpus`] in batches on all cores and brings a folder up to date with it. Everything here
//! blocks.

mod archi_adoption;
mod archi_rows;
mod batches;
mod bundle;
mod changes;
mod chunks;
mod corpus;
mod error;
mod export;
mod files;
mod folder;
mod format;
mod jsonl;
mod layout;
mod manifest;
mod run_file;
mod text;
mod warc;

pub use archi_adoption::current_archi_files;
pub use archi_rows::{ArchiRow, archi_rows};
pub use changes::ChangeTally;
pub use corpus::{Basis, Corpus, History, ScanCache, TextCache, all_documents};
pub use error::{CorpusError, ExportError};
pub use export::{Exported, Unconverted, export};
pub use folder::{check_writable, held_urls};
pub use format::{Format, UnknownFormat};
pub use jsonl::DocumentLine;
pub use manifest::read_manifest;
pub use pgtrawl_convert::{Chunk, Recognition, Recognitions, Scan};
pub use run_file::{Held, PublishedRun, SetDigest};
pub use text::{Chunking, KeyedText, prepare_all_texts, prepare_texts, text_digests, text_key, texts_of};
