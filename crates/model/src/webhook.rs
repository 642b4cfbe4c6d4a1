//! A POST that tells of something. All of it is stored, so it names its secrets and holds none.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::WebUrl;

/// Where calls go, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Webhook {
    pub address: WebhookAddress,
    pub headers: BTreeMap<String, String>,
    pub signing: Option<Signing>,
    /// Refuse to connect to a private address.
    pub public_only: bool,
    /// A call is given up after this many.
    pub max_attempts: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum WebhookAddress {
    Url(WebUrl),
    /// For a URL that holds a token or a password. Each sender reads it from this variable.
    Secret {
        env: String,
    },
}

/// The header gets `sha256=` and the body's HMAC in hex.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signing {
    pub header: String,
    /// The variable that holds the key.
    pub env: String,
    /// Otherwise a sender without the key sends the call unsigned.
    pub is_required: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WebhookCall {
    pub corpus: String,
    pub webhook: Webhook,
    /// JSON, as text, so that every attempt sends and signs the same bytes.
    pub body: String,
}

/// Without the path and query, which some services use as a password.
impl fmt::Display for WebhookAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(url.origin()),
            Self::Secret { env } => write!(f, "env:{env}"),
        }
    }
}
