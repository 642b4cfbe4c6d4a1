//! Looks for evidence against tonight's answer for one page. A wrong guess must cost a delay, never a document.
//!
//! What one page shows is found here, as it is visited. What only several pages show together is left to
//! [`crate::outage::review`], whose suspects come back here in the next round.

mod compare;

use std::sync::Arc;

use pgtrawl_model::{Earlier, FailureKind, FetchKind, Flaw, Links, Reply, Scope, Subject, WebUrl, Wiki};

use crate::engine::visit::Visitor;
use crate::http::sign_in::leads_to_login;
use crate::http::trail::{End, Trail, recall};
use crate::outage::evidence::{Evidence, Verdict, is_refusal};
use crate::reading::{PageHeaders, read_page};
use crate::scope::bounds::Bounds;
use compare::Comparison;

pub(crate) struct Judgement {
    /// With the URL that it is about. Without any, the trail counts as it is.
    pub(crate) evidence: Option<(WebUrl, Evidence)>,
    /// The trail's last reply, as today's reader reads it.
    pub(crate) landing: Option<(WebUrl, Box<Reply>)>,
}

pub(crate) async fn tonight(visit: &mut Visitor, trail: &Trail, fetch_kind: FetchKind, is_page: bool) -> Judgement {
    let landing = match trail.landing() {
        Some((url, reply)) => Some((url.clone(), reread(visit, url, reply).await)),
        None => None,
    };
    let sent_credential = trail.hops.first().is_some_and(|(url, _)| visit.source.sends_credential(url.host()));
    let in_reply = || {
        let (url, reply) = landing.as_ref()?;
        Some((url.clone(), in_reply(reply, is_page, sent_credential)?))
    };
    let evidence = match on_the_way(trail, is_page, sent_credential).or_else(in_reply) {
        Some((url, evidence)) if evidence.verdict() != Verdict::Gone => Some((url, evidence)),
        // A "not found" on every page is a notice like any other.
        gone => {
            suspicion(visit, trail, landing.as_ref().map(|(_, reply)| &**reply), fetch_kind, is_page).await.or(gone)
        }
    };
    Judgement { evidence, landing }
}

/// The first hop that the previous run had a reply for. That is the page, to which a stand-in belongs.
pub(crate) fn first_known(trail: &Trail) -> Option<&WebUrl> {
    trail.hops.iter().find(|(_, answer)| answer.earlier != Earlier::Unknown).map(|(url, _)| url)
}

/// What the statuses and redirects show. A hop that merely failed has its own last good reply, and is no evidence.
fn on_the_way(trail: &Trail, is_page: bool, sent_credential: bool) -> Option<(WebUrl, Evidence)> {
    if matches!(trail.end, End::Endless) {
        return Some((trail.hops.first()?.0.clone(), Evidence::RedirectLoop));
    }
    let mut diverted = None;
    for (url, answer) in &trail.hops {
        match &answer.error {
            Some(error) if diverted.is_some() && !error.is_gone() && error.kind != FailureKind::Erased => {
                return Some((url.clone(), Evidence::NewRedirectFails(url.to_string(), error.clone())));
            }
            _ if matches!(answer.earlier, Earlier::Other(_)) => diverted = diverted.or(Some(url)),
            _ => {}
        }
    }
    let (last, answer) = trail.hops.last().filter(|_| is_page)?;
    match (&trail.end, &answer.error, diverted) {
        (End::Answered, Some(error), _) if is_refusal(error) && answer.reply.is_some() => {
            Some((last.clone(), Evidence::Refused { error: error.clone(), sent_credential }))
        }
        (End::Excluded(to, _), _, Some(page)) if leads_to_login(last, to) => {
            Some((page.clone(), Evidence::RedirectToLogin { to: to.without_query().to_owned(), sent_credential }))
        }
        _ => None,
    }
}

