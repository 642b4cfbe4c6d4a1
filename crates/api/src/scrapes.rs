//! The calls whose caller waits for the answer: scrape and map.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::{Extension, Json};
use pgtrawl_model::{Document, FailureKind};
use pgtrawl_pipeline::blocked_by_robots;
use pgtrawl_sources::{Site, profile_of};
use pgtrawl_store::{CallKind, CallOpening, PageFormat, RunNo, Store};
use serde_json::{Value, json};
use tokio::time::timeout;
use uuid::Uuid;

use crate::document::document;
use crate::error::{ApiError, Code};
use crate::fields::Fields;
use crate::page_options::{PageOptions, address, private_address};
use crate::site_options::{self, MAX_PAGES};
use crate::state::{Api, Call, Version};

/// Bounds how late the end of a run is seen when another process planned it.
const POLL: Duration = Duration::from_millis(25);
const DEFAULT_LINKS: u32 = 5000;
const MAX_SEARCH_WORDS: usize = 20;

pub(crate) async fn scrape(State(api): State<Arc<Api>>, fields: Fields) -> Result<Json<Value>, ApiError> {
    let given: String = fields.required("url")?;
    let url = address(&given, api.options.allow_private)?;
    let options = PageOptions::read(&fields)?;
    let seeds = [options.seed(&Site::page(url))].into();
    let call = Call { kind: CallKind::Scrape, seeds, formats: options.formats, timeout: options.timeout };
    let answer = async {
        let (run, found) = fetch(&api, &call).await?;
        let pages = api.pages(run, &call.seeds, vec![found], &call.formats).await?;
        match &pages[0].text.reason {
            Some(reason) if call.formats == [PageFormat::Markdown] => {
                Err(ApiError::new(Code::PageFailed, format!("{} has no Markdown: {reason}", call.seeds[0].name)))
            }
            _ => Ok(Json(json!({"success": true, "data": document(&pages[0], &given, &call.formats)}))),
        }
    };
    in_time(&call, answer).await
}

pub(crate) async fn map(
    State(api): State<Arc<Api>>,
    Extension(version): Extension<Version>,
    fields: Fields,
) -> Result<Json<Value>, ApiError> {
    let call = site_options::map(&fields, &api.options)?;
    let limit = fields.number("limit", 1..=MAX_PAGES)?.unwrap_or(DEFAULT_LINKS) as usize;
    let search: String = fields.get("search")?.unwrap_or_default();
    let (_, found) = in_time(&call, fetch(&api, &call)).await?;
    let list = api.store.body(found.body).await?;
    let list = String::from_utf8_lossy(&list);
    let link = |url| if version == Version::V1 { json!(url) } else { json!({"url": url}) };
    let links: Vec<Value> = matching(list.lines(), &search).into_iter().take(limit).map(link).collect();
    Ok(Json(json!({"success": true, "links": links})))
}

/// The URLs that hold a word of `search`, those with more of them first. All, if it has no word.
fn matching<'a>(urls: impl Iterator<Item = &'a str>, search: &str) -> Vec<&'a str> {
    let words: Vec<String> = search.split_whitespace().take(MAX_SEARCH_WORDS).map(str::to_lowercase).collect();
    let hits = |url: &str| {
        let url = url.to_lowercase();
        words.iter().filter(|word| url.contains(*word)).count()
    };
    let mut urls: Vec<&str> = urls.filter(|url| words.is_empty() || hits(url) > 0).collect();
    urls.sort_by_cached_key(|url| Reverse(hits(url)));
    urls
}

async fn in_time<T>(call: &Call, work: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    timeout(call.timeout, work).await.unwrap_or_else(|_| {
        let url = &call.seeds[0].name;
        let waited = call.timeout.as_millis();
        let advice = "its host may be slow, busy or paused, so raise `timeout` or try again later";
        Err(ApiError::new(Code::Timeout, format!("{url} was not read within {waited} ms; {advice}")))
    })
}

/// Ends a call's run, also when its caller has hung up or run out of time.
struct CancelOnDrop {
    store: Store,
    id: Uuid,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        let store = self.store.clone();
        let id = self.id;
        tokio::spawn(async move {
            if let Err(error) = store.cancel_call(id).await {
                tracing::warn!("cannot end an API call, which stays until it expires: {}", error.cause());
            }
        });
    }
}

/// Takes a call through the queue, and returns its one document.
async fn fetch(api: &Api, call: &Call) -> Result<(RunNo, Document), ApiError> {
    let store = &api.store;
    let seed = &call.seeds[0];
    let host = profile_of(seed).host.unwrap_or_default();
    let _permit = api.limiter.wait(&host, api.options.cap(&host)).await?;
    let guard = CancelOnDrop { store: store.clone(), id: Uuid::new_v4() };
    let mut walks = api.wakeups.walks();
    let CallOpening::Started { run } = api.open(guard.id, call, None, None).await? else {
        return Err(ApiError::internal("a scrape was taken for a crawl"));
    };
    while timeout(POLL, walks.end_of(run)).await.is_err() && !store.has_settled(run).await? {}
    match store.documents(run, "", 1).await?.pop() {
        Some(found) => Ok((run, found)),
        None => Err(failure_of(store, run, &seed.name).await?),
    }
}

async fn failure_of(store: &Store, run: RunNo, url: &str) -> Result<ApiError, ApiError> {
    if store.has_failure(run, FailureKind::PrivateAddress).await? {
        return Ok(private_address(url));
    }
    Ok(match (blocked_by_robots(store, run).await?.pop_first(), store.call_failures(run).await?.first()) {
        (Some(url), _) => ApiError::new(Code::RobotsDisallowed, format!("its host's robots.txt disallows {url}")),
        (None, Some(failure)) => ApiError::new(Code::PageFailed, format!("{}: {}", failure.url, failure.reason)),
        (None, None) => ApiError::internal("a call's run ended with neither a document nor a failure"),
    })
}
