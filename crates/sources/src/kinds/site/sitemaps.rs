//! Looks for a site's sitemaps. Many sites have none, so nothing here is a failure.

use std::collections::{HashSet, VecDeque};

use pgtrawl_model::{FetchKind, WebUrl};

use crate::engine::visit::Visitor;
use crate::http::follow::{Route, follow};
use crate::http::robots;
use crate::kinds::sitemap::Listing;
use crate::scope::narrowing::folder_of;

const MAX_SITEMAPS: usize = 100;

/// The distinct pages that `admit` lets through, in order. No further file is read once there are `enough`.
pub(super) async fn pages(
    visit: &mut Visitor,
    start: &WebUrl,
    enough: usize,
    admit: &(dyn Fn(WebUrl) -> Option<WebUrl> + Sync),
) -> Vec<WebUrl> {
    let named = robots::of(visit, start).await.file.sitemaps.clone();
    let usual = named.is_empty().then(|| "/sitemap.xml".to_owned());
    let places = std::iter::once(format!("{}sitemap.xml", folder_of(start.path()))).chain(named).chain(usual);
    let mut queue: VecDeque<WebUrl> = places.filter_map(|place| start.join(&place).ok()).collect();
    let (mut read, mut distinct, mut pages) = (HashSet::new(), HashSet::new(), Vec::new());
    let failures = visit.step.failures.len();
    while let Some(url) = queue.pop_front().filter(|_| pages.len() < enough && read.len() < MAX_SITEMAPS) {
        if !read.insert(url.clone()) {
            continue;
        }
        let Ok(landing) = follow(visit, &url, Route::open(FetchKind::Anonymous)).await else { continue };
        let Ok(listing) = Listing::parse(visit.body(&landing.reply).await) else { continue };
        let urls = listing.items.into_iter().filter_map(|item| landing.url.join(&item.location).ok());
        if listing.is_index {
            queue.extend(urls.filter(|child| [landing.url.host(), start.host()].contains(&child.host())));
            queue.truncate(MAX_SITEMAPS);
        } else {
            pages.extend(urls.filter_map(admit).filter(|page| distinct.insert(page.clone())));
        }
    }
    visit.step.failures.truncate(failures);
    pages
}
