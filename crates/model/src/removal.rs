//! Why a page is not in the corpus.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a document was removed: the values of `cause`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Gone,
    Moved,
    /// Nothing leads to it any more.
    Unlinked,
    /// Its source's line is no longer there.
    Unlisted,
    Robots,
    Excluded,
    Noindex,
    Duplicate,
    Limit,
    /// It stood in for longer than `--max-stale`.
    Expired,
}

impl Cause {
    /// Whether a site can cause it by accident, for a night.
    pub fn may_be_outage(self) -> bool {
        matches!(self, Self::Gone | Self::Unlinked | Self::Robots | Self::Noindex)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Removal {
    pub cause: Cause,
    /// For people.
    pub evidence: String,
}

/// A page that a walk found, and that is no document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub url: String,
    #[serde(flatten)]
    pub why: Omission,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", tag = "cause", content = "detail")]
pub enum Omission {
    /// It is an alias of the document at this URL.
    Duplicate(String),
    /// With the evidence.
    Noindex(String),
    /// It is a wiki's own list of pages, and is read only for its links.
    Index,
}
