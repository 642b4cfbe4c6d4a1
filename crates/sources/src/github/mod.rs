//! The GitHub trend crawl: a search for each bucket, then one README check for each name that passed the filters.
//!
//! Every visit ends in a derived document. So the ordinary replay verifies the crawl, and [`fan_in`] needs nothing but
//! the run's documents.

mod call;
mod fan_in;
mod filter;
mod readme;
mod record;
mod search;
mod topic;

use pgtrawl_model::{Document, GithubSearch, PackedBody, Reach, Seed, SourceKind, Target, WebUrl};
use serde::Serialize;

use crate::Entry;
use crate::step::Role;
use crate::visit::Visitor;
pub use fan_in::{Prior, Ranking, TopicCount, Trends, fan_in};
pub use filter::Reason;
pub(crate) use readme::readme;
pub use record::Record;
pub(crate) use search::search;
pub use topic::{BadTopic, TopicQueries};

/// What GitHub says of a repository that the token is not authorised for.
pub const SAML_REFUSAL: &str = "SAML enforcement";
/// How the path of a search ends.
pub const SEARCH_PATH: &str = "search/repositories";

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
    fn url(self, api: &WebUrl) -> Option<WebUrl> {
        api.join(self.shard()).ok()
    }
}

/// The one seed of a trend crawl.
pub fn seed_of(search: GithubSearch) -> Seed {
    Seed {
        name: format!("github-{}", search.api),
        target: Target::Github(search),
        depth: 1,
        max_pages: u32::MAX,
        include: Vec::new(),
        exclude: Vec::new(),
        render: false,
        // No call leaves the origin that the operator named, wherever that is.
        reach: Reach::Private,
    }
}

pub(crate) fn seed(visit: &mut Visitor, search: &GithubSearch) {
    let entry = |bucket: &Bucket| Some(Entry::new(bucket.url(&search.api)?, Role::Search(*bucket)));
    visit.step.next.extend(Bucket::all_of(search).iter().filter_map(entry));
}

fn derive(visit: &mut Visitor, url: &WebUrl, finding: &impl Serialize) {
    let body = PackedBody::new(&serde_json::to_vec(finding).expect("findings have only string keys"));
    visit.step.documents.push(Document {
        url: url.to_string(),
        body: body.id,
        content_type: "application/json".to_owned(),
        source: SourceKind::Github,
        metadata: Default::default(),
    });
    visit.step.derived.push(body);
}
