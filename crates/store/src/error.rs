//! What can go wrong with the database.

use pgtrawl_model::{CorruptBody, causes, printable};

/// A failed database operation.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database URL is unusable: {0}; it should look like postgres://user:password@host:5432/database")]
    Url(String),
    #[error("a setting of the database connection is unusable: {0}")]
    Setting(String),
    #[error("cannot connect to Postgres at {place}: {cause}; {advice}")]
    Connect {
        /// The server and database, without credentials.
        place: String,
        /// What the server or the network said.
        cause: String,
        advice: &'static str,
        /// Whether waiting may cure it.
        is_transient: bool,
    },
    #[error("lost the connection to Postgres: {0}; run the same command again to carry on")]
    Disconnected(String),
    #[error("this worker's lease expired, and its jobs went to others")]
    LeaseLost,
    #[error("this worker no longer plans the run")]
    NotPlanner,
    #[error("the database has schema version {found}, and this pgtrawl knows only {known}; upgrade pgtrawl")]
    NewerSchema {
        /// In the database.
        found: i32,
        /// In this binary.
        known: i32,
    },
    #[error("the database has a newer schema, with SQL functions that this pgtrawl does not know; upgrade pgtrawl")]
    NewerFunctions,
    #[error("{0}")]
    Unsuitable(String),
    #[error("the query failed: {0}")]
    Query(String),
    #[error("the run was pruned while it was being read; run the command again, or raise --keep-runs")]
    Pruned,
    #[error(transparent)]
    Corrupt(#[from] CorruptBody),
    #[error("the stored answer for {url} is damaged: {cause}; ingest again, which downloads it anew")]
    DamagedAnswer { url: String, cause: String },
    #[error("Postgres refused a statement: {cause}; {advice}")]
    Refused { cause: String, advice: &'static str },
}

impl StoreError {
    /// Whether a worker should wait and try again.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Connect { is_transient: true, .. } | Self::Disconnected(_) | Self::LeaseLost)
    }

    /// What happened, without the advice, for a caller that deals with it.
    pub fn cause(&self) -> String {
        match self {
            Self::Connect { place, cause, .. } => format!("cannot connect to Postgres at {place}: {cause}"),
            Self::Disconnected(cause) => format!("lost the connection to Postgres: {cause}"),
            other => other.to_string(),
        }
    }

    /// What an error from the server means, by its SQLSTATE.
    fn from_server(code: &str, message: &str) -> Self {
        let cause = printable(message);
        let advice = match code {
            "PT001" => return Self::LeaseLost,
            "PT002" => return Self::NotPlanner,
            // A function's own message, which has its advice.
            "PT010" => return Self::Unsuitable(cause),
            "57014" => "raise statement_timeout for this role, or set it to 0, then run the same command again",
            "55P03" => "raise lock_timeout for this role, or set it to 0, then run the same command again",
            "25P04" => "raise transaction_timeout for this role, or set it to 0, then run the same command again",
            "25006" => "connect to the primary, and turn off default_transaction_read_only for this role",
            // Connection faults, shutdowns, and conflicts with other transactions.
            _ if ["08", "57", "40"].iter().any(|class| code.starts_with(class)) => return Self::Disconnected(cause),
            "42501" => "grant this user CREATE on the database, or ownership of the schema pgtrawl",
            "53100" => "the database's disk is full; free space there, then run the same command again",
            _ => REPORT,
        };
        Self::Refused { cause, advice }
    }
}

const REPORT: &str = "run the same command again, and report this if it comes back";

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let is_io = std::error::Error::source(&error).is_some_and(<dyn std::error::Error>::is::<std::io::Error>);
        match error.as_db_error() {
            Some(refusal) => Self::from_server(refusal.code().code(), refusal.message()),
            None if error.is_closed() || is_io => Self::Disconnected(causes(&error)),
            None => Self::Refused { cause: causes(&error), advice: REPORT },
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(refusal) => Self::from_server(&refusal.code().unwrap_or_default(), refusal.message()),
            sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut => Self::Disconnected(causes(&error)),
            other => Self::Refused { cause: causes(&other), advice: REPORT },
        }
    }
}
