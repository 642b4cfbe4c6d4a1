//! One API call, with its redirects.

use pgtrawl_model::{FailureKind, FetchError, FetchKind, Lane, Reply, Request, WebUrl};

use crate::engine::visit::Visitor;

/// How the path of a search ends.
pub const SEARCH_PATH: &str = "search/repositories";

const ATTEMPTS: u8 = 6;
const MAX_HOPS: usize = 10;

/// What GitHub counts a call against. Each is a lane, so that one can run out while the other goes on.
#[derive(Clone, Copy)]
pub(super) enum Quota {
    Search,
    Core,
}

/// This run's own reply. An earlier run's never stands in: it would pass old stars off as new.
pub(super) async fn call(visit: &Visitor, start: &WebUrl, quota: Quota, shard: &str) -> Result<Reply, FetchError> {
    let resource = match quota {
        Quota::Search => "search",
        Quota::Core => "core",
    };
    let mut url = start.clone();
    for _ in 0..=MAX_HOPS {
        let request = Request {
            attempts: ATTEMPTS,
            lane: Some(Lane { name: format!("the {resource} quota of {}", start.site()), cap: None }),
            shard: Some(shard.to_owned()),
            ..Request::get(&url, FetchKind::Github)
        };
        let answer = visit.answer(Box::new(request)).await;
        if let Some(error) = &answer.error {
            return Err(error.clone());
        }
        let reply = answer.reply.clone().ok_or_else(|| FetchError::new(FailureKind::Unreadable, "it has no reply"))?;
        match reply.location {
            None => return Ok(reply),
            Some(next) if next.origin() == start.origin() => url = next,
            Some(next) => {
                return Err(FetchError::new(
                    FailureKind::Redirect,
                    format!("it redirects to {}, where the token may not go", next.origin()),
                ));
            }
        }
    }
    Err(FetchError::new(FailureKind::Redirect, "its redirects form a loop or take more than ten hops"))
}
