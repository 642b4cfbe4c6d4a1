//! What an icon or a checkbox says where it stands in place of words.

use super::dom::kind::Kind;
use super::dom::tree::Node;
use super::names::has_word;

const ICON_WORDS: &[&str] = &["bi", "fa", "glyphicon", "icon", "lucide", "mdi", "octicon"];

/// The meaning of a cell that shows no text.
pub(super) fn meaning(cell: Node<'_>) -> Option<&str> {
    let labels = cell.subtree().filter_map(|node| node.attribute("aria-label").or(node.attribute("title")));
    let is_for_screen_readers = |node: &Node| {
        node.ancestors()
            .take_while(|above| *above != cell)
            .all(|above| above.kind() != Kind::Unseen || matches!(above.name(), "svg" | "title"))
    };
    let texts = cell.descendants().filter(is_for_screen_readers).map(Node::text);
    let signs = cell.descendants().filter_map(|node| match is_ticked(node) {
        Some(is_ticked) => Some(checkbox(is_ticked)),
        None if !has_word(node, ICON_WORDS) => None,
        None if has_word(node, &["check", "checkmark", "ok", "tick", "yes"]) => Some("✓"),
        None => has_word(node, &["close", "cross", "remove", "times", "x", "xmark"]).then_some("✗"),
    });
    labels.chain(texts).chain(signs).find(|text| !text.trim().is_empty())
}

/// The box before an item of a task list.
pub(super) fn task_box(item: Node) -> Option<&'static str> {
    let leading = item.subtree().take_while(|node| node.text().trim_start().is_empty());
    let mut own = leading.take_while(|node| node.kind() != Kind::List);
    let by_class = || {
        let is_task = item.has("data-inline-task-id") || item.has_class(&["checked", "unchecked"]);
        is_task.then(|| item.has_class(&["checked"]))
    };
    own.find_map(is_ticked).or_else(by_class).map(checkbox)
}

/// `None` for what is no checkbox.
fn is_ticked(node: Node) -> Option<bool> {
    if node.name() == "input" && node.attribute("type") == Some("checkbox") {
        return Some(node.has("checked"));
    }
    let state = node.attribute("data-checked").or(node.attribute("aria-checked").filter(|_| node.role() == "checkbox"));
    state.map(|state| state == "true")
}

fn checkbox(is_ticked: bool) -> &'static str {
    if is_ticked { "[x]" } else { "[ ]" }
}
