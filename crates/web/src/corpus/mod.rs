//! The routes that give documents out: `json` for programs, two pages for browsers, and `/mcp` for agents.

mod document_page;
mod json;
mod markdown;
mod parameters;
mod search_page;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{any, get, post};
use maud::Markup;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pgtrawl_pipeline::PipelineError;
use pgtrawl_pipeline::report::Report;
use pgtrawl_store::{Store, StoreError};
use tokio::sync::{Mutex, Semaphore};

use crate::error::{ApiError, Code};
use crate::snapshots::Recent;
use crate::{Access, page};
use parameters::Parameters;

/// Questions that are worked on or wait for a connection. More are refused at once.
const MAX_QUESTIONS: usize = 64;
const TIMEOUT: Duration = Duration::from_secs(30);
/// Readers get as many connections as this many workers do.
const LIKE_WORKERS: usize = 8;

struct Library {
    store: Store,
    access: Access,
    questions: Semaphore,
    /// Telling why a URL is in or out replays a run, so one is told at a time.
    explaining: Mutex<()>,
    /// Of the corpus that was last shown.
    report: Mutex<Option<Recent<Report>>>,
}

type Shared = State<Arc<Library>>;

pub(crate) fn router(store: &Store, access: Access) -> Router {
    let library = Arc::new(Library {
        store: store.for_workers(LIKE_WORKERS).giving_up_after(TIMEOUT),
        access,
        questions: Semaphore::new(MAX_QUESTIONS),
        explaining: Mutex::default(),
        report: Mutex::default(),
    });
    Router::new()
        .route("/api/corpora", get(json::corpora))
        .route("/api/corpora/{name}/search", get(json::search))
        .route("/api/corpora/{name}/documents", get(json::documents))
        .route("/api/corpora/{name}/document", get(json::document))
        .route("/api/corpora/{name}/feed", get(json::feed))
        .route("/api/corpora/{name}/feed/ack", post(json::acknowledge))
        .route("/corpora/{name}", get(search_page::show))
        .route("/corpora/{name}/document", get(document_page::show))
        .route("/mcp", any(mcp))
        .route_layer(middleware::from_fn_with_state(Arc::clone(&library), admit))
        .with_state(library)
}

/// The path of a corpus's page.
pub(crate) fn address(corpus: &str) -> String {
    format!("/corpora/{}", escaped(corpus))
}

fn escaped(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

async fn admit(State(library): Shared, request: Request, next: Next) -> Response {
    let is_page = request.uri().path().starts_with("/corpora/");
    let answering = async {
        if matches!(library.access, Access::Dashboard { .. }) {
            let advice = "this server gives out no documents; start it with `--api`, which asks for a key, or on a \
                          loopback address with `--documents`";
            return Err(ApiError::new(Code::Forbidden, advice));
        }
        let busy =
            |_| ApiError::new(Code::Busy, format!("the server has {MAX_QUESTIONS} questions to answer; try again"));
        let _place = library.questions.try_acquire().map_err(busy)?;
        let late =
            |_| ApiError::new(Code::Timeout, format!("the request took over {TIMEOUT:?}; ask for less, or try again"));
        tokio::time::timeout(TIMEOUT, next.run(request)).await.map_err(late)
    };
    match answering.await {
        Ok(response) => response,
        Err(error) if is_page => as_page(Err(error)),
        Err(error) => error.into_response(),
    }
}

async fn mcp(State(library): Shared, parameters: Parameters, request: Request) -> Result<Response, ApiError> {
    let reader = parameters.reader(&library.store, parameters.get("corpus").unwrap_or("default"))?;
    Ok(pgtrawl_mcp::answer_http(reader, request).await)
}

fn as_page(page: Result<Markup, ApiError>) -> Response {
    match page {
        Ok(page) => Html(page.into_string()).into_response(),
        Err(ApiError { code, message }) => {
            let page = page::notice(code.status().canonical_reason().unwrap_or("Refused"), &message, false);
            (code.status(), Html(page.into_string())).into_response()
        }
    }
}

/// What a reader's error means to a caller.
fn api_error(error: impl Into<PipelineError>) -> ApiError {
    match error.into() {
        PipelineError::BadQuestion(advice) => ApiError::new(Code::BadRequest, advice),
        PipelineError::NoRun { corpus, .. } => {
            ApiError::new(Code::NotFound, format!("there is no corpus '{corpus}'; /api/corpora lists them"))
        }
        error @ (PipelineError::NoDocument { .. } | PipelineError::Unpublished { .. }) => {
            ApiError::new(Code::NotFound, error.to_string())
        }
        // The corpus lacks what is asked for, and the message names the flag.
        PipelineError::Store(StoreError::Unsuitable(advice)) => ApiError::new(Code::Conflict, advice),
        PipelineError::Store(StoreError::Pruned) => {
            ApiError::new(Code::Unavailable, "a run was just published; try again")
        }
        error => error.into(),
    }
}
