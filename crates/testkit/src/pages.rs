//! Contents for sites.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::{Hit, Response, Site};

/// Responses by target, which a test may change while they are served. Anything else is a 404.
#[derive(Clone, Default)]
pub struct Pages(Arc<Mutex<HashMap<String, Response>>>);

impl Pages {
    /// Adds or replaces one.
    pub fn set(&self, target: &str, response: Response) -> &Self {
        self.0.lock().unwrap().insert(target.to_owned(), response);
        self
    }

    /// What is served at `target`.
    pub fn get(&self, target: &str) -> Response {
        self.0.lock().unwrap().get(target).cloned().unwrap_or_else(|| Response::status(404))
    }

    /// Serves them, each after this many milliseconds beside its own delay.
    pub fn serve(&self, latency_ms: u64) -> Site {
        Site::new(self.handler(latency_ms))
    }

    /// The same as a handler, for a site on an address of the caller's choice.
    pub fn handler(&self, latency_ms: u64) -> impl Fn(&Hit) -> Response + use<> {
        let pages = self.clone();
        move |hit| {
            let response = pages.get(&hit.target);
            let own = response.delay.as_millis() as u64;
            response.after(own + latency_ms)
        }
    }
}

impl<const N: usize> From<[(&str, Response); N]> for Pages {
    fn from(responses: [(&str, Response); N]) -> Self {
        Self(Arc::new(Mutex::new(
            responses.into_iter().map(|(target, response)| (target.to_owned(), response)).collect(),
        )))
    }
}

/// An HTML page with these links.
pub fn page(title: &str, links: &[&str]) -> Response {
    let anchors: String = links.iter().map(|link| format!("<a href=\"{link}\">link</a>\n")).collect();
    Response::html(format!(
        "<!doctype html><title>{title}</title><nav>{anchors}</nav><main><p>About {title}.</p></main>"
    ))
}

/// `/0` to `/size-1`: a tree in which each page has ten children, and two more links at random.
pub fn mesh(size: usize, seed: u64) -> Pages {
    let (pages, mut random) = (Pages::default(), fastrand::Rng::with_seed(seed));
    for number in 0..size {
        let children = (10 * number + 1..=10 * number + 10).filter(|child| *child < size);
        let links: Vec<String> =
            children.chain([random.usize(..size), random.usize(..size)]).map(|n| format!("/{n}")).collect();
        pages.set(
            &format!("/{number}"),
            page(&format!("page {number}"), &links.iter().map(String::as_str).collect::<Vec<_>>()),
        );
    }
    pages
}

/// A sitemap of URLs, each with a `lastmod` unless that is empty.
pub fn urlset(entries: impl IntoIterator<Item = (String, &'static str)>) -> Response {
    let urls: String = entries
        .into_iter()
        .map(|(url, lastmod)| format!("<url><loc>{url}</loc><lastmod>{lastmod}</lastmod></url>"))
        .collect();
    Response::ok("application/xml", format!("<urlset>{urls}</urlset>"))
}
