//! One connection that has logged in.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use tokio::task::JoinHandle;
use tokio_postgres::config::{SslMode, SslNegotiation};
use tokio_postgres::{Client, Config};

use super::fault::Fault;
use super::wire::{Negotiated, Wire};

pub(crate) struct Session {
    client: Client,
    driver: JoinHandle<()>,
    is_abandoned: AtomicBool,
    traffic: Arc<AtomicU64>,
}

impl Session {
    pub(super) async fn log_in(wire: Wire, mut login: Config) -> Result<Self, Fault> {
        let traffic = Arc::clone(&wire.traffic);
        // With these, tokio-postgres sends no request for TLS of its own.
        login.ssl_mode(SslMode::Require).ssl_negotiation(SslNegotiation::Direct);
        let (client, connection) = login.connect_raw(wire, Negotiated).await?;
        let driver = tokio::spawn(async {
            // Each call that this fails reports it too.
            if let Err(error) = connection.await {
                tracing::debug!(%error, "a database connection ended");
            }
        });
        Ok(Self { client, driver, is_abandoned: AtomicBool::new(false), traffic })
    }

    /// Two readings differ if bytes have passed between them.
    pub(crate) fn traffic(&self) -> u64 {
        self.traffic.load(Ordering::Relaxed)
    }

    pub(crate) fn is_usable(&self) -> bool {
        !self.client.is_closed() && !self.is_abandoned.load(Ordering::Relaxed)
    }

    /// Closes the socket, whatever is under way.
    pub(crate) fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
        self.driver.abort();
    }
}

impl Deref for Session {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.driver.abort();
    }
}
