//! The pools, and the one way in which statements are sent.

mod endpoint;
mod param;
mod tls;

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Manager, Object, Pool, PoolError};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Row};

use crate::StoreError;
pub use endpoint::Endpoint;
pub(crate) use param::{Param, json, uuid_of};

/// Workers of one process share a connection for each duty, up to this many.
const WORKERS_PER_CONNECTION: usize = 4;
const DEADLOCK_RETRIES: u32 = 5;

/// What a connection is used for. Postgres compiles and plans a function once for each connection that calls it, so
/// keeping the large ones apart shortens a small run.
#[derive(Clone, Copy)]
pub(crate) enum PoolKind {
    /// Claims and health checks, which must not wait behind a slow query.
    Urgent,
    Recording,
    Other,
}

/// Connections to one database, opened as they are needed. Clones share them.
#[derive(Clone)]
pub struct Store {
    endpoint: Arc<Endpoint>,
    /// By [`PoolKind`].
    pools: [Pool; 3],
    /// How long a call may go unanswered.
    timeout: Duration,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(endpoint: Endpoint) -> Result<Self, StoreError> {
        let store = Self::lazy(Arc::new(endpoint), 1);
        store.migrate().await?;
        Ok(store)
    }

    /// The same database through connections of its own, none of which can be hanging from an earlier outage.
    pub fn reconnected(&self) -> Self {
        self.for_workers(1)
    }

    /// Likewise, with enough of them for so many workers.
    pub fn for_workers(&self, workers: usize) -> Self {
        Self::lazy(Arc::clone(&self.endpoint), workers).giving_up_after(self.timeout)
    }

    /// The same connections, for a caller that reconnects rather than wait on one that an outage has left silent.
    pub fn giving_up_after(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    pub(crate) fn lazy(endpoint: Arc<Endpoint>, workers: usize) -> Self {
        let each = workers.div_ceil(WORKERS_PER_CONNECTION);
        let pools = [each, each, 2 * each].map(|size| {
            let manager = Manager::new(endpoint.config.clone(), endpoint.tls.clone());
            Pool::builder(manager).max_size(size).build().expect("a pool without timeouts needs no runtime")
        });
        Self { endpoint, pools, timeout: Duration::MAX }
    }

    pub(crate) async fn connection(&self, pool: PoolKind) -> Result<Object, StoreError> {
        self.in_time(self.pools[pool as usize].get()).await?.map_err(|error| match error {
            PoolError::Backend(error) => StoreError::connecting(&self.endpoint.place, &error),
            other => StoreError::Disconnected(other.to_string()),
        })
    }

    pub(crate) async fn rows(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>, StoreError> {
        self.rows_for(PoolKind::Other, sql, params).await
    }

    pub(crate) async fn rows_for(
        &self,
        pool: PoolKind,
        sql: &str,
        params: &[&dyn Param],
    ) -> Result<Vec<Row>, StoreError> {
        self.send(&*self.connection(pool).await?, sql, params).await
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

    /// One round trip. A statement is its own transaction, so one that lost a deadlock is simply sent again.
    pub(crate) async fn send(&self, client: &Client, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>, StoreError> {
        let typed: Vec<_> = params.iter().map(|param| param.typed()).collect();
        let mut retries = 0;
        loop {
            match self.in_time(client.query_typed(sql, &typed)).await? {
                Err(error) if error.code() == Some(&SqlState::T_R_DEADLOCK_DETECTED) && retries < DEADLOCK_RETRIES => {
                    tracing::debug!(sql, ?error, "deadlock");
                    retries += 1;
                }
                result => return Ok(result?),
            }
        }
    }

    async fn in_time<T>(&self, call: impl Future<Output = T>) -> Result<T, StoreError> {
        let silent = |_| StoreError::Disconnected(format!("it gave no answer within {:?}", self.timeout));
        tokio::time::timeout(self.timeout, call).await.map_err(silent)
    }
}
