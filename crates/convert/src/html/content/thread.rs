//! A discussion is its posts and who wrote them, without the profiles, signatures and buttons around each.

use super::scope::Scope;
use super::signs::{is_code, is_download};
use crate::html::dom::kind::Kind;
use crate::html::dom::tree::Node;
use crate::html::names::{has_word, is_among, names, split};

const POST_WORDS: &[&str] = &["answer", "comment", "message", "post", "question", "reply", "topic", "user"];
const BODY_WORDS: &[&str] = &["body", "content", "message", "text"];
const PROFILE_WORDS: &[&str] = &["postprofile", "sig", "signature", "userinfo"];

/// How much of a page its posts make up, and how much if it says that it is a discussion.
const MIN_WEIGHT: f32 = 0.5;
const MIN_DECLARED_WEIGHT: f32 = 0.3;
const MAX_LABEL_BYTES: u32 = 40;

/// The bodies of the posts, if the page is made of them.
pub(super) fn posts<'a>(scope: &Scope<'a>, is_declared: bool) -> Option<Vec<Node<'a>>> {
    let mut bodies = scope.find(|node| {
        let text = scope.volume(node).text;
        // The innermost of several wrappers.
        let is_inner_body = |inner: Node| inner != node && is_body(inner) && 8 * scope.volume(inner).text > text;
        text > 0 && is_body(node) && !scope.holds(node, is_inner_body)
    });
    for body in &mut bodies {
        *body = body
            .elements()
            .chain(body.elements().flat_map(Node::elements))
            .find(|inner| {
                inner.attribute("class") == Some("content")
                    && 3 * scope.volume(*inner).prose >= scope.volume(*body).prose
            })
            .unwrap_or(*body);
    }
    let weight: f32 = bodies.iter().map(|body| scope.weight(*body)).sum();
    let has_replies = || {
        let class = bodies[bodies.len() / 2].classes().next();
        let alike = bodies.iter().filter(|body| body.classes().next() == class).count();
        alike > 1 && 2 * alike > bodies.len() && scope.holds(scope.root, is_author)
    };
    (is_declared && weight > MIN_DECLARED_WEIGHT || weight > MIN_WEIGHT && has_replies()).then_some(bodies)
}

pub(super) fn omit_around(scope: &mut Scope, mut posts: Vec<Node>) {
    posts.retain(|post| !scope.view.omits(*post));
    let mut found = Vec::new();
    let mut ahead = &posts[..];
    let start = scope.headline.map_or(0, Node::index);
    // Who wrote a post and when is kept, once.
    const CREDITS: [fn(Node) -> bool; 2] = [is_author, is_date];
    let mut missing = CREDITS.to_vec();
    scope.root.walk(|node| {
        if ahead.first() == Some(&node) {
            ahead = &ahead[1..];
            missing = CREDITS.to_vec();
            return false;
        }
        if scope.view.omits(node) || Some(node) == scope.headline {
            return false;
        }
        if ahead.first().is_some_and(|post| node.contains(*post)) || scope.holds_headline(node) {
            return true;
        }
        let is_among_posts = node.index() > start && !ahead.is_empty();
        if let Some(credit) = missing.iter().position(|is_credit| is_among_posts && is_label(scope, node, *is_credit)) {
            missing.swap_remove(credit);
            return false;
        }
        if node.index() > start && is_contribution(scope, node, is_among_posts) {
            return is_wrapper(scope, node);
        }
        let holds_credit = is_among_posts && missing.iter().any(|is_credit| scope.holds(node, is_credit));
        found.extend((!holds_credit && node.is_significant()).then_some(node));
        holds_credit
    });
    scope.omit(found);
}

/// A post or a comment in other markup, a post's own title, or a file that is attached to it.
fn is_contribution(scope: &Scope, node: Node, is_among_posts: bool) -> bool {
    let is_title = |inner: Node| inner.kind() == Kind::Heading(2) && !scope.view.label(inner).starts_with("Re:");
    let is_attachment =
        |inner: Node| is_download(inner) || has_word(inner, &["attachbox", "attachment", "attachments"]);
    let is_comment = || node.ancestors().take(8).chain([node]).any(|above| has_word(above, &["comment", "comments"]));
    scope.volume(node).prose > 0 && (is_among_posts || is_comment())
        || scope.holds(node, |inner| is_attachment(inner) || is_code(inner) || is_among_posts && is_title(inner))
}

/// Whether it holds other blocks, and no paragraph of its own.
fn is_wrapper(scope: &Scope, node: Node) -> bool {
    let is_prose = |child: Node| matches!(child.kind(), Kind::Paragraph | Kind::Text) && scope.volume(child).prose > 0;
    node.kind() == Kind::Block
        && node.descendants().any(|inner| inner.kind().is_block())
        && !node.children().any(is_prose)
        || node.kind() == Kind::List && has_word(node, &["comment", "comments"])
}

/// Whether it is the innermost element of a sort, and has a few words.
fn is_label(scope: &Scope, node: Node, is_of_sort: fn(Node) -> bool) -> bool {
    let has_inner = || scope.holds(node, |inner| inner != node && is_of_sort(inner) && scope.volume(inner).text > 0);
    (2..=MAX_LABEL_BYTES).contains(&scope.volume(node).text) && is_of_sort(node) && !has_inner()
}

pub(super) fn omit_signatures(scope: &mut Scope) {
    let found =
        scope.find(|node| node.kind().is_block() && has_word(node, PROFILE_WORDS) && scope.weight(node) < MIN_WEIGHT);
    scope.omit(found);
}

fn is_body(node: Node) -> bool {
    let is_named = |name: &str| {
        let words: Vec<_> = split(name).collect();
        matches!(words[..], [.., post, body] if is_among(post, POST_WORDS) && is_among(body, BODY_WORDS))
            || is_among(name, &["postbody", "posttext", "commtext"])
    };
    matches!(node.kind(), Kind::Block | Kind::Quote | Kind::Cell)
        && (matches!(node.attribute("itemprop"), Some("text" | "commentText"))
            || node.attribute("data-role") == Some("commentContent")
            || names(node).any(is_named))
}

fn is_author(node: Node) -> bool {
    node.is_element() && (node.attribute("itemprop") == Some("author") || has_word(node, &["author", "username"]))
}

fn is_date(node: Node) -> bool {
    node.name() == "time" || node.is_element() && has_word(node, &["date"])
}
