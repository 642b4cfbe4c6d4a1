//! Gets each origin's robots.txt, and decides what its absence means (RFC 9309, section 2.3).

mod file;
pub(crate) mod memo;

use std::sync::Arc;

use pgtrawl_model::{Answer, FetchKind, WebUrl};

use crate::engine::visit::Visitor;
use crate::http::chain::Chain;
use crate::{EntryId, leads_to_login};
use file::RobotsFile;
use memo::{Key, Robots};

/// The rules for `page`'s origin.
pub(crate) async fn of(visit: &Visitor, page: &WebUrl) -> Arc<Robots> {
    let key = (EntryId::of(page.origin()), visit.source.is_public_only(page));
    let known = visit.source.context.robots.entries().get(&key).cloned();
    match known {
        Some(robots) => robots,
        None => Box::pin(read(visit, page.robots_txt(), key)).await,
    }
}

async fn read(visit: &Visitor, url: WebUrl, key: Key) -> Arc<Robots> {
    let context = &visit.source.context;
    let (answer, unreachable) = last_hop(visit, url).await;
    // Another visit may have waited for the same answer.
    if let Some(robots) = context.robots.entries().get(&key) {
        return Arc::clone(robots);
    }
    let file = match answer.as_ref().and_then(|answer| answer.reply.as_ref()) {
        Some(reply) => RobotsFile::parse(&visit.body(reply).await, &context.rules.user_agent),
        None => RobotsFile::default(),
    };
    let robots = Arc::new(Robots { file, unreachable });
    context.robots.entries().insert(key, Arc::clone(&robots));
    robots
}

/// The answer that holds the file, if there is one, and why it could not be reached, if so.
async fn last_hop(visit: &Visitor, url: WebUrl) -> (Option<Arc<Answer>>, Option<String>) {
    let mut chain = Chain::new(&url, FetchKind::Anonymous);
    let mut unreachable = None;
    loop {
        let mut request = visit.source.request(&chain.hop.url, FetchKind::Anonymous);
        request.is_robots_txt = true;
        request.cookie_hops.clone_from(&chain.hop.cookie_hops);
        let answer = visit.answer(request).await;
        match &answer.error {
            Some(error) if error.status.is_some_and(|status| status < 500 && status != 429) => break,
            Some(error) => unreachable = Some(format!("robots.txt is unreachable ({})", error.reason)),
            None => {}
        }
        let redirect = answer.reply.as_ref().and_then(|reply| Some((reply.location.clone()?, reply.sets_cookie)));
        let Some((next, sets_cookie)) = redirect else { return (Some(answer), unreachable) };
        // A site that hides even this file behind its login has none, and its authenticator is left in peace.
        let is_login = next.path() != "/robots.txt" && leads_to_login(&chain.hop.url, &next);
        if is_login || !chain.advance(next, sets_cookie, &visit.source.context.rules) {
            break;
        }
    }
    (None, unreachable)
}
