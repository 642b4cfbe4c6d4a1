//! What a reader can see of a page, at once or with a click.

use std::collections::HashSet;

use super::code;
use super::dom::kind::Kind;
use super::dom::tabs::controlled_id;
use super::dom::tree::Node;
use super::names::{has_word, is_among};
use super::view::View;

/// Words in the name of something that opens, or of the widget around it.
const DISCLOSURE_WORDS: &[&str] = &[
    "accordian",
    "accordion",
    "answer",
    "collapse",
    "collapsed",
    "collapsible",
    "disclosure",
    "expand",
    "expandable",
    "expanded",
    "expander",
    "faq",
    "spoiler",
    "tab",
    "tabbed",
    "tabcontent",
    "tabpanel",
    "tabs",
    "toggle",
];

const SCREEN_READER_CLASSES: &[&str] =
    &["element-invisible", "screen-reader-text", "show-for-sr", "sr-only", "visually-hidden", "visuallyhidden"];

/// Fonts that draw a word, such as `content_copy`, as an icon.
const ICON_FONTS: [&str; 2] = ["material-icons", "material-symbols"];

/// What MathJax 2 makes of a script that stays beside it.
const TYPESET_CLASSES: &[&str] = &["MathJax", "MathJax_CHTML", "MathJax_Display", "MathJax_Preview", "MathJax_SVG"];

/// What a link to its own place in the page shows.
const PERMALINK_SIGNS: &[char] = &['¶', '#', '§', '🔗', '⚓', '↩', '↑', '\u{fe0e}', '\u{fe0f}'];

/// A longer `noscript` is more than a plea to turn scripts on.
const MAX_PLEA_BYTES: usize = 400;

/// Omits what is text to no reader: programs, line numbers, icons and avatars.
pub(super) fn omit_wordless(view: &mut View, page: Node) {
    view.omit_where(page, |node| match node.kind() {
        Kind::Unseen | Kind::Title => true,
        Kind::Link if is_permalink(node) => true,
        Kind::Image => is_avatar(node),
        _ if node.name() == "noscript" => is_redundant_fallback(node),
        _ => {
            node.classes().any(|class| ICON_FONTS.iter().any(|font| class.starts_with(font)))
                || node.has_class(TYPESET_CLASSES)
                    && node.following_siblings().take(4).any(|n| n.kind() == Kind::Formula)
                || code::is_gutter(node)
        }
    });
}

/// Omits, below `root`, what stays hidden whatever a reader opens, and the buttons that name nothing.
pub(super) fn omit_hidden(view: &mut View, page: Node, roots: &[Node]) {
    let controlled: HashSet<_> = page.descendants().filter(|node| is_toggle(*node)).filter_map(controlled_id).collect();
    for root in roots {
        view.omit_where(*root, |node| match node.kind() {
            Kind::Tab | Kind::Panel => false,
            _ if matches!(node.name(), "body" | "html") => false,
            _ if node.name() == "button" => !is_label(node),
            _ => is_hidden(node) && !can_be_opened(node, &controlled) && !is_only_form_of_a_formula(node),
        });
    }
}

fn is_hidden(node: Node) -> bool {
    node.attribute("hidden").is_some_and(|until| until != "until-found")
        || node.attribute("aria-hidden") == Some("true")
        || node.has_style("display", "none")
        || node.has_class(SCREEN_READER_CLASSES)
}

fn is_toggle(node: Node) -> bool {
    let keys = ["aria-controls", "aria-expanded", "data-toggle", "data-bs-toggle"];
    keys.iter().any(|key| node.has(key)) && node.attribute("aria-haspopup").is_none_or(|popup| popup == "false")
}

fn can_be_opened(node: Node, controlled: &HashSet<&str>) -> bool {
    let follows_a_toggle = || {
        let before = node.preceding_siblings().find(|sibling| sibling.is_significant());
        let opens = |inner: Node| {
            is_toggle(inner)
                || inner.has("onclick")
                || inner.name() == "button"
                || inner.text().trim_end().ends_with('?')
        };
        before.is_some_and(|before| before.kind().is_heading() || before.subtree().take(8).any(opens))
    };
    // A carousel that loops has copies of its first and last slides.
    let is_slide = || has_word(node, &["carousel", "slide"]) && !has_word(node, &["clone", "cloned", "duplicate"]);
    let is_in_a_widget = || node.ancestors().take(2).chain([node]).any(|above| has_word(above, DISCLOSURE_WORDS));
    matches!(node.role(), "tabpanel" | "region")
        || node.attribute("id").is_some_and(|id| controlled.contains(id))
        || node.kind().is_block() && (is_in_a_widget() || follows_a_toggle() || is_slide())
}

