//! One attempt at a webhook's call, through the proxies, authorities and guard that pages go through.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use hyper::Method;
use percent_encoding::percent_decode_str;
use pgtrawl_model::{
    FailureKind, FetchKind, HeaderValue, Request, RunConfig, Signing, WebUrl, WebhookAddress, WebhookCall,
};
use sha2::Sha256;
use url::Url;

use crate::http::Message;
use crate::{Charge, FetchContext, Fetcher, Meter, Payment, Secret, SecretError};

const TIMEOUT_S: u64 = 10;
/// Only the status matters.
const MAX_ANSWER_BYTES: u64 = 64 << 10;

/// No message holds the URL's path, query or password.
#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error("{0} is not set; set it for every worker")]
    Unset(String),
    #[error("{0} holds no http(s) URL")]
    NoUrl(String),
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error("it leads to a private address")]
    Private,
    #[error("it gave no answer within {TIMEOUT_S} s")]
    Timeout,
    #[error("{0}")]
    Unanswered(String),
    #[error("it answered {0}, and only a 2xx counts")]
    Refused(u16),
}

impl Fetcher {
    /// A redirect is a refusal.
    pub async fn call_webhook(&self, WebhookCall { webhook, body, .. }: &WebhookCall) -> Result<(), WebhookError> {
        let (url, authorization) = resolve(&webhook.address)?;
        let own = [("content-type".to_owned(), "application/json".to_owned())]
            .into_iter()
            .chain(authorization.map(|value| ("authorization".to_owned(), value)))
            .chain(webhook.signing.as_ref().map_or(Ok(None), |signing| signature_header(signing, body))?);
        let headers = webhook.headers.clone().into_iter().chain(own);
        let mut config = RunConfig::default();
        (config.limits.timeout_ms, config.limits.max_bytes) = (TIMEOUT_S * 1000, MAX_ANSWER_BYTES);
        config.rules.hosts.entry(url.host().to_owned()).or_default().headers =
            headers.map(|(name, value)| (name.to_ascii_lowercase(), HeaderValue::Literal(value))).collect();
        let request = Request { public_only: webhook.public_only, ..Request::get(&url, FetchKind::Anonymous) };
        let context = FetchContext { request: &request, config: &config, last_good: None, spent: 0, meter: &Unmetered };
        let message = Message { method: Method::POST, body: Some(body.clone().into_bytes()), ..Message::default() };
        let failure = match self.http.send(context, message).await {
            Ok(exchange) if exchange.status.is_success() => return Ok(()),
            Ok(exchange) => return Err(WebhookError::Refused(exchange.status.as_u16())),
            Err(attempt) => attempt.answer.error,
        };
        match failure.map_or((FailureKind::Internal, String::new()), |failure| (failure.kind, failure.reason)) {
            // Only the body of a 2xx is downloaded.
            (FailureKind::TooLarge, _) => Ok(()),
            (FailureKind::PrivateAddress, _) => Err(WebhookError::Private),
            (FailureKind::Timeout, _) => Err(WebhookError::Timeout),
            (_, reason) => Err(WebhookError::Unanswered(reason)),
        }
    }
}

/// The URL, and the `Authorization` that its user and password stand for.
fn resolve(address: &WebhookAddress) -> Result<(WebUrl, Option<String>), WebhookError> {
    let env = match address {
        WebhookAddress::Url(url) => return Ok((url.clone(), None)),
        WebhookAddress::Secret { env } => env,
    };
    let secret = Secret::from_env(env)?.ok_or_else(|| WebhookError::Unset(env.clone()))?;
    let url = Url::parse(secret.expose()).map_err(|_| WebhookError::NoUrl(env.clone()))?;
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let basic = || format!("Basic {}", BASE64_STANDARD.encode(percent_decode_str(&login).collect::<Vec<u8>>()));
    Ok((url.try_into().map_err(|_| WebhookError::NoUrl(env.clone()))?, (login != ":").then(basic)))
}

fn signature_header(signing: &Signing, body: &str) -> Result<Option<(String, String)>, WebhookError> {
    match Secret::from_env(&signing.env)? {
        Some(key) => Ok(Some((signing.header.clone(), signature(key.expose(), body)))),
        None if signing.is_required => Err(WebhookError::Unset(signing.env.clone())),
        None => Ok(None),
    }
}

fn signature(key: &str, body: &str) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any length");
    mac.update(body.as_bytes());
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}

/// A call belongs to no run's budget.
struct Unmetered;

impl Meter for Unmetered {
    fn pay<'a>(&'a self, _: Charge<'a>) -> Payment<'a> {
        Box::pin(std::future::ready(true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_is_that_of_rfc_4231() {
        assert_eq!(
            signature("Jefe", "what do ya want for nothing?"),
            "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
        );
    }
}
