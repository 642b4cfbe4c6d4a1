//! Fetches a web page, conditionally where it can, and turns the exchange into a reply.

use pgtrawl_model::{
    Attempt, Digest, FailureKind, FetchError, FetchKind, Links, Media, PackedBody, Reply, Retry, WebUrl, printable,
};
use pgtrawl_sources::{PageHeaders, SignedIn, read_page};
use reqwest::header::{HeaderMap, IF_MODIFIED_SINCE, IF_NONE_MATCH, LOCATION, SET_COOKIE};

use crate::http::{Exchange, Http};
use crate::{FetchContext, Fetched, content_type, verdict};

const MAX_HEADER_CHARS: usize = 512;
/// The name under which a reply keeps its [`directives_digest`].
const DIRECTIVES: &str = "directives";
/// A reply has this among its headers if they said `noindex`.
const NOINDEX: &str = "noindex";

pub(crate) async fn fetch(http: &Http, context: FetchContext<'_>) -> Fetched {
    match http.get(context, page_validators(context.prior())).await {
        Ok(exchange) => interpret(context, exchange),
        Err(attempt) => (*attempt).into(),
    }
}

/// A page that an older reader read is downloaded again, since a 304 would keep that reader's findings.
pub(crate) fn page_validators(prior: Option<&Reply>) -> HeaderMap {
    validators(prior.filter(|prior| !prior.is_outdated()))
}

/// The headers that let a server answer 304.
pub(crate) fn validators(prior: Option<&Reply>) -> HeaderMap {
    let Some(prior) = prior else { return HeaderMap::new() };
    [(IF_NONE_MATCH, &prior.etag), (IF_MODIFIED_SINCE, &prior.last_modified)]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value.as_ref()?.parse().ok()?)))
        .collect()
}

pub(crate) fn interpret(context: FetchContext<'_>, mut exchange: Exchange) -> Fetched {
    let url = match WebUrl::parse(&context.request.url) {
        Ok(url) => url,
        Err(error) => {
            return Attempt::failed(FetchError::new(FailureKind::Internal, error.to_string()), Retry::Never).into();
        }
    };
    match (exchange.status.as_u16(), context.prior()) {
        (200..=299, _) => {
            let reservation = std::mem::take(&mut exchange.reservation);
            let is_rendered = context.request.fetch_kind == FetchKind::Rendered || SignedIn::of(context.request).render;
            let bytes = exchange.body.len();
            let prior =
                context.prior().filter(|prior| prior.body.is_some_and(|body| body.bytes == bytes as u64)).cloned();
            Fetched::deferred(bytes, reservation, move || content(&url, &exchange, prior, is_rendered))
        }
        (304, Some(prior)) => {
            let mut reply = confirmed(prior, &exchange);
            // A server's settings add and lift `noindex` without changing the validators. Without them, the next request
            // reads the page anew.
            if page_headers(&exchange, false).says_noindex() != prior.header(NOINDEX).is_some() {
                (reply.etag, reply.last_modified) = (None, None);
            }
            Attempt { unchanged: true, ..Attempt::new(reply.into(), Vec::new()) }.into()
        }
        (301 | 302 | 303 | 307 | 308, _) => redirect(&url, &exchange).into(),
        _ => verdict::on_error_status(context, &exchange).into(),
    }
}

/// The reply that a 304 confirms, with any new validators that it brings.
pub(crate) fn confirmed(prior: &Reply, exchange: &Exchange) -> Reply {
    let renewed = |name, old: &Option<String>| kept_header(exchange, name).or_else(|| old.clone());
    Reply {
        etag: renewed("etag", &prior.etag),
        last_modified: renewed("last-modified", &prior.last_modified),
        ..prior.clone()
    }
}

fn kept_header(exchange: &Exchange, name: &str) -> Option<String> {
    exchange.header(name).filter(|value| value.len() <= MAX_HEADER_CHARS).map(printable)
}

