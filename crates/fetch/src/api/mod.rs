//! Calls an API with the headers, the token or the signature that a request names, and keeps what it says to keep.

mod file;
mod refusal;
mod signature;

use pgtrawl_model::{
    ApiCall, Attempt, Backoff, FailureKind, FetchError, Keep, PackedBody, Reply, Retry, host_variable,
};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, LINK};
use serde_json::Value;

use crate::http::{Exchange, Http};
use crate::{FetchContext, Fetched, Secret, quota, web};

/// The header of a reply that was fetched with a token.
const WITH_TOKEN: &str = "with-token";

pub(crate) async fn fetch(http: &Http, context: FetchContext<'_>) -> Fetched {
    let call = context.request.api.as_deref().cloned().unwrap_or_default();
    let headers = match headers(context, &call) {
        Ok(headers) => headers,
        Err(reason) => return Attempt::unsent(FetchError::new(FailureKind::Credentials, reason)).into(),
    };
    let has_token = context.request.token.is_some() && headers.contains_key(AUTHORIZATION);
    let fetched = match &call.keep {
        Keep::File { name, public_only } => file::fetch(http, context, headers, name, *public_only).await,
        keep => match http.get(context, headers).await {
            Ok(exchange) => interpret(context, keep, exchange),
            Err(attempt) => (*attempt).into(),
        },
    };
    fetched.map(move |mut attempt| {
        if let Some(reply) =
            attempt.answer.reply.as_mut().filter(|reply| has_token && reply.header(WITH_TOKEN).is_none())
        {
            reply.headers.push((WITH_TOKEN.to_owned(), String::new()));
        }
        attempt
    })
}

fn headers(context: FetchContext<'_>, call: &ApiCall) -> Result<HeaderMap, String> {
    let request = context.request;
    let is_conditional = matches!(call.keep, Keep::Body | Keep::File { .. });
    let mut headers = web::validators(context.prior().filter(|_| is_conditional));
    let parsed =
        |(name, value): &(String, String)| Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?));
    headers.extend(request.headers.iter().filter_map(parsed));
    if let Some(name) = &request.token {
        headers.extend(bearer(context, &host_variable(name, &request.host))?.map(|token| (AUTHORIZATION, token)));
    }
    if let Some(region) = &call.aws_region {
        headers.extend(signature::headers(&request.url, region)?);
    }
    Ok(headers)
}

fn interpret(context: FetchContext<'_>, keep: &Keep, exchange: Exchange) -> Fetched {
    if let Some(attempt) = refusal::of(context, &exchange) {
        return attempt.into();
    }
    let backoff = pause_after(context, &exchange);
    let links: Vec<&str> = exchange.headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok()).collect();
    // A 304 need not repeat it.
    let link = (exchange.status.is_success() || !links.is_empty()).then(|| links.join(", "));
    let fetched = match keep {
        Keep::Field(pointer) if exchange.status.is_success() => field(&exchange, pointer).into(),
        _ => web::interpret(context, exchange),
    };
    fetched.routine_if(backoff.is_none()).map(move |mut attempt| {
        if let (Some(reply), Some(link)) = (&mut attempt.answer.reply, link) {
            reply.headers.retain(|(name, _)| name != "link");
            reply.headers.extend((!link.is_empty()).then(|| ("link".to_owned(), link)));
        }
        Attempt { backoff, ..attempt }
    })
}

/// The answer that takes the last of a quota starts the pause, so that no call has to be refused first.
fn pause_after(context: FetchContext<'_>, exchange: &Exchange) -> Option<Backoff> {
    quota::spent(context.request, exchange).or_else(|| {
        let throttle = context.request.host.clone();
        let reason = "X-RateLimit-NearLimit".to_owned();
        let is_near = exchange.header("x-ratelimit-nearlimit") == Some("true");
        is_near.then_some(Backoff::Pause { throttle, wait: quota::SHORTEST_PAUSE, halves_cap: false, reason })
    })
}

fn field(exchange: &Exchange, pointer: &str) -> Attempt {
    let Ok(answer @ Value::Object(_)) = serde_json::from_slice(&exchange.body) else {
        let reason = "asked who the account is, the server gives no JSON; check the address and the account";
        return Attempt::failed(FetchError::new(FailureKind::Credentials, reason), Retry::Never);
    };
    let body = PackedBody::new(answer.pointer(pointer).unwrap_or(&Value::Null).to_string().as_bytes());
    let content_type = "application/json".to_owned();
    Attempt::new(Reply { status: 200, content_type, body: Some(body.id), ..Reply::default() }.into(), vec![body])
}

/// An API hides in silence what needs a token. So a worker that lacks last night's must fail, not see less.
fn bearer(context: FetchContext<'_>, variable: &str) -> Result<Option<HeaderValue>, String> {
    let token = Secret::from_env(variable).map_err(|error| error.to_string())?.filter(|_| context.allows_secrets());
    let Some(token) = token else {
        // The command `refresh` sets that limit too, and says nothing about tokens.
        let is_waived = context.config.limits.refresh && context.config.rules.refreshed.is_empty();
        if is_waived || !context.had_header(WITH_TOKEN) {
            return Ok(None);
        }
        return Err(format!(
            "it was last read with {variable}; set that for every worker, or ingest with --refresh to go on without"
        ));
    };
    let value = HeaderValue::try_from(format!("Bearer {}", token.expose().trim()));
    let mut value =
        value.map_err(|_| format!("{variable} holds characters that HTTP forbids; set it to the token alone"))?;
    value.set_sensitive(true);
    Ok(Some(value))
}
