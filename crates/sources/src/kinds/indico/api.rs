//! Calls of Indico's export API.

use std::collections::BTreeSet;

use pgtrawl_model::{FailureKind, FetchError, FetchKind, WebUrl, host_variable};
use serde::de::DeserializeOwned;

use super::export::{Export, Item, ListedEvent};
use crate::engine::visit::Visitor;
use crate::http::robots;

pub(super) const TOKEN: &str = "INDICO_TOKEN";
/// Half of what Indico allows.
const PAGE_SIZE: usize = 500;
const MAX_HOPS: usize = 10;

/// The event with its talks. A failure is recorded under `page`, the event's own URL.
pub(super) async fn event(visit: &mut Visitor, root: &WebUrl, id: u64, page: &WebUrl) -> Option<Item> {
    let mut event = None;
    // The first level holds the second.
    for detail in ["subcontributions", "contributions"] {
        let url = root.join(&format!("export/event/{id}.json?detail={detail}")).ok()?;
        let call = Call { url: &url, page, is_promised: true };
        event = call.results::<Item>(visit, None).await?.into_iter().next();
        if event.as_ref()?.contributions.is_some() {
            break;
        }
    }
    event
}

/// The ids of the events in a category and below it, as far as they could be read.
///
/// Indico cuts a page before it drops the events that the reader may not see, so a short or empty page is not the end.
/// Only a call without a limit shows that, and one follows as soon as a page is less than half new.
pub(super) async fn category(
    visit: &mut Visitor,
    root: &WebUrl,
    id: u64,
    page: &WebUrl,
    fallback_reason: Option<&str>,
) -> BTreeSet<u64> {
    let (mut ids, mut offset, mut is_limited) = (BTreeSet::new(), 0, true);
    while ids.len() < visit.source.entry_limit() {
        let limit = if is_limited { format!("&limit={PAGE_SIZE}") } else { String::new() };
        let Ok(url) = root.join(&format!("export/categ/{id}.json?order=id&offset={offset}{limit}")) else { break };
        let call = Call { url: &url, page, is_promised: !is_limited && ids.is_empty() };
        let Some(events) = call.results::<ListedEvent>(visit, fallback_reason).await else { break };
        let known = ids.len();
        ids.extend(events.iter().map(|event| event.id.0));
        if !is_limited && ids.len() == known {
            break;
        }
        (offset, is_limited) = (offset + events.len(), is_limited && ids.len() - known > PAGE_SIZE / 2);
    }
    ids
}

struct Call<'a> {
    url: &'a WebUrl,
    /// What people know it as.
    page: &'a WebUrl,
    /// No results is a failure. It is all that Indico says of what is protected.
    is_promised: bool,
}

impl Call<'_> {
    /// When tonight's answer is of no use, the last good one stands in.
    async fn results<T: DeserializeOwned>(&self, visit: &mut Visitor, fallback_reason: Option<&str>) -> Option<Vec<T>> {
        let body = self.body(visit, fallback_reason).await?;
        let complaint = match self.parse(&body) {
            Ok(results) => return Some(results),
            Err(complaint) => complaint,
        };
        let body = self.body(visit, Some(fallback_reason.unwrap_or(&complaint))).await?;
        self.parse(&body).ok()
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<Vec<T>, String> {
        match serde_json::from_slice::<Export<T>>(body) {
            Ok(export) if export.results.is_empty() && self.is_promised => Err(format!(
                "Indico shows no event there: it is protected, or there is none; set {} to a token that may read it",
                host_variable(TOKEN, self.url.host())
            )),
            Ok(export) => Ok(export.results),
            Err(error) => Err(format!("its answer is no Indico export ({error}); check the address")),
        }
    }

    /// Indico's stock robots.txt keeps crawlers off the API, which is there for programs that are told to call it.
    /// So only its `Crawl-delay` applies.
    async fn body(&self, visit: &mut Visitor, fallback_reason: Option<&str>) -> Option<Vec<u8>> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_HOPS {
            let mut request = visit.source.request(&url, FetchKind::Anonymous);
            request.fallback_reason = fallback_reason.map(str::to_owned);
            if !visit.source.context.rules.hosts.get(url.host()).is_some_and(|host| host.ignore_robots) {
                request.crawl_delay_ms = robots::of(visit, &url).await.file.crawl_delay_ms;
            }
            let answer = visit.answer(request).await;
            if let Some(error) = &answer.error {
                visit.fail(self.page.as_str(), error, answer.reply.is_some());
            }
            let reply = answer.reply.as_ref()?;
            match &reply.location {
                Some(next) if next.path().contains("/export/") => url = next.clone(),
                // A login or a notice, whose empty body the parser refuses.
                _ => return Some(visit.body(reply).await),
            }
        }
        let error = FetchError::new(FailureKind::Redirect, "its redirects form a loop or take more than ten hops");
        visit.fail(self.page.as_str(), &error, false);
        None
    }
}
