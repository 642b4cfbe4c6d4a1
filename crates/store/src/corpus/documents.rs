//! A run's documents and changes, read a page at a time so that no snapshot stays open.

use std::collections::BTreeMap;

use pgtrawl_model::{BodyRef, Change, Document, Key};
use serde::Deserialize;
use tokio_postgres::Row;
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::answers::bodies::digest_at;
use crate::connection::uuid_of;
use crate::{RunNo, Store, StoreError};

/// How many documents a run adds, changes and removes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct ChangeCounts {
    pub added: u64,
    /// Those with other bytes.
    pub changed: u64,
    /// Those that are gone.
    pub removed: u64,
}

/// Stands for the empty corpus before the first run.
pub(crate) fn base_no(base: Option<RunNo>) -> i32 {
    base.map_or(0, |run| run.0)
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
        let sql = "select url, sha256, bytes, content_type, to_json(source), metadata, aliases, rank
                   from pgtrawl.documents_after($1, $2, $3 + $4) offset $4";
        let page = self.rows(sql, &[&run.0, &after, &(limit as i32), &(skip as i32)]).await?;
        self.check_end(run, page.len() < limit).await?;
        page.iter().map(|row| document_at(row, 0)).collect()
    }

    /// The URLs of the documents that stay because their source is suspect.
    pub async fn kept_documents(&self, run: RunNo) -> Result<Vec<String>, StoreError> {
        let sql =
            "select array(select name from pgtrawl.clocks where run = $1 and not is_inherited and subject = 'kept')";
        self.value(sql, &[&run.0]).await
    }

    /// Those of these URLs that are documents of the run.
    pub async fn documents_at(&self, run: RunNo, urls: &[String]) -> Result<Vec<Document>, StoreError> {
        let urls: Vec<&str> = urls.iter().map(String::as_str).collect();
        let sql = "select url, sha256, bytes, content_type, to_json(source), metadata, aliases, rank
                   from pgtrawl.documents_at($1, $2)";
        self.rows(sql, &[&run.0, &urls]).await?.iter().map(|row| document_at(row, 0)).collect()
    }

    /// Why the corpus of `run` last removed this URL, as far as its kept runs tell.
    pub async fn cause_of_removal(&self, run: RunNo, url: &str) -> Result<Option<pgtrawl_model::Cause>, StoreError> {
        let sql = "select coalesce(to_json((
                       select c.cause from pgtrawl.runs r,
                            lateral (select cause from pgtrawl.run_changes
                                     where run = r.no and base = r.previous and left(url, 600) = left($2, 600) and url = $2
                                     limit 1) c
                       where r.corpus = (select corpus from pgtrawl.runs where no = $1) and r.state = 'published'
                         and c.cause is not null
                       order by r.no desc limit 1)), 'null')";
        self.parsed(sql, &[&run.0, &url]).await
    }

    /// The URLs of documents whose body is not stored.
    pub async fn documents_without_body(&self, run: RunNo) -> Result<Vec<String>, StoreError> {
        self.value("select pgtrawl.documents_without_body($1)", &[&run.0]).await
    }

    /// Works out, once, how `run` differs from `base`.
    pub async fn note_changes(&self, run: RunNo, base: Option<RunNo>) -> Result<ChangeCounts, StoreError> {
        self.parsed("select pgtrawl.note_changes($1, $2)", &[&run.0, &base_no(base)]).await
    }

    /// Changed documents, as they were and as they are, whose texts have not been compared yet.
    pub async fn uncompared_changes(
        &self,
        run: RunNo,
        base: RunNo,
        after: &str,
        limit: usize,
    ) -> Result<Vec<(Document, Document)>, StoreError> {
        let sql = "select e.url, e.sha256, e.bytes, e.content_type, to_json(e.source), e.metadata, e.aliases, e.rank,
                          l.url, l.sha256, l.bytes, l.content_type, to_json(l.source), l.metadata, l.aliases, l.rank
                   from pgtrawl.changes_after($1, $2, $3, $4, true) c,
                        lateral (select * from pgtrawl.run_documents
                                 where run = $2 and left(url, 600) = left(c.url, 600) and key = c.key limit 1) e,
                        lateral (select * from pgtrawl.run_documents
                                 where run = $1 and left(url, 600) = left(c.url, 600) and key = c.key limit 1) l
                   order by c.url";
        let rows = self.rows(sql, &[&run.0, &base.0, &after, &(limit as i32)]).await?;
        rows.iter().map(|row| Ok((document_at(row, 0)?, document_at(row, 8)?))).collect()
    }

    /// Notes for each of these URLs whether its text changed.
    pub async fn note_text_changes(
        &self,
        run: RunNo,
        base: RunNo,
        verdicts: &[(&str, bool)],
    ) -> Result<(), StoreError> {
        let (urls, changed): (Vec<&str>, Vec<bool>) = verdicts.iter().copied().unzip();
        let keys: Vec<Uuid> = urls.iter().map(|url| uuid_of(Key::of(url))).collect();
        let sql = "insert into pgtrawl.run_changes (run, base, key, url, change, text_changed)
                   select $1, $2, key, url, 'changed', changed from unnest($3, $4, $5) v (key, url, changed)
                   on conflict (run, base, left(url, 600), key) do update set text_changed = excluded.text_changed";
        self.rows(sql, &[&run.0, &base.0, &keys, &urls, &changed]).await.map(drop)
    }

    /// Up to `limit` of the noted changes whose URL sorts bytewise after `after`.
    pub async fn changes(
        &self,
        run: RunNo,
        base: Option<RunNo>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<Change>, StoreError> {
        let sql = "select url, to_json(change), coalesce(text_changed, true), to_json(cause)
                   from pgtrawl.changes_after($1, $2, $3, $4, false)";
        let page = self.rows(sql, &[&run.0, &base_no(base), &after, &(limit as i32)]).await?;
        self.check_end(run, page.len() < limit).await?;
        let change = |row: &Row| {
            Ok(Change {
                url: row.try_get(0)?,
                change: row.try_get::<_, Json<_>>(1)?.0,
                text_changed: row.try_get(2)?,
                cause: row.try_get::<_, Option<Json<_>>>(3)?.map(|Json(cause)| cause),
            })
        };
        page.iter().map(change).collect()
    }

    /// A run that was pruned under its reader must not look like one that simply has no more rows.
    async fn check_end(&self, run: RunNo, is_last_page: bool) -> Result<(), StoreError> {
        if is_last_page {
            self.value("select no from pgtrawl.runs where no = $1", &[&run.0]).await.map(|_: i32| ())
        } else {
            Ok(())
        }
    }
}

fn document_at(row: &Row, first: usize) -> Result<Document, StoreError> {
    let metadata: Option<Json<BTreeMap<String, String>>> = row.try_get(first + 5)?;
    Ok(Document {
        url: row.try_get(first)?,
        body: BodyRef { sha256: digest_at(row, first + 1)?, bytes: row.try_get::<_, i64>(first + 2)?.cast_unsigned() },
        content_type: row.try_get(first + 3)?,
        source: row.try_get::<_, Json<_>>(first + 4)?.0,
        metadata: metadata.map(|Json(metadata)| metadata).unwrap_or_default(),
        aliases: row.try_get::<_, Option<_>>(first + 6)?.unwrap_or_default(),
        seed: row.try_get::<_, i64>(first + 7)? as u32 as usize,
    })
}
