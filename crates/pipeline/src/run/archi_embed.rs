//! Asks archi to embed the rows that have no chunks, and reads what it says of them.

use std::time::Duration;

use pgtrawl_fetch::{PostError, post};
use pgtrawl_model::{WebUrl, printable};
use serde_json::Value;

/// archi may answer only when it has embedded everything.
const TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Debug, thiserror::Error)]
pub enum EmbedError {
    #[error(
        "it wants a login, and accepts only a browser's; leave out --archi-embed-url, and embed from its upload page"
    )]
    Login,
    #[error("it answered '{0}'; see archi's log, then export again")]
    Failed(String),
    #[error("{0}; check --archi-embed-url, then export again")]
    Post(PostError),
}

/// Returns a warning for each file that archi could not embed. It lists those inside a 200.
pub(crate) async fn embed(url: &WebUrl) -> Result<Vec<String>, EmbedError> {
    let body = match post(url, "{}", TIMEOUT).await {
        Ok(page) if page.trim_ascii_start().starts_with(b"<") => return Err(EmbedError::Login),
        Ok(body) => body,
        Err(PostError::Refused(302 | 303 | 401 | 403)) => return Err(EmbedError::Login),
        Err(error) => return Err(EmbedError::Post(error)),
    };
    // A 2xx without JSON reports no failure.
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    let text = |value: &Value| printable(value.as_str().unwrap_or("no reason given"));
    let warning =
        |failure: &Value| format!("archi could not embed {}: {}", text(&failure["file"]), text(&failure["error"]));
    let warnings: Vec<String> = answer["failed"].as_array().into_iter().flatten().map(warning).collect();
    if answer["success"] == false && warnings.is_empty() {
        return Err(EmbedError::Failed(text(&answer["error"])));
    }
    Ok(warnings)
}
