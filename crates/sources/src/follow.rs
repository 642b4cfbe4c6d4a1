//! Gets from a URL to the reply at the end of its redirects, asking robots.txt at every hop.

use pgtrawl_model::{FailureKind, FetchError, FetchKind, Reply, WebUrl};

use crate::chain::{Chain, Hop};
use crate::visit::Visitor;
use crate::{Exclusion, Note, robots, sign_in};

/// Where the redirects ended.
pub(crate) struct Landing {
    pub(crate) url: WebUrl,
    pub(crate) reply: Box<Reply>,
}

/// Why there is no landing.
pub(crate) enum Miss {
    /// The step holds the failure.
    Failed,
    Excluded(Exclusion),
}

/// How to follow.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    pub(crate) fetch_kind: FetchKind,
    /// Whether a redirect may lead there.
    pub(crate) may_hop: &'a (dyn Fn(&WebUrl) -> Result<(), Exclusion> + Sync),
    pub(crate) lastmod: Option<&'a str>,
    /// Take the previous run's replies, because this run's are of no use for this reason.
    pub(crate) fallback_reason: Option<&'a str>,
}

impl Route<'_> {
    /// A route on which redirects may lead anywhere.
    pub(crate) fn open(fetch_kind: FetchKind) -> Self {
        Self { fetch_kind, may_hop: &|_| Ok(()), lastmod: None, fallback_reason: None }
    }
}

pub(crate) async fn follow(visit: &mut Visitor, start: &WebUrl, mut route: Route<'_>) -> Result<Landing, Miss> {
    const ENDLESS: &str = "its redirects form a loop or take more than ten hops";
    let mut chain = Chain::new(start, route.fetch_kind);
    loop {
        let reply = hop(visit, &chain.hop, &route).await?;
        let Some(next) = reply.location.clone() else { return Ok(Landing { url: chain.hop.url, reply }) };
        visit.note(&chain.hop.url, || Note::RedirectsTo(next.clone()));
        (route.may_hop)(&next).map_err(|rule| Miss::Excluded(visit.exclude(&next, rule)))?;
        if !chain.advance(next, reply.sets_cookie, &visit.source.context.rules) {
            if route.fallback_reason.replace(ENDLESS).is_some() {
                visit.fail(start.as_str(), &FetchError::new(FailureKind::Redirect, ENDLESS), false);
                return Err(Miss::Failed);
            }
            chain = Chain::new(start, route.fetch_kind);
        }
    }
}

/// Follows `url` and parses what is there. When that is of no use (a maintenance page, half a file), the last good
/// reply stands in, with the parser's complaint as the reason.
pub(crate) async fn read<T>(
    visit: &mut Visitor,
    url: &WebUrl,
    route: Route<'_>,
    parse: impl Fn(&Landing, Vec<u8>) -> Result<T, String>,
) -> Result<(WebUrl, T), Miss> {
    let mut fault: Option<String> = None;
    loop {
        let landing =
            follow(visit, url, Route { fallback_reason: fault.as_deref().or(route.fallback_reason), ..route }).await?;
        let body = visit.body(&landing.reply).await;
        match parse(&landing, body) {
            Ok(parsed) => return Ok((landing.url, parsed)),
            Err(_) if fault.is_some() => return Err(Miss::Failed),
            Err(complaint) => fault = Some(complaint),
        }
    }
}

async fn hop(visit: &mut Visitor, Hop { url, cookie_hops }: &Hop, route: &Route<'_>) -> Result<Box<Reply>, Miss> {
    let mut request = visit.source.request(url, route.fetch_kind);
    request.cookie_hops.clone_from(cookie_hops);
    request.lastmod = route.lastmod.map(str::to_owned);
    request.fallback_reason = route.fallback_reason.map(str::to_owned);
    if route.fetch_kind == FetchKind::SignedIn {
        sign_in::mark(&mut request, &visit.source);
    }
    if !visit.source.context.rules.hosts.get(url.host()).is_some_and(|host| host.ignore_robots) {
        let robots = robots::of(visit, url).await;
        if !robots.file.allows(url) {
            return Err(Miss::Excluded(visit.exclude(url, Exclusion::Robots)));
        }
        request.crawl_delay_ms = robots.file.crawl_delay_ms;
        request.fallback_reason = robots.unreachable.clone().or(request.fallback_reason);
    }
    visit.note(url, || Note::Requested);
    let answer = visit.answer(request).await;
    if let Some(error) = &answer.error {
        visit.fail(url.as_str(), error, answer.reply.is_some());
    }
    answer.reply.clone().map(Box::new).ok_or(Miss::Failed)
}

/// Records why a seed gave nothing, where a link would be passed over in silence.
pub(crate) fn fail_seed(visit: &mut Visitor, url: &WebUrl, miss: Option<Miss>) {
    if let Some(Miss::Excluded(rule)) = miss {
        visit.fail(url.as_str(), &FetchError::new(FailureKind::Excluded, rule.to_string()), false);
    }
    visit.fail_seed_on_failure();
}
