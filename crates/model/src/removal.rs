//! Why a page is not in the corpus.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a document was removed: the values of `cause`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// Whoever fetches it is no longer allowed to read it.
    Denied,
    /// `erase` removed it, or another document with its content.
    Erased,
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

/// A page or a file that a rule keeps out of the corpus.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub url: String,
    pub cause: Cause,
    /// For people.
    pub detail: String,
    /// The position of the first seed that led to it.
    pub seed: usize,
}

impl From<&LeftOut> for Removal {
    fn from(left_out: &LeftOut) -> Self {
        Self { cause: left_out.cause, evidence: left_out.detail.clone() }
    }
}
