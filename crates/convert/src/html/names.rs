//! The words in an element's classes and id.

use std::iter;

use super::dom::tree::Node;

/// A class that starts so tells of a state or a topic, as `has-sidebar` and `tag-cookies` do.
const QUALIFIERS: &[&str] = &["category", "has", "is", "no", "not", "tag", "with", "without"];

/// The classes and the id that may say what an element is.
pub(super) fn names(node: Node<'_>) -> impl Iterator<Item = &str> {
    let id = node.attribute("id").filter(|_| !is_named_after_its_topic(node));
    let is_descriptive = |name: &&str| {
        !name.contains([':', '[']) && !name.split_once('-').is_some_and(|(first, _)| QUALIFIERS.contains(&first))
    };
    node.classes().chain(id).chain(node.attribute("data-testid")).filter(is_descriptive)
}

pub(super) fn words(node: Node<'_>) -> impl Iterator<Item = &str> {
    names(node).flat_map(split)
}

pub(super) fn has_word(node: Node, wanted: &[&str]) -> bool {
    words(node).any(|word| is_among(word, wanted))
}

pub(super) fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Splits at what is no letter, and in `camelCase`.
pub(super) fn split(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    iter::from_fn(move || {
        rest = &rest[rest.bytes().position(|byte| byte.is_ascii_alphabetic())?..];
        let goes_on = |pair: &[u8]| pair[1].is_ascii_lowercase() || pair.iter().all(u8::is_ascii_uppercase);
        let word;
        (word, rest) = rest.split_at(1 + rest.as_bytes().windows(2).take_while(|pair| goes_on(pair)).count());
        Some(word)
    })
}

/// Whether its id may be made from a heading such as "Footer", or from the name of a function.
fn is_named_after_its_topic(node: Node) -> bool {
    let is_section = |class: &str| {
        matches!(class.trim_end_matches(char::is_numeric), "chapter" | "level" | "refsect" | "sect" | "section")
    };
    match node.name() {
        "div" => node.classes().any(is_section) || node.elements().take(2).any(|first| first.kind().is_heading()),
        name => !matches!(name, "aside" | "form" | "ol" | "table" | "td" | "ul"),
    }
}
