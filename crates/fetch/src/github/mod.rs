//! One call to GitHub's REST API.

mod limits;

use pgtrawl_model::{Attempt, Backoff, FailureKind, FetchError, PackedBody, Reply, Retry, WebUrl, printable};
use pgtrawl_sources::github::SEARCH_PATH;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue};
use serde::Deserialize;

use crate::http::{Exchange, Http};
use crate::{FetchContext, Fetched, Secret, SecretError, quota, web};

const API_VERSION: &str = "2022-11-28";
const KEPT_HEADERS: [&str; 5] =
    ["link", "x-ratelimit-limit", "x-ratelimit-remaining", "x-ratelimit-reset", "x-ratelimit-resource"];
const MAX_MESSAGE_CHARS: usize = 200;
/// GitHub's words for a token that an organisation has not authorised. Not every such answer has a header for it.
const SAML_REFUSAL: &str = "SAML enforcement";

pub(crate) struct Github {
    token: Secret,
}

impl Github {
    /// None without a token.
    pub(crate) fn from_env() -> Result<Option<Self>, SecretError> {
        Ok(Secret::from_env("GITHUB_TOKEN")?
            .filter(|token| !token.expose().trim().is_empty())
            .map(|token| Self { token }))
    }

    pub(crate) async fn fetch(&self, http: &Http, context: FetchContext<'_>) -> Fetched {
        let origin = context.config.rules.github_origin.as_deref();
        let Some(url) = WebUrl::parse(&context.request.url).ok().filter(|url| Some(url.origin()) == origin) else {
            return Attempt::unsent(FetchError::new(
                FailureKind::Credentials,
                "it is not on the run's API, so the token may not go there",
            ))
            .into();
        };
        let Ok(mut bearer) = HeaderValue::try_from(format!("Bearer {}", self.token.expose().trim())) else {
            return Attempt::unsent(FetchError::new(
                FailureKind::Credentials,
                "GITHUB_TOKEN holds characters that HTTP forbids; set it anew",
            ))
            .into();
        };
        bearer.set_sensitive(true);
        let mut headers = web::validators(context.prior());
        headers.insert(AUTHORIZATION, bearer);
        headers.insert(ACCEPT, HeaderValue::from_static("application/vnd.github+json"));
        headers.insert("x-github-api-version", HeaderValue::from_static(API_VERSION));
        match http.get(context, headers).await {
            Ok(exchange) => self.interpret(context, &url, exchange),
            Err(attempt) => (*attempt).into(),
        }
    }

    fn interpret(&self, context: FetchContext<'_>, url: &WebUrl, mut exchange: Exchange) -> Fetched {
        // The answer that takes the last of a quota starts the pause, so that no call has to be refused first.
        let backoff = quota::spent(context.request, &exchange);
        match (exchange.status.as_u16(), context.prior()) {
            (200..=299, _) => {
                let is_routine = backoff.is_none();
                let is_search = url.path().ends_with(SEARCH_PATH);
                let bytes = exchange.body.len();
                let reservation = std::mem::take(&mut exchange.reservation);
                let work = move || Attempt { backoff, ..content(&exchange, is_search) };
                Fetched::deferred(bytes, reservation, work).routine_if(is_routine)
            }
            (304, Some(prior)) => {
                // A 304 need not repeat `Link`, and without it the next page could be asked for under another URL.
                let mut headers = kept_headers(&exchange);
                headers.extend(
                    prior
                        .headers
                        .iter()
                        .find(|(name, _)| name == "link")
                        .filter(|_| exchange.header("link").is_none())
                        .cloned(),
                );
                let reply = Reply { headers, ..web::confirmed(prior, &exchange) };
                Attempt { unchanged: true, backoff, ..Attempt::new(reply.into(), Vec::new()) }.into()
            }
            (301 | 302 | 303 | 307 | 308, _) => Attempt { backoff, ..web::redirect(url, &exchange) }.into(),
            (401, _) => {
                // Repeating bad credentials gets their owner locked out.
                let reason = format!("{}; set a valid GITHUB_TOKEN for every worker", self.error(&exchange).reason);
                let backoff = Some(Backoff::Close { throttle: context.request.host.clone(), reason: reason.clone() });
                Attempt {
                    backoff,
                    ..Attempt::failed(FetchError::with_status(FailureKind::Credentials, 401, reason), Retry::Never)
                }
                .into()
            }
            _ => {
                let error = self.error(&exchange);
                let (retry, backoff) = limits::on_error(context, &exchange, error.kind, backoff);
                Attempt { backoff, refused: retry != Retry::Never, ..Attempt::failed(error, retry) }.into()
            }
        }
    }

    /// The status, with GitHub's own words for it.
    fn error(&self, exchange: &Exchange) -> FetchError {
        let body: serde_json::Value = serde_json::from_slice(&exchange.body).unwrap_or_default();
        let kind = kind_of(exchange, &body);
        let message = if kind == FailureKind::SamlProtected {
            SAML_REFUSAL
        } else {
            body["message"].as_str().or(exchange.status.canonical_reason()).unwrap_or_default()
        };
        let message: String =
            message.replace(self.token.expose().trim(), "***").chars().take(MAX_MESSAGE_CHARS).collect();
        let status = exchange.status.as_u16();
        FetchError::with_status(kind, status, format!("HTTP {status} {message}").trim_end())
    }
}

/// GitHub gives all of these a 403, and tells some apart only by its words.
fn kind_of(exchange: &Exchange, body: &serde_json::Value) -> FailureKind {
    let text = String::from_utf8_lossy(&exchange.body);
    if text.to_lowercase().contains(quota::SECONDARY_LIMIT) {
        FailureKind::SecondaryRateLimit
    } else if (exchange.status == 403 && exchange.header("x-github-sso").is_some()) || text.contains(SAML_REFUSAL) {
        FailureKind::SamlProtected
    } else if exchange.status == 451 || (exchange.status == 403 && body["block"].is_object()) {
        FailureKind::RepositoryBlocked
    } else {
        FailureKind::Status
    }
}

/// Only a search's body is kept: of a README it is enough that it exists.
fn content(exchange: &Exchange, is_search: bool) -> Attempt {
    #[derive(Deserialize)]
    struct SearchPage {
        incomplete_results: bool,
    }
    let is_incomplete =
        is_search && serde_json::from_slice(&exchange.body).is_ok_and(|page: SearchPage| page.incomplete_results);
    let body = is_search.then(|| PackedBody::new(&exchange.body));
    let reply = Reply {
        status: exchange.status.as_u16(),
        content_type: "application/json".to_owned(),
        // A later run must not have an incomplete page confirmed.
        etag: exchange.header("etag").filter(|_| !is_incomplete).map(printable),
        headers: kept_headers(exchange),
        body: body.as_ref().map(|body| body.id),
        ..Reply::default()
    };
    let retry = if is_incomplete { Retry::Counted } else { Retry::Never };
    Attempt { retry, ..Attempt::new(reply.into(), body.into_iter().collect()) }
}

fn kept_headers(exchange: &Exchange) -> Vec<(String, String)> {
    KEPT_HEADERS.into_iter().filter_map(|name| Some((name.to_owned(), printable(exchange.header(name)?)))).collect()
}
