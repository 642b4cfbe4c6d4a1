//! Turns an HTML page into the DOM that its scripts make of it.

use std::time::Duration;

use pgtrawl_model::{Attempt, FailureKind, FetchKind, Retry, WebUrl};
use pgtrawl_sources::is_action;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, StatusCode};
use serde_json::Value;

use crate::browser::{Browser, Cookie, Gateway, PageRequest, Purpose, Response, Tab};
use crate::http::{Deadline, Exchange, Http, too_large};
use crate::job_client::JobClient;
use crate::{FetchContext, Fetched, Reservation, cookie_hops, final_failure, transient_failure, web};

/// How long a page's timers may run after it has loaded.
const SCRIPT_TIME: Duration = Duration::from_secs(2);
const MAX_REQUESTS: u32 = 500;

/// Gives the page as UTF-8 HTML, or false if it has more characters than the limit.
const SERIALIZE: &str = r#"limit => {
    for (const meta of document.querySelectorAll('meta[charset], meta[http-equiv="content-type" i]')) {
        const truthful = document.createElement('meta');
        truthful.setAttribute('charset', 'utf-8');
        meta.replaceWith(truthful);
    }
    const html = (document.doctype ? '<!DOCTYPE html>\n' : '') + (document.documentElement?.outerHTML ?? '');
    return html.length <= limit && html.toWellFormed();
}"#;

/// The same HTML can give another DOM tomorrow, so a rendered page is never asked for conditionally.
pub(crate) async fn fetch(browser: &Browser, http: &Http, context: FetchContext<'_>) -> Fetched {
    let mut client = JobClient::new(http, context);
    let result = async {
        let (served, jar) = cookie_hops::get(&mut client, HeaderMap::new()).await?;
        Ok(web::interpret(context, render(browser, &mut client, served, &mut jar.all()).await?))
    };
    let result = result.await;
    client.finish(result)
}

/// What the job's URL gives once the scripts in `served` have run: the DOM, or a redirect if they leave the page.
/// Anything but HTML stays as it is. `cookies` are given to the page, and replaced by those that it ends with.
pub(crate) async fn render(
    browser: &Browser,
    client: &mut JobClient<'_>,
    served: Exchange,
    cookies: &mut Vec<Cookie>,
) -> Result<Exchange, Box<Attempt>> {
    if !served.is_html() || served.header("content-disposition").is_some_and(|value| value.starts_with("attachment")) {
        return Ok(served);
    }
    let is_directive = |(name, _): &(&HeaderName, _)| matches!(name.as_str(), "x-robots-tag" | "link");
    let directives = served.headers.iter().filter(is_directive).map(|(name, value)| (name.clone(), value.clone()));
    let (directives, status): (Vec<_>, _) = (directives.collect(), served.status);
    let url = client.url()?;
    let route = client.context.request.url.split_once('#').map_or("", |(_, route)| route);
    let address = url.clone().with_route(route);
    let limits = &client.context.config.limits;
    let gateway = PageGateway { client, url: url.clone(), page: Some(served.into()), requests: 0, left_for: None };
    let mut tab = browser.open(gateway, cookies).await?;
    let dom = Deadline::start(Duration::from_millis(limits.timeout_ms))
        .within(read(&mut tab, &address, limits.max_bytes))
        .await;
    let gateway;
    (gateway, *cookies) = tab.close().await;
    let made = |status, name, value: &str, body| {
        let value = HeaderValue::try_from(value)
            .map_err(|_| final_failure(FailureKind::Redirect, "its scripts lead to no web address"))?;
        Ok(Exchange {
            status,
            headers: directives.into_iter().chain([(name, value)]).collect(),
            body,
            reservation: Reservation::default(),
        })
    };
    match gateway.left_for {
        Some(target) => made(StatusCode::FOUND, LOCATION, target.as_str(), Vec::new()),
        None => made(status, CONTENT_TYPE, "text/html; charset=utf-8", dom??.into_bytes()),
    }
}

async fn read(tab: &mut Tab<'_, impl Gateway>, url: &WebUrl, max_bytes: u64) -> Result<String, Box<Attempt>> {
    tab.navigate(url).await?;
    tab.settle(SCRIPT_TIME).await?;
    match tab.evaluate(SERIALIZE, max_bytes.into()).await? {
        Value::String(html) if html.len() as u64 <= max_bytes => Ok(html),
        Value::Null => Err(transient_failure(FailureKind::Browser, "the page went away before it could be read")),
        _ => Err(too_large(max_bytes)),
    }
}

struct PageGateway<'r, 'a> {
    client: &'r mut JobClient<'a>,
    url: WebUrl,
    /// The page as it was served, which answers the browser's first request.
    page: Option<Response>,
    requests: u32,
    left_for: Option<WebUrl>,
}

impl Gateway for PageGateway<'_, '_> {
    async fn answer(&mut self, asked: PageRequest) -> Result<Option<Response>, Box<Attempt>> {
        let is_signed_in = self.client.context.request.fetch_kind == FetchKind::SignedIn;
        match asked.purpose {
            Purpose::Page if self.page.is_some() => Ok(self.page.take()),
            // A script's navigation is recorded as a redirect, so the seed's scope and robots.txt apply to its target.
            Purpose::Page if asked.url != self.url => {
                self.left_for = Some(asked.url);
                Err(final_failure(FailureKind::Redirect, "its scripts lead elsewhere"))
            }
            // Some bundlers give up when a style sheet fails.
            Purpose::Style => Ok(Some(Response::empty("text/css"))),
            // A frame is no part of the DOM, and is followed as a link.
            Purpose::Frame => Ok(None),
            Purpose::Script if is_signed_in && is_action(&asked.url) => Ok(None),
            Purpose::Page | Purpose::Script => self.forward(asked).await,
        }
    }
}

impl PageGateway<'_, '_> {
    async fn forward(
        &mut self,
        PageRequest { url, message, .. }: PageRequest,
    ) -> Result<Option<Response>, Box<Attempt>> {
        self.requests += 1;
        if self.requests > MAX_REQUESTS {
            return Err(final_failure(
                FailureKind::TooLarge,
                format!("it makes more than {MAX_REQUESTS} requests; fetch it without rendering"),
            ));
        }
        let is_needed = url.host() == self.url.host() && message.method == Method::GET;
        let (response, failure) = match self.client.send(&url, message).await {
            Ok(exchange) if exchange.status.is_client_error() || exchange.status.is_server_error() => {
                let failure = self.client.verdict(&url, &exchange);
                (Some(exchange.into()), failure)
            }
            Ok(exchange) => return Ok(Some(exchange.into())),
            Err(failure) => (None, failure),
        };
        // An outage of the site's own scripts or data would leave a hollow page, which is better only than none at all.
        let FetchContext { request, last_good, spent, .. } = self.client.context;
        let has_alternative = failure.is_retried(request, spent) || last_good.is_some();
        let is_outage = is_needed && failure.retry == Retry::Counted && has_alternative;
        let must_pause = url.host() == self.url.host() && failure.backoff.is_some();
        if is_outage || must_pause || failure.retry == Retry::Uncounted { Err(failure) } else { Ok(response) }
    }
}
