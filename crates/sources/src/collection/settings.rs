//! Settings that several collections have. Each is checked as it is read.

use pgtrawl_model::{Labels, WebUrl};
use serde::{Deserialize, Serialize};

use crate::kinds::address::{BadLine, web_url};

/// The address of a server, with a final slash.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Root(pub(crate) WebUrl);

impl Root {
    /// The server of `url`, which is installed at this path.
    pub(crate) fn of(url: &WebUrl, path: &str) -> Result<Self, BadLine> {
        Ok(Self(WebUrl::parse(&format!("{}{}/", url.origin(), path.trim_end_matches('/')))?))
    }
}

impl TryFrom<String> for Root {
    type Error = BadLine;

    fn try_from(text: String) -> Result<Self, BadLine> {
        let url = web_url(text.trim())?;
        Self::of(&url, url.path())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(try_from = "Labels")]
pub(super) struct RestrictedLabels(pub(super) Labels);

impl TryFrom<Labels> for RestrictedLabels {
    type Error = &'static str;

    /// With no label, restricted documents would look like any others.
    fn try_from(labels: Labels) -> Result<Self, Self::Error> {
        let is_plain = |text: &String| !text.trim().is_empty() && !text.contains(char::is_control);
        if labels.is_empty() || !labels.keys().chain(labels.values()).all(is_plain) {
            return Err("it needs a name and one line of text, such as { access = \"staff\" }");
        }
        Ok(Self(labels))
    }
}

/// Whether the text after a prefix is a URL in full. Without the scheme, `json-schema.org` is a site.
pub(super) fn has_scheme(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_ascii_lowercase()))
}
