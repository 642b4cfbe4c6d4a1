//! The rows that an archi export gets in archi's `documents` table.

use std::collections::BTreeMap;
use std::path::Path;

use pgtrawl_model::{Digest, Document, ManifestRow, SourceKind, extension_of};
use serde::Serialize;

use crate::batches::for_each_batch;
use crate::corpus::all_documents;
use crate::layout::archi::{Registry, local_id};
use crate::layout::{MANIFEST, readable};
use crate::text::{KeyedText, texts_of};
use crate::{Corpus, CorpusError, ExportError, folder, read_manifest};

const MAX_SUFFIX_CHARS: usize = 20;

/// The values of one row of archi's `documents` table. No text in it holds a NUL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ArchiRow {
    pub resource_hash: String,
    /// If archi has a row of its own for this file, that has this id, and is taken over.
    pub local_id: Option<String>,
    /// Relative to the folder.
    pub file_path: String,
    /// The host and the path.
    pub display_name: String,
    /// One of the few values that archi's table allows.
    pub source_type: &'static str,
    pub url: String,
    /// The file's extension, without a dot.
    pub suffix: String,
    pub size_bytes: u64,
    /// All other metadata.
    pub extra_json: BTreeMap<String, String>,
    /// The same, for archi's text search.
    pub extra_text: String,
    /// The file's hash. It is no column of archi's, but tells when a document must be embedded again.
    pub sha256: Digest,
    /// The hash of the served bytes.
    pub source_sha256: Digest,
}

/// Hands `each` the rows for the archi export of `corpus` in `out`, in batches and by URL, on the calling thread.
///
/// An empty file gets no row, as archi has none such.
pub fn archi_rows(
    corpus: &dyn Corpus,
    out: &Path,
    mut each: impl FnMut(Vec<ArchiRow>) -> Result<(), CorpusError>,
) -> Result<(), ExportError> {
    let _lock = folder::lock(out)?;
    let outdated = || ExportError::Outdated(out.to_owned());
    let mut files = read_manifest(&out.join(MANIFEST))?;
    let mut registry = Registry::default();
    let filed = all_documents(corpus).map(|document| {
        let document = document?;
        let file = files.next().ok_or_else(outdated)??;
        let (id, place) = registry.assign(&document);
        let current = file.url == document.url
            && file.served_sha256() == document.body.sha256
            && file.path == place.path(suffix(&file.path));
        if current { Ok(Filed { id, document, file }) } else { Err(outdated()) }
    });
    let rows = |batch| rows_of(corpus, batch);
    for_each_batch(filed, |filed| filed.document.body.bytes, rows, |rows| each(rows).map_err(ExportError::ArchiTable))?;
    files.next().map_or(Ok(()), |_| Err(outdated()))
}

/// A document and its file.
struct Filed {
    id: String,
    document: Document,
    file: ManifestRow,
}

fn rows_of(corpus: &dyn Corpus, mut batch: Vec<Filed>) -> Result<Vec<ArchiRow>, ExportError> {
    batch.retain(|filed| filed.file.bytes > 0);
    let pages: Vec<&Document> =
        batch.iter().filter(|filed| filed.is_converted()).map(|filed| &filed.document).collect();
    let mut texts = texts_of(corpus, &pages)?.into_iter();
    let mut text_of = |filed: &Filed| filed.is_converted().then(|| texts.next()).flatten();
    Ok(batch.iter().map(|filed| filed.row(text_of(filed).as_ref())).collect())
}

impl Filed {
    fn is_converted(&self) -> bool {
        let is_markdown = |content_type: &str| content_type.starts_with("text/markdown");
        is_markdown(&self.file.content_type) && !is_markdown(&self.document.content_type)
    }

    fn row(&self, text: Option<&KeyedText>) -> ArchiRow {
        let extra_json = self.metadata(text);
        let extra_text: Vec<String> = extra_json.iter().map(|(key, value)| format!("{key}:{value} {value}")).collect();
        let url = without_nul(&self.document.url);
        ArchiRow {
            resource_hash: self.id.clone(),
            local_id: local_id(&self.document),
            file_path: self.file.path.clone(),
            display_name: display_name(&url),
            source_type: match self.document.source {
                SourceKind::Git => "git",
                SourceKind::Sso => "sso",
                SourceKind::Dir | SourceKind::S3 => "local_files",
                _ if self.document.metadata.contains_key("ticket_provider") => "ticket",
                _ => "web",
            },
            url,
            suffix: suffix(&self.file.path).chars().take(MAX_SUFFIX_CHARS).collect(),
            size_bytes: self.file.bytes,
            extra_text: extra_text.join(" "),
            extra_json,
            sha256: self.file.sha256,
            source_sha256: self.document.body.sha256,
        }
    }

    fn metadata(&self, text: Option<&KeyedText>) -> BTreeMap<String, String> {
        let document = &self.document;
        let from_source = document.metadata.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let derived = [
            Some(("file_name", file_name(&self.file.path))),
            Some(("content_type", document.content_type.as_str())),
            text.map(|text| ("title", text.title(document))).filter(|(_, title)| !title.is_empty()),
            self.is_converted().then(|| ("converted_from", extension_of(&document.content_type, &document.url))),
            (document.source == SourceKind::Elog).then_some(("scraper", "elog")),
        ];
        let fields = from_source.chain(derived.into_iter().flatten());
        let labels =
            document.labels.iter().map(|(name, value)| (without_nul(&format!("label_{name}")), without_nul(value)));
        fields.map(|(key, value)| (without_nul(key), without_nul(value))).chain(labels).collect()
    }
}

fn display_name(url: &str) -> String {
    let (authority, target) = readable::split_url(url);
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
    let path = target.split('?').next().unwrap_or_default();
    format!("{}{path}", with_port.map_or(authority, |(host, _)| host)).trim_matches('/').to_owned()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn suffix(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, suffix)| suffix)
}

/// Postgres stores it neither in `text` nor in `jsonb`.
fn without_nul(text: &str) -> String {
    text.replace('\0', "")
}
