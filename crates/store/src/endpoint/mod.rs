//! Where a database is and how to get in.
//!
//! - `dialer`: goes through each `server` of the URL, and opens a `wire` to it, through `tls` or not.
//! - `session`: logs in over a wire, by one of the allowed `methods`. A `fault` says why not.
//! - `sqlx_options`: tells sqlx the way that the dialer has found.

mod dialer;
mod fault;
mod methods;
mod server;
mod session;
mod sqlx_options;
mod tls;
mod wire;

use std::path::Path;
use std::sync::Arc;

use pgtrawl_model::printable;

use crate::StoreError;
use crate::libpq::Settings;
use dialer::Dialer;
pub(crate) use fault::{Fault, FaultKind};
pub(crate) use session::Session;

/// Starts a server again that has died, or says why it cannot. It blocks.
type Restart = dyn Fn() -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send + Sync;

/// A database's address and credentials. Nothing is connected yet.
pub struct Endpoint {
    dialer: Dialer,
    /// Set for a server that pgtrawl runs itself.
    restart: Option<Arc<Restart>>,
}

impl Endpoint {
    /// From whatever `psql` takes: a `postgres://` URL or `name=value` pairs.
    pub fn from_url(url: &str) -> Result<Self, StoreError> {
        let settings = Settings::read(url)?;
        let dialer = Dialer::new(&settings)?;
        for name in &settings.ignored {
            tracing::warn!("the database URL's parameter {} is unknown, and is ignored", printable(name));
        }
        Ok(Self { dialer, restart: None })
    }

    /// A server that pgtrawl runs itself, with its socket in `folder`. No variable applies to it.
    pub fn private(folder: &Path, user: &str, restart: Arc<Restart>) -> Result<Self, StoreError> {
        let pairs = [("user", user), ("dbname", "postgres"), ("connect_timeout", "0"), ("sslcertmode", "disable")];
        let settings = Settings::of(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())))?;
        Ok(Self { dialer: Dialer::new(&settings)?.at_socket(folder), restart: Some(restart) })
    }

    pub(crate) fn is_private(&self) -> bool {
        self.restart.is_some()
    }

    pub(crate) async fn connect(&self) -> Result<Session, Fault> {
        match (self.dialer.connect().await, self.restart.clone()) {
            (Err(Fault { kind: FaultKind::Unreachable, .. }), Some(restart)) => {
                let restarted = tokio::task::spawn_blocking(move || restart()).await;
                restarted.map_err(Into::into).flatten().map_err(|error| FaultKind::Dead.because(error))?;
                self.dialer.connect().await
            }
            (connected, _) => connected,
        }
        .map(|(session, _)| session)
    }

    pub(crate) fn explain(&self, fault: Fault) -> StoreError {
        fault.at(&self.dialer.place())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_url_is_refused_without_repeating_its_password() {
        for url in [
            "mysql://me:hunter2@h/db",
            "postgres://me:hunter2@h:port/db",
            "postgres://me:1/hunter2@h/db",
            "postgres://me:hunter2/db",
            "postgres://h?sslmode=hunter2",
            "password=my hunter2 host=h",
        ] {
            let message = Endpoint::from_url(url).err().unwrap().to_string();
            assert!(!message.contains("hunter2"), "{message}");
        }
    }
}
