//! The routes. `openapi.yaml` describes them, and a test holds it true.

use std::sync::{Arc, LazyLock};

use axum::http::{Method, Uri};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use pgtrawl_store::Store;
use serde_json::{Value, json};

use crate::error::{ApiError, Code};
use crate::state::{Api, Version};
use crate::{corpora, crawls, key, scrapes};

/// The credits that are reported. Nothing is billed, but clients stop when they see none left.
const CREDITS: u32 = 1_000_000_000;

static DESCRIPTION: LazyLock<Value> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("../openapi.yaml")).expect("a test reads this file"));

pub(crate) fn router(api: Arc<Api>, store: &Store) -> Router {
    let key = api.options.key;
    Router::new()
        .nest(Version::V1.prefix(), firecrawl(Version::V1))
        .nest(Version::V2.prefix(), firecrawl(Version::V2))
        .route("/api/corpora/{name}/runs", post(corpora::start_run))
        .route("/openapi.json", get(async || Json(&*DESCRIPTION)))
        .with_state(api)
        .fallback_service(pgtrawl_web::router(store, pgtrawl_web::Access::Keyed))
        .layer(middleware::from_fn_with_state(key, key::guard))
}

fn firecrawl(version: Version) -> Router<Arc<Api>> {
    Router::new()
        .route("/scrape", post(scrapes::scrape))
        .route("/map", post(scrapes::map))
        .route("/crawl", post(crawls::crawl))
        .route("/crawl/{id}", get(crawls::status).delete(crawls::cancel))
        .route("/crawl/{id}/errors", get(crawls::errors))
        .route("/batch/scrape", post(crawls::batch))
        .route("/batch/scrape/{id}", get(crawls::status).delete(crawls::cancel))
        .route("/batch/scrape/{id}/errors", get(crawls::errors))
        .route("/team/credit-usage", get(credits))
        .method_not_allowed_fallback(not_offered)
        .fallback(not_offered)
        .layer(Extension(version))
}

async fn credits(Extension(version): Extension<Version>) -> Json<Value> {
    let name = if version == Version::V1 { "remaining_credits" } else { "remainingCredits" };
    Json(json!({"success": true, "data": {name: CREDITS}}))
}

async fn not_offered(method: Method, Extension(version): Extension<Version>, uri: Uri) -> ApiError {
    let offered = "it has scrape, crawl, map and batch scrape, which /openapi.json describes";
    ApiError::new(
        Code::NotOffered,
        format!("pgtrawl does not offer {method} {}{}; {offered}", version.prefix(), uri.path()),
    )
}
