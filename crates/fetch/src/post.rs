//! A POST to a service that the operator named. It is no part of a crawl, but takes the same proxy and authorities.

use std::time::Duration;

use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use hyper::{Method, StatusCode};
use pgtrawl_model::{FetchKind, Limits, Request, RunConfig, WebUrl};

use crate::http::{Http, Message};
use crate::memory_budget::MemoryBudget;
use crate::{Charge, FetchContext, Meter, Payment, SetupError};

#[derive(Debug, thiserror::Error)]
pub enum PostError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("{0}")]
    Unanswered(String),
    #[error("it answered {0}")]
    Refused(StatusCode),
}

/// No run's budget binds it.
struct Unmetered;

impl Meter for Unmetered {
    fn pay<'a>(&'a self, _: Charge<'a>) -> Payment<'a> {
        Box::pin(std::future::ready(true))
    }
}

/// A redirect, which mostly leads to a login, is a refusal.
pub async fn post(url: &WebUrl, json: &str, timeout: Duration) -> Result<(), PostError> {
    let limits = Limits { timeout_ms: timeout.as_millis() as u64, ..Limits::default() };
    let (request, config) = (&Request::get(url, FetchKind::Anonymous), &RunConfig { limits, ..RunConfig::default() });
    let context = FetchContext { request, config, last_good: None, spent: 0, meter: &Unmetered };
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let message = Message { method: Method::POST, headers, body: Some(json.into()), wants_any_body: false };
    match Http::new(MemoryBudget::new(1), 1)?.send(context, message).await {
        Ok(exchange) if exchange.status.is_success() => Ok(()),
        Ok(exchange) => Err(PostError::Refused(exchange.status)),
        Err(attempt) => Err(PostError::Unanswered(attempt.answer.error.map(|error| error.reason).unwrap_or_default())),
    }
}
