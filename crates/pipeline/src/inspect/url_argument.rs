//! A document's address as a person types it.

use pgtrawl_model::{BadUrl, WebUrl};
use pgtrawl_sources::files;

/// It need not be in normal form or have its scheme, and may be a file's path.
#[derive(Debug)]
pub struct UrlArgument {
    /// As typed, but a file is spelled as its document is.
    pub text: String,
    pub page: Result<WebUrl, BadUrl>,
}

impl UrlArgument {
    pub fn new(typed: &str) -> Self {
        let text = files::as_url(typed.trim());
        let page = if text.contains("://") { WebUrl::parse(&text) } else { WebUrl::parse(&format!("https://{text}")) };
        Self { text, page }
    }
}
