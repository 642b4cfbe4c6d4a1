//! A run's documents, read a page at a time so that no snapshot stays open.

use pgtrawl_model::{BodyRef, Digest, Document, Key, Labels, SourceKind};
use serde::Serialize;
use tokio_postgres::Row;
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::answers::bodies::digest_at;
use crate::connection::{json, pairs_in, uuid_of};
use crate::{RunNo, Store, StoreError};

const COLUMNS: &str = "url, sha256, bytes, content_type, to_json(source), metadata, aliases, labels, seed, is_left_out, conversion, is_own";

/// What a run has of a page that a walk found.
#[derive(Debug)]
pub struct StoredDocument {
    pub document: Document,
    /// A rule keeps it out of the corpus.
    pub is_left_out: bool,
    /// The key of its text.
    pub conversion: Option<Key>,
    /// This version began with the run.
    pub is_own: bool,
}

/// For `store_documents`.
#[derive(Serialize)]
pub(crate) struct DocumentRow<'a> {
    key: Uuid,
    bytes: u64,
    sha256: Digest,
    url: &'a str,
    content_type: &'a str,
    source: SourceKind,
    seed: &'a str,
    is_left_out: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    aliases: &'a [String],
    #[serde(skip_serializing_if = "Labels::is_empty")]
    labels: &'a Labels,
}

impl<'a> DocumentRow<'a> {
    pub(crate) fn new(document: &'a Document, seed: &'a str, is_left_out: bool) -> Self {
        Self {
            key: uuid_of(Key::of(&document.url)),
            bytes: document.body.bytes,
            sha256: document.body.sha256,
            url: &document.url,
            content_type: &document.content_type,
            source: document.source,
            seed,
            is_left_out,
            metadata: (!document.metadata.is_empty()).then(|| json(&document.metadata)),
            aliases: &document.aliases,
            labels: &document.labels,
        }
    }
}

/// Stands for all that a walk says of a document. `pgtrawl.document_digests` computes the same.
pub fn document_digest(document: &Document, seed: &str) -> Key {
    let mut text = [&document.content_type, json(&document.source).trim_matches('"'), seed].join("\n");
    if !document.metadata.is_empty() {
        text.extend(["\n", &json(&document.metadata)]);
    }
    let digest = Digest::of(&[&document.body.sha256.0, text.as_bytes()].concat());
    Key(std::array::from_fn(|at| digest.0[at]))
}

impl Store {
    /// Up to `limit` documents whose URL sorts bytewise after `after`.
    pub async fn documents(&self, run: RunNo, after: &str, limit: usize) -> Result<Vec<Document>, StoreError> {
        self.documents_past(run, after, 0, limit).await
    }

    /// As [`Self::documents`], but without the first `skip` of them.
    pub async fn documents_past(
        &self,
        run: RunNo,
        after: &str,
        skip: usize,
        limit: usize,
    ) -> Result<Vec<Document>, StoreError> {
        Ok(self.page(run, after, [skip, limit], false).await?.into_iter().map(|stored| stored.document).collect())
    }

    /// As [`Self::documents`], with what is kept beside them, and with those that are left out if asked.
    pub async fn stored_documents(
        &self,
        run: RunNo,
        after: &str,
        limit: usize,
        with_left_out: bool,
    ) -> Result<Vec<StoredDocument>, StoreError> {
        self.page(run, after, [0, limit], with_left_out).await
    }

    async fn page(
        &self,
        run: RunNo,
        after: &str,
        [skip, limit]: [usize; 2],
        with_left_out: bool,
    ) -> Result<Vec<StoredDocument>, StoreError> {
        let sql = format!("select {COLUMNS} from pgtrawl.documents_after($1, $2, $3 + $4, $5) offset $4");
        let page = self.rows(&sql, &[&run.0, &after, &(limit as i32), &(skip as i32), &with_left_out]).await?;
        self.check_end(run, page.len() < limit).await?;
        page.iter().map(stored_document).collect()
    }

    /// Those of these URLs that are documents of the run, in this order.
    pub async fn documents_at(&self, run: RunNo, urls: &[String]) -> Result<Vec<Document>, StoreError> {
        let urls: Vec<&str> = urls.iter().map(String::as_str).collect();
        let rows = self.rows(&format!("select {COLUMNS} from pgtrawl.documents_at($1, $2)"), &[&run.0, &urls]).await?;
        rows.iter().map(|row| Ok(stored_document(row)?.document)).collect()
    }

    /// The URL of the document that has this alias.
    pub async fn document_with_alias(&self, run: RunNo, alias: &str) -> Result<Option<String>, StoreError> {
        self.value("select pgtrawl.document_with_alias($1, $2)", &[&run.0, &alias]).await
    }

    /// The key of each document's URL that a run has so far, with its [`document_digest`].
    pub async fn document_digests(&self, run: RunNo) -> Result<Vec<(Key, Key)>, StoreError> {
        Ok(pairs_in(&self.value::<Vec<u8>>("select pgtrawl.document_digests($1)", &[&run.0]).await?).collect())
    }

    /// The URLs of documents whose body is not stored.
    pub async fn documents_without_body(&self, run: RunNo) -> Result<Vec<String>, StoreError> {
        self.value("select pgtrawl.documents_without_body($1)", &[&run.0]).await
    }

    /// A run that was pruned under its reader must not look like one that simply has no more rows.
    pub(crate) async fn check_end(&self, run: RunNo, is_last_page: bool) -> Result<(), StoreError> {
        if is_last_page {
            self.value("select no from pgtrawl.runs where no = $1", &[&run.0]).await.map(|_: i32| ())
        } else {
            Ok(())
        }
    }
}

fn stored_document(row: &Row) -> Result<StoredDocument, StoreError> {
    let map_at = |column: usize| {
        row.try_get::<_, Option<Json<_>>>(column).map(|map| map.map(|Json(map)| map).unwrap_or_default())
    };
    let document = Document {
        url: row.try_get(0)?,
        body: BodyRef { sha256: digest_at(row, 1)?, bytes: row.try_get::<_, i64>(2)?.cast_unsigned() },
        content_type: row.try_get(3)?,
        source: row.try_get::<_, Json<_>>(4)?.0,
        metadata: map_at(5)?,
        aliases: row.try_get::<_, Option<_>>(6)?.unwrap_or_default(),
        labels: map_at(7)?,
        // Until its walks have ended, a run has the previous one's documents, whose seed it may lack.
        seed: row.try_get::<_, Option<i32>>(8)?.map_or(usize::MAX, |position| position as usize),
    };
    let conversion = row.try_get::<_, Option<Uuid>>(10)?.map(|key| Key(key.into_bytes()));
    Ok(StoredDocument { document, is_left_out: row.try_get(9)?, conversion, is_own: row.try_get(11)? })
}
