//! One API call, with its redirects.

use pgtrawl_model::{FailureKind, FetchError, FetchKind, Lane, Reply, Request, WebUrl};

use crate::engine::visit::Visitor;
use crate::http::redirects::chase;

/// How the path of a search ends.
pub const SEARCH_PATH: &str = "search/repositories";

const ATTEMPTS: u8 = 6;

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
    let request = |url: &WebUrl| {
        if url.origin() != start.origin() {
            let reason = format!("it redirects to {}, where the token may not go", url.origin());
            return Err(FetchError::new(FailureKind::Redirect, reason));
        }
        Ok(Box::new(Request {
            attempts: ATTEMPTS,
            lane: Some(Lane { name: format!("the {resource} quota of {}", start.site()), cap: None }),
            shard: Some(shard.to_owned()),
            ..Request::get(url, FetchKind::Github)
        }))
    };
    let answer = chase(visit, request(start)?, request).await;
    match answer.error {
        Some(error) => Err(error),
        None => answer.reply.ok_or_else(|| FetchError::new(FailureKind::Unreadable, "it has no reply")),
    }
}
