//! archi's own `documents` table, which is usually in another database.

use std::collections::HashMap;

use pgtrawl_model::Digest;
use serde::Serialize;
use sqlx::postgres::{PgArguments, PgPoolOptions};
use sqlx::query::Query;
use sqlx::{PgPool, Postgres, Row};

use crate::connection::json;
use crate::{Endpoint, StoreError};

/// Takes rows with the table's columns, their file's `sha256`, and the `local_id` that archi would give a local file.
/// Returns the ids of all, and of those whose file is new or changed.
///
/// A row is pgtrawl's if its `extra_json` has `pgtrawl_corpus`. Any other is taken over only by the same document.
const UPSERT: &str = "
    with given as (
        select * from jsonb_to_recordset($1::jsonb) r (
            resource_hash text, local_id text, file_path text, display_name text, source_type text, url text, suffix text,
            size_bytes bigint, extra_json jsonb, extra_text text, sha256 text, source_sha256 text)
    ), local_files as (
        select distinct on (r.local_id) r.local_id as id, r.resource_hash
        from given r join documents known on known.resource_hash = r.local_id and known.source_type = 'local_files'
        where case when known.extra_json::jsonb ? 'pgtrawl_corpus'
                   then known.extra_json::jsonb ->> 'pgtrawl_corpus' = $2 and known.url = r.url
                   else not known.is_deleted end
        order by r.local_id, r.url
    ), incoming as (
        select r.*, known.extra_json::jsonb ->> 'pgtrawl_sha256' is distinct from r.sha256
                    and known.extra_json::jsonb ->> 'pgtrawl_adopted' is distinct from r.source_sha256 as is_changed
        from (select given.*, coalesce(id, resource_hash) as id from given left join local_files using (resource_hash)) r
        left join documents known on known.resource_hash = r.id
        where known.resource_hash is null or known.extra_json::jsonb ? 'pgtrawl_corpus'
           or known.url = r.url or known.source_type = r.source_type
    ), upserted as (
        insert into documents as known (resource_hash, file_path, display_name, source_type, url, suffix, size_bytes,
                                        extra_json, extra_text, ingestion_status, is_deleted)
        select id, file_path, display_name, source_type, url, suffix, size_bytes,
               extra_json || jsonb_build_object('pgtrawl_corpus', $2, 'pgtrawl_sha256', sha256), extra_text, 'pending',
               false
        from incoming
        on conflict (resource_hash) do update
        set (file_path, display_name, source_type, url, suffix, size_bytes, extra_json, extra_text, is_deleted, deleted_at) =
            (excluded.file_path, excluded.display_name, excluded.source_type, excluded.url, excluded.suffix,
             excluded.size_bytes, excluded.extra_json, excluded.extra_text, false, null),
            -- archi drops the chunks of a deleted row.
            ingestion_status = case
                when known.is_deleted or known.resource_hash in (select id from incoming where is_changed)
                then excluded.ingestion_status else known.ingestion_status end
        where known.is_deleted or known.file_path <> excluded.file_path
           or known.extra_json::jsonb is distinct from excluded.extra_json::jsonb
    )
    select array(select id from incoming), array(select id from incoming where is_changed)";

const SCRAPED_FILES: &str = "
    select resource_hash::text, file_path::text from documents
    where not is_deleted and not coalesce(extra_json::jsonb ?| array['pgtrawl_sha256', 'pgtrawl_adopted'], false)";

const ADOPT: &str = "
    update documents set extra_json = coalesce(extra_json::jsonb, '{}') || jsonb_build_object('pgtrawl_adopted', pair ->> 1)
    from jsonb_array_elements($1::jsonb) pair where resource_hash = pair ->> 0";

const FORGET_CHUNKS: &str = "delete from document_chunks where metadata ->> 'resource_hash' in (select unnest($1))";

const DELETE_ALL_BUT: &str = "
    update documents set is_deleted = true, deleted_at = now()
    where resource_hash in (
        select resource_hash from documents
        where not is_deleted and extra_json::jsonb ->> 'pgtrawl_corpus' = $1
        except select unnest($2))";

/// Writes one corpus's rows. It marks them in `extra_json`, and deletes only rows that carry its mark.
pub struct ArchiCatalog {
    pool: PgPool,
    corpus: String,
    has_chunks: bool,
}

impl ArchiCatalog {
    /// Connects, and checks that the table is there and takes these statements. Nothing is migrated.
    pub async fn open(endpoint: Endpoint, corpus: &str) -> Result<Self, StoreError> {
        let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(endpoint.sqlx_options().await?);
        let mut trial = pool.begin().await?;
        let sql = "select to_regclass('documents') is not null, to_regclass('document_chunks') is not null";
        let tables = unnamed(sql).fetch_one(&mut *trial).await?;
        if !tables.try_get::<bool, _>(0)? {
            return Err(StoreError::Unsuitable(
                "the archi database has no table named documents; start archi once, or correct --archi-database-url"
                    .into(),
            ));
        }
        // A column or a right that is lacking shows now, and not after a night of fetching.
        if let Err(error) = unnamed(UPSERT).bind("[]").bind(corpus).execute(&mut *trial).await {
            return Err(match error.as_database_error() {
                Some(refusal) => StoreError::Unsuitable(format!(
                    "archi's documents table cannot be written: {}; check archi's version and this user's rights",
                    pgtrawl_model::printable(refusal.message())
                )),
                None => error.into(),
            });
        }
        trial.rollback().await?;
        Ok(Self { pool, corpus: corpus.to_owned(), has_chunks: tables.try_get(1)? })
    }

    /// The paths of the files that archi itself wrote, by id.
    pub async fn scraped_files(&self) -> Result<HashMap<String, String>, StoreError> {
        let rows = unnamed(SCRAPED_FILES).fetch_all(&mut *self.pool.begin().await?).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }

    /// Notes that the chunks of these ids are good for the served bytes with these hashes. An export is about to replace
    /// the files that show it, and may not get as far as the rows.
    pub async fn adopt(&self, current: &[(String, Digest)]) -> Result<(), StoreError> {
        let mut transaction = self.pool.begin().await?;
        unnamed(ADOPT).bind(json(&current)).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Upserts rows, each with the table's columns and its file's `sha256`, and returns their ids.
    ///
    /// archi embeds an id only while it has no chunks, so those of a new or changed file go in the same transaction.
    pub async fn upsert(&self, rows: &[impl Serialize]) -> Result<Vec<String>, StoreError> {
        let mut transaction = self.pool.begin().await?;
        let upserted = unnamed(UPSERT).bind(json(&rows)).bind(&self.corpus).fetch_one(&mut *transaction).await?;
        let changed: Vec<String> = upserted.try_get(1)?;
        if self.has_chunks && !changed.is_empty() {
            unnamed(FORGET_CHUNKS).bind(changed).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(upserted.try_get(0)?)
    }

    /// Soft-deletes this corpus's rows other than these.
    pub async fn delete_all_but(&self, resource_hashes: &[String]) -> Result<(), StoreError> {
        let mut transaction = self.pool.begin().await?;
        unnamed(DELETE_ALL_BUT).bind(&self.corpus).bind(resource_hashes).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}

/// Unnamed and in a transaction, sqlx's two round trips reach the same server through PgBouncer.
fn unnamed(sql: &'static str) -> Query<'static, Postgres, PgArguments> {
    sqlx::query(sql).persistent(false)
}
