//! A POST to a service, such as a webhook. It is no part of a crawl, but takes the same proxies and authorities.

mod webhook;

use std::time::Duration;

use pgtrawl_model::{FailureKind, FetchError, Rules, WebUrl};
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, USER_AGENT};

use crate::SetupError;
use crate::http::{Bounds, Http, Message};
use crate::memory_budget::MemoryBudget;
pub use webhook::WebhookError;

/// A longer answer is not read, and only its status counts.
const MAX_ANSWER_BYTES: u64 = 16 << 20;

/// No message holds the URL's path, query or password.
#[derive(Debug, thiserror::Error)]
pub enum PostError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("it leads to a private address")]
    Private,
    #[error("it gave no answer within {} s", .0.as_secs())]
    Timeout(Duration),
    #[error("{0}")]
    Unanswered(String),
    /// A redirect, which mostly leads to a login, is one too.
    #[error("it answered {0}, and only a 2xx counts")]
    Refused(u16),
}

struct Post<'a> {
    url: &'a WebUrl,
    headers: HeaderMap,
    json: &'a str,
    timeout: Duration,
    public_only: bool,
}

/// Posts to a service that the operator named, and returns the body of its answer.
pub async fn post(url: &WebUrl, json: &str, timeout: Duration) -> Result<Vec<u8>, PostError> {
    let http = Http::new(MemoryBudget::new(1), 1)?;
    Post { url, headers: HeaderMap::new(), json, timeout, public_only: false }.send(&http).await
}

impl Post<'_> {
    async fn send(self, http: &Http) -> Result<Vec<u8>, PostError> {
        let Self { url, mut headers, json, timeout, public_only } = self;
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Ok(user_agent) = HeaderValue::try_from(Rules::default().user_agent) {
            headers.entry(USER_AGENT).or_insert(user_agent);
        }
        let message = Message { method: Method::POST, headers, body: Some(json.into()), wants_any_body: false };
        let bounds = Bounds { timeout, max_bytes: MAX_ANSWER_BYTES, public_only, client_certificate: None };
        let failure = match http.exchange(url.as_str(), message, bounds).await {
            Ok(exchange) if exchange.status.is_success() => return Ok(exchange.body),
            Ok(exchange) => return Err(PostError::Refused(exchange.status.as_u16())),
            Err(attempt) => attempt.answer.error,
        };
        match failure {
            // Only the body of a 2xx is downloaded, so the call has succeeded.
            Some(FetchError { kind: FailureKind::TooLarge, .. }) => Ok(Vec::new()),
            Some(FetchError { kind: FailureKind::PrivateAddress, .. }) => Err(PostError::Private),
            Some(FetchError { kind: FailureKind::Timeout, .. }) => Err(PostError::Timeout(timeout)),
            other => Err(PostError::Unanswered(other.map(|failure| failure.reason).unwrap_or_default())),
        }
    }
}
