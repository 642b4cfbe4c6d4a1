//! GitHub's rate limits: which one an answer reports, and who must wait how long.

use std::time::Duration;

use pgtrawl_model::{Backoff, FailureKind, Retry};

use crate::FetchContext;
use crate::http::Exchange;
use crate::quota::{BLIND_PAUSE, SECONDARY_LIMIT, SHORTEST_PAUSE, until_reset};
use crate::verdict::retry_after;

/// What follows from an error status. `quota` is the pause that [`crate::quota::spent`] found.
pub(super) fn on_error(
    context: FetchContext<'_>,
    exchange: &Exchange,
    kind: FailureKind,
    quota: Option<Backoff>,
) -> (Retry, Option<Backoff>) {
    let status = exchange.status.as_u16();
    let throttle = context.request.host.clone();
    let asked = retry_after(exchange);
    let blind = BLIND_PAUSE * (1 << context.spent.min(5));
    if kind == FailureKind::SecondaryRateLimit {
        let wait = asked.max(until_reset(exchange)).unwrap_or(blind).max(SHORTEST_PAUSE);
        let reason = format!("GitHub's {SECONDARY_LIMIT}");
        return (Retry::Counted, Some(Backoff::Stop { throttle, wait, kind, reason }));
    }
    let pause_all = |wait: Duration| {
        Some(Backoff::Pause {
            throttle,
            wait: wait.max(SHORTEST_PAUSE),
            halves_cap: false,
            reason: format!("HTTP {status}"),
        })
    };
    match (status, until_reset(exchange), asked) {
        _ if kind == FailureKind::RepositoryBlocked => (Retry::Never, quota),
        // A reset time in the past says nothing about the quota, so this retry spends an attempt.
        (403 | 429, Some(Duration::ZERO), _) => (Retry::Counted, quota),
        (403 | 429, Some(_), _) => (Retry::Uncounted, quota),
        (403 | 429 | 500.., None, Some(wait)) => (Retry::Counted, pause_all(wait)),
        (403, None, None) if exchange.header("x-ratelimit-remaining") == Some("0") => {
            (Retry::Counted, pause_all(blind))
        }
        (429, None, None) => (Retry::Counted, pause_all(blind)),
        (408 | 500.., ..) => (Retry::Counted, quota),
        _ => (Retry::Never, quota),
    }
}
