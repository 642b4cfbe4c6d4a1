//! Makes one attempt at one request. Queues, limits and retries belong to the drivers that call it.
//!
//! `fetcher` picks the client for a request: `web` or `api` for a URL, `browser`, `sso`, `git`, `github` or `disk`.
//! Whatever they ask of a web server goes through `http`, which holds the proxies, TLS, the address guard and the limits.

mod api;
mod browser;
mod content_type;
mod context;
mod cookie_hops;
mod cookie_jar;
mod disk;
mod fetched;
mod fetcher;
mod git;
mod github;
mod http;
mod job_client;
mod memory_budget;
mod meter;
mod post;
mod process_group;
mod quota;
mod secret;
mod setup_error;
mod sso;
mod verdict;
mod web;

pub use browser::BrowserSettings;
pub use context::FetchContext;
use context::NOT_IN_CLEAR;
pub use cookie_jar::CookieFileError;
pub use fetched::Fetched;
use fetched::{final_failure, transient_failure};
pub use fetcher::{FetchSettings, Fetcher};
pub use http::{BundleError, ProxyError, prepare_tls};
pub use memory_budget::Reservation;
pub use meter::{Charge, Meter, Payment};
pub use post::{PostError, WebhookError, post};
pub use secret::{Secret, SecretError};
pub use setup_error::SetupError;
pub use sso::{Selectors, SsoSettings};
pub use verdict::retry_delay;
