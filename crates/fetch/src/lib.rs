//! Makes one attempt at one request. Queues, limits and retries belong to the drivers that call it.

mod allowance;
mod guard;
mod http;
mod secret;
mod verdict;
mod web;

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use pgtrawl_model::{Attempt, Manner, Reply, Request, Retry, Terms, Trouble};

use allowance::Allowance;
pub use allowance::Reservation;
use http::Http;
pub use secret::{Secret, SecretError};
pub use verdict::backoff;

/// One try at a request.
#[derive(Clone, Copy, Debug)]
pub struct Order<'a> {
    /// What to fetch.
    pub request: &'a Request,
    /// The run's settings.
    pub terms: &'a Terms,
    /// The previous run's reply, if it may be confirmed instead of downloaded again.
    pub prior: Option<&'a Reply>,
    /// Attempts spent before this one.
    pub spent: u8,
}

/// What belongs to one process rather than to a run.
#[derive(Clone, Debug)]
pub struct FetchSettings {
    /// The most fetches that run at once.
    pub concurrency: usize,
}

/// Why a process cannot fetch at all.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The trusted certificates cannot be read.
    #[error("cannot read the certificates that {variable} names: {cause}; point it at a PEM file, or unset it")]
    Certificates {
        /// The environment variable.
        variable: &'static str,
        /// What is wrong.
        cause: String,
    },
    /// The HTTP client cannot be built.
    #[error("cannot set up HTTP: {0}; check HTTP_PROXY, HTTPS_PROXY and ALL_PROXY")]
    Client(String),
    /// A secret cannot be read.
    #[error(transparent)]
    Secret(#[from] SecretError),
}

/// A finished exchange. The host is free again, and the work on its bytes is still to do.
pub struct Fetched {
    work: Box<dyn FnOnce() -> Attempt + Send>,
    is_routine: bool,
    reservation: Reservation,
}

impl Fetched {
    /// For an ordinary reply whose bytes still need hashing, parsing and compressing.
    fn deferred(reservation: Reservation, work: impl FnOnce() -> Attempt + Send + 'static) -> Self {
        Self { work: Box::new(work), is_routine: true, reservation }
    }

    /// False if the attempt is a refusal or restrains other requests, which must then wait until it is recorded.
    pub fn is_routine(&self) -> bool {
        self.is_routine
    }

    /// Does the CPU-bound part; call it off the async threads. Keep the reservation until the bodies are stored.
    pub fn digest(self) -> (Attempt, Reservation) {
        (std::panic::catch_unwind(AssertUnwindSafe(self.work)).unwrap_or_else(|_| panicked()), self.reservation)
    }
}

impl From<Attempt> for Fetched {
    fn from(attempt: Attempt) -> Self {
        let is_routine = !attempt.refused && attempt.restraint.is_none();
        Self { is_routine, ..Self::deferred(Reservation::default(), || attempt) }
    }
}

/// Fetches in every manner that this process is equipped for.
pub struct Fetcher {
    http: Http,
}

impl Fetcher {
    /// Reads proxies, certificates and credentials from the environment.
    pub fn new(settings: &FetchSettings) -> Result<Self, SetupError> {
        Ok(Self { http: Http::new(Allowance::new(settings.concurrency))? })
    }

    /// The manners that this process can fetch in.
    pub fn manners(&self) -> Vec<Manner> {
        vec![Manner::Anonymous]
    }

    /// Makes one attempt. Dropping the future drops its sockets. A panic fails this attempt alone.
    pub async fn fetch(&self, order: Order<'_>) -> Fetched {
        AssertUnwindSafe(self.dispatch(order)).catch_unwind().await.unwrap_or_else(|_| panicked().into())
    }

    async fn dispatch(&self, order: Order<'_>) -> Fetched {
        match order.request.manner {
            Manner::Anonymous => web::fetch(&self.http, order).await,
            other => Attempt::unsent(Trouble::new(format!("it needs {}", other.needs()))).into(),
        }
    }
}

fn panicked() -> Attempt {
    Attempt::failed(Trouble::new("pgtrawl panicked on this page; please report it"), Retry::Never)
}
