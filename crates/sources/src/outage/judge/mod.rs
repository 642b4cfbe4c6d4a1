//! Judges tonight's answer for one page. A wrong guess must cost a delay, never a document.
//!
//! What one page shows is judged here, as it is visited. What only several pages show together is left to
//! [`crate::outage::review`], whose suspects come back here in the next round.

mod compare;

use pgtrawl_model::{Earlier, FailureKind, FetchError, FetchKind, Flaw, Links, Reply, Subject, WebUrl};

use crate::engine::visit::Visitor;
use crate::http::trail::{End, Trail, endless, recall};
use crate::reading::{PageHeaders, read_page};
use compare::Comparison;

pub(crate) struct Judgement {
    pub(crate) verdict: Verdict,
    /// The trail's last reply, as today's reader reads it.
    pub(crate) landing: Option<(WebUrl, Box<Reply>)>,
}

/// Each failure comes with the URL that it is about.
pub(crate) enum Verdict {
    /// The trail counts as it is.
    Sound,
    /// It only says "not found".
    Gone(WebUrl, FetchError),
    /// The page's last good answer stands in, if it has one.
    Outage(WebUrl, FetchError),
}

pub(crate) async fn tonight(visit: &mut Visitor, trail: &Trail, fetch_kind: FetchKind, is_page: bool) -> Judgement {
    let landing = match trail.landing() {
        Some((url, reply)) => Some((url.clone(), reread(visit, url, reply).await)),
        None => None,
    };
    if visit.source.context.rules.predates_reader() && !matches!(trail.end, End::Endless) {
        return Judgement { verdict: Verdict::Sound, landing };
    }
    let refusal = landing.as_ref().and_then(|(url, reply)| Some((url.clone(), refusal(reply, is_page)?)));
    let verdict = match (failure(trail), refusal) {
        (Some((url, error)), _) => Verdict::Outage(url, error),
        (None, Some((url, error))) if !error.is_gone() => Verdict::Outage(url, error),
        (None, gone) => {
            let reply = landing.as_ref().map(|(_, reply)| &**reply);
            let suspicion = suspicion(visit, trail, reply, fetch_kind, is_page).await;
            let suspect = suspicion.map(|(url, error)| Verdict::Outage(url, error));
            suspect.or(gone.map(|(url, error)| Verdict::Gone(url, error))).unwrap_or(Verdict::Sound)
        }
    };
    Judgement { verdict, landing }
}

/// The first hop that the previous run had a reply for. That is the page, to which a stand-in belongs.
pub(crate) fn first_known(trail: &Trail) -> Option<&WebUrl> {
    trail.hops.iter().find(|(_, answer)| answer.earlier != Earlier::Unknown).map(|(url, _)| url)
}

/// A failure for which the failed hop's own last reply will not do, because the page did not lead there before.
fn failure(trail: &Trail) -> Option<(WebUrl, FetchError)> {
    if matches!(trail.end, End::Endless) {
        return Some((trail.hops.first()?.0.clone(), endless()));
    }
    let mut is_diverted = false;
    for (url, answer) in &trail.hops {
        match &answer.error {
            Some(error) if is_diverted && !error.is_gone() => {
                let reason = format!("it now redirects to {url}: {}", error.reason);
                return Some((url.clone(), FetchError { reason, ..error.clone() }));
            }
            _ => is_diverted |= matches!(answer.earlier, Earlier::Other(_)),
        }
    }
    None
}

/// Why a reply is not the page, whatever came before it.
pub(crate) fn refusal(reply: &Reply, is_page: bool) -> Option<FetchError> {
    let status = reply.status;
    let (kind, status, reason) = match reply.reading.as_ref().and_then(|reading| reading.flaw).filter(|_| is_page) {
        _ if !matches!(status, 200 | 203) => {
            (FailureKind::Status, status, format!("HTTP {status}, which is no whole page"))
        }
        Some(Flaw::Blank) => (FailureKind::Blank, status, "the page is blank".to_owned()),
        Some(Flaw::BotCheck) => (FailureKind::BotCheck, status, "a bot check is in the page's place".to_owned()),
        Some(Flaw::LoginForm) => (FailureKind::LoginForm, status, "a login form is in the page's place".to_owned()),
        Some(Flaw::NotFound) => (FailureKind::Status, 404, format!("HTTP {status}, but it only says \"not found\"")),
        Some(Flaw::Textless | Flaw::CutShort) | None => return None,
    };
    Some(FetchError::with_status(kind, status, reason))
}

/// The reply, with its body read again if an older reader read it.
pub(crate) async fn reread(visit: &Visitor, url: &WebUrl, reply: &Reply) -> Box<Reply> {
    let mut reply = Box::new(reply.clone());
    if reply.is_outdated() && !visit.source.context.rules.predates_reader() {
        let page = read_page(url, &reply.content_type, &visit.body(&reply).await, &PageHeaders::default());
        reply.links = Links::pack(&page.links);
        reply.reading = Some(page.reading);
    }
    reply
}

/// Compares the page with last night's. What is suspect is believed once that has lasted the grace.
async fn suspicion(
    visit: &mut Visitor,
    trail: &Trail,
    reply: Option<&Reply>,
    fetch_kind: FetchKind,
    is_page: bool,
) -> Option<(WebUrl, FetchError)> {
    let context = std::sync::Arc::clone(&visit.source.context);
    let is_stale = trail.hops.iter().any(|(_, answer)| answer.error.is_some() && answer.reply.is_some());
    let is_refreshed = trail.hops.iter().any(|(url, _)| context.rules.refreshed.contains(url.as_str()));
    if context.rules.grace_ms == 0 || is_stale || is_refreshed {
        return None;
    }
    let changed = trail.hops.iter().enumerate().find_map(|(at, (url, answer))| match &answer.earlier {
        Earlier::Other(earlier) => Some((at, url, earlier)),
        Earlier::Same | Earlier::Unknown => None,
    });
    let (at, earlier) = match changed {
        Some((at, url, earlier)) if earlier.location.is_none() => (at, Some((url.clone(), (**earlier).clone()))),
        Some((at, url, _)) => (at, Box::pin(recall(visit, url, fetch_kind)).await),
        None => (0, None),
    };
    let earlier = match earlier {
        Some((url, earlier)) => Some((reread(visit, &url, &earlier).await, url)),
        None => None,
    };
    let earlier = earlier.filter(|(earlier, _)| earlier.body.is_some() && refusal(earlier, is_page).is_none());
    let comparison =
        Comparison { trail, from: at, reply, earlier: earlier.as_ref().map(|(reply, url)| (url, &**reply)) };
    let (url, evidence) = comparison.evidence(&context.suspects, is_page, &mut visit.step.sightings)?;
    let clock = context.history.suspicion(Subject::Page, url.as_str(), &evidence, context.rules.grace_ms);
    let is_believed = clock.is_believed;
    visit.step.clocks.push(clock);
    (!is_believed).then(|| (url.clone(), FetchError::new(FailureKind::Suspect, format!("it is suspect: {evidence}"))))
}
