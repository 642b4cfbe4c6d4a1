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
    let (mut bookmarks, mut waiting) = (Vec::new(), Vec::from_iter(first.map(|node| (node, 1))));
    while let Some((node, level)) = waiting.pop().filter(|_| bookmarks.len() < MAX_BOOKMARKS) {
        bookmarks.push(Bookmark { title: string(&node, "Title").unwrap_or_default(), level });
        waiting.extend(node.get("Next").map(|next| (next, level)));
        waiting.extend(node.get("First").map(|child| (child, level + 1)));
    }
    bookmarks
}

/// The values of a form's fields that bring no drawing of their own and leave it to the viewer, with their places.
pub(super) fn undrawn_fields(page: &Page) -> Vec<(String, Rect)> {
    const HIDDEN: u32 = 1 << 1;
    let annotations = page.raw().get::<Array>("Annots").unwrap_or_default();
    let field = |widget: Dict| {
        let is_widget = widget.get::<Name>("Subtype")?.as_str() == "Widget";
        let is_undrawn = !widget.contains_key("AP") && widget.get::<u32>("F").unwrap_or_default() & HIDDEN == 0;
        let place = widget.get("Rect").filter(|_| is_widget && is_undrawn)?;
        let mut ancestors = successors(Some(widget), |field| field.get("Parent")).take(MAX_DEPTH);
        Some((ancestors.find_map(|field| string(&field, "V"))?, place))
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
    lopdf::decode_text_string(&lopdf::Object::string_literal(string)).ok()
}

fn line(string: &[u8]) -> Option<String> {
    let text = decode(string)?;
    let words: Vec<&str> =
        text.split(|c: char| c.is_whitespace() || c == '\0').filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| printable(&words.join(" ")))
}
