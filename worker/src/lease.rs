//! The worker's own view of its lease: a deadline on the monotonic clock that falls before the database's.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pgtrawl_store::{Store, StoreError, Token};
use tokio::time::{sleep, sleep_until};

pub(crate) struct Lease {
    length: Duration,
    deadline: Mutex<Instant>,
}

impl Lease {
    /// `asked` must be read before the request for the lease is sent, so that no delay can lengthen it.
    pub(crate) fn new(length: Duration, asked: Instant) -> Self {
        Self { length, deadline: Mutex::new(deadline_of(length, asked)) }
    }

    pub(crate) fn is_live(&self) -> bool {
        Instant::now() < self.deadline()
    }

    /// Ends when the lease does, whether or not the database answers.
    pub(crate) async fn expired(&self) {
        while self.is_live() {
            sleep_until(self.deadline().into()).await;
        }
    }

    /// Renews on a timer, over a connection of its own so that no batch can hold it up. Ends only if it is refused.
    ///
    /// A renewal that hangs is left to hang. The other connections are most likely silent too, and expiry drops them all.
    pub(crate) async fn renew(&self, store: &Store, token: Token) -> StoreError {
        let mut own = store.reconnected();
        let mut pause = self.length / 4;
        loop {
            sleep(pause).await;
            let asked = Instant::now();
            match own.renew(token, self.length).await {
                Ok(()) if self.is_live() => {
                    *self.deadline.lock().unwrap_or_else(PoisonError::into_inner) = deadline_of(self.length, asked);
                    pause = self.length / 4;
                }
                Ok(()) | Err(StoreError::LeaseLost) => return StoreError::LeaseLost,
                Err(error) => {
                    tracing::warn!("cannot renew this worker's lease: {}; trying again", error.cause());
                    (own, pause) = (store.reconnected(), self.length / 20);
                }
            }
        }
    }

    fn deadline(&self) -> Instant {
        *self.deadline.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The margin gives dropped sockets time to close before another worker may take their slots.
fn deadline_of(length: Duration, asked: Instant) -> Instant {
    asked + length - (length / 10).min(Duration::from_secs(1))
}
