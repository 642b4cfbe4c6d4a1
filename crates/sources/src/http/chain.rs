//! A chain of redirects: where it has been, and which of its hops set a cookie.

use pgtrawl_model::{FetchKind, Rules, WebUrl};

/// The most redirects that one request follows.
pub const MAX_HOPS: usize = 10;

/// One request of a chain. A URL that is asked again with new cookies is another hop, and no loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hop {
    pub(crate) url: WebUrl,
    /// The earlier hops whose cookies it gets.
    pub(crate) cookie_hops: Vec<WebUrl>,
}

pub(crate) struct Chain {
    pub(crate) hop: Hop,
    passed: Vec<Hop>,
    setters: Vec<WebUrl>,
    /// A signed-in worker has a jar of its own.
    carries_cookies: bool,
}

impl Chain {
    pub(crate) fn new(start: &WebUrl, fetch_kind: FetchKind) -> Self {
        let hop = Hop { url: start.clone(), cookie_hops: Vec::new() };
        Self { hop, passed: Vec::new(), setters: Vec::new(), carries_cookies: fetch_kind != FetchKind::SignedIn }
    }

    /// Follows the current hop's redirect. False if that makes a loop, or one hop too many.
    pub(crate) fn advance(&mut self, next: WebUrl, sets_cookie: bool, rules: &Rules) -> bool {
        if sets_cookie && self.carries_cookies && !self.setters.contains(&self.hop.url) {
            self.setters.push(self.hop.url.clone());
        }
        let allows_secrets = rules.allows_secrets(next.as_str(), next.host());
        let may_go =
            |from: &&WebUrl| from.host() == next.host() && (allows_secrets || from.origin().starts_with("http:"));
        let cookie_hops = self.setters.iter().filter(may_go).cloned().collect();
        self.passed.push(std::mem::replace(&mut self.hop, Hop { url: next, cookie_hops }));
        self.passed.len() <= MAX_HOPS && !self.passed.contains(&self.hop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many hops' cookies each URL gets when every redirect sets one, up to where the chain is given up.
    fn cookie_counts(urls: &[&str]) -> Vec<usize> {
        let mut urls = urls.iter().map(|url| WebUrl::parse(url).unwrap());
        let mut chain = Chain::new(&urls.next().unwrap(), FetchKind::Anonymous);
        urls.map_while(|url| chain.advance(url, true, &Rules::default()).then_some(chain.hop.cookie_hops.len()))
            .collect()
    }

    #[test]
    fn a_cookie_goes_only_to_its_host_and_never_from_https_to_http() {
        assert_eq!(
            cookie_counts(&["https://a/1", "https://b/", "https://a/2", "http://a/3", "http://a/4"]),
            [0, 1, 0, 1]
        );
    }

    #[test]
    fn a_page_that_redirects_to_itself_gets_its_cookie_once() {
        assert_eq!(cookie_counts(&["https://a/"; 5]), [1]);
    }
}
