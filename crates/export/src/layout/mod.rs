//! What the files of an export are called.

pub(crate) mod archi;
mod portable;
pub(crate) mod readable;

pub(crate) const MANIFEST: &str = "manifest.jsonl";
pub(crate) const CHANGES: &str = "changes.jsonl";
pub(crate) const RUN: &str = "run.json";
pub(crate) const CHUNKS_BUNDLE: &str = "chunks.jsonl";
pub(crate) const JSONL_BUNDLE: &str = "documents.jsonl";
pub(crate) const WARC_BUNDLE: &str = "documents.warc.gz";
/// Exists only while an export runs, or after one was killed. No document's path starts with a dot.
pub(crate) const WORKSHOP: &str = ".pgtrawl-export";

/// Where a document goes.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// A path that still lacks its extension, which depends on whether the document converts.
    Stem(String),
    /// A whole path.
    Exact(String),
    /// A whole path, which gains `.md` if the document converts.
    BeforeMarkdown(String),
}

impl Place {
    pub(crate) fn path(&self, extension: &str) -> String {
        match self {
            Self::Stem(stem) => format!("{stem}.{extension}"),
            Self::BeforeMarkdown(path) if extension == "md" => format!("{path}.md"),
            Self::Exact(path) | Self::BeforeMarkdown(path) => path.clone(),
        }
    }
}

pub(crate) fn is_bundle(path: &str) -> bool {
    [JSONL_BUNDLE, CHUNKS_BUNDLE, WARC_BUNDLE].contains(&path)
}

/// Whether some export could have written `path`. No other path is ever deleted, whatever a manifest says.
pub(crate) fn is_ours(path: &str) -> bool {
    let fits_a_format = match path.split_once('/') {
        None => is_bundle(path),
        Some((top, rest)) => archi::DIRECTORIES.contains(&top) || readable::has_url_hash(rest),
    };
    fits_a_format && path.split('/').all(portable::is_portable)
}
