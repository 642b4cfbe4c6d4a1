//! Reads some sitemaps and the children that they name, breadth first.

use std::collections::{HashSet, VecDeque};

use pgtrawl_model::{FetchKind, WebUrl};

use super::listing::Listing;
use crate::Exclusion;
use crate::engine::visit::Visitor;
use crate::http::follow::{Landing, Route, fail_seed, read};

/// The protocol forbids an index inside an index, but sites publish them.
const MAX_NESTING: u32 = 3;

pub(crate) struct SitemapTree {
    queue: VecDeque<(WebUrl, u32)>,
    known: HashSet<WebUrl>,
    most: usize,
    /// Those whose sitemaps and pages may be listed. Each root adds its own.
    pub(super) hosts: Vec<String>,
    /// The first URL that was listed and is on none of them.
    pub(super) foreign: Option<WebUrl>,
    pub(super) has_feed: bool,
}

impl SitemapTree {
    /// It reads `most` files at most.
    pub(crate) fn new(roots: impl IntoIterator<Item = WebUrl>, hosts: Vec<String>, most: usize) -> Self {
        let mut known = HashSet::new();
        let queue = roots.into_iter().filter(|url| known.insert(url.clone())).take(most).map(|url| (url, 0)).collect();
        Self { queue, known, most, hosts, foreign: None, has_feed: false }
    }

    /// The pages of the next file, each with its `lastmod`. None once all are read. A root that fails, fails the seed.
    pub(crate) async fn next(
        &mut self,
        visit: &mut Visitor,
        fallback_reason: Option<&str>,
    ) -> Option<Vec<(WebUrl, Option<String>)>> {
        let (url, nesting) = self.queue.pop_front()?;
        let may_hop =
            |to: &WebUrl| if nesting == 0 || is_among(to, &self.hosts) { Ok(()) } else { Err(Exclusion::Scope) };
        let fetch_kind = if visit.source.profile.is_signed_in { FetchKind::SignedIn } else { FetchKind::Anonymous };
        let route = Route { may_hop: &may_hop, fallback_reason, ..Route::open(fetch_kind) };
        let (landed, listing) = match read(visit, &url, route, parse).await {
            Ok(read) => read,
            Err(miss) => {
                if nesting == 0 {
                    fail_seed(visit, &url, Some(miss));
                }
                return Some(Vec::new());
            }
        };
        if nesting == 0 {
            visit.fail_seed_on_failure();
            self.hosts.extend([url.host().to_owned(), landed.host().to_owned()]);
        }
        self.has_feed |= listing.is_feed;
        let mut pages = Vec::new();
        for item in listing.items {
            let Ok(url) = landed.join(&item.location) else { continue };
            if !listing.is_index {
                pages.push((url, item.lastmod));
            } else if self.admits(visit, &url) && nesting < MAX_NESTING && !visit.source.filter.excludes(url.as_str()) {
                self.queue.extend(
                    (self.known.len() < self.most && self.known.insert(url.clone())).then_some((url, nesting + 1)),
                );
            }
        }
        Some(pages)
    }

    /// Whether `url` is on one of the hosts. If not, it is counted as left out.
    pub(super) fn admits(&mut self, visit: &mut Visitor, url: &WebUrl) -> bool {
        let is_own = is_among(url, &self.hosts);
        if !is_own {
            visit.exclude(url, Exclusion::Scope);
            self.foreign.get_or_insert_with(|| url.clone());
        }
        is_own
    }
}

fn parse(_: &Landing, body: Vec<u8>) -> Result<Listing, String> {
    Listing::parse(body).map_err(|error| format!("it is no sitemap: {error}"))
}

pub(super) fn is_among(url: &WebUrl, hosts: &[String]) -> bool {
    hosts.iter().any(|host| host == url.host())
}
