//! `pgtrawl sql`.

use pgtrawl_store::{ColumnKind, QueryResult, StoreError};
use serde_json::Value;

use crate::exit::Error;
use crate::flags::DatabaseFlags;
use crate::{console, report};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// One statement, such as "select url, reason from failures"
    query: String,
    /// Print a JSON array with an object for each row
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let result = args.database.open_existing().await?.query(&args.query).await.map_err(|error| match error {
        StoreError::Query(_) => Error::Usage(error.to_string()),
        other => other.into(),
    })?;
    if result.columns.is_empty() {
        return Err(Error::Usage("the query has no columns; give one such as \"select * from progress\"".into()));
    }
    console::say(if args.json { objects(result).to_string() } else { table(result) })
}

fn table(QueryResult { columns, rows }: QueryResult) -> String {
    let headings: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
    let rows = rows.into_iter().map(|row| row.into_iter().map(Option::unwrap_or_default).collect());
    report::table::lines(&headings, rows).join("\n")
}

fn objects(QueryResult { columns, rows }: QueryResult) -> Value {
    let field = |((name, kind), text): (&(String, ColumnKind), Option<String>)| {
        (name.clone(), text.map_or(Value::Null, |text| value(*kind, text)))
    };
    rows.into_iter().map(|row| columns.iter().zip(row).map(field).collect::<Value>()).collect()
}

fn value(kind: ColumnKind, text: String) -> Value {
    match kind {
        ColumnKind::Boolean => Value::Bool(text == "t"),
        // JSON has no NaN or Infinity, so those stay text.
        ColumnKind::Number | ColumnKind::Json => serde_json::from_str(&text).unwrap_or(Value::String(text)),
        ColumnKind::Text => Value::String(text),
    }
}
