//! The pools, and the one way in which statements are sent.

mod param;
mod pool;
mod silence;
mod streak;

use std::sync::Arc;
use std::time::Duration;

use deadpool::managed::{Object, Pool, PoolError, QueueMode};
use futures_util::future::BoxFuture;
use tokio_postgres::Row;
use tokio_postgres::error::SqlState;

use crate::endpoint::Session;
use crate::{Endpoint, StoreError};
pub(crate) use param::{Joined, Param, json, key_at, keys_in, pairs_in, uuid_of};
use pool::{Connector, Sessions};

/// Workers of one process share a connection for each duty, up to this many.
const WORKERS_PER_CONNECTION: usize = 4;
/// After these the statement has changed nothing, and may well succeed on a second try.
const RETRIED: [SqlState; 3] =
    [SqlState::T_R_DEADLOCK_DETECTED, SqlState::QUERY_CANCELED, SqlState::LOCK_NOT_AVAILABLE];
/// The pause doubles from the first to the last, which makes ten seconds in all.
const RETRIES: u32 = 7;
const FIRST_RETRY: Duration = Duration::from_millis(80);

/// It is boxed so that connecting and sending are compiled once, and not into the future of every query in every crate.
type Rows<'a> = BoxFuture<'a, Result<Vec<Row>, StoreError>>;

/// What a connection is used for. Postgres compiles and plans a function once for each connection that calls it, so
/// keeping the large ones apart shortens a small run.
#[derive(Clone, Copy)]
pub(crate) enum PoolKind {
    /// Claims, polls and health checks, which must not wait behind a slow query.
    Urgent,
    Recording,
    Other,
}

/// Connections to one database, opened as they are needed. Clones share them.
#[derive(Clone)]
pub struct Store {
    connector: Arc<Connector>,
    /// By [`PoolKind`].
    pools: [Pool<Sessions>; 3],
    /// The one that its statements take.
    pool: PoolKind,
    /// How long a call may go unanswered, even if the server is working on it.
    timeout: Duration,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(endpoint: Endpoint) -> Result<Self, StoreError> {
        let store = Self::lazy(Arc::new(Connector::new(endpoint)), 1);
        store.migrate().await?;
        Ok(store)
    }

    /// The same database through connections of its own, none of which can be hanging from an earlier outage.
    pub fn reconnected(&self) -> Self {
        self.for_workers(1)
    }

    /// Likewise, with enough of them for so many workers.
    pub fn for_workers(&self, workers: usize) -> Self {
        Self::lazy(Arc::clone(&self.connector), workers).giving_up_after(self.timeout)
    }

    /// The same connections, for a caller that reconnects rather than wait on one that an outage has left silent.
    pub fn giving_up_after(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    /// The same store, with its statements on another pool's connections.
    pub(crate) fn via(&self, pool: PoolKind) -> Self {
        Self { pool, ..self.clone() }
    }

    fn lazy(connector: Arc<Connector>, workers: usize) -> Self {
        let each = workers.div_ceil(WORKERS_PER_CONNECTION);
        let pools = [each, each, 2 * each].map(|size| {
            let manager = Sessions(Arc::clone(&connector));
            // The connection that was used last has compiled the functions.
            let builder = Pool::builder(manager).max_size(size).queue_mode(QueueMode::Lifo);
            builder.build().expect("a pool without timeouts needs no runtime")
        });
        Self { connector, pools, pool: PoolKind::Other, timeout: Duration::MAX }
    }

    /// Opens the connections that a worker will need, for a caller that has other things to wait for meanwhile.
    pub async fn connect_ahead(&self) {
        if let Err(error) = tokio::try_join!(self.connection(PoolKind::Urgent), self.connection(PoolKind::Recording)) {
            tracing::debug!(?error, "the worker will connect by itself");
        }
    }

    /// Whether the server is a replica, or this role may only read.
    pub async fn is_read_only(&self) -> Result<bool, StoreError> {
        self.value("select current_setting('transaction_read_only') = 'on'", &[]).await
    }

    pub(crate) fn is_private(&self) -> bool {
        self.connector.endpoint.is_private()
    }

    pub(crate) async fn connection(&self, pool: PoolKind) -> Result<Object<Sessions>, StoreError> {
        let late = |_| StoreError::Disconnected(format!("it gave no answer within {:?}", self.timeout));
        let connection = tokio::time::timeout(self.timeout, self.pools[pool as usize].get()).await.map_err(late)?;
        connection.map_err(|error| match error {
            PoolError::Backend(error) => error,
            other => StoreError::Disconnected(other.to_string()),
        })
    }

    /// A connection that nobody shares or uses afterwards, for statements that change the session.
    pub(crate) async fn own_session(&self) -> Result<Session, StoreError> {
        let endpoint = &self.connector.endpoint;
        if let Ok(session) = endpoint.connect().await {
            return Ok(session);
        }
        // At a connection limit, one of the pool's must do.
        let pooled = Arc::into_inner(Object::take(self.connection(PoolKind::Other).await?));
        match pooled {
            Some(session) => Ok(session),
            None => endpoint.connect().await.map_err(|fault| endpoint.explain(fault)),
        }
    }

    pub(crate) fn rows<'a>(&'a self, sql: &'a str, params: &'a [&dyn Param]) -> Rows<'a> {
        Box::pin(async move { self.send(&**self.connection(self.pool).await?, sql, params).await })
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

    /// One round trip. A statement is its own transaction, so one that was rolled back can simply be sent again.
    pub(crate) async fn send(
        &self,
        session: &Session,
        sql: &str,
        params: &[&dyn Param],
    ) -> Result<Vec<Row>, StoreError> {
        let typed: Vec<_> = params.iter().map(|param| param.typed()).collect();
        self.call(session, sql, || session.query_typed(sql, &typed)).await
    }

    /// Several statements, in one message and so in one transaction, which PgBouncer keeps on one server.
    pub(crate) async fn script(&self, sql: &str) -> Result<(), StoreError> {
        let session = self.connection(PoolKind::Other).await?;
        self.call(&session, sql, || session.batch_execute(sql)).await
    }

    async fn call<T, F>(&self, session: &Session, sql: &str, send: impl Fn() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, tokio_postgres::Error>>,
    {
        let mut retries = 0;
        loop {
            let error = tokio::select! {
                biased;
                answer = send() => match answer {
                    Ok(value) => return Ok(value),
                    Err(error) => error,
                },
                cause = self.silence(session, sql) => {
                    session.abandon();
                    return Err(StoreError::Disconnected(cause));
                }
            };
            match error.code() {
                Some(code) if RETRIED.contains(code) && retries < RETRIES => {
                    tracing::debug!(?error, "sending it again")
                }
                // After a failover, a new connection may reach the new primary.
                Some(&SqlState::READ_ONLY_SQL_TRANSACTION) if !self.connector.refusals.lasts() => {
                    session.abandon();
                    let cause = "it is a standby, or default_transaction_read_only is on";
                    return Err(StoreError::Disconnected(cause.to_owned()));
                }
                _ => return Err(error.into()),
            }
            tokio::time::sleep(FIRST_RETRY * 2_u32.pow(retries)).await;
            retries += 1;
        }
    }

    pub(crate) async fn silence(&self, session: &Session, sql: &str) -> String {
        match tokio::time::timeout(self.timeout, silence::falls(&self.connector.endpoint, session, sql)).await {
            Ok(()) => "it has fallen silent".to_owned(),
            Err(_) => format!("it gave no answer within {:?}", self.timeout),
        }
    }
}
