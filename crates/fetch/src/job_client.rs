//! Sends the several requests of one job. They go one at a time, so that the job's one slot covers them all.

use std::collections::HashMap;
use std::time::Duration;

use pgtrawl_model::{Attempt, FailureKind, FetchError, FetchKind, Request, Retry, WebUrl};
use reqwest::header::{AUTHORIZATION, COOKIE};
use tokio::time::{Instant, sleep_until};

use crate::http::{Exchange, Http, Message};
use crate::{Charge, FetchContext, Fetched, final_failure, verdict};

pub(crate) struct JobClient<'a> {
    pub(crate) http: &'a Http,
    pub(crate) context: FetchContext<'a>,
    /// Login hosts that may get secrets without TLS, because the source line itself says `http://`.
    pub(crate) plain_login_hosts: &'a [String],
    sent: u32,
    /// When each host may be asked again.
    next_turns: HashMap<String, Instant>,
}

impl<'a> JobClient<'a> {
    pub(crate) fn new(http: &'a Http, context: FetchContext<'a>) -> Self {
        Self { http, context, plain_login_hosts: &[], sent: 0, next_turns: HashMap::new() }
    }

    pub(crate) fn url(&self) -> Result<WebUrl, Box<Attempt>> {
        WebUrl::parse(&self.context.request.url)
            .map_err(|error| final_failure(FailureKind::Internal, error.to_string()))
    }

    /// Whether the job's cookies, token or password may be sent to `url`.
    pub(crate) fn allows_secrets(&self, url: &WebUrl) -> bool {
        let FetchContext { request, config, .. } = self.context;
        // An anonymous page without TLS has no secrets, since its cookies came in clear text.
        let has_none = matches!(request.fetch_kind, FetchKind::Anonymous | FetchKind::Rendered)
            && request.url.starts_with("http:");
        has_none
            || config.rules.allows_secrets(url.as_str(), url.host())
            || self.plain_login_hosts.iter().any(|host| host == url.host())
    }

    /// Sends `message` at the pace of its host, and only where the job itself may go.
    pub(crate) async fn send(&mut self, url: &WebUrl, message: Message) -> Result<Exchange, Box<Attempt>> {
        self.send_with_gap(url, message, Duration::ZERO).await
    }

    /// As [`Self::send`], and the host's next request waits at least `gap`.
    pub(crate) async fn send_with_gap(
        &mut self,
        url: &WebUrl,
        mut message: Message,
        gap: Duration,
    ) -> Result<Exchange, Box<Attempt>> {
        if !self.allows_secrets(url) {
            message.headers.remove(AUTHORIZATION);
            message.headers.remove(COOKIE);
        }
        if let Some(turn) = self.next_turns.get(url.host()) {
            sleep_until(*turn).await;
        }
        let gap = gap.max(self.context.config.limits.interval(url.host()));
        self.pay_with_gap(url.host(), 1, gap).await?;
        self.next_turns.insert(url.host().to_owned(), Instant::now() + gap);
        let request = on_behalf_of(self.context.request, url);
        let result = self.http.send(FetchContext { request: &request, ..self.context }, message).await;
        self.sent -= u32::from(result.as_ref().is_err_and(|attempt| attempt.requests == 0));
        result
    }

    /// Counts requests that are about to go to `host`, and pays for all but the job's first.
    pub(crate) async fn pay(&mut self, host: &str, count: u32) -> Result<(), Box<Attempt>> {
        self.pay_with_gap(host, count, self.context.config.limits.interval(host)).await
    }

    async fn pay_with_gap(&mut self, host: &str, count: u32, gap: Duration) -> Result<(), Box<Attempt>> {
        let limits = &self.context.config.limits;
        let requests = count - u32::from(self.sent == 0);
        let charge = Charge { host, requests, delay: gap * requests };
        let is_free = requests == 0 || (limits.budget.is_none() && charge.delay.is_zero());
        if !is_free && !self.context.meter.pay(charge).await {
            return Err(Box::new(Attempt::failed(
                FetchError::new(FailureKind::Skipped, "the budget ran out before it was done"),
                Retry::Uncounted,
            )));
        }
        self.sent += count;
        Ok(())
    }

    /// What an error status from `url` means for the job. A pause falls on the host that asked for it.
    pub(crate) fn verdict(&self, url: &WebUrl, exchange: &Exchange) -> Box<Attempt> {
        Box::new(verdict::on_error_status(
            FetchContext { request: &on_behalf_of(self.context.request, url), ..self.context },
            exchange,
        ))
    }

    /// Ends the job, with every request counted.
    pub(crate) fn finish(self, result: Result<Fetched, Box<Attempt>>) -> Fetched {
        result.unwrap_or_else(|attempt| (*attempt).into()).after_requests(self.sent)
    }
}

fn on_behalf_of(job: &Request, url: &WebUrl) -> Request {
    Request { public_only: job.public_only, ..Request::get(url, job.fetch_kind) }
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::FetchKind;

    use super::*;

    #[test]
    fn what_a_public_page_asks_for_is_kept_off_private_addresses_too() {
        let [page, script] = ["https://a.org/", "https://b.org/a.js"].map(|url| WebUrl::parse(url).unwrap());
        for public_only in [true, false] {
            let request = Request { public_only, ..Request::get(&page, FetchKind::Rendered) };
            let sent = on_behalf_of(&request, &script);
            assert_eq!((sent.host.as_str(), sent.public_only), ("b.org", public_only));
        }
    }
}
