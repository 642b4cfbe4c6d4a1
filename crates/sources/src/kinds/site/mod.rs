//! What a caller of the HTTP API asks for: one page, a crawl by links and sitemaps together, or a list of URLs.
//!
//! No source line names this kind. It fetches anonymously, and so can use none of the operator's credentials.

mod sitemaps;

use std::collections::HashSet;
use std::sync::Arc;

use pgtrawl_model::{Document, FetchKind, Lane, PackedBody, Reach, Seed, SourceKind, WebUrl};
use serde::{Deserialize, Serialize};

use crate::engine::step::{Descent, Lineage, Role, Traits};
use crate::engine::visit::Visitor;
use crate::http::follow::{Route, fail_seed, follow};
use crate::kinds::address::{BadLine, web_url};
use crate::kinds::kind::Kind;
use crate::scope::bounds::Bounds;
use crate::scope::narrowing::{Narrowing, PathRules};
use crate::scope::tracking::without_tracking;
use crate::{Entry, Profile, http::page};

/// The label of a call's jobs. `pgtrawl.is_call_waiting` knows it too.
pub const CALL_SHARD: &str = "api";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub url: WebUrl,
    pub sitemap: SitemapUse,
    pub paths: PathRules,
    /// Give one document that lists the URLs which the start page and the sitemaps name, and fetch none of them.
    pub lists_only: bool,
    /// Bounds the call's requests in flight, where the caps of its hosts do not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lane: Option<Lane>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SitemapUse {
    Include,
    Skip,
    /// Follow no link.
    Only,
}

impl Site {
    pub fn page(url: WebUrl) -> Self {
        Self { url, sitemap: SitemapUse::Skip, paths: PathRules::default(), lists_only: false, lane: None }
    }

    /// It gives one document, and may lead only to public addresses, wherever its name points.
    pub fn seed(&self) -> Seed {
        Seed { reach: Reach::Public, ..Seed::page(self.name(), self.target()) }
    }

    fn lineage(&self, visit: &Visitor, landed: &WebUrl, obeys_tags: bool) -> Arc<Lineage> {
        let bounds = Bounds::new(visit.source.seed.pages.scope, &self.url, landed);
        let bounds = bounds.narrowed(Narrowing::new(&self.paths, &self.url, landed));
        Arc::new(Lineage { bounds, obeys_tags, overlap: None })
    }

    /// Keeps the start page and queues its links. Returns what else is within bounds, and whether the start is a sitemap.
    async fn start(&self, visit: &mut Visitor) -> (Arc<Lineage>, bool) {
        let landing = match follow(visit, &self.url, Route::open(FetchKind::Anonymous)).await {
            Ok(landing) => landing,
            Err(miss) => {
                fail_seed(visit, &self.url, Some(miss));
                return (self.lineage(visit, &self.url, true), false);
            }
        };
        if self.sitemap != SitemapUse::Skip && sitemaps::is_sitemap(visit, &landing).await {
            // A sitemap's folder says nothing of where its pages are.
            let whole_site = Self { paths: PathRules { whole_site: true, ..self.paths.clone() }, ..self.clone() };
            return (whole_site.lineage(visit, &landing.url, true), true);
        }
        let reading = page::reading(&landing);
        let lineage = self.lineage(visit, &landing.url, !reading.noindex);
        if lineage.bounds.matches_patterns(&landing.url) {
            let traits = Traits { is_listed: true, ..Traits::default() };
            let miss = page::keep(visit, &landing, FetchKind::Anonymous, traits).err();
            fail_seed(visit, &self.url, miss);
        }
        page::descend(visit, &self.url, &landing, &Descent::first(Arc::clone(&lineage))).await;
        (lineage, false)
    }

