//! What an error status means: whether to try again, and whether everyone must wait.

use std::time::{Duration, SystemTime};

use pgtrawl_model::{Attempt, Backoff, FailureKind, FetchError, Flaw, Retry, WebUrl};
use pgtrawl_sources::{PageHeaders, read_page};

use crate::FetchContext;
use crate::http::{Exchange, advice_on_denial, host_rules};

const FIRST_RETRY_DELAY: Duration = Duration::from_millis(600);
const CERTIFICATE_ADVICE: &str = "it wants a client certificate that it trusts; set client-cert in the host's section";
const POST_HANDSHAKE_ADVICE: &str = "the server may ask for a client certificate only after a TLS 1.3 handshake, \
    which pgtrawl cannot answer; have it require one for the whole host, or speak TLS 1.2";
/// Keeps an absurd `Retry-After` within what clocks can add.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(7 * 86_400);

/// How long to wait before another try, when `spent` attempts came before the failed one.
pub fn retry_delay(spent: u8) -> Duration {
    (FIRST_RETRY_DELAY * (1 << spent.min(4))).mul_f64(0.75 + fastrand::f64() / 2.0)
}

pub(crate) fn on_error_status(context: FetchContext<'_>, exchange: &Exchange) -> Attempt {
    let status = exchange.status.as_u16();
    let reason = format!("HTTP {status} {}", exchange.status.canonical_reason().unwrap_or_default());
    let reason = reason.trim_end();
    let retry = if matches!(status, 408 | 429 | 500..) { Retry::Counted } else { Retry::Never };
    let pause = match (status, retry_after(exchange)) {
        (429 | 503, Some(wait)) => Some((wait, format!("Retry-After on {reason}"))),
        (429, None) => Some((retry_delay(context.spent), reason.to_owned())),
        // A bare 503 is often one broken page, whose retries should not hold up the rest.
        (503, None) if context.spent == 0 => Some((retry_delay(0) / 3, reason.to_owned())),
        _ => None,
    };
    let throttle = context.request.host.clone();
    let advice = advice_on_denial(context, status).or_else(|| certificate_advice(context, exchange).map(str::to_owned));
    let reason = advice.map_or_else(|| reason.to_owned(), |advice| format!("{reason}; {advice}"));
    Attempt {
        refused: retry == Retry::Counted || status == 403,
        backoff: pause.map(|(wait, reason)| Backoff::Pause { throttle, wait, halves_cap: true, reason }),
        ..Attempt::failed(FetchError::with_status(kind_of(context, exchange), status, reason), retry)
    }
}

/// A 401 or 403 removes a page, unless it says nothing of who may read that.
fn kind_of(context: FetchContext<'_>, exchange: &Exchange) -> FailureKind {
    let is_bot_check = |url: WebUrl| {
        read_page(&url, "text/html", &exchange.body, &PageHeaders::default()).reading.flaw == Some(Flaw::BotCheck)
    };
    if !matches!(exchange.status.as_u16(), 401 | 403) {
        FailureKind::Status
    } else if exchange.header("retry-after").is_some() {
        FailureKind::Throttled
    } else if exchange.header("cf-mitigated").is_some() || WebUrl::parse(&context.request.url).is_ok_and(is_bot_check) {
        FailureKind::BotCheck
    } else {
        FailureKind::Status
    }
}

/// What to say if an error status may be about a client certificate, although the handshake went through.
fn certificate_advice(context: FetchContext<'_>, exchange: &Exchange) -> Option<&'static str> {
    let says = |words: &str| memchr::memmem::find(&exchange.body, words.as_bytes()).is_some();
    let has_certificate = context.request.url.starts_with("https:")
        && host_rules(context).is_some_and(|host| host.client_certificate.is_some());
    match exchange.status.as_u16() {
        // nginx says so only in its error page.
        400 if says("SSL certificate") => Some(CERTIFICATE_ADVICE),
        403 if has_certificate || says("Post-Handshake Authentication") => Some(POST_HANDSHAKE_ADVICE),
        _ => None,
    }
}

/// The wait that the server asks for, unless it is over already.
pub(crate) fn retry_after(exchange: &Exchange) -> Option<Duration> {
    parse_wait(exchange.header("retry-after")?, exchange.header("date"), SystemTime::now())
}

/// A date counts from the server's own clock where it gives one, so that skew does not shorten the wait.
fn parse_wait(value: &str, server_date: Option<&str>, now: SystemTime) -> Option<Duration> {
    let wait = match value.trim().parse::<f64>() {
        Ok(seconds) if seconds > 0.0 => Duration::try_from_secs_f64(seconds).unwrap_or(LONGEST_WAIT),
        _ => {
            let now = server_date.and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or(now);
            httpdate::parse_http_date(value.trim()).ok()?.duration_since(now).ok()?
        }
    };
    Some(wait.min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date() {
        let now = httpdate::parse_http_date("Sun, 01 Mar 2026 12:00:00 GMT").unwrap();
        let seconds = |value, date| parse_wait(value, date, now).map(|wait| wait.as_secs());
        assert_eq!(seconds(" 120 ", None), Some(120));
        assert_eq!(seconds("Sun, 01 Mar 2026 12:00:30 GMT", None), Some(30));
        assert_eq!(seconds("Sun, 01 Mar 2026 11:00:30 GMT", Some("Sun, 01 Mar 2026 11:00:00 GMT")), Some(30));
        assert_eq!(seconds("99999999999999999999999", None), Some(LONGEST_WAIT.as_secs()));
        for useless in ["Sun, 01 Mar 2026 11:00:00 GMT", "-5", "soon", "NaN"] {
            assert_eq!(seconds(useless, None), None, "{useless}");
        }
    }
}
