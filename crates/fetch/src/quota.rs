//! The quota that an API announces in its headers.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use pgtrawl_model::{Backoff, Request};

use crate::http::Exchange;
use crate::verdict::{LONGEST_WAIT, retry_after};

/// GitHub's name for the limit that no header announces.
pub(crate) const SECONDARY_LIMIT: &str = "secondary rate limit";
pub(crate) const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// What GitHub asks for when a limit names no time. It doubles with each try.
pub(crate) const BLIND_PAUSE: Duration = Duration::from_secs(60);
/// A smaller reset is a number of seconds to wait, and no moment.
const EARLIEST_RESET: u64 = 1_000_000_000;

/// The pause of the request's lane or host, if nothing is left of its quota.
pub(crate) fn spent(request: &Request, exchange: &Exchange) -> Option<Backoff> {
    let wait = until_reset(exchange)?.max(retry_after(exchange).unwrap_or(SHORTEST_PAUSE));
    let throttle = request.lane.as_ref().map_or(&request.host, |lane| &lane.name).clone();
    Some(Backoff::Pause { throttle, wait, halves_cap: false, reason: "X-RateLimit-Remaining: 0".to_owned() })
}

/// Whether the answer says that nothing is left, be it without a time.
pub(crate) fn is_spent(exchange: &Exchange) -> bool {
    header(exchange, "remaining") == Some("0")
}

/// None while some quota is left. It counts from the server's clock where that is given, so that skew does no harm.
pub(crate) fn until_reset(exchange: &Exchange) -> Option<Duration> {
    let reset = header(exchange, "reset").filter(|_| is_spent(exchange))?;
    let seconds = match reset.parse::<u64>() {
        Ok(seconds) if seconds < EARLIEST_RESET => return Some(Duration::from_secs(seconds).min(LONGEST_WAIT)),
        Ok(seconds) => seconds,
        Err(_) => reset.parse::<Timestamp>().ok()?.as_second().try_into().ok()?,
    };
    let now = exchange.header("date").and_then(|date| httpdate::parse_http_date(date).ok());
    let now = now.unwrap_or_else(SystemTime::now).duration_since(UNIX_EPOCH).ok()?;
    Some(Duration::from_secs(seconds).saturating_sub(now).min(LONGEST_WAIT))
}

/// GitLab leaves out the `X-`.
fn header<'a>(exchange: &'a Exchange, part: &str) -> Option<&'a str> {
    exchange.header(&format!("x-ratelimit-{part}")).or_else(|| exchange.header(&format!("ratelimit-{part}")))
}
