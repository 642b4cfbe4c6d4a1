//! GitHub's rate limits: which one an answer reports, and who must wait how long.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pgtrawl_model::{Backoff, FailureKind, Request, Retry};

use crate::FetchContext;
use crate::http::Exchange;
use crate::verdict::{LONGEST_WAIT, retry_after};

/// GitHub's name for the limit that no header announces.
pub(super) const SECONDARY_LIMIT: &str = "secondary rate limit";
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// What GitHub asks for when a limit names no time. It doubles with each try.
const BLIND_PAUSE: Duration = Duration::from_secs(60);

/// The pause of the request's lane, if nothing is left of its quota.
pub(super) fn spent_quota(request: &Request, exchange: &Exchange) -> Option<Backoff> {
    let wait = until_reset(exchange)?.max(retry_after(exchange).unwrap_or(SHORTEST_PAUSE));
    let throttle = request.lane.as_ref().map_or(&request.host, |lane| &lane.name).clone();
    Some(Backoff::Pause { throttle, wait, halves_cap: false, reason: "X-RateLimit-Remaining: 0".to_owned() })
}

/// What follows from an error status. `quota` is the pause that [`spent_quota`] found.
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

/// None while some quota is left. It counts from the server's clock where that is given, so that skew does no harm.
fn until_reset(exchange: &Exchange) -> Option<Duration> {
    exchange.header("x-ratelimit-remaining").filter(|remaining| *remaining == "0")?;
    let reset = Duration::from_secs(exchange.header("x-ratelimit-reset")?.parse().ok()?);
    let now = exchange.header("date").and_then(|date| httpdate::parse_http_date(date).ok());
    let now = now.unwrap_or_else(SystemTime::now).duration_since(UNIX_EPOCH).ok()?;
    Some(reset.saturating_sub(now).min(LONGEST_WAIT))
}
