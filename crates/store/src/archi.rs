//! archi's own `documents` table, which is usually in another database.

use std::sync::Arc;

use serde::Serialize;

use crate::connection::json;
use crate::{Endpoint, Store, StoreError};

/// Writes one corpus's rows. It marks them in `extra_json`, and deletes only rows that carry its mark.
pub struct ArchiCatalog {
    database: Store,
    corpus: String,
    has_chunks: bool,
}

impl ArchiCatalog {
    /// Connects, and checks that the table is there. Nothing is migrated.
    pub async fn open(endpoint: Endpoint, corpus: &str) -> Result<Self, StoreError> {
        let database = Store::lazy(Arc::new(endpoint), 1);
        let sql =
            "select json_build_array(to_regclass('documents') is not null, to_regclass('document_chunks') is not null)";
        match database.parsed(sql, &[]).await? {
            (true, has_chunks) => Ok(Self { database, corpus: corpus.to_owned(), has_chunks }),
            (false, _) => Err(StoreError::Unsuitable(
                "the archi database has no table named documents; start archi once, or correct --archi-database-url"
                    .into(),
            )),
        }
    }

    /// Upserts rows, each with the table's columns and its file's `sha256`.
    ///
    /// archi embeds an id only while it has no chunks, so those of a new or changed file go in the same transaction.
    pub async fn upsert(&self, rows: &[impl Serialize]) -> Result<(), StoreError> {
        let forget_chunks = if self.has_chunks {
            "delete from document_chunks where metadata ->> 'resource_hash' in (select resource_hash from incoming where is_changed)"
        } else {
            "select"
        };
        let sql = format!(
            "with incoming as (
                select r.*, known.extra_json::jsonb ->> 'pgtrawl_sha256' is distinct from r.sha256 as is_changed
                from jsonb_to_recordset($1::jsonb) r (resource_hash text, file_path text, display_name text,
                     source_type text, url text, suffix text, size_bytes bigint, extra_json jsonb, extra_text text, sha256 text)
                left join documents known on known.resource_hash = r.resource_hash
                where known.source_type is null or known.source_type in ('web', 'sso', 'git')
            ), upserted as (
                insert into documents as known (resource_hash, file_path, display_name, source_type, url, suffix,
                                                size_bytes, extra_json, extra_text, ingestion_status, is_deleted)
                select resource_hash, file_path, display_name, source_type, url, suffix, size_bytes,
                       extra_json || jsonb_build_object('pgtrawl_corpus', $2, 'pgtrawl_sha256', sha256), extra_text,
                       'pending', false
                from incoming
                on conflict (resource_hash) do update
                set (file_path, display_name, source_type, url, suffix, size_bytes, extra_json, extra_text, is_deleted, deleted_at) =
                    (excluded.file_path, excluded.display_name, excluded.source_type, excluded.url, excluded.suffix,
                     excluded.size_bytes, excluded.extra_json, excluded.extra_text, false, null)
                where known.is_deleted or known.file_path <> excluded.file_path
                   or known.extra_json::jsonb is distinct from excluded.extra_json::jsonb
            ) {forget_chunks}"
        );
        self.database.rows(&sql, &[&json(&rows), &self.corpus]).await.map(drop)
    }

    /// Soft-deletes this corpus's rows other than these.
    pub async fn delete_all_but(&self, resource_hashes: &[String]) -> Result<(), StoreError> {
        let kept: Vec<&str> = resource_hashes.iter().map(String::as_str).collect();
        let sql = "update documents set is_deleted = true, deleted_at = now()
                   where resource_hash in (
                       select resource_hash from documents
                       where not is_deleted and source_type in ('web', 'sso', 'git')
                         and extra_json::jsonb ->> 'pgtrawl_corpus' = $1
                       except select unnest($2))";
        self.database.rows(sql, &[&self.corpus, &kept]).await.map(drop)
    }
}
