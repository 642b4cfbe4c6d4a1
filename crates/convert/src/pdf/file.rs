//! What a PDF says outside its pages' content. A part that is missing or damaged counts as absent.

use std::collections::BTreeMap;
use std::iter::successors;

use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::{self, Array, DateTime, Dict, Name, Rect};
use hayro_interpret::hayro_syntax::page::Page;
use pgtrawl_model::printable;

/// Links between objects can form a loop.
const MAX_DEPTH: usize = 32;
const MAX_BOOKMARKS: usize = 20_000;
/// The codes from 0x80 to 0xA0 of a string without a byte order mark. The others are those of Latin-1.
const PDF_DOC_ENCODING: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

/// An entry of the outline that viewers show beside the pages.
#[derive(Debug)]
pub(super) struct Bookmark {
    pub title: String,
    /// From 1.
    pub level: usize,
}

pub(super) fn title(pdf: &Pdf) -> Option<String> {
    line(pdf.metadata().title.as_deref()?)
}

pub(super) fn metadata(pdf: &Pdf) -> BTreeMap<String, String> {
    let day = |date: DateTime| format!("{:04}-{:02}-{:02}", date.year, date.month, date.day);
    let stated = [
        ("language", string(&catalog(pdf), "Lang").and_then(|language| line(language.as_bytes()))),
        ("description", pdf.metadata().subject.as_deref().and_then(line)),
        ("published", pdf.metadata().creation_date.map(day)),
        ("modified", pdf.metadata().modification_date.map(day)),
    ];
    stated.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

/// In the order of the document.
pub(super) fn outline(pdf: &Pdf) -> Vec<Bookmark> {
    let first = catalog(pdf).get::<Dict>("Outlines").and_then(|outline| outline.get::<Dict>("First"));
    let mut bookmarks = Vec::new();
    let mut waiting = Vec::from_iter(first.map(|node| (node, 1)));
    while let Some((node, level)) = waiting.pop().filter(|_| bookmarks.len() < MAX_BOOKMARKS) {
        bookmarks.push(Bookmark { title: string(&node, "Title").unwrap_or_default(), level });
        waiting.extend(node.get("Next").map(|next| (next, level)));
        waiting.extend(node.get("First").map(|child| (child, level + 1)));
    }
    bookmarks
}

/// What a form's fields hold but do not draw as text, with their places: ticks, and values that are left to the viewer.
pub(super) fn undrawn_fields(page: &Page) -> Vec<(String, Rect)> {
    const HIDDEN: u32 = 1 << 1;
    let annotations = page.raw().get::<Array>("Annots").unwrap_or_default();
    let field = |widget: Dict| {
        let is_shown = widget.get::<u32>("F").unwrap_or_default() & HIDDEN == 0;
        widget.get::<Name>("Subtype").filter(|subtype| is_shown && subtype.as_str() == "Widget")?;
        let mut ancestors = successors(Some(widget.clone()), |field| field.get("Parent")).take(MAX_DEPTH);
        let value = match widget.get::<Name>("AS") {
            Some(state) => if state.as_str() == "Off" { "☐" } else { "☒" }.to_owned(),
            None if widget.contains_key("AP") => return None,
            None => ancestors.find_map(|field| string(&field, "V"))?,
        };
        Some((value, widget.get("Rect")?))
    };
    annotations.iter::<Dict>().filter_map(field).collect()
}

pub(super) fn string(dictionary: &Dict, key: &str) -> Option<String> {
    decode(dictionary.get::<object::String>(key)?.as_bytes())
}

fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

fn decode(string: &[u8]) -> Option<String> {
    if string.starts_with(b"\xfe\xff") || string.starts_with(b"\xff\xfe") || string.starts_with(b"\xef\xbb\xbf") {
        return Some(pgtrawl_model::decode(string, "").into_owned());
    }
    let character = |byte: &u8| match byte {
        0x80..=0xa0 => PDF_DOC_ENCODING.chars().nth(usize::from(byte - 0x80)),
        _ => Some(char::from(*byte)),
    };
    string.iter().map(character).collect()
}

fn line(string: &[u8]) -> Option<String> {
    let text = decode(string)?;
    let words: Vec<&str> =
        text.split(|c: char| c.is_whitespace() || c == '\0').filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| printable(&words.join(" ")))
}
