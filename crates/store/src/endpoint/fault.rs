//! Why one attempt to reach one server failed.

use std::io;

use pgtrawl_model::{causes, printable};

use crate::StoreError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// Nothing answers, or the server is starting or stopping.
    Unreachable,
    /// It is not what `target_session_attrs` asks for.
    WrongRole,
    Tls,
    Login,
    /// Its way to log in is not one that `require_auth` or `channel_binding` allows.
    Method,
    NoDatabase,
    /// A connection limit is reached.
    Full,
    /// It refuses the options, or the user's right to connect.
    Refused,
    /// The private server died, and would not start again.
    Dead,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    pub(crate) cause: String,
}

/// PgBouncer gives all its refusals one SQLSTATE, so they are told apart by these words.
const PGBOUNCER_REFUSALS: [(&str, FaultKind); 9] = [
    ("no more connections", FaultKind::Full),
    ("connections exceeded", FaultKind::Full),
    ("authentication failed", FaultKind::Login),
    ("no such user", FaultKind::Login),
    ("login rejected", FaultKind::Login),
    ("no such database", FaultKind::NoDatabase),
    ("SSL required", FaultKind::Tls),
    ("unsupported startup parameter", FaultKind::Refused),
    ("not allowed", FaultKind::Refused),
];

impl FaultKind {
    /// Its other messages are about the server behind it, which may come back.
    fn of_pgbouncer(message: &str) -> Self {
        PGBOUNCER_REFUSALS
            .iter()
            .find(|(words, _)| message.contains(words))
            .map_or(Self::Unreachable, |(_, kind)| *kind)
    }

    pub(super) fn because(self, cause: impl ToString) -> Fault {
        Fault { kind: self, cause: printable(&cause.to_string()) }
    }
}

impl Fault {
    pub(super) fn at(self, place: &str) -> StoreError {
        let (advice, is_transient) = match self.kind {
            FaultKind::Unreachable => ("start the server, or correct --database-url or DATABASE_URL", true),
            FaultKind::Dead => return StoreError::Unsuitable(self.cause),
            FaultKind::WrongRole => ("check the hosts and target_session_attrs in the database URL", true),
            FaultKind::Tls => ("check sslmode and sslrootcert in the database URL", true),
            FaultKind::Login => ("check the user and password in the database URL", false),
            FaultKind::Method => ("check channel_binding and require_auth in the database URL, and pg_hba.conf", false),
            FaultKind::NoDatabase => ("create that database, or correct its name in the database URL", false),
            FaultKind::Full => (
                "raise the role's or database's CONNECTION LIMIT, max_connections, or PgBouncer's max_client_conn",
                true,
            ),
            FaultKind::Refused => ("check the options in the database URL, and that this user may connect", false),
        };
        StoreError::Connect { place: place.to_owned(), cause: self.cause, advice, is_transient }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        FaultKind::Unreachable.because(error)
    }
}

/// For an error while logging in.
impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            let kind = match refusal.code().code() {
                "28000" | "28P01" => FaultKind::Login,
                "3D000" => FaultKind::NoDatabase,
                "53300" => FaultKind::Full,
                "22023" | "42501" | "42601" | "42704" | "55P02" => FaultKind::Refused,
                "08P01" => FaultKind::of_pgbouncer(refusal.message()),
                _ => FaultKind::Unreachable,
            };
            return kind.because(refusal.message());
        }
        match std::error::Error::source(&error).and_then(|source| source.downcast_ref::<io::Error>()) {
            Some(source) => match source.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) {
                Some(own) => own.clone(),
                None => FaultKind::Unreachable.because(source),
            },
            None if error.is_closed() => FaultKind::Unreachable.because("it closed the connection"),
            None => FaultKind::Method.because(causes(&error)),
        }
    }
}
