//! The furniture that a page's structure gives away: landmarks, forms, consent notices, comments, its table of contents.

use super::genre::Genre;
use super::scope::{Scope, is_main};
use super::signs::{is_code, is_note};
use crate::html::dom::kind::Kind;
use crate::html::dom::tree::Node;
use crate::html::names::{has_word, is_among};

const FURNITURE_ROLES: &[&str] = &[
    "alertdialog",
    "banner",
    "complementary",
    "contentinfo",
    "dialog",
    "menu",
    "menubar",
    "navigation",
    "search",
    "toolbar",
    "tooltip",
];

/// Headings above a list of a page's own sections.
const CONTENTS_HEADINGS: &[&str] = &["contents", "in this article", "index", "on this page", "table of contents"];

/// A landmark with this much of the page is a wrapper that is misnamed or was never closed.
const WRAPPER_WEIGHT: f32 = 0.75;
const MIN_WRAPPER_BYTES: u32 = 500;

/// Within the content, a header or an aside with more of its text in links is a menu.
const MAX_LINK_SHARE: f32 = 0.25;

/// A form with more than this explains itself, or is a framework's wrapper around the page.
const MAX_FORM_BYTES: u32 = 200;
const MAX_FORM_WEIGHT: f32 = 0.3;

/// A text with less prose may be the question that its comments answer.
const MIN_ESSAY_BYTES: u32 = 1500;

pub(super) fn omit(scope: &mut Scope) {
    let is_wrapper = |node: Node| {
        let prose = scope.volume(node).prose;
        scope.weight(node) > WRAPPER_WEIGHT && (prose > MIN_WRAPPER_BYTES || prose > 0 && scope.holds_headline(node))
    };
    let mut found = scope.find(|node| is_landmark(scope, node) && !is_wrapper(node) || is_consent_notice(scope, node));
    found.extend(table_of_contents(scope));
    scope.omit(found);
}

/// Omits the form for comments, and the comments under a text that stands without them.
pub(super) fn omit_comments(scope: &mut Scope, genre: Genre) {
    let is_comment = |node: Node| node.kind().is_block() && has_word(node, &["comment", "commentlist", "comments"]);
    let is_form = |node: Node| node.has_class(&["comment-form", "comment-respond"]) || has_word(node, &["commentform"]);
    // In a bug tracker or a forum, the comments are the content.
    let is_under_a_post = |node: Node| {
        let is_of_a_blog = |inner: Node| inner.has_class(&["comment-respond", "commentlist", "comments-area"]);
        match genre {
            Genre::Thread => false,
            Genre::Article if scope.prose_before(node) >= MIN_ESSAY_BYTES => true,
            _ => scope.follows_a_text(node) && (genre == Genre::Post || node.subtree().any(is_of_a_blog)),
        }
    };
    let are_comments = |node: Node| {
        (node.attribute("id") == Some("comments") || has_word(node, &["commentlist", "comments", "disqus"]))
            && node.descendants().any(|inner| is_comment(inner) || matches!(inner.name(), "textarea" | "time"))
            && is_under_a_post(node)
    };
    let found = scope
        .find(|node| node.kind().is_block() && (is_form(node) || are_comments(node)) && !scope.holds_headline(node));
    scope.omit(found);
}

fn is_landmark(scope: &Scope, node: Node) -> bool {
    let is_in_content =
        || node.ancestors().any(|above| is_main(above) || matches!(above.name(), "article" | "section"));
    let volume = scope.volume(node);
    let is_menu = volume.link_share() > MAX_LINK_SHARE;
    match node.name() {
        _ if node.kind() == Kind::Tab => false,
        "nav" | "dialog" | "search" => true,
        // Within the content these hold titles, notes and footnotes.
        "header" if scope.holds_headline(node) => !is_in_content() && is_menu && volume.prose == 0,
        "header" => !is_in_content(),
        "aside" | "footer" => !is_note(node) && (!is_in_content() || is_menu && !scope.holds(node, is_code)),
        "form" => is_form_to_fill(scope, node),
        _ => FURNITURE_ROLES.contains(&node.role()) && !is_note(node),
    }
}

fn is_form_to_fill(scope: &Scope, form: Node) -> bool {
    let is_field = |node: Node| {
        matches!(node.name(), "select" | "textarea")
            || node.name() == "input" && node.attribute("type") != Some("hidden")
    };
    form.descendants().any(is_field)
        && scope.volume(form).prose < MAX_FORM_BYTES
        && scope.weight(form) < MAX_FORM_WEIGHT
        && !scope.holds_headline(form)
}

/// It can be far longer than the page. A policy or a recipe has the word in its headline, and no button.
fn is_consent_notice(scope: &Scope, node: Node) -> bool {
    let mentions_cookies = |inner: Node| inner.text().contains("ookie");
    let is_control = |inner: Node| inner.name() == "button" || inner.role() == "button";
    node.kind().is_block()
        && has_word(node, &["consent", "cookie", "cookies", "gdpr"])
        && !scope.holds_headline(node)
        && scope.holds(node, mentions_cookies)
        && !scope.holds(node, is_code)
        && (node.descendants().any(is_control) && scope.headline.is_some()
            || has_word(node, &["banner", "bar", "consent", "notice", "popup"]) && scope.weight(node) < WRAPPER_WEIGHT)
}

/// Finds a table of contents that no class names: a heading that says so, and then only links within the page.
fn table_of_contents<'a>(scope: &Scope<'a>) -> Vec<Node<'a>> {
    let mut headings = scope.view.nodes(scope.root).filter(|node| matches!(node.kind(), Kind::Heading(2..)));
    let Some(heading) = headings.find(|heading| is_among(&scope.view.label(*heading), CONTENTS_HEADINGS)) else {
        return Vec::new();
    };
    let is_entry = |node: &Node| {
        let volume = scope.volume(*node);
        let mut links = node.subtree().filter_map(|node| node.attribute("href"));
        !node.kind().is_heading() && 4 * volume.unlinked() <= volume.linked && links.all(|href| href.starts_with('#'))
    };
    let mut found: Vec<_> = heading.following_siblings().take_while(is_entry).collect();
    found.retain(|entry| scope.volume(*entry).linked > 0);
    found.extend((!found.is_empty()).then_some(heading));
    found
}