/// A body that `prior` has already is neither read, compressed nor sent to the database again.
fn content(url: &WebUrl, exchange: &Exchange, prior: Option<Reply>, is_rendered: bool) -> Attempt {
    let header = |name| kept_header(exchange, name);
    let declared = header("content-type").unwrap_or_default();
    let headers = page_headers(exchange, is_rendered);
    let directives = directives_digest(exchange).map(|digest| (DIRECTIVES.to_owned(), digest));
    let noindex = headers.says_noindex().then(|| (NOINDEX.to_owned(), String::new()));
    let head = Reply {
        status: exchange.status.as_u16(),
        content_type: content_type::of(&declared, url, exchange),
        etag: header("etag"),
        last_modified: header("last-modified"),
        headers: directives.into_iter().chain(noindex).collect(),
        ..Reply::default()
    };
    let is_the_same = |prior: &Reply| {
        (&prior.content_type, prior.header(DIRECTIVES)) == (&head.content_type, head.header(DIRECTIVES))
            && !prior.is_outdated()
            && prior.body.is_some_and(|body| body.sha256 == Digest::of(&exchange.body))
    };
    match prior.filter(is_the_same) {
        Some(Reply { body, reading, .. }) => {
            Attempt { has_known_body: true, ..Attempt::new(Reply { body, reading, ..head }.into(), Vec::new()) }
        }
        None => with_body(head, url, exchange, &headers),
    }
}

fn page_headers(exchange: &Exchange, is_rendered: bool) -> PageHeaders<'_> {
    let all = |name| exchange.headers.get_all(name).iter().filter_map(|value| value.to_str().ok()).collect();
    PageHeaders {
        robots_tags: all("x-robots-tag"),
        links: all("link"),
        refresh: exchange.header("refresh"),
        is_rendered,
    }
}

/// Stands for the headers that a page's reading depends on, if it has any.
fn directives_digest(exchange: &Exchange) -> Option<String> {
    let values = ["x-robots-tag", "link", "refresh"].map(|name| Vec::from_iter(exchange.headers.get_all(name)));
    values
        .iter()
        .any(|values| !values.is_empty())
        .then(|| format!("{:.16}", Digest::of(format!("{values:?}").as_bytes()).to_string()))
}

/// Completes a 2xx reply with its hashed and compressed body, and with what is read off that.
fn with_body(mut reply: Reply, url: &WebUrl, exchange: &Exchange, headers: &PageHeaders<'_>) -> Attempt {
    let media = Media::of(&reply.content_type);
    let body = &exchange.body[..];
    // What is no document may still be a sitemap or a robots.txt: gzip, or text under a wrong type.
    let is_readable = || body.starts_with(&[0x1f, 0x8b]) || !body.iter().take(1024).any(|byte| *byte == 0);
    if !(media.is_document() || (media == Media::Unknown && is_readable())) {
        return Attempt::new(reply.into(), Vec::new());
    }
    let page = read_page(url, &reply.content_type, body, headers);
    if let Some(target) = page.forwards_to {
        let sets_cookie = exchange.headers.contains_key(SET_COOKIE);
        let stub = Reply { status: reply.status, location: Some(target), sets_cookie, ..Reply::default() };
        return Attempt::new(stub.into(), Vec::new());
    }
    reply.links = Links::pack(&page.links);
    reply.reading = Some(page.reading);
    let packed = PackedBody::new(body);
    reply.body = Some(packed.id);
    Attempt::new(reply.into(), vec![packed])
}

pub(crate) fn redirect(url: &WebUrl, exchange: &Exchange) -> Attempt {
    let status = exchange.status.as_u16();
    match location(url, exchange) {
        Some(target) => {
            let sets_cookie = exchange.headers.contains_key(SET_COOKIE);
            Attempt::new(Reply { status, location: Some(target), sets_cookie, ..Reply::default() }.into(), Vec::new())
        }
        None => Attempt::failed(
            FetchError::with_status(FailureKind::Redirect, status, format!("HTTP {status} leads to no web address")),
            Retry::Never,
        ),
    }
}

/// Where a redirect from `url` leads. Servers put raw bytes in `Location`, and browsers send them back escaped.
pub(crate) fn location(url: &WebUrl, exchange: &Exchange) -> Option<WebUrl> {
    let escape = |byte: &u8| if byte.is_ascii() { char::from(*byte).to_string() } else { format!("%{byte:02X}") };
    url.join(&exchange.headers.get(LOCATION)?.as_bytes().iter().map(escape).collect::<String>()).ok()
}
