//! Gathers a page's links.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use encoding_rs::{Encoding, UTF_8};
use foldhash::HashMap;
use htmlize::unescape_attribute;
use memchr::memchr;
use pgtrawl_model::WebUrl;
use url::Url;

use super::directives::PageHeaders;
use super::markup::StartTag;
use super::text::Position;
use crate::EntryId;

/// Distinct links read from one page. With the cap on a URL's length, this bounds what a page can make us hold.
const MAX_LINKS: usize = 200_000;
const MAX_LINK_BYTES: usize = 32 << 20;
const USUAL_LINKS: usize = 100;

#[derive(Default)]
pub(super) struct LinkList<'a> {
    base: Option<&'a str>,
    /// Each with whether every link to it is a filter's: it has a query, and says `rel=nofollow`.
    references: Vec<(Cow<'a, str>, bool)>,
    places: HashMap<Cow<'a, str>, usize>,
    /// The first refresh, with whether it is only for clients without scripts.
    refresh: Option<(Cow<'a, str>, bool)>,
    keeps_routes: bool,
    is_cut: bool,
}

impl<'a> LinkList<'a> {
    pub(super) fn new(headers: &PageHeaders<'a>) -> Self {
        let references = Vec::with_capacity(USUAL_LINKS);
        let places = HashMap::with_capacity_and_hasher(USUAL_LINKS, Default::default());
        let mut links = Self { references, places, keeps_routes: headers.is_rendered, ..Self::default() };
        headers.refresh.into_iter().for_each(|refresh| links.add_refresh(refresh.into(), false));
        links
    }

    #[inline]
    pub(super) fn see(&mut self, tag: &StartTag<'a>, position: &Position) {
        let attribute = |name| tag.attribute(name).map(unescape_attribute);
        let reference = match tag.name.as_bytes() {
            b"a" | b"area" => attribute("href"),
            b"frame" | b"iframe" | b"embed" => attribute("src"),
            b"object" => attribute("data"),
            b"base" => return self.base = self.base.or_else(|| tag.attribute("href")),
            b"meta" if attribute("http-equiv").is_some_and(|name| name.trim().eq_ignore_ascii_case("refresh")) => {
                return self.add_refresh(attribute("content").unwrap_or_default(), position.is_in_noscript());
            }
            _ => return,
        };
        let Some(reference) = reference else { return };
        let says_nofollow = |rel: &str| rel.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case("nofollow"));
        let is_filter = memchr(b'?', reference.as_bytes()).is_some() && tag.attribute("rel").is_some_and(says_nofollow);
        self.add(reference, is_filter);
    }

    fn add_refresh(&mut self, content: Cow<'a, str>, is_in_noscript: bool) {
        if let Some(target) = refresh_target(&content) {
            self.add(target.to_owned().into(), false);
            self.refresh.get_or_insert((content, is_in_noscript));
        }
    }

    /// Most links of a manual differ only in their fragment; dropping it here spares resolving them.
    fn add(&mut self, mut reference: Cow<'a, str>, is_filter: bool) {
        let is_route = |at: &usize| self.keeps_routes && reference[at + 1..].starts_with(['/', '!']);
        if let Some(at) = memchr(b'#', reference.as_bytes()).filter(|at| !is_route(at)) {
            match &mut reference {
                Cow::Borrowed(whole) => *whole = &whole[..at],
                Cow::Owned(whole) => whole.truncate(at),
            }
        }
        match self.places.entry(reference) {
            Entry::Occupied(known) => self.references[*known.get()].1 &= is_filter,
            Entry::Vacant(_) if self.references.len() == MAX_LINKS => self.is_cut = true,
            Entry::Vacant(new) => {
                self.references.push((new.key().clone(), is_filter));
                new.insert(self.references.len() - 1);
            }
        }
    }

    /// Where a refresh leads within a second. One that is only for clients without scripts counts if `html` names its target
    /// again, since an application sends those to a page that asks for JavaScript.
    pub(super) fn prompt_refresh(&self, html: &str) -> Option<String> {
        let (content, is_in_noscript) = self.refresh.as_ref()?;
        let target = refresh_target(content).filter(|_| refresh_delay(content) <= 1)?;
        (!is_in_noscript || html.matches(target).nth(1).is_some()).then(|| target.to_owned())
    }

    pub(super) fn resolve(&self, page: &WebUrl, reference: &str) -> Option<WebUrl> {
        resolve(&self.base_of(page)?, reference.split('#').next()?, UTF_8)
    }

    /// The distinct http(s) links in document order, the places of the filters among them, and whether there were more.
    pub(super) fn finish(self, page: &WebUrl, encoding: &'static Encoding) -> (Vec<WebUrl>, Vec<u32>, bool) {
        let Some(base) = self.base_of(page) else { return Default::default() };
        let web_base = WebUrl::try_from(base.clone()).ok();
        let mut places = HashMap::<EntryId, usize>::with_capacity_and_hasher(self.references.len(), Default::default());
        let mut links = Vec::with_capacity(self.references.len());
        let mut are_filters = Vec::with_capacity(self.references.len());
        let mut bytes = 0;
        for (reference, is_filter) in &self.references {
            let plain = web_base.as_ref().and_then(|base| base.join_plain(reference));
            let Some(link) = plain.or_else(|| resolve(&base, reference, encoding)) else { continue };
            let place = *places.entry(EntryId::of(link.as_str())).or_insert(links.len());
            if let Some(known) = are_filters.get_mut(place) {
                *known &= *is_filter;
                continue;
            }
            bytes += link.as_str().len();
            if bytes > MAX_LINK_BYTES {
                break;
            }
            links.push(link);
            are_filters.push(*is_filter);
        }
        let filters = (0..).zip(are_filters).filter_map(|(place, is_filter)| is_filter.then_some(place)).collect();
        (links, filters, self.is_cut || bytes > MAX_LINK_BYTES)
    }

    fn base_of(&self, page: &WebUrl) -> Option<Url> {
        let address = Url::parse(page.as_str()).ok()?;
        let base = self.base.and_then(|base| address.join(&unescape_attribute(base)).ok());
        Some(base.filter(|base| !base.cannot_be_a_base()).unwrap_or(address))
    }
}

/// The whole seconds in `5; url='next.html'`.
pub(super) fn refresh_delay(content: &str) -> u32 {
    let digits = content.trim_start().split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    if digits.is_empty() { 0 } else { digits.parse().unwrap_or(u32::MAX) }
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
    let url = options.parse(reference).ok()?;
    let route = url.fragment().map(str::to_owned);
    let page = WebUrl::try_from(url).ok()?;
    Some(match route {
        Some(route) => page.with_route(&route),
        None => page,
    })
}
