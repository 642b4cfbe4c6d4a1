//! The identity of a page.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr, memchr2};
use serde::{Deserialize, Serialize};
use url::Url;

/// Longer than any server accepts, and short enough to index and print.
const MAX_LENGTH: usize = 8192;

/// An absolute http(s) URL as a browser would send it: no fragment and no credentials, otherwise untouched. Only
/// [`WebUrl::with_route`] adds a fragment.
///
/// It is one shared string, because a crawl holds many and parses few.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct WebUrl(Arc<str>);

/// Why a text is no [`WebUrl`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadUrl {
    #[error("it is not a URL ({0})")]
    Syntax(#[from] url::ParseError),
    #[error("its scheme is {0}, not http or https")]
    Scheme(String),
    #[error("it is longer than {MAX_LENGTH} bytes")]
    TooLong,
}

impl WebUrl {
    pub fn parse(text: &str) -> Result<Self, BadUrl> {
        Url::parse(text)?.try_into()
    }

    /// Resolves `reference` against this URL.
    pub fn join(&self, reference: &str) -> Result<Self, BadUrl> {
        Url::parse(&self.0)?.join(reference)?.try_into()
    }

    /// The same without the parser, for the plain paths that most links are. None for any other reference.
    pub fn join_plain(&self, reference: &str) -> Option<Self> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'/' | b'.' | b'-' | b'_' | b'~');
        let path = self.path();
        let (mut folder, mut rest) = match reference.as_bytes() {
            [] | [b'/', b'/', ..] => return None,
            [b'/', ..] => ("/", &reference[1..]),
            _ => (&path[..=path.rfind('/')?], reference),
        };
        while let Some(below) = rest.strip_prefix("../") {
            (folder, rest) = (&folder[..=folder[..folder.len() - 1].rfind('/')?], below);
        }
        let has_dot_segment = rest.starts_with('.') || rest.as_bytes().windows(2).any(|pair| pair == b"/.");
        let is_usable = rest.bytes().all(is_plain) && !has_dot_segment && self.0.len() + rest.len() <= MAX_LENGTH;
        is_usable.then(|| Self([self.origin(), folder, rest].concat().into()))
    }

    /// The page that an application shows at `fragment`, if that is one of its routes, as in `#/install` or `#!install`.
    pub fn with_route(self, fragment: &str) -> Self {
        let route = fragment.strip_prefix(['/', '!']).filter(|route| !matches!(*route, "" | "/"));
        let is_usable =
            fragment.bytes().all(|byte| byte.is_ascii_graphic()) && self.0.len() + fragment.len() < MAX_LENGTH;
        if route.is_some() && is_usable { Self(format!("{}#{fragment}", self.without_route()).into()) } else { self }
    }

    /// What a server is asked for.
    pub fn without_route(&self) -> &str {
        self.0.split_once('#').map_or(&self.0, |(address, _)| address)
    }

    /// Wraps text that [`WebUrl::as_str`] gave earlier.
    pub(crate) fn recorded(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Scheme, host and port, without a final slash.
    pub fn origin(&self) -> &str {
        &self.0[..self.authority_span().end]
    }

    /// The host, with the port unless that is 80 or 443. A crawl stays on one site.
    pub fn site(&self) -> &str {
        let authority = self.authority();
        authority.strip_suffix(":80").or_else(|| authority.strip_suffix(":443")).unwrap_or(authority)
    }

    /// The host name or address. Politeness is counted by it, whatever the port.
    pub fn host(&self) -> &str {
        let authority = self.authority();
        let host = match authority.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => host,
            _ => authority,
        };
        host.strip_suffix('.').unwrap_or(host)
    }

    /// The path, without the query.
    pub fn path(&self) -> &str {
        let target = &self.0[self.origin().len()..];
        memchr2(b'?', b'#', target.as_bytes()).map_or(target, |at| &target[..at])
    }

    pub fn without_query(&self) -> &str {
        self.0.split_once(['?', '#']).map_or(&self.0, |(address, _)| address)
    }

    /// The query, without its question mark.
    pub fn query(&self) -> Option<&str> {
        let at = memchr(b'?', self.0.as_bytes())?;
        self.without_route().get(at + 1..)
    }

    /// Where this origin keeps its robots.txt.
    pub fn robots_txt(&self) -> Self {
        Self(format!("{}/robots.txt", self.origin()).into())
    }

    fn authority(&self) -> &str {
        &self.0[self.authority_span()]
    }

    /// This runs several times for each link of each page, so it is no general search.
    fn authority_span(&self) -> Range<usize> {
        let scheme = if self.0.starts_with("https") { "https://" } else { "http://" };
        let start = scheme.len().min(self.0.len());
        let length = memchr(b'/', &self.0.as_bytes()[start..]);
        start..length.map_or(self.0.len(), |length| start + length)
    }
}

impl TryFrom<Url> for WebUrl {
    type Error = BadUrl;

    fn try_from(mut url: Url) -> Result<Self, BadUrl> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(BadUrl::Scheme(url.scheme().to_owned()));
        }
        url.set_fragment(None);
        // These fail only for URLs without a host, and http(s) URLs have one.
        let _ = url.set_password(None);
        let _ = url.set_username("");
        if url.as_str().len() > MAX_LENGTH { Err(BadUrl::TooLong) } else { Ok(Self(url.as_str().into())) }
    }
}

impl fmt::Display for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_fragment_and_credentials_are_dropped() {
        let url = WebUrl::parse("HTTP://me:secret@Example.org:80/a//b/?z=1&a#top").unwrap();
        assert_eq!(url.as_str(), "http://example.org/a//b/?z=1&a");
        assert_eq!((url.path(), url.query()), ("/a//b/", Some("z=1&a")));
    }

    #[test]
    fn a_plain_reference_is_joined_as_the_parser_joins_it() {
        let pieces = ["a", "B.html", "/", "/", "../", "./", ".", "..", "~", "?", "#", ":", "%2e", "\\", " ", "é"];
        let mut random = fastrand::Rng::with_seed(5);
        let mut text =
            |most| String::from_iter((0..random.usize(..most)).map(|_| pieces[random.usize(..pieces.len())]));
        let mut plain = 0;
        for _ in 0..20_000 {
            let (base, reference) = (WebUrl::parse(&format!("http://a.org/{}", text(8))).unwrap(), text(5));
            if let Some(joined) = base.join_plain(&reference) {
                assert_eq!(Ok(joined), base.join(&reference), "{base} {reference}");
                plain += 1;
            }
        }
        assert!(plain > 2000, "{plain}");
    }

    #[test]
    fn a_site_keeps_its_port_and_a_host_does_not() {
        let parts = |text| WebUrl::parse(text).map(|url| (url.host().to_owned(), url.site().to_owned())).unwrap();
        assert_eq!(parts("http://a.org:8080/"), ("a.org".into(), "a.org:8080".into()));
        assert_eq!(parts("http://a.org:443/"), ("a.org".into(), "a.org".into()));
        assert_eq!(parts("http://[::1]/"), ("[::1]".into(), "[::1]".into()));
        assert_eq!(parts("http://[::1]:81/"), ("[::1]".into(), "[::1]:81".into()));
    }
}
