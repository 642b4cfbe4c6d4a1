//! Reads a body in one pass: its links, its robots tags, the shape of its text, and whether it is a page at all.
//!
//! - `markup` finds tags and text, `text` follows where in the page they are, and `links` gathers the links.
//! - `directives` reads what a page says to crawlers, and `flaws` tells walls and error pages from content.

mod directives;
mod flaws;
mod links;
mod login_page;
pub(crate) mod markdown;
pub(crate) mod markup;
mod text;

use pgtrawl_model::{Flaw, Media, Reading, WebUrl, decode, encoding_of};
use xxhash_rust::xxh3::xxh3_64;

use directives::Directives;
pub use directives::PageHeaders;
use flaws::Signs;
use links::LinkList;
pub use login_page::is_login_page;
use markup::{Token, tokens};
use text::{PageText, Position, length};

/// The format allows a kilobyte after the end mark, and some writers add more.
const PDF_TAIL_BYTES: usize = 4096;

/// What [`read_page`] finds.
pub struct ReadPage {
    pub reading: Reading,
    /// Distinct http(s) links, in document order.
    pub links: Vec<WebUrl>,
}

pub fn read_page(url: &WebUrl, content_type: &str, body: &[u8], headers: &PageHeaders<'_>) -> ReadPage {
    let is_html = Media::of(content_type) == Media::Html;
    let encoding = if is_html { encoding_of(body, content_type) } else { encoding_rs::UTF_8 };
    let html = if is_html { encoding.decode(body).0 } else { "".into() };
    let (mut directives, mut links) = (Directives::of(headers), LinkList::default());
    headers.refresh.into_iter().for_each(|refresh| links.add_refresh(refresh));
    let mut reading = if is_html {
        let (mut text, mut signs) = (PageText::with_capacity(html.len() / 2), Signs::default());
        for token in tokens(&html) {
            if let Token::Start(tag) = &token {
                links.see(tag);
                directives.see(tag);
                signs.see(tag, &text.position);
            }
            text.see(&token);
        }
        let flaw = signs.flaw(&text, || is_login_page(url, body));
        Reading { text: text.hash(), gist: text.gist(), chars: text.content_chars, flaw, ..Reading::default() }
    } else {
        read_file(content_type, body)
    };
    if body.trim_ascii().is_empty() {
        reading.flaw = Some(Flaw::Blank);
    }
    let Directives { noindex, nofollow, canonical, wiki } = directives;
    let canonical = canonical.and_then(|reference| links.resolve(url, &reference)).filter(|named| named != url);
    let (links, has_more_links) = links.finish(url, encoding);
    let reading = Reading { version: Reading::VERSION, noindex, nofollow, canonical, wiki, has_more_links, ..reading };
    ReadPage { reading, links }
}

fn read_file(content_type: &str, body: &[u8]) -> Reading {
    let (media, hash) = (Media::of(content_type), xxh3_64(body));
    let tail = &body[body.len().saturating_sub(PDF_TAIL_BYTES)..];
    let is_cut_short = media == Media::Pdf && memchr::memmem::rfind(tail, b"%%EOF").is_none();
    let chars = u32::try_from(body.len()).unwrap_or(u32::MAX);
    Reading { text: hash, gist: hash, chars, flaw: is_cut_short.then_some(Flaw::CutShort), ..Reading::default() }
}

/// The hash and length of each piece of a page's text, outside what its markup declares to be menus and margins.
pub(crate) fn pieces(content_type: &str, body: &[u8]) -> Vec<(u64, u32)> {
    let piece = |text: &str| (xxh3_64(text.as_bytes()), length(text));
    let text = decode(body, content_type);
    if Media::of(content_type) != Media::Html {
        return text.lines().map(str::trim).map(piece).collect();
    }
    let (mut position, mut pieces) = (Position::default(), Vec::new());
    for token in tokens(&text) {
        match token {
            Token::Text(text) if position.is_content() => pieces.push(piece(text)),
            _ => position.see(&token),
        }
    }
    pieces
}

#[cfg(test)]
mod tests;
