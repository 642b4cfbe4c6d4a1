//! Boxes that advertise other pages, known by their heading.

use super::scope::Scope;
use super::signs::is_structured;
use crate::html::dom::kind::Kind;
use crate::html::dom::tree::Node;
use crate::html::names::{is_among, split};

/// How such a heading starts.
const PHRASES: &[&str] = &[
    "about the author",
    "customers also",
    "discussion about this",
    "explore more",
    "frequently bought",
    "keep reading",
    "more from",
    "more like this",
    "most popular in",
    "most read",
    "read next",
    "you may also",
    "you might also",
    "you might like",
];

/// Or it has one word of each of these. "Recommended settings" and "Recent changes" head content.
const ADJECTIVES: &[&str] = &["latest", "more", "popular", "recent", "recommended", "related", "similar", "trending"];
const NOUNS: &[&str] =
    &["articles", "blogs", "content", "discussions", "news", "posts", "products", "stories", "threads", "videos"];

const MAX_HEADING_BYTES: usize = 40;
const MIN_LINK_SHARE: f32 = 0.05;
const MAX_WEIGHT: f32 = 0.4;

pub(super) fn omit(scope: &mut Scope) {
    let found = scope.find(|node| {
        node.kind() == Kind::Block
            && scope.volume(node).link_share() > MIN_LINK_SHARE
            && scope.weight(node) < MAX_WEIGHT
            && scope.follows_a_text(node)
            && scope.view.nodes(node).find(|inner| !inner.text().trim_start().is_empty()).is_some_and(is_heading)
            && !scope.holds_headline(node)
            && !scope.holds(node, is_structured)
    });
    scope.omit(found);
}

fn is_heading(first: Node) -> bool {
    let text = first.text().trim();
    let has = |list| split(text).any(|word| is_among(word, list));
    text.len() < MAX_HEADING_BYTES
        && (has(ADJECTIVES) && has(NOUNS) || PHRASES.iter().any(|phrase| text.to_lowercase().starts_with(phrase)))
        && first.ancestors().all(|above| above.kind() != Kind::Link)
}
