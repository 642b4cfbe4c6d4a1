//! Looks for a site's sitemaps. Many sites have none, so nothing here is a failure.

use std::collections::{HashSet, VecDeque};

use pgtrawl_model::{FetchKind, Media, WebUrl};

use crate::engine::visit::Visitor;
use crate::http::follow::{Landing, Route, follow};
use crate::http::robots;
use crate::kinds::sitemap::Listing;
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
    let mut queue = VecDeque::from(places);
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
            queue.extend(urls.filter(|child| {
                [landing.url.host(), start.host()].map(without_www).contains(&without_www(child.host()))
            }));
            queue.truncate(MAX_SITEMAPS);
        } else {
            pages.extend(urls.filter_map(admit).filter(|page| distinct.insert(page.clone())));
        }
    }
    visit.step.failures.truncate(failures);
    pages
}
