//! Makes one attempt at one request. Queues, limits and retries belong to the drivers that call it.

mod api;
mod browser;
mod cookie_hops;
mod disk;
mod download;
mod git;
mod github;
mod guard;
mod http;
mod jar;
mod memory_budget;
mod meter;
mod open_files;
mod post;
mod process_group;
mod relay;
mod render;
mod secret;
mod sso;
mod verdict;
mod web;
mod webhook;

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use pgtrawl_model::{Attempt, FailureKind, FetchError, FetchKind, Reply, Request, Retry, RunConfig};

use browser::Browser;
pub use browser::BrowserSettings;
use git::Git;
use github::Github;
use http::Http;
pub use http::{BundleError, ProxyError};
pub use jar::CookieFileError;
use memory_budget::MemoryBudget;
pub use memory_budget::Reservation;
pub use meter::{Charge, Meter, Payment};
pub use post::{PostError, post};
pub use secret::{Secret, SecretError};
use sso::Sso;
pub use sso::{Selectors, SsoSettings};
pub use verdict::retry_delay;
pub use webhook::WebhookError;

/// About half a millisecond of hashing, parsing and compressing.
const LIGHT_BYTES: usize = 64 << 10;

/// One try at a request.
#[derive(Clone, Copy)]
pub struct FetchContext<'a> {
    pub request: &'a Request,
    pub config: &'a RunConfig,
    /// The previous run's reply, if it may be confirmed instead of downloaded again.
    pub prior: Option<&'a Reply>,
    /// Attempts spent before this one.
    pub spent: u8,
    /// Pays for any request after the first.
    pub meter: &'a dyn Meter,
}

impl FetchContext<'_> {
    fn allows_secrets(&self) -> bool {
        self.config.rules.allows_secrets(&self.request.url, &self.request.host)
    }
}

/// Finishes the reason of a failure that may be due to a secret that was held back.
const NOT_IN_CLEAR: &str = "secrets cross plain HTTP only to a host that a source line names with http://";

/// What belongs to one process rather than to a run.
#[derive(Clone, Debug, Default)]
pub struct FetchSettings {
    /// The most fetches that run at once.
    pub concurrency: usize,
    /// For logins and rendering.
    pub browser: BrowserSettings,
    /// For sites behind single sign-on.
    pub sso: SsoSettings,
}

/// Why a process cannot fetch at all.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Certificates(#[from] BundleError),
    #[error(transparent)]
    Proxy(#[from] ProxyError),
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error("the browser {} is no program; correct --browser, or leave it out to use Chromium from PATH", .0.display())]
    Browser(std::path::PathBuf),
    #[error(transparent)]
    Cookies(#[from] CookieFileError),
}

/// A finished exchange. The host is free again, and the work on its bytes is still to do.
pub struct Fetched {
    work: Box<dyn FnOnce() -> Attempt + Send>,
    /// How many bytes the work reads.
    bytes: usize,
    is_routine: bool,
    reservation: Reservation,
}

impl Fetched {
    /// For an ordinary reply whose bytes still need hashing, parsing and compressing.
    fn deferred(bytes: usize, reservation: Reservation, work: impl FnOnce() -> Attempt + Send + 'static) -> Self {
        Self { work: Box::new(work), bytes, is_routine: true, reservation }
    }

    /// For a job that sent some other number of requests than one.
    fn after_requests(self, requests: u32) -> Self {
        self.map(move |attempt| Attempt { requests, ..attempt })
    }

    fn map(self, change: impl FnOnce(Attempt) -> Attempt + Send + 'static) -> Self {
        let work = self.work;
        Self { work: Box::new(move || change(work())), ..self }
    }

    /// False if the attempt is a refusal or restrains other requests, which must then wait until it is recorded.
    pub fn is_routine(&self) -> bool {
        self.is_routine
    }

    /// Whether [`Fetched::digest`] takes so little that handing it to another thread would not pay.
    pub fn is_light(&self) -> bool {
        self.bytes <= LIGHT_BYTES
    }

    /// Does the CPU-bound part. Keep the reservation until the bodies are stored.
    pub fn digest(self) -> (Attempt, Reservation) {
        (std::panic::catch_unwind(AssertUnwindSafe(self.work)).unwrap_or_else(|_| panicked()), self.reservation)
    }
}

