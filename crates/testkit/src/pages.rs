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
    let pages = Pages::default();
    let mut random = fastrand::Rng::with_seed(seed);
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

/// About 70 characters of words for each sentence. The same topic always gives the same text, and another one another.
pub fn prose(topic: &str, sentences: usize) -> String {
    const WORDS: &str = "anchor berth buoy cargo chart crane dock ferry fuel gale harbour hull keel lock mast moor pier pilot quay \
        reef rope sail tide wharf";
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    let mut random =
        fastrand::Rng::with_seed(topic.bytes().fold(1, |seed, byte| seed.wrapping_mul(131) ^ u64::from(byte)));
    let mut sentence = |_| Vec::from_iter((0..12).map(|_| words[random.usize(..words.len())])).join(" ") + ".";
    Vec::from_iter((0..sentences).map(&mut sentence)).join(" ")
}

/// A whole HTML page with text of its own, and these links.
pub fn article(title: &str, links: &[&str]) -> Response {
    let anchors: String = links.iter().map(|link| format!("<a href=\"{link}\">link</a>\n")).collect();
    let main = format!("<main><h1>{title}</h1><p>{}</p>{anchors}</main>", prose(title, 10));
    Response::html(format!("<!doctype html><html><title>{title}</title><body>{main}</body></html>"))
}
