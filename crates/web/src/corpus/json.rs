//! The corpus for programs. `openapi.yaml`, in the crate `api`, describes these routes.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use pgtrawl_model::printable;
use pgtrawl_pipeline::published_run;
use pgtrawl_pipeline::reader::{MAX_HITS, MAX_LISTED};
use pgtrawl_store::FeedCursor;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::parameters::{Parameters, invalid};
use super::{Library, Shared, api_error};
use crate::Access;
use crate::error::{ApiError, Code};

const DEFAULT_HITS: u16 = 10;
const MAX_HITS_IN_A_PAGE: u16 = 100;
const DEFAULT_ROWS: u16 = 500;
const MAX_CONSUMER_BYTES: usize = 500;

type Answer = Result<Json<Value>, ApiError>;

fn page(results: impl Serialize, next: Option<String>) -> Answer {
    Ok(Json(json!({"results": results, "next": next})))
}

pub(super) async fn corpora(State(library): Shared) -> Answer {
    let corpora = library.store.corpus_activity().await.map_err(api_error)?;
    let rows = corpora.iter().map(|it| json!({"corpus": it.corpus, "published_at": it.published_at}));
    page(rows.collect::<Value>(), None)
}

pub(super) async fn search(State(library): Shared, Path(name): Path<String>, parameters: Parameters) -> Answer {
    let reader = parameters.reader(&library.store, &name)?;
    let offset = parameters.number("offset", 0..=MAX_HITS - 1, 0)?;
    let end = MAX_HITS.min(offset + parameters.number("limit", 1..=MAX_HITS_IN_A_PAGE, DEFAULT_HITS)?);
    // In a large corpus the ranking depends on how many hits are asked for, so every page is cut from the longest.
    let hits = reader.search(parameters.required("q")?, MAX_HITS, false).await.map_err(api_error)?;
    let next = (hits.len() > end.into()).then(|| parameters.url_with("offset", end));
    page(hits.iter().take(end.into()).skip(offset.into()).collect::<Vec<_>>(), next)
}

pub(super) async fn documents(State(library): Shared, Path(name): Path<String>, parameters: Parameters) -> Answer {
    let reader = parameters.reader(&library.store, &name)?;
    let limit = parameters.number("limit", 1..=MAX_LISTED, DEFAULT_ROWS)?;
    let seed = match parameters.get("source") {
        Some(typed) => Some(reader.source_named(typed).await.map_err(api_error)?),
        None => None,
    };
    let after = parameters.get("after").unwrap_or_default();
    let (documents, next) = reader.list(seed.as_deref(), after, limit).await.map_err(api_error)?;
    page(documents, next.map(|after| parameters.url_with("after", after)))
}

pub(super) async fn document(State(library): Shared, Path(name): Path<String>, parameters: Parameters) -> Answer {
    let reader = parameters.reader(&library.store, &name)?;
    Ok(Json(reader.document(parameters.required("url")?).await.map_err(api_error)?.line))
}

pub(super) async fn feed(State(library): Shared, Path(name): Path<String>, parameters: Parameters) -> Answer {
    let corpus = corpus_with_feed(&library, &name).await?;
    if parameters.all("label").next().is_some() {
        return Err(invalid("label", "the feed has every document, so go by each row's labels"));
    }
    let consumer = consumer(parameters.required("consumer")?)?;
    let limit = parameters.number("limit", 1..=MAX_LISTED, DEFAULT_ROWS)?;
    let after = parameters.get("after").map(serde_json::from_str::<FeedCursor>).transpose();
    let after = after.map_err(|_| invalid("after", "follow the URL in next as it is"))?;
    let reading = library.store.feed_page(&corpus, consumer, parameters.flag("chunks")?, after.as_ref(), limit);
    let (changes, next) = reading.await.map_err(api_error)?;
    page(changes, next.map(|cursor| parameters.url_with("after", json!(cursor))))
}

#[derive(Deserialize)]
struct Acknowledgement {
    consumer: String,
    /// Null after an empty batch.
    #[serde(deserialize_with = "Option::deserialize")]
    run_id: Option<Uuid>,
}

pub(super) async fn acknowledge(State(library): Shared, Path(name): Path<String>, body: Bytes) -> Answer {
    let corpus = corpus_with_feed(&library, &name).await?;
    let unusable = |error| invalid("the body", format!("send a JSON object with consumer and run_id ({error})"));
    let given: Acknowledgement = serde_json::from_slice(&body).map_err(unusable)?;
    library.store.acknowledge(&corpus, consumer(&given.consumer)?, given.run_id).await.map_err(api_error)?;
    Ok(Json(json!({"success": true})))
}

async fn corpus_with_feed(library: &Library, name: &str) -> Result<String, ApiError> {
    if library.access != Access::Keyed {
        let advice = "with --documents the server writes nothing, so it has no feed; start it with --api";
        return Err(ApiError::new(Code::Forbidden, advice));
    }
    Ok(published_run(&library.store, &printable(name)).await.map_err(api_error)?.corpus)
}

fn consumer(name: &str) -> Result<&str, ApiError> {
    let name = name.trim();
    let is_plain = (1..=MAX_CONSUMER_BYTES).contains(&name.len()) && !name.contains(char::is_control);
    is_plain.then_some(name).ok_or_else(|| invalid("consumer", "give a name of one short line"))
}