impl From<Attempt> for Fetched {
    fn from(attempt: Attempt) -> Self {
        let is_routine = !attempt.refused && attempt.backoff.is_none();
        Self { is_routine, ..Self::deferred(0, Reservation::default(), || attempt) }
    }
}

/// Fetches in every fetch kind that this process is equipped for.
pub struct Fetcher {
    max_concurrency: usize,
    http: Http,
    git: Option<Git>,
    github: Option<Github>,
    browser: Option<Browser>,
    sso: Option<Sso>,
}

impl Fetcher {
    /// Reads proxies, certificates and credentials from the environment.
    pub fn new(settings: &FetchSettings) -> Result<Self, SetupError> {
        let browser = Browser::find(&settings.browser)?;
        let sso = Sso::new(&settings.sso, browser.is_some())?;
        let max_concurrency = open_files::share();
        Ok(Self {
            max_concurrency,
            http: Http::new(MemoryBudget::new(settings.concurrency), max_concurrency)?,
            git: Git::find(),
            github: Github::from_env()?,
            browser,
            sso,
        })
    }

    /// The most fetches at once for which this process may open files.
    pub fn max_concurrency(&self) -> usize {
        self.max_concurrency
    }

    /// The fetch kinds that this process can fetch in.
    pub fn fetch_kinds(&self) -> Vec<FetchKind> {
        let equipped = [
            Some(FetchKind::Anonymous),
            Some(FetchKind::File),
            self.git.as_ref().map(|_| FetchKind::Git),
            self.github.as_ref().map(|_| FetchKind::Github),
            self.browser.as_ref().map(|_| FetchKind::Rendered),
            self.sso.as_ref().map(|_| FetchKind::SignedIn),
        ];
        equipped.into_iter().flatten().collect()
    }

    /// Makes one attempt. Dropping the future drops its sockets and ends its programs.
    ///
    /// A panic fails this attempt alone.
    pub async fn fetch(&self, context: FetchContext<'_>) -> Fetched {
        AssertUnwindSafe(self.dispatch(context)).catch_unwind().await.unwrap_or_else(|_| panicked().into())
    }

    async fn dispatch(&self, context: FetchContext<'_>) -> Fetched {
        let Self { http, git, github, browser, sso, .. } = self;
        // Boxed, so that the many plain fetches are not as large as the few others.
        match context.request.fetch_kind {
            FetchKind::Anonymous if context.request.token.is_some() || !context.request.headers.is_empty() => {
                Box::pin(api::fetch(http, context)).await
            }
            FetchKind::Anonymous if context.request.cookie_hops.is_empty() => web::fetch(http, context).await,
            FetchKind::Anonymous => Box::pin(cookie_hops::fetch(http, context)).await,
            FetchKind::File => Box::pin(disk::fetch(&http.memory_budget, context)).await,
            FetchKind::Git if let Some(git) = git => Box::pin(git.fetch(http, context)).await,
            FetchKind::Github if let Some(github) = github => Box::pin(github.fetch(http, context)).await,
            FetchKind::Rendered if let Some(browser) = browser => Box::pin(render::fetch(browser, http, context)).await,
            FetchKind::SignedIn if let Some(sso) = sso => Box::pin(sso.fetch(browser.as_ref(), http, context)).await,
            other => {
                Attempt::unsent(FetchError::new(FailureKind::Internal, format!("it needs {}", other.needs()))).into()
            }
        }
    }
}

/// A failure that another try would only repeat.
fn final_failure(kind: FailureKind, reason: impl AsRef<str>) -> Box<Attempt> {
    Box::new(Attempt::failed(FetchError::new(kind, reason), Retry::Never))
}

/// A failure that may pass.
fn transient_failure(kind: FailureKind, reason: impl AsRef<str>) -> Box<Attempt> {
    Box::new(Attempt::failed(FetchError::new(kind, reason), Retry::Counted))
}

fn panicked() -> Attempt {
    Attempt::failed(
        FetchError::new(FailureKind::Internal, "pgtrawl panicked on this page; please report it"),
        Retry::Never,
    )
}
