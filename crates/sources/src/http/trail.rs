//! Gets from a URL to the end of its redirects, asking robots.txt at every hop. What that is worth is judged elsewhere.

use std::sync::Arc;

use pgtrawl_model::{Answer, FailureKind, FetchError, FetchKind, Recall, Reply, Request, WebUrl};

use crate::engine::step::{Exclusion, Note};
use crate::engine::visit::Visitor;
use crate::http::chain::{Chain, Hop};
use crate::{http::lastmod, http::robots, http::sign_in};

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

pub(crate) struct Trail {
    /// Each URL that was answered, in order.
    pub(crate) hops: Vec<(WebUrl, Arc<Answer>)>,
    pub(crate) end: End,
}

pub(crate) enum End {
    /// The last hop is no redirect. It may have no reply.
    Answered,
    /// This URL was next, and may not be requested.
    Excluded(WebUrl, Exclusion),
    Endless,
}

impl Trail {
    /// Where the redirects ended, if there is a reply.
    pub(crate) fn landing(&self) -> Option<(&WebUrl, &Reply)> {
        let (url, answer) = self.hops.last().filter(|_| matches!(self.end, End::Answered))?;
        Some((url, answer.reply.as_ref()?))
    }
}

pub(crate) fn endless() -> FetchError {
    FetchError::new(FailureKind::Redirect, "its redirects form a loop or take more than ten hops")
}

pub(crate) async fn trace(visit: &mut Visitor, start: &WebUrl, route: &Route<'_>) -> Trail {
    let (mut chain, mut hops) = (Chain::new(start, route.fetch_kind), Vec::with_capacity(1));
    loop {
        let url = chain.hop.url.clone();
        let answer = match ask(visit, &chain.hop, route).await {
            Ok(answer) => answer,
            Err(rule) => return Trail { hops, end: End::Excluded(url, rule) },
        };
        let redirect = answer.reply.as_ref().and_then(|reply| Some((reply.location.clone()?, reply.sets_cookie)));
        if let Some((next, _)) = &redirect {
            visit.note(&url, || Note::RedirectsTo(next.clone()));
        }
        hops.push((url, answer));
        let Some((next, sets_cookie)) = redirect else { return Trail { hops, end: End::Answered } };
        if let Err(rule) = (route.may_hop)(&next) {
            return Trail { hops, end: End::Excluded(next, rule) };
        } else if !chain.advance(next, sets_cookie, &visit.source.context.rules) {
            return Trail { hops, end: End::Endless };
        }
    }
}

/// Where `start` led in the previous run, and what was there. It makes no request, and nothing stands in for it.
pub(crate) async fn recall(visit: &Visitor, start: &WebUrl, fetch_kind: FetchKind) -> Option<(WebUrl, Reply)> {
    let mut chain = Chain::new(start, fetch_kind);
    loop {
        let mut request = request(visit, &chain.hop, fetch_kind);
        request.recall = Some(Recall::Reply);
        let reply = visit.answer(request).await.reply.clone()?;
        let Some(next) = reply.location.clone() else { return Some((chain.hop.url, reply)) };
        chain.advance(next, reply.sets_cookie, &visit.source.context.rules).then_some(())?;
    }
}

async fn ask(visit: &mut Visitor, hop: &Hop, route: &Route<'_>) -> Result<Arc<Answer>, Exclusion> {
    let (url, mut request) = (&hop.url, request(visit, hop, route.fetch_kind));
    request.lastmod = route.lastmod.map(str::to_owned);
    request.lastmod_at = route.lastmod.and_then(lastmod::latest_moment);
    request.fallback_reason = route.fallback_reason.map(str::to_owned);
    if !visit.source.context.rules.hosts.get(url.host()).is_some_and(|host| host.ignore_robots) {
        let robots = robots::of(visit, url).await;
        if !robots.file.allows(url) {
            return Err(Exclusion::Robots);
        }
        request.crawl_delay_ms = robots.file.crawl_delay_ms;
        request.fallback_reason = request.fallback_reason.take().or_else(|| robots.unreachable.clone());
    }
    visit.note(url, || Note::Requested);
    Ok(visit.answer(request).await)
}

fn request(visit: &Visitor, Hop { url, cookie_hops }: &Hop, fetch_kind: FetchKind) -> Box<Request> {
    let mut request = visit.source.request(url, fetch_kind);
    request.cookie_hops.clone_from(cookie_hops);
    if fetch_kind == FetchKind::SignedIn {
        sign_in::mark(&mut request, &visit.source);
    }
    request
}
