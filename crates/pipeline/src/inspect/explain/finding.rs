//! What became of a URL, and the way to it.

use serde::Serialize;

/// What became of a URL. Where seeds differ, the earliest variant here tells the most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "fate", rename_all = "kebab-case")]
pub enum UrlStatus {
    Document {
        content_type: String,
        bytes: u64,
        sha256: String,
        stale_because: Option<String>,
    },
    /// It is an alias of this document.
    Duplicate {
        document: String,
    },
    /// `erase` removed it, or another document with its content.
    Erased,
    Failed {
        reason: String,
    },
    Redirects {
        to: String,
        document: Option<String>,
    },
    /// It was read for what it lists or rules, as a sitemap, a repository or a robots.txt is.
    Read,
    Pending,
    PageLimit {
        max_pages: u32,
    },
    Excluded {
        rule: String,
    },
    Unlinked,
}

#[derive(Clone, Debug, Serialize)]
pub struct Hop {
    pub via: Via,
    pub url: String,
}

/// How a hop follows from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Via {
    Seed,
    Link,
    Listing,
    Redirect,
    File,
}
