//! A page less the nodes that have been omitted.

use super::code;
use super::dom::kind::Kind;
use super::dom::tree::Node;

#[derive(Clone)]
pub(super) struct View {
    /// By index. What is inside an omitted node is omitted too.
    omitted: Vec<bool>,
}

impl View {
    pub(super) fn new(page: Node) -> Self {
        Self { omitted: vec![false; page.end()] }
    }

    pub(super) fn omit(&mut self, node: Node) {
        self.omitted[node.index()..node.end()].fill(true);
    }

    /// Omits the outermost of the nodes below `root` that are `unwanted`.
    pub(super) fn omit_where<'a>(&mut self, root: Node<'a>, mut unwanted: impl FnMut(Node<'a>) -> bool) {
        root.walk(|node| {
            if node.is_element() && !self.omits(node) && unwanted(node) {
                self.omit(node);
            }
            !self.omits(node)
        });
    }

    pub(super) fn omits(&self, node: Node) -> bool {
        self.omitted[node.index()]
    }

    /// The nodes that remain of a subtree.
    pub(super) fn nodes<'a>(&self, root: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        root.subtree().filter(|node| !self.omits(*node))
    }

    /// The words of `node` on one line.
    pub(super) fn label(&self, node: Node) -> String {
        self.verbatim(node).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The text below `node` as it stands, with a line break for each that a browser shows.
    pub(super) fn verbatim(&self, node: Node) -> String {
        let mut text = String::new();
        self.append_verbatim(node, &mut text);
        text
    }

    fn append_verbatim(&self, parent: Node, text: &mut String) {
        let end_line = |text: &mut String| text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
        let mut follows_block = false;
        for node in parent.children().filter(|node| !self.omits(*node)) {
            let is_block = node.kind().is_block();
            let precedes_block = || node.following_siblings().next().is_some_and(|next| next.kind().is_block());
            if !node.is_significant() && (follows_block || precedes_block()) {
                continue;
            }
            let is_line = code::is_line(node);
            if is_block || is_line && node.preceding_siblings().next().is_some_and(code::is_line) {
                end_line(text);
            }
            let start = text.len();
            let strike = if node.kind() == Kind::Struck { "~~" } else { "" };
            text.push_str(strike);
            text.extend(node.text().chars().map(|c| if c == '\u{a0}' { ' ' } else { c }));
            self.append_verbatim(node, text);
            text.push_str(strike);
            let is_blank_line = text.len() == start && (is_block && is_line || node.kind() == Kind::Row);
            if node.kind() == Kind::Break || is_blank_line {
                text.push('\n');
            } else if is_block {
                end_line(text);
            }
            follows_block = is_block;
        }
    }
}
