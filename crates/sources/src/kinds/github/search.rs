//! Runs a bucket's queries, page by page.

use std::collections::HashSet;

use pgtrawl_model::{FailureKind, FetchError, Reply, WebUrl};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::form_urlencoded::byte_serialize;

use super::bucket::{Bucket, GithubSearch};
use super::call::{Quota, SEARCH_PATH, call};
use super::filter::{self, Reason};
use super::finding::{Part, derive};
use super::readme;
use super::record::Record;
use crate::Entry;
use crate::engine::visit::Visitor;

const PAGE_SIZE: usize = 100;

/// A bucket's document.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    /// In query, page and item order.
    pub(super) candidates: Vec<Candidate>,
    pub(super) failures: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Candidate {
    pub(super) record: Record,
    /// None if only the README check is left to pass.
    pub(super) dropped: Option<Reason>,
}

#[derive(Deserialize)]
struct Page {
    items: Vec<Value>,
    total_count: Option<usize>,
    incomplete_results: Option<bool>,
}

pub(super) async fn search(visit: &mut Visitor, search: &GithubSearch, url: &WebUrl, bucket: Bucket) {
    let (primary, secondary) = match bucket {
        Bucket::New => (&search.primary[..], &search.secondary[..]),
        Bucket::Trending => (search.trending.as_slice(), &[][..]),
    };
    let mut items = Vec::new();
    for query in primary {
        items.extend(results(visit, search, bucket, query).await);
    }
    if items.len() < search.min_results as usize {
        for query in secondary {
            items.extend(results(visit, search, bucket, query).await);
        }
    }
    if items.is_empty() {
        visit.fail_seed_on_failure();
    }

    let mut seen = HashSet::new();
    let candidate = |item: &Value| {
        let record = Record::of(item);
        Candidate { dropped: filter::judge(item, &record, &mut seen), record }
    };
    let candidates: Vec<Candidate> = items.iter().map(candidate).collect();
    let passed = candidates.iter().filter(|candidate| candidate.dropped.is_none());
    let readmes = passed.filter_map(|candidate| readme::url_of(&search.api, candidate.record.full_name()?));
    visit.step.next.extend(readmes.map(|url| Entry::own(url, Part::Readme)));
    let failures = visit.step.failures.iter().map(|failure| failure.reason.clone()).collect();
    derive(visit, url, &Findings { candidates, failures });
}

/// One query's items. A page that fails ends the query, and the earlier pages are kept.
async fn results(visit: &mut Visitor, search: &GithubSearch, bucket: Bucket, query: &str) -> Vec<Value> {
    let most = search.max_results as usize;
    let mut items = Vec::new();
    let mut next = None;
    let encoded: String = byte_serialize(query.as_bytes()).collect();
    for number in 1..=most.div_ceil(PAGE_SIZE) {
        let built =
            format!("{}{SEARCH_PATH}?q={encoded}&sort=stars&order=desc&per_page={PAGE_SIZE}&page={number}", search.api);
        let address: String = next.take().unwrap_or(built);
        let fail = |visit: &mut Visitor, error: FetchError| {
            let reason = FetchError::new(
                FailureKind::Unreadable,
                format!("page {number} of the search '{query}': {}", error.reason),
            )
            .reason;
            visit.fail(&address, &FetchError { reason, ..error }, false);
        };
        let (reply, page) = match read(visit, &address, bucket).await {
            Ok(read) => read,
            Err(error) => {
                fail(visit, error);
                break;
            }
        };
        let is_incomplete = page.incomplete_results == Some(true);
        if is_incomplete {
            fail(
                visit,
                FetchError::new(
                    FailureKind::Unreadable,
                    "GitHub reported incomplete_results on every try, so matches may be missing",
                ),
            );
        }
        // An incomplete page may be short without being the last.
        let is_last = page.items.len() < PAGE_SIZE && !is_incomplete;
        let total = page.total_count.unwrap_or(0);
        items.extend(page.items.into_iter().filter(Value::is_object));
        if is_last || items.len() >= total.min(most) || number * PAGE_SIZE >= total {
            break;
        }
        next = next_page(&reply).filter(|url| url.origin() == search.api.origin()).map(|url| url.to_string());
    }
    items.truncate(most);
    items
}

async fn read(visit: &Visitor, address: &str, bucket: Bucket) -> Result<(Reply, Page), FetchError> {
    let url = WebUrl::parse(address).map_err(|fault| FetchError::new(FailureKind::Unreadable, fault.to_string()))?;
    let reply = call(visit, &url, Quota::Search, bucket.shard()).await?;
    match serde_json::from_slice(&visit.body(&reply).await) {
        Ok(page) => Ok((reply, page)),
        Err(fault) => Err(FetchError::new(
            FailureKind::Unreadable,
            format!("the answer is no list of repositories ({fault}); check --api-url"),
        )),
    }
}

/// What the `Link` header names as the next page.
fn next_page(reply: &Reply) -> Option<WebUrl> {
    let (_, links) = reply.headers.iter().find(|(name, _)| name == "link")?;
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    WebUrl::parse(links.find(|(_, parameters)| parameters.contains("rel=\"next\""))?.0).ok()
}
