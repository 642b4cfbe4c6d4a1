//! A user's own query.

use tokio_postgres::types::Type;
use tokio_postgres::{Client, SimpleQueryMessage};

use crate::{Store, StoreError};

/// What a query returned.
#[derive(Debug)]
pub struct QueryResult {
    /// Each one's name and kind.
    pub columns: Vec<(String, ColumnKind)>,
    /// Values as Postgres writes them.
    pub rows: Vec<Vec<Option<String>>>,
}

/// As much of a column's type as JSON can keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Written `t` or `f`.
    Boolean,
    /// Of any precision.
    Number,
    /// `json` or `jsonb`.
    Json,
    Text,
}

impl Store {
    /// Runs one statement in a read-only transaction, with the views in its search path.
    pub async fn query(&self, sql: &str) -> Result<QueryResult, StoreError> {
        let client = self.own_session().await?;
        client.batch_execute("begin read only; set local search_path = pgtrawl, public").await?;
        let result = read(&client, sql).await;
        client.batch_execute("rollback").await?;
        result.map_err(|error| match error.as_db_error() {
            Some(refusal) => StoreError::Query(explain(refusal)),
            None => error.into(),
        })
    }
}

async fn read(client: &Client, sql: &str) -> Result<QueryResult, tokio_postgres::Error> {
    // Preparing refuses a second statement, which could follow a COMMIT. The simple protocol gives any type as text.
    let statement = client.prepare(sql).await?;
    let columns = statement.columns().iter().map(|column| (column.name().to_owned(), kind(column.type_()))).collect();
    let rows = client.simple_query(sql).await?.into_iter().filter_map(|message| match message {
        SimpleQueryMessage::Row(row) => Some((0..row.len()).map(|at| row.get(at).map(str::to_owned)).collect()),
        _ => None,
    });
    Ok(QueryResult { columns, rows: rows.collect() })
}

fn kind(column: &Type) -> ColumnKind {
    match *column {
        Type::BOOL => ColumnKind::Boolean,
        Type::INT2 | Type::INT4 | Type::INT8 | Type::FLOAT4 | Type::FLOAT8 | Type::NUMERIC => ColumnKind::Number,
        Type::JSON | Type::JSONB => ColumnKind::Json,
        _ => ColumnKind::Text,
    }
}

fn explain(refusal: &tokio_postgres::error::DbError) -> String {
    let advice = match refusal.code().code() {
        "25006" => "`pgtrawl sql` only reads",
        "42P01" => {
            "the views are progress, host_activity, failures, stale, documents, changes, change_history, events, \
             attempts, document_texts, chunks, consumers and schedules"
        }
        _ => refusal.hint().unwrap_or("correct it, and give one statement at a time"),
    };
    format!("{}; {advice}", refusal.message())
}