/// Typesetters hide MathML from the eye and their drawing of it from screen readers. One of the two must stay.
fn is_only_form_of_a_formula(node: Node) -> bool {
    let is_mathml = |node: Node| node.only_child().unwrap_or(node).kind() == Kind::Formula;
    is_mathml(node) || node.has_class(&["katex-html"]) && !node.preceding_siblings().take(2).any(is_mathml)
}

/// Whether a button heads a section that it opens, or is named in a sentence.
fn is_label(button: Node) -> bool {
    let is_in_code = button.ancestors().take(3).any(|above| matches!(above.kind(), Kind::Preformatted | Kind::Code));
    let is_in_a_sentence = || {
        let is_text = |node: Option<Node>| node.is_some_and(|node| node.text().contains(char::is_alphabetic));
        is_text(button.preceding_siblings().next()) && is_text(button.following_siblings().next())
    };
    let is_title = |node: Node| matches!(node.kind(), Kind::Heading(_) | Kind::Term | Kind::Tab) || node.name() == "th";
    let opens_text = || {
        let holder = button.parent().filter(|parent| parent.only_child().is_some()).unwrap_or(button);
        let next = holder.following_siblings().find(|sibling| sibling.is_significant());
        let is_prose = |node: Node| node.text().trim_end().ends_with(['.', '。']) || node.kind() == Kind::Preformatted;
        next.is_some_and(|next| (is_toggle(button) || is_hidden(next)) && next.subtree().any(is_prose))
    };
    let copies_its_heading = || {
        button.only_child().is_some_and(|label| label.text().trim_start().starts_with("Copy"))
            && button.parent().is_some_and(|parent| parent.kind().is_heading() && parent.only_child().is_none())
    };
    !is_in_code
        && !copies_its_heading()
        && (button.ancestors().take(2).chain(button.descendants()).any(is_title)
            || button.role() == "tab"
            || button.descendants().any(|node| node.text().trim_end().ends_with('?'))
            || has_word(button, &["accordion", "collapsible", "faq"])
            || is_in_a_sentence()
            || opens_text())
}

fn is_permalink(link: Node) -> bool {
    let is_sign = |c: char| PERMALINK_SIGNS.contains(&c) || ('\u{e000}'..='\u{f8ff}').contains(&c);
    let is_in_heading =
        || link.parent().is_some_and(|parent| parent.kind().is_heading() && parent.only_child().is_none());
    let says_so = |node: Node| is_among(node.text().trim(), &["link", "permalink"]);
    link.attribute("href").is_some_and(|href| href.contains('#'))
        && (link.descendants().any(|node| node.text().contains(is_sign))
            && link.descendants().all(|node| node.text().chars().all(|c| c.is_whitespace() || is_sign(c)))
            || is_in_heading()
                && link.descendants().any(says_so)
                && has_word(link, &["anchor", "headerlink", "permalink"]))
}

/// Its address changes from one night to the next, and its description says nothing.
fn is_avatar(image: Node) -> bool {
    image.ancestors().take(1).chain([image]).any(|node| has_word(node, &["avatar", "gravatar"]))
        || image.attribute("src").is_some_and(|src| src.contains("/avatar/") || src.contains("/avatars/"))
}

/// A plea to turn scripts on, or a second copy of a lazy image.
fn is_redundant_fallback(noscript: Node) -> bool {
    let text: String = noscript.descendants().map(|node| node.text().trim()).collect();
    if text.is_empty() {
        let before = noscript.preceding_siblings().take(2).chain(noscript.following_siblings().take(2));
        return before.flat_map(Node::subtree).any(|node| node.kind() == Kind::Image);
    }
    text.len() < MAX_PLEA_BYTES && text.to_lowercase().contains("script")
}
