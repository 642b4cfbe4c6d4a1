//! The pool, and the one way in which statements are sent.

mod endpoint;
mod param;
mod tls;

use std::sync::Arc;

use deadpool_postgres::{Manager, Object, Pool, PoolError};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Row};

use crate::StoreError;
pub use endpoint::Endpoint;
pub(crate) use param::{Param, json, uuid_of};

/// Claiming, recording, planning and renewing can each have one, whatever the concurrency.
const POOL_SIZE: usize = 4;
const DEADLOCK_RETRIES: u32 = 5;

/// A pool of connections to one database. Clones share it.
#[derive(Clone)]
pub struct Store {
    endpoint: Arc<Endpoint>,
    pool: Pool,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(endpoint: Endpoint) -> Result<Self, StoreError> {
        let store = Self::lazy(Arc::new(endpoint), POOL_SIZE);
        store.migrate().await?;
        Ok(store)
    }

    /// The same database through connections of its own, none of which can be hanging from an earlier outage.
    pub fn with_fresh_pool(&self, size: usize) -> Self {
        Self::lazy(Arc::clone(&self.endpoint), size)
    }

    pub(crate) fn lazy(endpoint: Arc<Endpoint>, size: usize) -> Self {
        let manager = Manager::new(endpoint.config.clone(), endpoint.tls.clone());
        let pool = Pool::builder(manager).max_size(size).build().expect("a pool without timeouts needs no runtime");
        Self { endpoint, pool }
    }

    pub(crate) async fn connection(&self) -> Result<Object, StoreError> {
        self.pool.get().await.map_err(|error| match error {
            PoolError::Backend(error) => StoreError::connecting(&self.endpoint.place, &error),
            other => StoreError::Disconnected(other.to_string()),
        })
    }

    pub(crate) async fn rows(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>, StoreError> {
        send(&*self.connection().await?, sql, params).await
    }

    /// The first column of a statement that returns one row.
    pub(crate) async fn value<T>(&self, sql: &str, params: &[&dyn Param]) -> Result<T, StoreError>
    where
        T: tokio_postgres::types::FromSqlOwned,
    {
        Ok(self.rows(sql, params).await?.first().ok_or(StoreError::Pruned)?.try_get(0)?)
    }

    /// Likewise, for a JSON column.
    pub(crate) async fn parsed<T>(&self, sql: &str, params: &[&dyn Param]) -> Result<T, StoreError>
    where
        T: serde::de::DeserializeOwned,
    {
        Ok(self.value::<tokio_postgres::types::Json<T>>(sql, params).await?.0)
    }
}

/// One round trip. A statement is its own transaction, so one that lost a deadlock is simply sent again.
pub(crate) async fn send(client: &Client, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>, StoreError> {
    let typed: Vec<_> = params.iter().map(|param| param.typed()).collect();
    let mut retries = 0;
    loop {
        match client.query_typed(sql, &typed).await {
            Err(error) if error.code() == Some(&SqlState::T_R_DEADLOCK_DETECTED) && retries < DEADLOCK_RETRIES => {
                tracing::debug!(sql, ?error, "deadlock");
                retries += 1;
            }
            result => return Ok(result?),
        }
    }
}
