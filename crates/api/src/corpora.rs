//! Starts a run of a corpus that the operator has scheduled. The caller chooses nothing about it.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use pgtrawl_model::printable;
use pgtrawl_pipeline::PipelineError;
use pgtrawl_pipeline::schedule::trigger;
use serde_json::{Value, json};

use crate::error::{ApiError, Code};
use crate::state::Api;

pub(crate) async fn start_run(State(api): State<Arc<Api>>, Path(name): Path<String>) -> Result<Json<Value>, ApiError> {
    let name = printable(&name);
    match trigger(&api.store, &name).await {
        Ok(_) => Ok(Json(json!({"success": true, "corpus": name}))),
        Err(PipelineError::NoSchedule { .. }) => {
            let message =
                format!("the corpus '{name}' has no schedule; the operator gives it one with `pgtrawl schedule`");
            Err(ApiError::new(Code::NotFound, message))
        }
        Err(error) => Err(error.into()),
    }
}
