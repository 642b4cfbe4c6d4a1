//! What can go wrong with the database.

use pgtrawl_model::{CorruptBody, causes};
use tokio_postgres::error::SqlState;

/// A failed database operation.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database URL is unusable: {0}; it should look like postgres://user:password@host:5432/database")]
    Url(String),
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

    pub(crate) fn connecting(place: &str, error: &tokio_postgres::Error) -> Self {
        let cause = describe(error);
        let (advice, is_transient) = match error.code().map(SqlState::code) {
            Some("28P01" | "28000") => ("check the user and password in the database URL", false),
            Some("3D000") => ("create that database, or correct its name in the database URL", false),
            _ if cause.contains("password") => ("check the user and password in the database URL", false),
            _ if cause.contains("TLS") => ("check sslmode and sslrootcert in the database URL", true),
            _ => ("start the server, or correct --database-url or DATABASE_URL", true),
        };
        Self::Connect { place: place.to_owned(), cause, advice, is_transient }
    }
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let cause = describe(&error);
        let is_io = std::error::Error::source(&error).is_some_and(<dyn std::error::Error>::is::<std::io::Error>);
        let advice = match error.code().map(SqlState::code) {
            Some("PT001") => return Self::LeaseLost,
            Some("PT002") => return Self::NotPlanner,
            // Connection faults, shutdowns and cancellations, lock timeouts, and a standby after a failover.
            Some(code) if ["08", "57", "55P03", "25006", "40"].iter().any(|class| code.starts_with(class)) => {
                return Self::Disconnected(cause);
            }
            None if error.is_closed() || is_io => return Self::Disconnected(cause),
            Some("42501") => "grant this user CREATE on the database, or ownership of the schema pgtrawl",
            Some("53100") => "free space on the database's disk, then run the same command again",
            _ => "run the same command again, and report this if it comes back",
        };
        Self::Refused { cause, advice }
    }
}

fn describe(error: &tokio_postgres::Error) -> String {
    error.as_db_error().map_or_else(|| causes(error), |refusal| pgtrawl_model::printable(refusal.message()))
}