/// What a reply shows, whatever came before it.
fn in_reply(reply: &Reply, is_page: bool, sent_credential: bool) -> Option<Evidence> {
    let status = reply.status;
    match reply.reading.as_ref().and_then(|reading| reading.flaw).filter(|_| is_page) {
        _ if !matches!(status, 200 | 203) => Some(Evidence::PartialAnswer(status)),
        Some(Flaw::Blank) => Some(Evidence::Blank(status)),
        Some(Flaw::BotCheck) => Some(Evidence::BotCheck(status)),
        Some(Flaw::LoginForm) => Some(Evidence::LoginForm { status, sent_credential }),
        Some(Flaw::NotFound) => Some(Evidence::SaysNotFound(status)),
        Some(Flaw::Textless | Flaw::CutShort) | None => None,
    }
}

/// Whether an earlier run's reply is good by today's reader, which may know more walls than the one that read it.
pub(crate) fn is_good(reply: &Reply, is_page: bool) -> bool {
    in_reply(reply, is_page, false).is_none()
}

/// The reply, with its body read again if an older reader read it.
pub(crate) async fn reread(visit: &Visitor, url: &WebUrl, reply: &Reply) -> Box<Reply> {
    let mut reply = Box::new(reply.clone());
    if reply.is_outdated() {
        let mut page = read_page(url, &reply.content_type, &visit.body(&reply).await, &PageHeaders::default());
        // The headers are not stored, so what they said of indexing is taken from the older reading.
        if let Some(older) = reply.reading.as_ref().filter(|older| older.wiki != Some(Wiki::DokuWiki)) {
            page.reading.noindex |= older.noindex;
            page.reading.nofollow |= older.nofollow;
        }
        reply.links = Links::pack(&page.links);
        reply.reading = Some(page.reading);
    }
    reply
}

/// What shows beside last night's page, unless it has lasted the grace.
async fn suspicion(
    visit: &mut Visitor,
    trail: &Trail,
    reply: Option<&Reply>,
    fetch_kind: FetchKind,
    is_page: bool,
) -> Option<(WebUrl, Evidence)> {
    let context = Arc::clone(&visit.source.context);
    let is_stale = trail.hops.iter().any(|(_, answer)| answer.error.is_some() && answer.reply.is_some());
    let is_refreshed = trail.hops.iter().any(|(url, _)| context.rules.refreshed.contains(url.as_str()));
    if context.rules.grace_ms() == 0 || is_stale || is_refreshed {
        return None;
    }
    let changed = trail.hops.iter().enumerate().find_map(|(at, (url, answer))| match &answer.earlier {
        Earlier::Other(earlier) => Some((at, url, earlier)),
        Earlier::Same | Earlier::Unknown => None,
    });
    let (from, earlier) = match changed {
        Some((at, url, earlier)) if earlier.location.is_none() => (at, Some((url.clone(), (**earlier).clone()))),
        Some((at, url, _)) => (at, Box::pin(recall(visit, url, fetch_kind)).await),
        None => (0, None),
    };
    let earlier = match earlier {
        Some((url, earlier)) => Some((reread(visit, &url, &earlier).await, url)),
        None => None,
    };
    let earlier = earlier.filter(|(earlier, _)| earlier.body.is_some() && is_good(earlier, is_page));
    let earlier = earlier.as_ref().map(|(reply, url)| (url, &**reply));
    let claims = visit.is_seed && is_page && !visit.source.seed.text.labels.is_empty();
    let way = trail.hops.first().zip(earlier).filter(|_| claims);
    let claim = way.map(|((start, _), (landing, _))| Bounds::new(Scope::Path, start, landing));
    let comparison = Comparison { trail, from, reply, earlier, claim };
    let (url, evidence) = comparison.evidence(&context.suspects, is_page, &mut visit.step.pairs)?;
    visit.stays_suspect(url.as_str(), &evidence.to_string()).then(|| (url.clone(), evidence))
}

impl Visitor {
    /// Starts or continues the grace of a suspect page. False once that has ended, and the evidence is believed.
    pub(crate) fn stays_suspect(&mut self, url: &str, evidence: &str) -> bool {
        let context = &self.source.context;
        let clock = context.history.suspicion(Subject::Page, url, evidence, context.rules.grace_ms());
        let stays = !clock.is_believed;
        self.step.clocks.push(clock);
        stays
    }
}
