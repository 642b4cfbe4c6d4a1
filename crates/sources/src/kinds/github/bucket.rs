//! What a trend crawl searches for, and the lists that it fills.

use pgtrawl_model::WebUrl;
use serde::{Deserialize, Serialize};

/// The queries of a trend crawl.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GithubSearch {
    /// The root of the REST API, with a final slash.
    pub api: WebUrl,
    /// These find the new repositories.
    pub primary: Vec<String>,
    /// So do these, if the primary ones give fewer than `min_results`.
    pub secondary: Vec<String>,
    /// Counted before any filter, repeats included.
    pub min_results: u32,
    /// This finds the trending ones, if they are wanted.
    pub trending: Option<String>,
    /// For each query.
    pub max_results: u32,
}

/// One of the two lists that a crawl fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bucket {
    /// Created in the window, or found by a topic's queries.
    New,
    /// Pushed to in the window.
    Trending,
}

impl Bucket {
    /// The buckets that `search` fills, in the order in which their documents are admitted.
    pub fn all_of(search: &GithubSearch) -> &'static [Self] {
        if search.trending.is_some() { &[Self::New, Self::Trending] } else { &[Self::New] }
    }

    /// The label of its search requests.
    pub fn shard(self) -> &'static str {
        match self {
            Self::New => "new-search",
            Self::Trending => "trending-search",
        }
    }

    /// Names the document of its candidates. It is never requested.
    pub(super) fn url(self, api: &WebUrl) -> Option<WebUrl> {
        api.join(self.shard()).ok()
    }
}
