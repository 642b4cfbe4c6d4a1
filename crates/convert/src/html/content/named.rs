//! The furniture that a class or an id gives away, if it also looks the part.

use std::collections::HashMap;

use super::scope::Scope;
use super::signs::{is_code, is_download, is_note};
use super::vocabulary::{self, Hint};
use crate::html::dom::kind::Kind;
use crate::html::dom::tree::Node;
use crate::html::names::{has_word, is_among, split, words};

/// No name makes furniture of an element with more of the page, nor one word of elements with more between them.
const MAX_WEIGHT: f32 = 0.5;
const MAX_WORD_WEIGHT: f32 = 0.7;

const MIN_NAVIGATION_LINK_SHARE: f32 = 0.4;
const MIN_ASIDE_LINK_SHARE: f32 = 0.2;
const MAX_CONTROL_BYTES: u32 = 300;
const MAX_TRIMMING_BYTES: u32 = 1000;

pub(super) fn omit(scope: &mut Scope, title: &str, is_article: bool) {
    // On a page about footers, the word marks its subject.
    let topics: Vec<_> = split(title).collect();
    let telling_word = |node: Node| {
        let mut hints = words(node).flat_map(vocabulary::hints).filter(|(word, _)| !is_among(word, &topics)).peekable();
        hints.peek().filter(|_| may_be_furniture(scope, node))?;
        hints.find(|(_, hint)| fits(scope, node, *hint, is_article)).map(|(word, _)| word)
    };
    let mut by_word = HashMap::<_, Vec<_>>::new();
    scope.find(|node| telling_word(node).map(|word| by_word.entry(word).or_default().push(node)).is_some());
    // On a page that lists newsletters, they are the content.
    by_word.retain(|_, nodes| nodes.iter().map(|node| scope.weight(*node)).sum::<f32>() < MAX_WORD_WEIGHT);
    scope.omit(by_word.into_values().flatten().collect());
}

fn may_be_furniture(scope: &Scope, node: Node) -> bool {
    let is_in_a_sentence = || {
        let mut neighbours = node.preceding_siblings().take(1).chain(node.following_siblings().take(1));
        !node.kind().is_block() && neighbours.any(|neighbour| neighbour.text().contains(char::is_alphanumeric))
    };
    let is_data = || {
        let table = node.ancestors().find(|above| above.kind() == Kind::Table);
        table.is_some_and(|table| table.descendants().take(16).any(|inner| inner.name() == "th"))
    };
    !matches!(node.kind(), Kind::Panel | Kind::Tab | Kind::Term)
        && !node.parent().is_some_and(|parent| parent.kind().is_heading() && parent.only_child().is_some())
        && !scope.holds_headline(node)
        && scope.weight(node) < MAX_WEIGHT
        && !is_in_a_sentence()
        && !is_data()
        && !is_note(node)
        && !(has_word(node, &["footer"]) && has_word(node, &["blockquote", "card"]))
        && !scope.holds(node, is_code)
}

fn fits(scope: &Scope, node: Node, hint: Hint, is_article: bool) -> bool {
    let volume = scope.volume(node);
    let is_minor = 2 * volume.text < scope.volume(scope.root).text;
    // Such as the signature of a function, or the title of an entry in a list.
    let is_a_heading =
        || scope.holds(node, |inner| inner.kind().is_heading() && 2 * scope.volume(inner).text > volume.text);
    let has_downloads = || scope.holds(node, is_download);
    let has_controls = || {
        let is_control =
            |inner: Node| matches!(inner.name(), "button" | "input" | "select") || has_word(inner, &["next", "prev"]);
        node.descendants().any(is_control)
    };
    match hint {
        Hint::Furniture => true,
        Hint::Navigation => {
            let is_menu = node.kind().is_block() && volume.link_share() > MIN_NAVIGATION_LINK_SHARE;
            is_menu && is_minor && !is_a_heading() && !has_downloads()
        }
        Hint::Aside => {
            let has_links = scope.view.nodes(node).filter(|inner| inner.kind() == Kind::Link).nth(1).is_some();
            let is_linked = volume.link_share() > MIN_NAVIGATION_LINK_SHARE
                || has_links && (volume.link_share() > MIN_ASIDE_LINK_SHARE || volume.prose == 0);
            is_linked && !has_downloads()
        }
        Hint::Control => {
            let is_terse = volume.prose == 0 && (volume.text < MAX_CONTROL_BYTES || has_controls());
            let is_table = || scope.holds(node, |inner| inner.kind() == Kind::Table);
            is_terse
                && is_minor
                && !matches!(node.name(), "details" | "summary")
                && !is_a_heading()
                && !has_downloads()
                && !is_table()
        }
        Hint::Gallery => {
            is_article && !scope.holds(node, |inner| matches!(inner.kind(), Kind::Heading(2 | 3))) && has_controls()
        }
        Hint::Trimming => is_article && volume.text < MAX_TRIMMING_BYTES,
    }
}
