//! The errors of the API, with their codes and statuses.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use pgtrawl_pipeline::PipelineError;
use pgtrawl_store::StoreError;
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    BadRequest,
    NotOffered,
    Unauthorized,
    Forbidden,
    PrivateAddress,
    RobotsDisallowed,
    NotFound,
    Timeout,
    Conflict,
    TooLarge,
    PageFailed,
    Busy,
    Internal,
    Unavailable,
}

impl Code {
    pub(crate) fn status(self) -> StatusCode {
        match self {
            Self::BadRequest | Self::NotOffered => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden | Self::PrivateAddress | Self::RobotsDisallowed => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::Timeout => StatusCode::REQUEST_TIMEOUT,
            Self::Conflict => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            // Clients would repeat a call that got a 5xx, and would take an error page with a 200 for the document.
            Self::PageFailed => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Busy => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

#[derive(Debug)]
pub struct ApiError {
    pub(crate) code: Code,
    pub(crate) message: String,
}

impl ApiError {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// The cause may name the database or the machine, so only the log has it.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("an API call failed: {cause}");
        Self::new(Code::Internal, "the server failed, and its log says why; try again")
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Pruned => Self::new(Code::NotFound, "the call has just expired; start it again"),
            error if error.is_transient() => {
                tracing::warn!("an API call failed: {}", error.cause());
                Self::new(Code::Unavailable, "the server's database is unavailable; try again")
            }
            error => Self::internal(error),
        }
    }
}

impl From<PipelineError> for ApiError {
    fn from(error: PipelineError) -> Self {
        match error {
            PipelineError::Store(error) => error.into(),
            error => Self::internal(error),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let wait = matches!(self.code, Code::Busy | Code::Unavailable).then_some([(RETRY_AFTER, "5")]);
        let body = Json(json!({"success": false, "code": self.code, "error": self.message}));
        (self.code.status(), wait, body).into_response()
    }
}
