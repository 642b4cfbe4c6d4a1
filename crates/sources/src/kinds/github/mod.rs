//! The GitHub trend crawl: a search for each bucket, then one README check for each name that passed the filters.
//!
//! Every visit ends in a derived document. So the ordinary replay verifies the crawl, and [`fan_in`] needs nothing but
//! the run's documents.

mod bucket;
mod call;
mod fan_in;
mod filter;
mod finding;
mod readme;
mod record;
mod search;
mod topic;

use pgtrawl_model::{Reach, Seed};

use crate::engine::visit::Visitor;
use crate::kinds::kind::Kind;
use crate::{BadLine, Entry, Profile};
pub use bucket::{Bucket, GithubSearch};
pub use call::SEARCH_PATH;
pub use fan_in::{Prior, Ranking, TopicCount, Trends, fan_in};
pub use filter::Reason;
use finding::Part;
pub use record::Record;
pub use topic::{BadTopic, TopicQueries};

/// The one seed of a trend crawl.
pub fn seed_of(search: GithubSearch) -> Seed {
    Seed {
        name: search.name(),
        target: search.target(),
        depth: 1,
        depth_rule: Default::default(),
        max_pages: u32::MAX,
        include: [].into(),
        exclude: [].into(),
        render: false,
        pages: Default::default(),
        max_stale_ms: None,
        // No call leaves the origin that the operator named, wherever that is.
        reach: Reach::Private,
        text: Default::default(),
    }
}

pub fn is_trend_crawl(seed: &Seed) -> bool {
    seed.target.kind == GithubSearch::NAME
}

impl Kind for GithubSearch {
    const NAME: &str = "github";
    /// It has a command of its own, and no line.
    const PREFIX: Option<&str> = None;

    fn parse(_: &str) -> Result<Self, BadLine> {
        Err(BadLine::Form("the command `pgtrawl github`"))
    }

    fn normal_form(&self) -> String {
        format!("github-{}", self.api)
    }

    fn profile(&self, _: &Seed) -> Profile {
        Profile { believes_removals: true, ..Profile::at(&self.api, "GitHub trend crawl") }
    }

    async fn visit(&self, visit: &mut Visitor, entry: Entry) {
        match entry.part() {
            None => {
                let entry = |bucket: &Bucket| Some(Entry::own(bucket.url(&self.api)?, Part::Search(*bucket)));
                visit.step.next.extend(Bucket::all_of(self).iter().filter_map(entry));
            }
            Some((url, Part::Search(bucket))) => search::search(visit, self, url, *bucket).await,
            Some((url, Part::Readme)) => readme::readme(visit, url).await,
        }
    }
}
