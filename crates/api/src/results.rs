//! One page of a completed crawl's or batch's results.

use std::sync::Arc;

use pgtrawl_model::{Document, Seed};
use pgtrawl_pipeline::batch_results;
use pgtrawl_store::{CallKind, CallStatus};
use serde_json::Value;
use tokio::task::block_in_place;
use url::form_urlencoded;

use crate::document::document;
use crate::error::ApiError;
use crate::fields::invalid;
use crate::state::Api;

const MAX_DOCUMENTS: usize = 100;
/// The most served bytes on one page. A page has at least one document, however large.
const MAX_BYTES: u64 = 10_000_000;

/// The `skip` and `limit` of a request's query.
#[derive(Clone, Copy)]
pub(crate) struct Paging {
    skip: usize,
    limit: usize,
}

pub(crate) struct ResultPage {
    /// The results on all pages together.
    pub(crate) total: usize,
    pub(crate) data: Vec<Value>,
}

impl Paging {
    pub(crate) fn read(query: &str) -> Result<Self, ApiError> {
        let number = |name: &str| {
            let given = form_urlencoded::parse(query.as_bytes()).find(|(key, value)| key == name && !value.is_empty());
            given.map(|(_, value)| value.parse().map_err(|_| invalid(name, "give a whole number"))).transpose()
        };
        let limit: Option<usize> = number("limit")?.filter(|limit| *limit > 0);
        Ok(Self { skip: number("skip")?.unwrap_or(0), limit: limit.unwrap_or(MAX_DOCUMENTS).min(MAX_DOCUMENTS) })
    }

    /// The query for the page that follows `shown` results, unless those were the last.
    pub(crate) fn next(self, shown: usize, total: usize) -> Option<String> {
        let skip = self.skip + shown;
        (shown > 0 && skip < total).then(|| format!("skip={skip}&limit={}", self.limit))
    }
}

pub(crate) async fn page(api: &Api, call: &CallStatus, paging: Paging) -> Result<ResultPage, ApiError> {
    let seeds: Arc<[Seed]> = api.store.seeds(call.run).await?.into();
    // Each result is a document, with the URL that the caller knows it by.
    let (total, mut results): (usize, Vec<(String, Document)>) = if call.kind == CallKind::Batch {
        let all = batch_results(&api.store, call.run).await?;
        (all.len(), all.into_iter().skip(paging.skip).take(paging.limit).collect())
    } else {
        let total = call.documents as usize;
        let documents = api.store.documents_past(call.run, "", paging.skip.min(total), paging.limit).await?;
        (total, documents.into_iter().map(|document| (document.url.clone(), document)).collect())
    };
    let mut bytes = 0;
    let fits = |(_, document): &&(String, Document)| {
        bytes += document.body.bytes;
        bytes <= MAX_BYTES
    };
    results.truncate(results.iter().take_while(fits).count().max(1));
    let (source_urls, documents): (Vec<String>, Vec<Document>) = results.into_iter().unzip();
    let pages = api.pages(call.run, &seeds, documents, &call.formats).await?;
    let data = pages.iter().zip(&source_urls).map(|(page, source_url)| document(page, source_url, &call.formats));
    Ok(ResultPage { total, data: block_in_place(|| data.collect()) })
}
