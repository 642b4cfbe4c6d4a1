//! Gets each origin's robots.txt, and decides what its absence means (RFC 9309, section 2.3).

mod file;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pgtrawl_model::{Answer, FetchKind, Key, WebUrl};

use crate::leads_to_login;
use crate::visit::Visitor;
use file::RobotsFile;

const MAX_HOPS: usize = 10;

#[derive(Default)]
pub(crate) struct Robots {
    pub(crate) file: RobotsFile,
    /// Why none of the origin's pages may be fetched in this run. `file` is then the last good one, if any.
    pub(crate) unreachable: Option<String>,
}

/// Saves parsing a file once for each page. A run's answers never change, so this changes no result.
#[derive(Default)]
pub(crate) struct RobotsMemo(Mutex<HashMap<Key, Arc<Robots>>>);

impl RobotsMemo {
    fn entries(&self) -> MutexGuard<'_, HashMap<Key, Arc<Robots>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The rules for `page`'s origin.
pub(crate) async fn of(visit: &Visitor, page: &WebUrl) -> Arc<Robots> {
    let key = visit.source.request(&page.robots_txt(), FetchKind::Anonymous).key();
    let known = visit.source.context.robots.entries().get(&key).cloned();
    match known {
        Some(robots) => robots,
        None => Box::pin(read(visit, page.robots_txt(), key)).await,
    }
}

async fn read(visit: &Visitor, url: WebUrl, key: Key) -> Arc<Robots> {
    let (context, (answer, unreachable)) = (&visit.source.context, last_hop(visit, url).await);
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
async fn last_hop(visit: &Visitor, mut url: WebUrl) -> (Option<Arc<Answer>>, Option<String>) {
    let mut unreachable = None;
    for _ in 0..=MAX_HOPS {
        let answer = visit.answer(visit.source.request(&url, FetchKind::Anonymous)).await;
        match &answer.error {
            Some(error) if error.status.is_some_and(|status| status < 500 && status != 429) => break,
            Some(error) => unreachable = Some(format!("robots.txt is unreachable ({})", error.reason)),
            None => {}
        }
        match answer.reply.as_ref().and_then(|reply| reply.location.clone()) {
            // A site that hides even this file behind its login has none, and its authenticator is left in peace.
            Some(next) if next.path() != "/robots.txt" && leads_to_login(&url, &next) => break,
            Some(next) => url = next,
            None => return (Some(answer), unreachable),
        }
    }
    (None, unreachable)
}
