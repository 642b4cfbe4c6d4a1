//! Gets the reply that counts for a URL: tonight's, or the page's last good one where tonight's is an outage.

use pgtrawl_model::{FailureKind, FetchError, Reply, WebUrl};

use crate::engine::step::Exclusion;
use crate::engine::visit::Visitor;
pub(crate) use crate::http::trail::Route;
use crate::http::trail::{End, Trail, trace};
use crate::outage::denial::{self, Access};
use crate::outage::evidence::{Refusal, Verdict, is_refusal};
use crate::outage::judge::{self, Judgement};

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
    /// It may no longer be read. During the grace this holds its last good copy, for its links alone.
    Denied(Option<Landing>),
}

/// Follows `start` to a page that is to be a document as it is served.
pub(crate) async fn follow(visit: &mut Visitor, start: &WebUrl, route: Route<'_>) -> Result<Landing, Miss> {
    arrive(visit, start, route, true).await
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
        let route = Route { fallback_reason: fault.as_deref().or(route.fallback_reason), ..route };
        let landing = arrive(visit, url, route, false).await?;
        let body = visit.body(&landing.reply).await;
        match parse(&landing, body) {
            Ok(parsed) => return Ok((landing.url, parsed)),
            Err(_) if fault.is_some() => return Err(Miss::Failed),
            Err(complaint) => fault = Some(complaint),
        }
    }
}

/// Where a parser follows, it is the better judge of what the reply holds.
async fn arrive(visit: &mut Visitor, start: &WebUrl, route: Route<'_>, is_page: bool) -> Result<Landing, Miss> {
    let notes = visit.step.notes.len();
    let trail = trace(visit, start, &route).await;
    if let [_, .., (url, answer)] = &trail.hops[..]
        && is_page
        && answer.error.as_ref().is_some_and(|error| error.is_gone() || error.kind == FailureKind::Erased)
    {
        visit.step.dead_end = Some(url.clone());
    }
    let Judgement { evidence, landing } = judge::tonight(visit, &trail, route.fetch_kind, is_page).await;
    let Some((url, evidence)) = evidence else { return conclude(visit, trail, landing, is_page) };
    let error = evidence.error();
    let verdict = evidence.verdict();
    if verdict != Verdict::Gone {
        let known = judge::first_known(&trail).unwrap_or(start).clone();
        let tonight = visit.step.notes.split_off(notes);
        let fallback = Route { fallback_reason: Some(&error.reason), ..route };
        if let Some(landing) = Box::pin(stand_in(visit, &known, &fallback, is_page)).await {
            let refusal = if let Verdict::Refused(refusal) = verdict { Some(refusal) } else { None };
            if is_page && Box::pin(is_denied(visit, &landing.url, route, &error, refusal)).await {
                return Err(deny(visit, landing, &error));
            }
            visit.fail(landing.url.as_str(), &error, true);
            return Ok(landing);
        }
        visit.step.notes.splice(notes.., tonight);
    }
    visit.fail(url.as_str(), &error, false);
    Err(Miss::Failed)
}

/// Takes a trail as it is. A hop that failed has its own last good reply, if there is one.
fn conclude(
    visit: &mut Visitor,
    trail: Trail,
    landing: Option<(WebUrl, Box<Reply>)>,
    is_page: bool,
) -> Result<Landing, Miss> {
    let landing = landing.map(|(url, reply)| Landing { url, reply });
    let last_error = trail.hops.last().and_then(|(_, answer)| answer.error.as_ref());
    let landing = match (landing, last_error) {
        (Some(landing), Some(error))
            if is_page && denial::access(visit, landing.url.as_str(), error, None) == Access::Denied =>
        {
            return Err(deny(visit, landing, error));
        }
        (landing, _) => landing,
    };
    for (url, answer) in &trail.hops {
        answer.error.iter().for_each(|error| visit.fail(url.as_str(), error, answer.reply.is_some()));
    }
    match trail.end {
        End::Excluded(url, rule) => Err(Miss::Excluded(visit.exclude(&url, rule))),
        End::Answered | End::Endless => landing.ok_or(Miss::Failed),
    }
}

async fn stand_in(visit: &mut Visitor, start: &WebUrl, route: &Route<'_>, is_page: bool) -> Option<Landing> {
    let trail = trace(visit, start, route).await;
    let (url, reply) = trail.landing()?;
    let reply = judge::reread(visit, url, reply).await;
    judge::is_good(&reply, is_page).then(|| Landing { url: url.clone(), reply })
}

async fn is_denied(
    visit: &mut Visitor,
    url: &WebUrl,
    route: Route<'_>,
    error: &FetchError,
    refusal: Option<Refusal>,
) -> bool {
    match denial::access(visit, url.as_str(), error, refusal) {
        Access::AskAgain => {
            let again = trace(visit, url, &Route { is_repeat: true, lastmod: None, ..route }).await;
            again.hops.last().is_some_and(|(_, answer)| answer.error.as_ref().is_some_and(is_refusal))
        }
        access => access == Access::Denied,
    }
}

fn deny(visit: &mut Visitor, landing: Landing, error: &FetchError) -> Miss {
    Miss::Denied(denial::deny(visit, landing.url.as_str(), error).then_some(landing))
}

/// Records why a seed gave nothing, where a link would be passed over in silence.
pub(crate) fn fail_seed(visit: &mut Visitor, url: &WebUrl, miss: Option<Miss>) {
    match miss {
        Some(Miss::Excluded(rule)) => {
            visit.fail(url.as_str(), &FetchError::new(FailureKind::Excluded, rule.to_string()), false)
        }
        // The source's other pages are served, so it has not failed.
        Some(Miss::Denied(Some(_))) => return,
        _ => {}
    }
    visit.fail_seed_on_failure();
}
