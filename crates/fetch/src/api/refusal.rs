//! Tells an API's refusals apart. Only one that is about the item itself may remove a document.

use pgtrawl_model::{Attempt, Backoff, FailureKind, FetchError, Retry, host_variable};
use serde_json::Value;

use crate::http::{Exchange, host_rules};
use crate::{FetchContext, quota, verdict};

const MAX_MESSAGE_CHARS: usize = 200;

/// None for an answer that can be read.
pub(super) fn of(context: FetchContext<'_>, exchange: &Exchange) -> Option<Attempt> {
    let status = exchange.status.as_u16();
    let is_signed = context.request.api.as_ref().is_some_and(|call| call.aws_region.is_some());
    let bad_credentials = |advice: &str| {
        let error = FetchError::with_status(FailureKind::Credentials, status, format!("HTTP {status}; {advice}"));
        Some(Attempt::failed(error, Retry::Never))
    };
    if is_taken_for_anonymous(context, exchange) {
        return bad_credentials("the server did not accept the account; check that its token has not expired");
    } else if status < 400 && !(is_signed && status == 301) {
        return None;
    } else if let Some(name) = context.request.token.as_ref().filter(|_| matches!(status, 400 | 401)) {
        let variable = host_variable(name, &context.request.host);
        return bad_credentials(&format!("check that {variable} holds a valid token with the scope to read"));
    }
    let mut attempt = verdict::on_error_status(context, exchange);
    let error = attempt.answer.error.as_mut()?;
    if let Some(pause) = pause(context, exchange) {
        error.kind = FailureKind::Throttled;
        attempt.retry = Retry::Counted;
        attempt.backoff = Some(pause);
    } else if is_signed {
        explain_s3(error, exchange);
    } else if let Some(message) = message(exchange) {
        *error = FetchError::with_status(error.kind, status, format!("{}: {message}", error.reason));
    }
    Some(attempt)
}

/// Atlassian's servers answer a bad token with the public view, and say so only in a header.
fn is_taken_for_anonymous(context: FetchContext<'_>, exchange: &Exchange) -> bool {
    let has_failed = |reason: &str| reason.contains("AUTHENTICATED_FAILED") || reason.contains("AUTHENTICATION_DENIED");
    let is_anonymous = exchange.header("x-ausername") == Some("anonymous")
        || exchange.header("x-seraph-loginreason").is_some_and(has_failed);
    is_anonymous && exchange.status.as_u16() != 429 && host_rules(context).is_some_and(|host| host.names_an_account())
}

/// Forges announce a spent quota with 403 as readily as with 429.
fn pause(context: FetchContext<'_>, exchange: &Exchange) -> Option<Backoff> {
    let status = exchange.status.as_u16();
    let is_secondary = String::from_utf8_lossy(&exchange.body).to_lowercase().contains(quota::SECONDARY_LIMIT);
    let blind = (is_secondary || quota::is_spent(exchange)).then_some(quota::BLIND_PAUSE * (1 << context.spent.min(5)));
    let asked = || {
        let wait = verdict::retry_after(exchange).or(blind)?;
        let throttle = context.request.host.clone();
        Some(Backoff::Pause { throttle, wait, halves_cap: true, reason: format!("a rate limit, with HTTP {status}") })
    };
    quota::spent(context.request, exchange).or_else(asked).filter(|_| matches!(status, 403 | 429))
}

/// What a server says of a call that it cannot understand, such as a query with a mistake in it.
fn message(exchange: &Exchange) -> Option<String> {
    let body: Value =
        serde_json::from_slice(&exchange.body).ok().filter(|_| matches!(exchange.status.as_u16(), 400 | 422))?;
    let message =
        ["/errorMessages/0", "/errors/0", "/message"].iter().find_map(|pointer| body.pointer(pointer)?.as_str())?;
    Some(message.chars().take(MAX_MESSAGE_CHARS).collect())
}

/// Only the code and the region are taken, since the rest of S3's answer may repeat the signed headers.
fn explain_s3(error: &mut FetchError, exchange: &Exchange) {
    let body = String::from_utf8_lossy(&exchange.body);
    let is_word =
        |text: &&str| text.len() < 64 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let element = |name: &str| body.split_once(&format!("<{name}>"))?.1.split('<').next().filter(is_word);
    let code = element("Code").unwrap_or_default();
    let region = exchange.header("x-amz-bucket-region").filter(is_word).or_else(|| element("Region"));
    let advice = match (code, region) {
        ("AuthorizationHeaderMalformed" | "PermanentRedirect" | "IllegalLocationConstraintException", Some(region)) => {
            format!("set AWS_REGION or the source's region to {region}")
        }
        ("RequestTimeTooSkewed", _) => "set the worker's clock".to_owned(),
        ("InvalidAccessKeyId" | "SignatureDoesNotMatch", _) => {
            "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".to_owned()
        }
        ("ExpiredToken" | "InvalidToken" | "InvalidTokenId", _) => "renew AWS_SESSION_TOKEN".to_owned(),
        ("", _) => return,
        _ => return error.reason += &format!(" ({code})"),
    };
    error.kind = FailureKind::Credentials;
    error.reason += &format!(" ({code}); {advice}");
}
