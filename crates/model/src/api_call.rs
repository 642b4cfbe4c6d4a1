//! What a worker must know of a request that calls an API.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiCall {
    pub keep: Keep,
    /// The region for which each attempt is signed with the worker's AWS keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aws_region: Option<String>,
}

/// What is recorded of a call's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    /// The body and the `Link` header.
    #[default]
    Body,
    /// The same, but the call is never conditional, since a 304 can hide a new next page.
    Links,
    /// Only the JSON value at this pointer, since the rest may hold a secret.
    Field(String),
    /// The body, under the rules for files. The worker follows its redirects, since their addresses may hold a token.
    File {
        name: String,
        /// Whether a redirect to another host may reach only public addresses.
        public_only: bool,
    },
}
