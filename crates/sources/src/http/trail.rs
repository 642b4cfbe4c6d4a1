//! Gets from a URL to the end of its redirects, asking robots.txt at every hop. What that is worth is judged elsewhere.

use std::sync::Arc;

use pgtrawl_model::{Answer, FetchKind, Recall, Reply, WebUrl};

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
    /// Send the requests a second time.
    pub(crate) is_repeat: bool,
    /// Only look at the previous run's replies. Nothing stands in by that.
    pub(crate) is_recall: bool,
}

impl Route<'_> {
    /// A route on which redirects may lead anywhere.
    pub(crate) fn open(fetch_kind: FetchKind) -> Self {
        Self {
            fetch_kind,
            may_hop: &|_| Ok(()),
            lastmod: None,
            fallback_reason: None,
            is_repeat: false,
            is_recall: false,
        }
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

pub(crate) async fn trace(visit: &mut Visitor, start: &WebUrl, route: &Route<'_>) -> Trail {
    let mut chain = Chain::new(start, route.fetch_kind);
    let mut hops = Vec::with_capacity(1);
    loop {
        let url = chain.hop.url.clone();
        let answer = match ask(visit, &chain.hop, route).await {
            Ok(answer) => answer,
            Err(rule) => return Trail { hops, end: End::Excluded(url, rule) },
        };
        let redirect = answer.reply.as_ref().and_then(|reply| Some((reply.location.clone()?, reply.sets_cookie)));
        if let Some((next, _)) = redirect.as_ref().filter(|_| !route.is_recall) {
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
pub(crate) async fn recall(visit: &mut Visitor, start: &WebUrl, fetch_kind: FetchKind) -> Option<(WebUrl, Reply)> {
    let trail = trace(visit, start, &Route { is_recall: true, ..Route::open(fetch_kind) }).await;
    trail.landing().map(|(url, reply)| (url.clone(), reply.clone()))
}

async fn ask(visit: &mut Visitor, Hop { url, cookie_hops }: &Hop, route: &Route<'_>) -> Result<Arc<Answer>, Exclusion> {
    let mut request = visit.source.request(url, route.fetch_kind);
    request.cookie_hops.clone_from(cookie_hops);
    if route.fetch_kind == FetchKind::SignedIn {
        sign_in::mark(&mut request, &visit.source);
    }
    if route.is_recall {
        request.recall = Some(Recall::Reply);
        return Ok(visit.answer(request).await);
    }
    request.is_repeat = route.is_repeat;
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
