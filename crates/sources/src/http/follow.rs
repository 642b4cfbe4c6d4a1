//! Gets the reply that counts for a URL: tonight's, or the page's last good one where tonight's is an outage.

use pgtrawl_model::{FailureKind, FetchError, Reply, WebUrl};

use crate::engine::step::Exclusion;
use crate::engine::visit::Visitor;
pub(crate) use crate::http::trail::Route;
use crate::http::trail::{End, Trail, endless, trace};
use crate::outage::judge::{self, Judgement, Verdict};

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
    let Judgement { verdict, landing } = judge::tonight(visit, &trail, route.fetch_kind, is_page).await;
    let (url, error) = match verdict {
        Verdict::Sound => return conclude(visit, start, trail, landing),
        Verdict::Gone(url, error) => (url, error),
        Verdict::Outage(url, error) => {
            let known = judge::first_known(&trail).unwrap_or(start).clone();
            let tonight = visit.step.notes.split_off(notes);
            let route = Route { fallback_reason: Some(&error.reason), ..route };
            if let Some(landing) = Box::pin(stand_in(visit, &known, &route, is_page)).await {
                visit.fail(landing.url.as_str(), &error, true);
                return Ok(landing);
            }
            visit.step.notes.splice(notes.., tonight);
            (url, error)
        }
    };
    visit.fail(url.as_str(), &error, false);
    Err(Miss::Failed)
}

/// Takes a trail as it is. A hop that failed has its own last good reply, if there is one.
fn conclude(
    visit: &mut Visitor,
    start: &WebUrl,
    trail: Trail,
    landing: Option<(WebUrl, Box<Reply>)>,
) -> Result<Landing, Miss> {
    for (url, answer) in &trail.hops {
        answer.error.iter().for_each(|error| visit.fail(url.as_str(), error, answer.reply.is_some()));
    }
    match trail.end {
        End::Answered => landing.map(|(url, reply)| Landing { url, reply }).ok_or(Miss::Failed),
        End::Excluded(url, rule) => Err(Miss::Excluded(visit.exclude(&url, rule))),
        End::Endless => {
            visit.fail(start.as_str(), &endless(), false);
            Err(Miss::Failed)
        }
    }
}

async fn stand_in(visit: &mut Visitor, start: &WebUrl, route: &Route<'_>, is_page: bool) -> Option<Landing> {
    let trail = trace(visit, start, route).await;
    let (url, reply) = trail.landing()?;
    let reply = judge::reread(visit, url, reply).await;
    // Version 0.1 took walls and partial answers for good ones.
    judge::refusal(&reply, is_page).is_none().then(|| Landing { url: url.clone(), reply })
}

/// Records why a seed gave nothing, where a link would be passed over in silence.
pub(crate) fn fail_seed(visit: &mut Visitor, url: &WebUrl, miss: Option<Miss>) {
    if let Some(Miss::Excluded(rule)) = miss {
        visit.fail(url.as_str(), &FetchError::new(FailureKind::Excluded, rule.to_string()), false);
    }
    visit.fail_seed_on_failure();
}
