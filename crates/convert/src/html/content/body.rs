//! Goes down to the one element that holds most of a page's prose, and judges what lies around it.

use super::genre::Genre;
use super::scope::Scope;
use super::signs::{is_download, is_structured};
use super::volume::share;
use crate::html::dom::kind::Kind;
use crate::html::dom::tree::Node;
use crate::html::names::has_word;

/// Less prose may be the introduction to a list of links.
const MIN_BODY_BYTES: u32 = 700;

/// How much of its parent's prose the body holds.
const MIN_ARTICLE_SHARE: f32 = 0.6;
const MIN_OTHER_SHARE: f32 = 0.8;

/// With this much in paragraphs and headings beside an element, the text goes on there.
const MIN_CONTINUATION_BYTES: u32 = 200;

/// Prose that stands apart from an article is part of it from this length on, or from the shorter with a heading.
const MIN_LOOSE_BYTES: u32 = 1500;
const MIN_SECTION_BYTES: u32 = 500;

/// What has more of its text in links leads elsewhere, and beside an article it takes less.
const MAX_LINK_SHARE: f32 = 0.3;
const MAX_ARTICLE_LINK_SHARE: f32 = 0.15;

/// Omits the links above the headline of a page that does not mark its main part.
pub(super) fn omit_masthead(scope: &mut Scope) {
    let is_near_the_top = |headline: &Node| 3 * scope.prose_before(*headline) <= scope.volume(scope.root).prose;
    let Some(headline) = scope.headline.filter(is_near_the_top).filter(|_| scope.root == scope.page) else { return };
    let above = headline.ancestors().chain([headline]).flat_map(Node::preceding_siblings);
    let is_menu = |node: &Node| {
        let volume = scope.volume(*node);
        volume.prose == 0 && volume.link_share() > MAX_LINK_SHARE && !scope.holds(*node, is_download)
    };
    let found = above.filter(is_menu).collect();
    scope.omit(found);
}

pub(super) fn omit_surroundings(scope: &mut Scope, genre: Genre) {
    let mut found = Vec::new();
    let mut parent = scope.root;
    while let Some(body) = dominant_child(scope, parent, genre) {
        parent.walk(|node| {
            let is_judged =
                node != body && node.is_significant() && !scope.view.omits(node) && Some(node) != scope.headline;
            if is_judged && scope.holds_headline(node) {
                return true;
            }
            found.extend((is_judged && !belongs_with(scope, node, body, genre)).then_some(node));
            false
        });
        parent = body;
    }
    scope.omit(found);
}

/// The child that holds the text, unless the text goes on beside it.
fn dominant_child<'a>(scope: &Scope<'a>, parent: Node<'a>, genre: Genre) -> Option<Node<'a>> {
    let child = parent.elements().max_by_key(|child| scope.volume(*child).prose)?;
    let is_container = match child.kind() {
        Kind::Block | Kind::Inline => true,
        Kind::Table | Kind::RowGroup | Kind::Row | Kind::Cell => scope.holds_headline(child),
        _ => false,
    };
    let is_text = |sibling: &Node| {
        use Kind::*;
        matches!(sibling.kind(), Text | Paragraph | Heading(_) | Definitions | Preformatted | Quote)
            && Some(*sibling) != scope.headline
    };
    let continuation: u32 = parent.children().filter(is_text).map(|sibling| scope.volume(sibling).unlinked()).sum();
    // Outside of articles, all that shares an element with the headline is what it heads.
    let may_enter = genre.is_article() || scope.holds_headline(child) || !scope.holds_headline(parent);
    let least = if genre.is_article() { MIN_ARTICLE_SHARE } else { MIN_OTHER_SHARE };
    let prose = scope.volume(child).prose;
    let is_dominant = prose >= MIN_BODY_BYTES
        && share(prose, scope.volume(parent).prose) >= least
        && share(prose, scope.volume(scope.root).prose) >= least * least;
    (is_container && may_enter && is_dominant && continuation < MIN_CONTINUATION_BYTES).then_some(child)
}

fn belongs_with(scope: &Scope, node: Node, body: Node, genre: Genre) -> bool {
    let volume = scope.volume(node);
    let follows = node.index() > body.index();
    let is_lead = !follows && scope.headline.is_none_or(|headline| headline.index() < node.index());
    let has_heading = || scope.holds(node, |inner| matches!(inner.kind(), Kind::Heading(2 | 3)));
    let is_twin =
        node.name() == body.name() && node.classes().eq(body.classes()) && (node.has("class") || node.name() != "div");
    if is_twin && volume.link_share() < MAX_LINK_SHARE
        || is_lead && node.kind().is_heading()
        || scope.holds(node, |inner| is_structured(inner) || follows && is_download(inner))
    {
        return true;
    }
    if !genre.is_article() {
        let is_under_the_headline = scope.headline.map_or(follows && scope.root != scope.page, |_| is_lead);
        // What is longer than the body may be the list that the body introduces.
        let is_list =
            follows && volume.text > scope.volume(body).text && scope.holds(node, |inner| inner.kind().is_heading());
        return is_list
            || is_under_the_headline
            || volume.link_share() < MAX_LINK_SHARE && (volume.prose > 0 || follows || is_lead);
    }
    // Page builders wrap each piece of an article alike.
    let is_piece = node.name() == body.name() && node.classes().filter(|class| body.has_class(&[class])).count() > 1;
    let is_text = (is_lead || is_piece) && volume.prose > 0
        || volume.prose > MIN_LOOSE_BYTES
        || volume.prose > MIN_SECTION_BYTES && has_heading();
    let is_gallery = || scope.holds(node, |inner| has_word(inner, &["carousel", "gallery", "slideshow"]));
    is_text && volume.link_share() < MAX_ARTICLE_LINK_SHARE && !is_gallery()
}
