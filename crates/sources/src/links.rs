//! Finds an HTML page's links in one streaming pass.

use std::borrow::Cow;
use std::collections::HashSet;

use encoding_rs::{Encoding, UTF_8};
use htmlize::unescape_attribute;
use pgtrawl_model::{WebUrl, encoding_of};
use url::Url;

use crate::start_tags::{StartTag, start_tags};

/// Distinct links read from one page. With the cap on a URL's length, this bounds what a page can make us hold.
const MAX_LINKS: usize = 200_000;
const MAX_LINK_BYTES: usize = 32 << 20;

/// The distinct http(s) links of the page at `url`, in document order.
pub fn extract_links(url: &WebUrl, content_type: &str, body: &[u8]) -> Vec<WebUrl> {
    let Ok(address) = Url::parse(url.as_str()) else { return Vec::new() };
    let encoding = encoding_of(body, content_type);
    let html = encoding.decode(body).0;
    let (mut base, mut references, mut seen) = (None, Vec::new(), HashSet::new());
    for tag in start_tags(&html) {
        if tag.is("base") {
            base = base.or_else(|| tag.attribute("href"));
        } else if let Some(reference) = reference_of(&tag).filter(|_| references.len() < MAX_LINKS) {
            references.extend(seen.insert(reference.clone()).then_some(reference));
        }
    }
    let base = base.and_then(|base| address.join(&unescape_attribute(base)).ok());
    let base = base.filter(|base| !base.cannot_be_a_base()).unwrap_or(address);
    let (mut distinct, mut bytes) = (HashSet::with_capacity(references.len()), 0);
    references
        .iter()
        .filter_map(|reference| resolve(&base, reference, encoding))
        .filter(|link| distinct.insert(link.clone()))
        .take_while(|link| {
            bytes += link.as_str().len();
            bytes <= MAX_LINK_BYTES
        })
        .collect()
}

/// Most links of a manual differ only in their fragment; dropping it here spares resolving them.
fn reference_of<'a>(tag: &StartTag<'a>) -> Option<Cow<'a, str>> {
    let attribute = |name| tag.attribute(name).map(unescape_attribute);
    let reference = if tag.is("a") || tag.is("area") {
        attribute("href")?
    } else if tag.is("frame") || tag.is("iframe") {
        attribute("src")?
    } else if tag.is("meta") && attribute("http-equiv")?.trim().eq_ignore_ascii_case("refresh") {
        refresh_target(&attribute("content")?)?.to_owned().into()
    } else {
        return None;
    };
    let length = reference.find('#').unwrap_or(reference.len());
    Some(match reference {
        Cow::Borrowed(whole) => whole[..length].into(),
        Cow::Owned(whole) => whole[..length].to_owned().into(),
    })
}

/// The URL in `5; url='next.html'`.
pub(crate) fn refresh_target(content: &str) -> Option<&str> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn links(html: &[u8]) -> Vec<String> {
        let page = WebUrl::parse("http://a.org/dir/page").unwrap();
        extract_links(&page, "text/html", html).iter().map(|url| url.as_str().replace("http://a.org", "")).collect()
    }

    #[test]
    fn links_come_in_document_order_once_each() {
        let html =
            b"<a href=b#1></a><AREA HREF=' /c '><iframe src=d></iframe><a href=./b#2><frame src='?e&amp;copy=1'>";
        assert_eq!(links(html), ["/dir/b", "/c", "/dir/d", "/dir/page?e&copy=1"]);
    }

    #[test]
    fn only_markup_holds_links() {
        let html = b"<!-- <a href=a> --><script>'<a href=b>'</script><textarea><a href=c></textarea>\
            <a href='javascript:x'><a href='http://[bad'><img src=d><link href=e>\0<a href=f>";
        assert_eq!(links(html), ["/dir/f"]);
    }

    #[test]
    fn what_is_offered_to_clients_without_scripts_or_frames_holds_links() {
        assert_eq!(links(b"<noscript><a href=/a></noscript><noframes><a href=/b></noframes>"), ["/a", "/b"]);
    }

    #[test]
    fn the_first_base_governs_even_the_links_before_it() {
        assert_eq!(links(b"<a href=x><base target=_top><base href=/one/><base href=/two/>"), ["/one/x"]);
    }

    #[test]
    fn a_meta_refresh_is_a_link_in_every_spelling() {
        for content in ["0;url=/x?a=b", "5; URL = '/x?a=b'", "1.5, /x?a=b", "0 url=/x?a=b"] {
            let html = format!("<meta content=\"{content}\" http-equiv=Refresh><meta http-equiv=refresh content=30>");
            assert_eq!(links(html.as_bytes()), ["/x?a=b"], "{content}");
        }
    }

    #[test]
    fn a_legacy_page_gives_utf8_paths_and_legacy_queries() {
        assert_eq!(links(b"<meta charset=latin1><a href='/caf\xe9?q=\xe9'>"), ["/caf%C3%A9?q=%E9"]);
        let utf16: Vec<u8> = "\u{feff}<a href=/é>".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(links(&utf16), ["/%C3%A9"]);
    }
}
