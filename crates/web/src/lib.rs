//! The web server of `pgtrawl serve`.
//!
//! `server` keeps the connections, and `guard` stands in front of every route. For the dashboard, `snapshots` reads the
//! database, `page`, `findings` and `chart` draw the HTML, and `metrics` speaks to Prometheus. `corpus` has the routes
//! that give documents out.

mod chart;
mod consumers;
mod corpora;
mod corpus;
pub mod error;
mod findings;
mod guard;
mod link_reports;
mod metrics;
mod page;
mod server;
mod snapshots;

use std::sync::Arc;

use axum::extract::{Path, RawQuery, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use pgtrawl_store::Store;
use serde_json::json;
use uuid::Uuid;

pub use server::serve;
use snapshots::{Outage, SnapshotCache};

type Shared = State<Arc<SnapshotCache>>;

/// Who can reach the server, and so what it gives out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Anybody may, perhaps through a proxy, so it shows no document's text.
    Dashboard { is_loopback: bool },
    /// Only this machine, which may read the documents.
    Documents,
    /// Only callers whose key has been checked, who may also move a position in the feed.
    Keyed,
}

pub fn router(store: &Store, access: Access) -> Router {
    // A key keeps out a page that points its own name at this machine, so with one any Host will do.
    let is_loopback = matches!(access, Access::Dashboard { is_loopback: true } | Access::Documents);
    Router::new()
        .route("/", get(home))
        .route("/runs/{id}", get(run))
        .route("/style.css", get(([(CONTENT_TYPE, "text/css; charset=utf-8")], include_str!("style.css"))))
        .route("/api/runs", get(runs))
        .route("/healthz", get(health))
        .route("/metrics", get(measure))
        .with_state(Arc::new(SnapshotCache::new(store.reconnected())))
        .merge(corpus::router(store, access))
        .fallback(async || not_found("There is no such page."))
        .layer(middleware::from_fn_with_state(is_loopback, guard::guard))
}

async fn home(State(snapshots): Shared, RawQuery(query): RawQuery) -> Response {
    show(&snapshots, None, query).await.unwrap_or_else(unavailable)
}

async fn run(State(snapshots): Shared, Path(id): Path<String>, RawQuery(query): RawQuery) -> Response {
    match id.parse() {
        Ok(id) => show(&snapshots, Some(id), query).await.unwrap_or_else(unavailable),
        Err(_) => not_found("That is no run's id."),
    }
}

/// The page, with the chosen run in full, or else the newest that is open, or else the newest.
async fn show(snapshots: &SnapshotCache, chosen: Option<Uuid>, query: Option<String>) -> Result<Response, Outage> {
    let overview = snapshots.overview().await?;
    let runs = || overview.runs.iter();
    let shown = match chosen {
        Some(id) => runs().find(|status| status.run.run_id == id),
        None => runs().find(|status| status.run.work.is_some()).or(runs().next()),
    };
    let detail = match shown {
        Some(status) => snapshots.detail(&status.run).await?,
        None => None,
    };
    if chosen.is_some() && detail.is_none() {
        return Ok(not_found("There is no such run. It may have been pruned; --keep-runs says how many stay."));
    }
    let links = match shown {
        Some(status) => snapshots.broken_links(status).await,
        None => None,
    };
    let is_still = query.as_deref() == Some("still");
    Ok(Html(page::dashboard(&overview, shown.zip(detail.as_deref()), &links, is_still).into_string()).into_response())
}

async fn runs(State(snapshots): Shared) -> Response {
    match snapshots.overview().await {
        Ok(overview) => Json(&overview.runs).into_response(),
        Err(Outage(cause)) => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({"error": cause}))).into_response(),
    }
}

async fn health(State(snapshots): Shared) -> (StatusCode, String) {
    match snapshots.ping().await {
        Ok(()) => (StatusCode::OK, "ok\n".to_owned()),
        Err(Outage(cause)) => (StatusCode::SERVICE_UNAVAILABLE, format!("the database is unavailable: {cause}\n")),
    }
}

async fn measure(State(snapshots): Shared) -> impl IntoResponse {
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], metrics::encode(snapshots.overview().await.ok().as_deref()))
}

fn unavailable(Outage(cause): Outage) -> Response {
    let page = page::notice("The database is unavailable", &format!("This page keeps trying: {cause}."), true);
    (StatusCode::SERVICE_UNAVAILABLE, Html(page.into_string())).into_response()
}

fn not_found(message: &str) -> Response {
    (StatusCode::NOT_FOUND, Html(page::notice("Not found", message, false).into_string())).into_response()
}

/// The scheme and host at which the caller reached this server, for the URLs in an answer.
pub fn origin(headers: &HeaderMap) -> String {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let scheme = if header("x-forwarded-proto").starts_with("https") { "https" } else { "http" };
    format!("{scheme}://{}", header("host"))
}
