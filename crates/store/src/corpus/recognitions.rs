//! What OCR has read of scanned pages, and the tasks that wait to read more.

use pgtrawl_model::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::connection::json;
use crate::{OCR_TASK, RunNo, Store, StoreError};

impl Store {
    /// What is kept of these pictures, as a map by their hashes.
    pub async fn recognitions<T: DeserializeOwned>(
        &self,
        pictures: &[Digest],
        language: &str,
    ) -> Result<T, StoreError> {
        let sql = "select coalesce(json_object_agg(wanted, recognition::json), '{}')
                   from json_array_elements_text($1::json) wanted,
                        lateral (select recognition from pgtrawl.recognitions
                                 where picture = decode(wanted, 'hex') and language = $2 limit 1) r";
        self.parsed(sql, &[&json(&pictures), &language]).await
    }

    /// Keeps such a map until `body` goes. A hash names its content, so no token need fence this.
    pub async fn keep_recognitions(
        &self,
        body: Digest,
        language: &str,
        read: &impl Serialize,
    ) -> Result<(), StoreError> {
        let sql = "insert into pgtrawl.recognitions
                   select decode(key, 'hex'), $2, sha256, value::text
                   from json_each($3::json), (select sha256 from pgtrawl.bodies where sha256 = decode($1, 'hex') for key share) b
                   order by key on conflict do nothing";
        self.rows(sql, &[&body.to_string(), &language, &json(read)]).await.map(drop)
    }

    /// Queues a task for each pair of a name and a payload, unless the run has one of that name.
    pub async fn queue_scans(&self, run: RunNo, tasks: &[(String, impl Serialize)]) -> Result<(), StoreError> {
        let sql = "select pgtrawl.add_task($1, $2 || ' ' || (task ->> 0), $2, task -> 1)
                   from jsonb_array_elements($3::jsonb) task";
        self.rows(sql, &[&OCR_TASK, &run.0, &json(&tasks)]).await.map(drop)
    }

    /// The documents that have text, but not of all their scans: each URL with the unread pages, and why.
    pub async fn partly_read(&self, run: RunNo) -> Result<Vec<(String, String, String)>, StoreError> {
        let sql = "select to_json(array(
                       select json_build_array(url, stated ->> 'unread_pages', stated ->> 'unread_reason')
                       from pgtrawl.documents_of($1) d,
                            lateral (select metadata as stated from pgtrawl.conversions where key = d.conversion limit 1) c
                       where content_type not like 'text/%' and text_error is null and not is_left_out
                         and stated ? 'unread_pages'
                       order by url))";
        self.parsed(sql, &[&run.0]).await
    }

    /// Drops those that no worker has taken.
    pub async fn drop_queued_scans(&self, run: RunNo) -> Result<(), StoreError> {
        let sql = "delete from pgtrawl.tasks where kind = $1 and run = $2 and holder is null";
        self.rows(sql, &[&OCR_TASK, &run.0]).await.map(drop)
    }
}
