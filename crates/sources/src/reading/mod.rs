//! Reads a body in one pass: its links, its robots tags, the shape of its text, and whether it is a page at all.
//!
//! - `markup` finds tags and text, `text` follows where in the page they are, and `links` gathers the links.
//! - `directives` reads what a page says to crawlers, and `flaws` tells walls and error pages from content.

mod bytes;
mod directives;
mod flaws;
mod links;
mod login_page;
pub(crate) mod markdown;
pub(crate) mod markup;
mod text;
mod wording;

use pgtrawl_model::{Flaw, Media, Reading, WebUrl, Wiki, decode, encoding_of};
use xxhash_rust::xxh3::xxh3_64;

use crate::scope::wiki::{self, WikiLink};
use directives::Directives;
pub use directives::PageHeaders;
use flaws::Signs;
use links::LinkList;
pub use login_page::is_login_page;
use markup::{Token, tokens, tokens_of};
use text::{PageText, Position, length};

/// PDF allows a kilobyte after the end mark, and some writers add more. A ZIP file may end in a comment of 64 KiB.
const PDF_TAIL_BYTES: usize = 4096;
const ZIP_TAIL_BYTES: usize = 66_000;
/// A page that forwards and has more prose than this, or more links, says something of its own.
const MAX_STUB_CHARS: u32 = 200;
const MAX_STUB_LINKS: usize = 3;

/// What [`read_page`] finds.
pub struct ReadPage {
    pub reading: Reading,
    /// Distinct http(s) links, in document order.
    pub links: Vec<WebUrl>,
    /// Where it leads, if it is a stub that forwards within a second and says nothing else.
    pub forwards_to: Option<WebUrl>,
}

pub fn read_page(url: &WebUrl, content_type: &str, body: &[u8], headers: &PageHeaders<'_>) -> ReadPage {
    let is_html = Media::of(content_type) == Media::Html;
    let encoding = if is_html { encoding_of(body, content_type) } else { encoding_rs::UTF_8 };
    let html = if is_html { encoding.decode(body).0 } else { "".into() };
    let mut directives = Directives::default();
    let mut links = LinkList::new(headers);
    let mut is_short = false;
    let mut reading = if is_html {
        let mut text = PageText::with_capacity(html.len() / 2);
        let mut signs = Signs::default();
        for token in tokens_of(&html, content_type.contains("xml") || html.trim_ascii_start().starts_with("<?xml")) {
            if let Token::Start(tag) = &token {
                links.see(tag, &text.position);
                directives.see(tag);
                signs.see(tag, &text.position);
            }
            text.see(&token);
        }
        text.finish();
        is_short = text.prose < MAX_STUB_CHARS;
        let (hash, own_text) = (text.hash(), text.own_hash());
        Reading {
            text: hash,
            own_text,
            content_hash: text.lasting_hash().unwrap_or(hash),
            wording: text.wording(url.path()).unwrap_or(own_text),
            titles: [title_hash(text.title.as_bytes()), title_hash(text.heading.as_bytes())],
            chars: text.content_chars,
            is_cut: text.position.is_cut(&html),
            flaw: signs.flaw(&text, || is_login_page(url, body)),
            ..Reading::default()
        }
    } else {
        read_file(content_type, body)
    };
    if body.trim_ascii().is_empty() {
        reading.flaw = Some(Flaw::Blank);
    }
    // DokuWiki says this of an article for some days after each edit, to keep spam out of search engines.
    let is_article = || wiki::classify(Wiki::DokuWiki, url) == WikiLink::Article;
    if directives.wiki == Some(Wiki::DokuWiki) && directives.noindex && directives.nofollow && is_article() {
        directives = Directives { noindex: false, nofollow: false, ..directives };
    }
    let Directives { noindex, nofollow, canonical, markdown_copy, wiki } = directives.with_headers(headers);
    let other_page = |reference: Option<String>| links.resolve(url, &reference?).filter(|named| named != url);
    let canonical = other_page(canonical);
    let markdown_copy = other_page(markdown_copy);
    let is_wall = matches!(reading.flaw, Some(Flaw::BotCheck | Flaw::LoginForm));
    let forward = other_page(links.prompt_refresh(&html).filter(|_| is_short && !is_wall));
    let (links, filter_links, has_more_links) = links.finish(url, encoding);
    let reading = Reading {
        version: Reading::VERSION,
        noindex,
        nofollow,
        canonical,
        markdown_copy,
        filter_links,
        wiki,
        has_more_links,
        ..reading
    };
    ReadPage { reading, forwards_to: forward.filter(|_| links.len() <= MAX_STUB_LINKS), links }
}

fn read_file(content_type: &str, body: &[u8]) -> Reading {
    let hash = xxh3_64(body);
    let first_line =
        body.trim_ascii_start().split(|byte| *byte == b'\n').next().filter(|_| Media::of(content_type) == Media::Text);
    Reading {
        text: hash,
        own_text: hash,
        content_hash: hash,
        titles: [first_line.map_or(0, title_hash), 0],
        chars: u32::try_from(body.len()).unwrap_or(u32::MAX),
        flaw: is_cut_short(content_type, body).then_some(Flaw::CutShort),
        ..Reading::default()
    }
}

/// Whether a PDF or an office file lacks the mark that ends its format, as one does that is only half copied.
pub fn is_cut_short(content_type: &str, body: &[u8]) -> bool {
    let lacks =
        |mark: &[u8], tail: usize| memchr::memmem::rfind(&body[body.len().saturating_sub(tail)..], mark).is_none();
    match Media::of(content_type) {
        Media::Pdf => lacks(b"%%EOF", PDF_TAIL_BYTES),
        Media::Office => body.starts_with(b"PK") && lacks(b"PK\x05\x06", ZIP_TAIL_BYTES),
        _ => false,
    }
}

fn title_hash(title: &[u8]) -> u32 {
    Some(title.trim_ascii()).filter(|title| !title.is_empty()).map_or(0, |title| xxh3_64(title) as u32)
}

/// The hash and length of each piece of a page's text, outside what its markup declares to be menus and margins.
pub(crate) fn pieces(content_type: &str, body: &[u8]) -> Vec<(u64, u32)> {
    pieces_where(content_type, body, Position::is_content)
}

/// The same without the text of links.
pub(crate) fn prose_pieces(content_type: &str, body: &[u8]) -> Vec<(u64, u32)> {
    pieces_where(content_type, body, |position| position.is_content() && !position.is_in_link())
}

fn pieces_where(content_type: &str, body: &[u8], counts: fn(&Position) -> bool) -> Vec<(u64, u32)> {
    let piece = |text: &str| (xxh3_64(text.as_bytes()), length(text));
    let text = decode(body, content_type);
    if Media::of(content_type) != Media::Html {
        return text.lines().map(str::trim).map(piece).collect();
    }
    let mut position = Position::default();
    let mut pieces = Vec::new();
    for token in tokens(&text) {
        match token {
            Token::Text(text) if counts(&position) => pieces.push(piece(text)),
            _ => position.see(&token),
        }
    }
    pieces
}

#[cfg(test)]
mod tests;
