//! A sitemap source: gathers the listed pages of a sitemap and its children, and checks their number.

mod listing;
mod tree;

use std::collections::HashSet;
use std::sync::Arc;

use pgtrawl_model::{FailureKind, FetchError, FetchKind, Recall, Seed, SitemapBounds, WebUrl};
use serde::{Deserialize, Serialize};

use crate::engine::step::Role;
use crate::engine::visit::Visitor;
use crate::http::follow::Route;
use crate::kinds::address::{BadLine, web_url};
use crate::kinds::kind::{Kind, KindOptions};
use crate::{Entry, EntryId, Lead, Profile, http::page, http::robots, http::trail};
pub(crate) use listing::Listing;
pub(crate) use tree::SitemapTree;
use tree::is_among;

const MAX_SITEMAPS: usize = 50_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Sitemap {
    /// The sitemap, or a site's root for the sitemaps that its robots.txt names.
    url: WebUrl,
    bounds: SitemapBounds,
}

impl Kind for Sitemap {
    const NAME: &str = "sitemap";
    const PREFIX: Option<&str> = Some("sitemap-");
    const DEPTH: Option<u32> = Some(1);

    fn parse(text: &str) -> Result<Self, BadLine> {
        Ok(Self { url: web_url(text)?, bounds: SitemapBounds::default() })
    }

    fn normal_form(&self) -> String {
        self.url.to_string()
    }

    fn configure(&mut self, options: &KindOptions) {
        self.bounds = options.bounds.clone();
    }

    fn profile(&self, _: &Seed) -> Profile {
        Profile { leads_by: Lead::Listing, gives_web_pages: true, ..Profile::at(&self.url, "sitemap") }
    }

    async fn visit(&self, visit: &mut Visitor, _: Entry) {
        seed(visit, &self.url, &self.bounds).await;
    }
}

/// A sitemap whose files and pages are all behind single sign-on.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SignedInSitemap(Sitemap);

impl Kind for SignedInSitemap {
    const NAME: &str = "sso-sitemap";
    const PREFIX: Option<&str> = Some("sso-sitemap-");
    const DEPTH: Option<u32> = Sitemap::DEPTH;

    fn parse(text: &str) -> Result<Self, BadLine> {
        Sitemap::parse(text).map(Self)
    }

    fn normal_form(&self) -> String {
        self.0.normal_form()
    }

    fn configure(&mut self, options: &KindOptions) {
        self.0.configure(options);
    }

    fn profile(&self, seed: &Seed) -> Profile {
        Profile { label: "sitemap behind single sign-on", is_signed_in: true, ..self.0.profile(seed) }
    }

    async fn visit(&self, visit: &mut Visitor, entry: Entry) {
        self.0.visit(visit, entry).await;
    }
}

async fn seed(visit: &mut Visitor, url: &WebUrl, bounds: &SitemapBounds) {
    let Err(reason) = gather(visit, url, bounds, None).await else { return };
    visit.fail(url.as_str(), &FetchError::new(FailureKind::Unreadable, &reason), false);
    visit.fail_seed_on_failure();
    // A sitemap that is suddenly empty or huge is an outage like any other: the last good one stands in.
    let failures = std::mem::take(&mut visit.step.failures);
    let falls_back = gather(visit, url, bounds, Some(&reason)).await.is_ok();
    visit.step.failures = failures;
    if let Some(failure) = visit.step.failures.last_mut() {
        failure.stale = falls_back;
    }
}

/// A page that a sitemap on one of `hosts` listed.
pub(crate) async fn listed(visit: &mut Visitor, url: WebUrl, hosts: &[String], lastmod: Option<&str>) {
    let source = Arc::clone(&visit.source);
    let may_hop = |to: &WebUrl| page::admit(&source, to, is_among(to, hosts));
    let route = Route { may_hop: &may_hop, lastmod, ..Route::open(page::fetch_kind(&source)) };
    // The step already holds whatever went wrong.
    let _ = page::listed(visit, &url, route).await;
}

