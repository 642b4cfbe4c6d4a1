//! Hands each entry to the module for its kind. A new kind of source is added here.

use std::sync::Arc;

use pgtrawl_model::{FetchKind, Reach, Request, Rules, Seed, Target, WebUrl};

use crate::filter::Filter;
use crate::robots::RobotsMemo;
use crate::step::Role;
use crate::visit::Visitor;
use crate::{Entry, Need, Step, Turn, Visit, crawl, elog, git, github, sitemap};

/// What the seeds of one run have in common.
pub struct RunContext {
    pub(crate) rules: Rules,
    pub(crate) robots: RobotsMemo,
    pub(crate) traced: Option<WebUrl>,
}

impl RunContext {
    /// For a run with these rules. Steps hold notes on what becomes of `traced`.
    pub fn new(rules: Rules, traced: Option<WebUrl>) -> Arc<Self> {
        Arc::new(Self { rules, robots: RobotsMemo::default(), traced })
    }
}

/// A seed, ready to be walked.
pub struct Source {
    pub(crate) seed: Seed,
    pub(crate) filter: Filter,
    pub(crate) context: Arc<RunContext>,
}

impl Source {
    pub fn new(seed: Seed, context: &Arc<RunContext>) -> Arc<Self> {
        Arc::new(Self { filter: Filter::new(&seed.include, &seed.exclude), seed, context: Arc::clone(context) })
    }

    pub fn seed(&self) -> &Seed {
        &self.seed
    }

    /// The most entries that a walk admits, so that a farm of links cannot fill memory.
    pub fn entry_limit(&self) -> usize {
        (self.seed.max_pages as usize).saturating_mul(10).max(100_000)
    }

    /// Begins to understand `entry`.
    pub fn visit(self: &Arc<Self>, entry: Entry) -> Visit {
        let subject = entry.url.as_ref().map_or(self.seed.name.as_str(), WebUrl::as_str).to_owned();
        Visit::new(Arc::clone(self), &subject, |visitor| understand(visitor, entry))
    }

    /// The first request of a visit to `entry`, for a driver that wants to ask early.
    pub fn first_request(self: &Arc<Self>, entry: Entry) -> Option<Request> {
        match self.visit(entry).advance(None) {
            Turn::Needs(Need::Answer(request)) => Some(*request),
            _ => None,
        }
    }

    /// A request that may go only where this seed may lead.
    pub(crate) fn request(&self, url: &WebUrl, fetch_kind: FetchKind) -> Box<Request> {
        let public_only = !self.context.rules.allow_private
            && match self.seed.reach {
                Reach::Public => true,
                Reach::Private => false,
                Reach::Unresolved => self.seed.target.host() != Some(url.host()),
            };
        Box::new(Request { public_only, ..Request::get(url, fetch_kind) })
    }
}

async fn understand(mut visitor: Visitor, entry: Entry) -> Step {
    let (source, visit) = (Arc::clone(&visitor.source), &mut visitor);
    match (entry.role, entry.url) {
        (Role::Link { level }, Some(url)) => crawl::link(visit, url, level).await,
        (Role::Listed { hosts, lastmod }, Some(url)) => sitemap::listed(visit, url, &hosts, lastmod.as_deref()).await,
        (Role::LogbookEntry, Some(url)) => Box::pin(elog::entry(visit, &url)).await,
        (Role::Attachment, Some(url)) => elog::attachment(visit, &url).await,
        (Role::Search(bucket), Some(url)) => Box::pin(github::search(visit, &url, bucket)).await,
        (Role::Readme, Some(url)) => github::readme(visit, &url).await,
        // Boxed, so that the many visits to pages are not as large as the few to seeds.
        (Role::Seed, _) | (_, None) => Box::pin(begin(visit, &source.seed.target)).await,
    }
    *visitor.step
}

async fn begin(visit: &mut Visitor, target: &Target) {
    match target {
        Target::Crawl { url } | Target::Sso { url } => crawl::seed(visit, url).await,
        Target::Sitemap { url, bounds } => sitemap::seed(visit, url, bounds).await,
        Target::Git(repository) => git::seed(visit, repository).await,
        Target::Elog { url, entry } => elog::seed(visit, url, *entry).await,
        Target::Github(search) => github::seed(visit, search),
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn source(line: &str) -> Arc<Source> {
        source_with(line, Reach::Private, Rules::default())
    }

    fn source_with(line: &str, reach: Reach, rules: Rules) -> Arc<Source> {
        let crate::Line { name, target, .. } = crate::parse_line(line).unwrap().unwrap();
        let seed =
            Seed { name, target, depth: 5, max_pages: 100, include: vec![], exclude: vec![], render: false, reach };
        Source::new(seed, &RunContext::new(rules, None))
    }

    #[test]
    fn only_a_private_seed_or_the_operator_opens_private_addresses() {
        let guarded = |reach, allow_private| {
            let source = source_with("http://a.org/", reach, Rules { allow_private, ..Rules::default() });
            ["http://a.org/x", "http://b.org/"]
                .map(|url| source.request(&WebUrl::parse(url).unwrap(), FetchKind::Anonymous).public_only)
        };
        assert_eq!(guarded(Reach::Public, false), [true, true]);
        assert_eq!(guarded(Reach::Unresolved, false), [false, true]);
        assert_eq!(guarded(Reach::Private, false), [false, false]);
        assert_eq!(guarded(Reach::Public, true), [false, false]);
    }
}
