//! Fetches with the headers and the token that a request names, so that an API needs no fetch kind of its own.

use pgtrawl_model::{Attempt, FailureKind, FetchError, Retry, host_variable};
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};

use crate::http::Http;
use crate::{FetchContext, Fetched, Secret, web};

/// The header of a reply that was fetched with a token.
const WITH_TOKEN: &str = "with-token";

pub(crate) async fn fetch(http: &Http, context: FetchContext<'_>) -> Fetched {
    let request = context.request;
    let variable = request.token.as_ref().map(|name| host_variable(name, &request.host));
    let token = match variable.as_ref().map(|variable| bearer(context, variable)).transpose() {
        Ok(token) => token.flatten(),
        Err(reason) => return Attempt::unsent(FetchError::new(FailureKind::Credentials, reason)).into(),
    };
    let mut headers = web::validators(context.prior());
    headers.extend(
        request
            .headers
            .iter()
            .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))),
    );
    let has_token = token.is_some();
    headers.extend(token.map(|token| (AUTHORIZATION, token)));
    let exchange = match http.get(context, headers).await {
        Ok(exchange) => exchange,
        Err(attempt) => return (*attempt).into(),
    };
    let status = exchange.status.as_u16();
    if let Some(variable) = variable.filter(|_| status == 401 || (has_token && status == 400)) {
        let reason = format!("HTTP {status}; check that {variable} holds a valid token with the scope to read");
        return Attempt::failed(FetchError::with_status(FailureKind::Credentials, status, reason), Retry::Never).into();
    }
    web::interpret(context, exchange).map(move |mut attempt| {
        if let Some(reply) =
            attempt.answer.reply.as_mut().filter(|reply| has_token && reply.header(WITH_TOKEN).is_none())
        {
            reply.headers.push((WITH_TOKEN.to_owned(), String::new()));
        }
        attempt
    })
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