    /// The pages within bounds that the site's sitemaps list. They are on the start page's level.
    async fn listed(&self, visit: &mut Visitor, lineage: Arc<Lineage>, places: Vec<WebUrl>) -> Vec<Entry> {
        let source = Arc::clone(&visit.source);
        let admit = |url: WebUrl| {
            let url = without_tracking(url, true, &source.seed.pages.drop_params);
            page::admit(&source, &url, lineage.bounds.contains(&url)).ok().map(|()| url)
        };
        // Some of those that are listed will be gone.
        let enough = if self.lists_only { source.entry_limit() } else { 2 * source.seed.max_pages as usize };
        let urls = sitemaps::pages(visit, &lineage.bounds.root, places, enough, &admit).await;
        let descent = Descent::first(lineage);
        urls.into_iter().map(|url| Entry::new(url, Role::Link(descent.clone()))).collect()
    }

    /// Puts a list of the step's URLs in the place of its document and entries.
    fn make_list(&self, visit: &mut Visitor) {
        let start = visit.step.documents.pop();
        let entries = std::mem::take(&mut visit.step.next);
        let mut seen = HashSet::new();
        let urls = start.iter().map(|page| page.url.as_str()).chain(entries.iter().map(Entry::url));
        let urls: Vec<&str> = urls.filter(|url| seen.insert(*url)).collect();
        visit.step.traits = None;
        if urls.is_empty() && visit.step.seed_failure.is_some() {
            return;
        }
        let list = PackedBody::new(urls.join("\n").as_bytes());
        visit.step.documents.push(Document::new(
            self.url.to_string(),
            list.id,
            "text/uri-list".to_owned(),
            SourceKind::Web,
        ));
        visit.step.derived.push(list);
    }
}

impl Kind for Site {
    const NAME: &str = "site";
    const PREFIX: Option<&str> = None;

    fn parse(text: &str) -> Result<Self, BadLine> {
        web_url(text).map(Self::page)
    }

    fn normal_form(&self) -> String {
        self.url.to_string()
    }

    fn profile(&self, _: &Seed) -> Profile {
        Profile { shard: Some(CALL_SHARD), lane: self.lane.clone(), ..Profile::at(&self.url, "API call") }
    }

    async fn visit(&self, visit: &mut Visitor, _: Entry) {
        let (lineage, is_sitemap) = self.start(visit).await;
        if self.sitemap != SitemapUse::Skip {
            let root = &lineage.bounds.root;
            let places = if is_sitemap { vec![root.clone()] } else { sitemaps::places(visit, root).await };
            let listed = self.listed(visit, lineage, places).await;
            visit.step.next.splice(..0, listed);
        }
        if self.lists_only {
            self.make_list(visit);
        }
    }
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::{Answer, FailureKind, FetchError, Reply, Rules};

    use super::*;
    use crate::{Need, RunContext, Source, Supply, Turn};

    #[test]
    fn every_hop_of_a_call_is_anonymous_and_may_connect_only_to_a_public_address() {
        let url = |text| WebUrl::parse(text).unwrap();
        let site = Site { sitemap: SitemapUse::Include, ..Site::page(url("http://a.test/")) };
        let source = Source::new(site.seed(), &Arc::new(RunContext::new(Rules::default())));
        let mut visit = source.visit(Entry::SEED);
        let mut supply = None;
        let mut asked = Vec::new();
        while let Turn::Needs(Need::Answer(request)) = visit.advance(supply) {
            assert!(request.public_only && request.fetch_kind == FetchKind::Anonymous, "{request:?}");
            assert!(request.token.is_none() && request.headers.is_empty(), "{request:?}");
            supply = Some(Supply::Answer(Arc::new(match request.url.as_str() {
                "http://a.test/" => {
                    Reply { status: 302, location: Some(url("http://b.test/")), ..Reply::default() }.into()
                }
                _ => Answer::failed(FetchError::with_status(FailureKind::Status, 404, "gone")),
            })));
            asked.push(request.url);
        }
        let hops = ["a.test/robots.txt", "a.test/", "b.test/robots.txt", "b.test/", "a.test/sitemap.xml"];
        assert_eq!(asked, hops.map(|hop| format!("http://{hop}")));
    }
}
