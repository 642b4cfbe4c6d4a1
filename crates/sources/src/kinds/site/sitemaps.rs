//! Looks for a site's sitemaps. Many sites have none, so nothing here is a failure.

use std::collections::HashSet;

use pgtrawl_model::{Media, WebUrl};

use crate::engine::visit::Visitor;
use crate::http::follow::Landing;
use crate::http::robots;
use crate::kinds::sitemap::{Listing, SitemapTree};
use crate::scope::bounds::without_www;
use crate::scope::narrowing::folder_of;

const MAX_SITEMAPS: usize = 100;

/// Whether a crawl's start is itself a sitemap. Text is one only by its name, since any text can hold URLs.
pub(super) async fn is_sitemap(visit: &mut Visitor, landing: &Landing) -> bool {
    let could_be = match Media::of(&landing.reply.content_type) {
        Media::Xml => true,
        Media::Html => false,
        _ => landing.url.path().contains("sitemap") || landing.url.path().trim_end_matches(".gz").ends_with(".xml"),
    };
    could_be && Listing::parse(visit.body(&landing.reply).await).is_ok()
}

/// Where the sitemaps of the site at `start` may be.
pub(super) async fn places(visit: &mut Visitor, start: &WebUrl) -> Vec<WebUrl> {
    let named = robots::of(visit, start).await.file.sitemaps.clone();
    let usual = named.is_empty().then(|| "/sitemap.xml".to_owned());
    let places = std::iter::once(format!("{}sitemap.xml", folder_of(start.path()))).chain(named).chain(usual);
    places.filter_map(|place| start.join(&place).ok()).collect()
}

/// The distinct pages that `admit` lets through, in order. No further file is read once there are `enough`.
pub(super) async fn pages(
    visit: &mut Visitor,
    start: &WebUrl,
    places: Vec<WebUrl>,
    enough: usize,
    admit: &(dyn Fn(WebUrl) -> Option<WebUrl> + Sync),
) -> Vec<WebUrl> {
    let host = without_www(start.host());
    let mut tree = SitemapTree::new(places, vec![host.to_owned(), format!("www.{host}")], MAX_SITEMAPS);
    let mut distinct = HashSet::new();
    let mut pages = Vec::new();
    let before = visit.step.clone();
    while pages.len() < enough
        && let Some(listed) = tree.next(visit, None).await
    {
        pages.extend(listed.into_iter().filter_map(|(url, _)| admit(url)).filter(|page| distinct.insert(page.clone())));
    }
    visit.step = before;
    pages
}
