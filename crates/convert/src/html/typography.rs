//! Text that its style gives another meaning: raised, lowered or struck out.

use super::dom::kind::Kind;
use super::dom::tree::Node;

const SLASHES: [char; 2] = ['/', '⁄'];
const STRUCK_CLASSES: &[&str] =
    &["line-through", "strike", "strikeout", "strikethrough", "text-decoration-line-through"];

pub(super) fn is_struck(node: Node) -> bool {
    let by_style = || ["text-decoration", "text-decoration-line"].iter().any(|key| node.has_style(key, "line-through"));
    node.kind() == Kind::Struck || node.has_class(STRUCK_CLASSES) || by_style()
}

/// [`Kind::Superscript`] or [`Kind::Subscript`], if a style makes the element one.
pub(super) fn position(node: Node) -> Option<Kind> {
    match node.kind() {
        kind @ (Kind::Superscript | Kind::Subscript) => Some(kind),
        Kind::Inline if node.has_class(&["msupsub"]) => {
            // KaTeX gives a lowered script a second row.
            let is_lowered = node.elements().any(|child| child.has_class(&["vlist-t2"]));
            Some(if is_lowered { Kind::Subscript } else { Kind::Superscript })
        }
        Kind::Inline if node.has_style("vertical-align", "super") || node.has_class(&["sup", "superscript"]) => {
            Some(Kind::Superscript)
        }
        Kind::Inline if node.has_style("vertical-align", "sub") || node.has_class(&["subscript"]) => {
            Some(Kind::Subscript)
        }
        _ => None,
    }
}

/// What goes before and after a script, so that 2³² does not read as 232. `before` is the last character written.
pub(super) fn signs(node: Node, position: Kind, text: &str, before: Option<char>) -> (&'static str, &'static str) {
    let after = node.following_siblings().next().and_then(|next| next.text().chars().next());
    let is_value = text.starts_with(|c: char| c.is_alphanumeric() || "-−–+(".contains(c));
    let is_one_term = text.chars().skip(1).all(|c| c.is_alphanumeric() || c == '.');
    let is_raised = position == Kind::Superscript;
    let is_clear = if is_raised {
        matches!(text, "st" | "nd" | "rd" | "th" | "TM") || node.subtree().any(|inner| inner.has("href"))
    } else {
        // H2O is how people search for it.
        let is_index = text.bytes().all(|byte| byte.is_ascii_digit()) && before.is_some_and(char::is_alphabetic);
        is_index && !after.is_some_and(char::is_numeric) || before.is_some_and(|c| SLASHES.contains(&c))
    };
    match (is_raised, is_one_term && !after.is_some_and(char::is_alphanumeric)) {
        _ if is_clear || !is_value => ("", ""),
        // The numerator of a fraction.
        (true, _) if after.is_some_and(|c| SLASHES.contains(&c)) && is_fraction(node) => (" ", ""),
        (true, true) => ("^", ""),
        (true, false) => ("^(", ")"),
        (false, true) => ("_", ""),
        (false, false) => ("_(", ")"),
    }
}

fn is_fraction(numerator: Node) -> bool {
    let mut rest = numerator.following_siblings();
    rest.next().is_some_and(|slash| slash.text().chars().count() == 1)
        && rest.next().is_some_and(|denominator| denominator.kind() == Kind::Subscript)
}