/// Queues every listed page, or none if their number is out of bounds.
async fn gather(
    visit: &mut Visitor,
    seed: &WebUrl,
    bounds: &SitemapBounds,
    fallback_reason: Option<&str>,
) -> Result<(), String> {
    let source = Arc::clone(&visit.source);
    let mut hosts = bounds.allowed_hosts.clone();
    hosts.push(seed.host().to_owned());
    let mut tree = SitemapTree::new(roots(visit, seed).await, hosts, MAX_SITEMAPS);
    let mut pages = Vec::new();
    let mut distinct = HashSet::new();
    while pages.len() < source.entry_limit()
        && let Some(listed) = tree.next(visit, fallback_reason).await
    {
        let hosts: Arc<[String]> = tree.hosts.as_slice().into();
        for (url, lastmod) in listed {
            if !tree.admits(visit, &url) {
                continue;
            } else if let Err(rule) = page::admit(&source, &url, true) {
                visit.exclude(&url, rule);
            } else if distinct.insert(EntryId::of(url.as_str())) {
                pages.push(Entry::new(
                    url,
                    Role::Listed { hosts: Arc::clone(&hosts), lastmod: lastmod.map(Into::into) },
                ));
            }
        }
    }
    let SitemapTree { hosts, foreign, has_feed, .. } = tree;
    // A seed that has failed already needs no second reason.
    if visit.step.seed_failure.is_none() || !pages.is_empty() || fallback_reason.is_some() {
        check_count(pages.len(), bounds, foreign)?;
    }
    if has_feed {
        let role = Role::Listed { hosts: hosts.as_slice().into(), lastmod: None };
        for url in
            earlier_entries(visit, seed).await.into_iter().filter(|url| distinct.insert(EntryId::of(url.as_str())))
        {
            match page::admit(&source, &url, is_among(&url, &hosts)) {
                Ok(()) => pages.push(Entry::new(url, role.clone())),
                Err(rule) => drop(visit.exclude(&url, rule)),
            }
        }
    }
    visit.step.next = pages;
    Ok(())
}

/// A feed shows only its latest entries, so one that has dropped off stays listed for as long as it is a document.
///
/// Last night's entries count too, since their documents may have been those of a crawl that came to them first.
async fn earlier_entries(visit: &mut Visitor, seed: &WebUrl) -> Vec<WebUrl> {
    let mut request = visit.source.request(seed, FetchKind::Anonymous);
    request.recall = Some(Recall::Documents(visit.source.seed.name.clone()));
    let answer = visit.answer(request).await;
    let own = answer.reply.iter().flat_map(|reply| reply.listed.keys());
    let mut entries: Vec<WebUrl> = own.filter_map(|url| WebUrl::parse(url).ok()).collect();
    let fetch_kind = if visit.source.profile.is_signed_in { FetchKind::SignedIn } else { FetchKind::Anonymous };
    if let Some((landing, reply)) = trail::recall(visit, seed, fetch_kind).await
        && let Ok(Listing { is_feed: true, items, .. }) = Listing::parse(visit.body(&reply).await)
    {
        entries.extend(items.iter().filter_map(|item| landing.join(&item.location).ok()));
    }
    entries
}

fn check_count(count: usize, bounds: &SitemapBounds, foreign: Option<WebUrl>) -> Result<(), String> {
    let SitemapBounds { min_pages: least, max_pages: most, .. } = bounds;
    if count < *least as usize {
        let hint = foreign.map(|url| format!("; it lists {url}, so --allowed-host {} may be missing", url.host()));
        Err(format!("it gives {count} pages, and --sitemap-min-pages is {least}{}", hint.unwrap_or_default()))
    } else if let Some(most) = most.filter(|most| count > *most as usize) {
        Err(format!("it gives {count} pages, and --sitemap-max-pages is {most}"))
    } else {
        Ok(())
    }
}

/// The seed itself; or for a site's root, the sitemaps that robots.txt names, or else the usual one.
async fn roots(visit: &Visitor, seed: &WebUrl) -> Vec<WebUrl> {
    if seed.path() != "/" || seed.query().is_some() {
        return vec![seed.clone()];
    }
    let robots = robots::of(visit, seed).await;
    let named: Vec<WebUrl> = robots.file.sitemaps.iter().filter_map(|url| seed.join(url).ok()).collect();
    if named.is_empty() { seed.join("/sitemap.xml").into_iter().collect() } else { named }
}
