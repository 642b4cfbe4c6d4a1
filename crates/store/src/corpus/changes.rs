//! How the documents of two runs differ.

use pgtrawl_model::{Change, Key, Removal};
use serde::Deserialize;
use tokio_postgres::Row;
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::connection::uuid_of;
use crate::{RunNo, Store, StoreError};

/// How many documents a run adds, changes and removes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct ChangeCounts {
    pub added: u64,
    /// Those with other bytes, text, metadata or labels.
    pub changed: u64,
    /// Those that are gone.
    pub removed: u64,
}

impl Store {
    /// Works out how `run` differs from `base`, or from the empty corpus.
    pub async fn note_changes(&self, run: RunNo, base: Option<RunNo>) -> Result<ChangeCounts, StoreError> {
        self.parsed("select pgtrawl.note_changes($1, $2)", &[&run.0, &base.map(|base| base.0)]).await
    }

    /// The URLs of changed documents whose texts have not been compared yet.
    pub async fn uncompared_changes(
        &self,
        run: RunNo,
        base: RunNo,
        after: &str,
        limit: usize,
    ) -> Result<Vec<String>, StoreError> {
        let sql = "select array(select url from pgtrawl.changes_after($1, $2, $3, $4, true))";
        self.value(sql, &[&run.0, &base.0, &after, &(limit as i32)]).await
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
                   on conflict (run, base, key) do update set text_changed = excluded.text_changed";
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
        let page = self.rows(sql, &[&run.0, &base.map(|base| base.0), &after, &(limit as i32)]).await?;
        self.check_end(run, page.len() < limit).await?;
        page.iter().map(change_in).collect()
    }

    /// Works out how `run` differs from `base` without noting it, by URL. Each comes with whether its texts are yet to be
    /// compared.
    pub async fn unnoted_changes(&self, run: RunNo, base: RunNo) -> Result<Vec<(Change, bool)>, StoreError> {
        let sql =
            "select c.url, to_json(c.change), coalesce(c.text_changed, true), to_json(c.cause), c.text_changed is null
                   from pgtrawl.runs later, pgtrawl.runs base, pgtrawl.changes_between(later, base) c
                   where later.no = $1 and base.no = $2 order by c.url collate \"C\"";
        let rows = self.rows(sql, &[&run.0, &base.0]).await?;
        self.check_end(base, true).await?;
        rows.iter().map(|row| Ok((change_in(row)?, row.try_get(4)?))).collect()
    }

    /// Why `run`, or else the latest published run of its corpus to remove this URL, did so; as far as the kept runs tell.
    pub async fn removal_of(&self, run: RunNo, url: &str) -> Result<Option<Removal>, StoreError> {
        let sql = "select coalesce((
                       select json_build_object('cause', 'erased', 'evidence', '`erase` removed it')
                       where pgtrawl.is_erased('url', uuid_send($2))), (
                       select json_build_object('cause', c.cause, 'evidence', c.evidence)
                       from pgtrawl.runs r,
                            lateral (select * from pgtrawl.run_changes where run = r.no and base = r.previous and key = $2
                                     limit 1) c
                       where r.corpus = (select corpus from pgtrawl.runs where no = $1)
                         and (r.no = $1 or r.state = 'published') and c.cause is not null
                       order by r.no desc limit 1), 'null')";
        self.parsed(sql, &[&run.0, &uuid_of(Key::of(url))]).await
    }
}

fn change_in(row: &Row) -> Result<Change, StoreError> {
    Ok(Change {
        url: row.try_get(0)?,
        change: row.try_get::<_, Json<_>>(1)?.0,
        text_changed: row.try_get(2)?,
        cause: row.try_get::<_, Option<Json<_>>>(3)?.map(|Json(cause)| cause),
    })
}
