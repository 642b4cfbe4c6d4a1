//! Gathers a page's links.

use std::borrow::Cow;
use std::collections::HashSet;

use encoding_rs::{Encoding, UTF_8};
use htmlize::unescape_attribute;
use pgtrawl_model::WebUrl;
use url::Url;

use super::markup::StartTag;

/// Distinct links read from one page. With the cap on a URL's length, this bounds what a page can make us hold.
const MAX_LINKS: usize = 200_000;
const MAX_LINK_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct LinkList<'a> {
    base: Option<&'a str>,
    references: Vec<Cow<'a, str>>,
    seen: HashSet<Cow<'a, str>>,
    is_cut: bool,
}

impl<'a> LinkList<'a> {
    pub(super) fn see(&mut self, tag: &StartTag<'a>) {
        if tag.name.as_bytes() == b"base" {
            self.base = self.base.or_else(|| tag.attribute("href"));
        } else if let Some(reference) = reference_of(tag) {
            self.add(reference);
        }
    }

    pub(super) fn add_refresh(&mut self, header: &'a str) {
        refresh_target(header).into_iter().for_each(|target| self.add(target.into()));
    }

    fn add(&mut self, reference: Cow<'a, str>) {
        if self.references.len() == MAX_LINKS {
            self.is_cut |= !self.seen.contains(&reference);
        } else if self.seen.insert(reference.clone()) {
            self.references.push(reference);
        }
    }

    pub(super) fn resolve(&self, page: &WebUrl, reference: &str) -> Option<WebUrl> {
        resolve(&self.base_of(page)?, reference, UTF_8)
    }

    /// The distinct http(s) links in document order, and whether there were more.
    pub(super) fn finish(self, page: &WebUrl, encoding: &'static Encoding) -> (Vec<WebUrl>, bool) {
        let Some(base) = self.base_of(page) else { return (Vec::new(), false) };
        let (mut distinct, mut bytes) = (HashSet::with_capacity(self.references.len()), 0);
        let links = self.references.iter().filter_map(|reference| resolve(&base, reference, encoding));
        let links = links.filter(|link| distinct.insert(link.clone())).take_while(|link| {
            bytes += link.as_str().len();
            bytes <= MAX_LINK_BYTES
        });
        (links.collect(), self.is_cut || bytes > MAX_LINK_BYTES)
    }

    fn base_of(&self, page: &WebUrl) -> Option<Url> {
        let address = Url::parse(page.as_str()).ok()?;
        let base = self.base.and_then(|base| address.join(&unescape_attribute(base)).ok());
        Some(base.filter(|base| !base.cannot_be_a_base()).unwrap_or(address))
    }
}

/// Most links of a manual differ only in their fragment; dropping it here spares resolving them.
fn reference_of<'a>(tag: &StartTag<'a>) -> Option<Cow<'a, str>> {
    let attribute = |name| tag.attribute(name).map(unescape_attribute);
    let reference = match tag.name.as_bytes() {
        b"a" | b"area" => attribute("href")?,
        b"frame" | b"iframe" | b"embed" => attribute("src")?,
        b"object" => attribute("data")?,
        b"meta" if attribute("http-equiv")?.trim().eq_ignore_ascii_case("refresh") => {
            refresh_target(&attribute("content")?)?.to_owned().into()
        }
        _ => return None,
    };
    let length = reference.find('#').unwrap_or(reference.len());
    Some(match reference {
        Cow::Borrowed(whole) => whole[..length].into(),
        Cow::Owned(whole) => whole[..length].to_owned().into(),
    })
}

/// The URL in `5; url='next.html'`.
pub(super) fn refresh_target(content: &str) -> Option<&str> {
    let rest = content.trim_start().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let rest = rest.strip_prefix([';', ',', ' '])?.trim_start_matches([';', ',', ' ']);
    let target = match rest.split_once('=') {
        Some((name, value)) if name.trim().eq_ignore_ascii_case("url") => value.trim(),
        _ => rest,
    };
    match target.chars().next()? {
        quote @ ('\'' | '"') => target[1..].split(quote).next(),
        _ => Some(target),
    }
}

/// A browser writes the query in the page's own encoding, and the path in UTF-8.
fn resolve(base: &Url, reference: &str, encoding: &'static Encoding) -> Option<WebUrl> {
    let encode: &dyn Fn(&str) -> Cow<'_, [u8]> = &|text| encoding.encode(text).0;
    let options = Url::options().base_url(Some(base)).encoding_override((encoding != UTF_8).then_some(encode));
    options.parse(reference).ok()?.try_into().ok()
}
