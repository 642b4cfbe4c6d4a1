//! The feed, and the positions of its consumers.

use std::pin::pin;

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::connection::{Param, PoolKind, json};
use crate::{Store, StoreError};

/// A row of the `consumers` view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consumer {
    pub corpus: String,
    pub consumer: String,
    /// Its position, once it has acknowledged a run.
    pub run_id: Option<Uuid>,
    pub pending_documents: u64,
    pub pending_chunks: u64,
    /// The age of the oldest change that waits for it.
    pub lag_s: f64,
}

/// Where the next page of a batch begins.
#[derive(Debug, Serialize, Deserialize)]
pub struct FeedCursor {
    position: i32,
    run_id: Uuid,
    document: Uuid,
    chunk: String,
}

impl Store {
    /// Hands `each` the rows of a consumer's batch as JSON. They come from one statement, so `each` should not wait.
    ///
    /// From then on deletes are kept for this consumer, which may well apply half of the batch and crash.
    pub async fn read_feed<E: From<StoreError>>(
        &self,
        corpus: &str,
        consumer: &str,
        chunks: bool,
        mut each: impl FnMut(&str) -> Result<(), E>,
    ) -> Result<(), E> {
        self.register_consumer(corpus, consumer, chunks).await?;
        let function = if chunks { "pending_chunks" } else { "pending" };
        let sql = format!("select row_to_json(p)::text from pgtrawl.{function}($1, $2) p");
        let connection = self.connection(PoolKind::Other).await?;
        let reading = async {
            let rows = connection.query_typed_raw(&sql, [corpus.typed(), consumer.typed()]).await;
            let mut rows = pin!(rows.map_err(StoreError::from)?);
            while let Some(row) = rows.try_next().await.map_err(StoreError::from)? {
                each(row.try_get(0).map_err(StoreError::from)?)?;
            }
            Ok(())
        };
        tokio::select! {
            biased;
            read = reading => read,
            cause = self.silence(&connection, &sql) => {
                connection.abandon();
                Err(StoreError::Disconnected(cause).into())
            }
        }
    }

    /// Up to `limit` rows of a consumer's batch, and the way to more if there may be any.
    pub async fn feed_page(
        &self,
        corpus: &str,
        consumer: &str,
        chunks: bool,
        after: Option<&FeedCursor>,
        limit: u16,
    ) -> Result<(Vec<Value>, Option<FeedCursor>), StoreError> {
        self.register_consumer(corpus, consumer, chunks).await?;
        let sql = "select * from pgtrawl.feed_page($1, $2, $3, $4::jsonb, $5)";
        let rows = self.rows(sql, &[&corpus, &consumer, &chunks, &json(&after), &i32::from(limit)]).await?;
        let changes = rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?;
        let cursor = rows.last().map(|row| row.try_get::<_, Option<Json<FeedCursor>>>(1)).transpose()?;
        Ok((changes, cursor.flatten().map(|Json(cursor)| cursor)))
    }

    /// Deletes are kept for it from now on, even those of erased documents.
    async fn register_consumer(&self, corpus: &str, consumer: &str, chunks: bool) -> Result<(), StoreError> {
        let sql = "insert into pgtrawl.positions (corpus, consumer) select corpus, $2 from pgtrawl.feed_head($1, $3)
                   on conflict do nothing";
        self.rows(sql, &[&corpus, &consumer, &chunks]).await.map(drop)
    }

    pub async fn consumer_names(&self, corpus: &str) -> Result<Vec<String>, StoreError> {
        self.value("select array(select consumer from pgtrawl.positions where corpus = $1 order by 1)", &[&corpus])
            .await
    }

    /// An empty batch names no run, and moves nothing.
    pub async fn acknowledge(&self, corpus: &str, consumer: &str, run: Option<Uuid>) -> Result<(), StoreError> {
        self.rows("select pgtrawl.acknowledge($1, $2, $3)", &[&corpus, &consumer, &run]).await.map(drop)
    }

    /// False if there is no such consumer.
    pub async fn forget_consumer(&self, corpus: &str, consumer: &str) -> Result<bool, StoreError> {
        let sql = "delete from pgtrawl.positions where corpus = $1 and consumer = $2 returning run";
        let is_known = !self.rows(sql, &[&corpus, &consumer]).await?.is_empty();
        self.rows("select pgtrawl.forget_erased_deletes($1)", &[&corpus]).await.map(|_| is_known)
    }

    pub async fn consumers(&self) -> Result<Vec<Consumer>, StoreError> {
        self.parsed("select to_json(array(select c from pgtrawl.consumers c order by corpus, consumer))", &[]).await
    }
}
