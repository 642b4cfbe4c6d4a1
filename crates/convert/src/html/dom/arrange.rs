//! Puts the parts of a page where a reader meets them: streamed parts in their place, an element's children in the
//! slots of its shadow root, and each tab before its panel.

use std::collections::{BTreeMap, HashMap};

use super::flatten::{MAX_DEPTH, PLACEHOLDER};
use super::kind::Kind;
use super::tabs;
use super::tree::{Node, Tree};

pub(crate) fn arrange(mut tree: Tree) -> Tree {
    for plan in [streamed_parts, slotted_children, labelled_panels] {
        let mut moves = Moves::default();
        plan(tree.root(), &mut moves);
        if !moves.pending.is_empty() {
            tree = moves.apply(tree.root());
        }
    }
    tree
}

/// React sends the part `S:1` hidden at the end of the page, for the place `B:1` or `P:1`.
fn streamed_parts<'a>(page: Node<'a>, moves: &mut Moves<'a>) {
    let mut places = HashMap::new();
    for node in page.descendants() {
        match node.attribute("id").and_then(|id| id.rsplit_once(':')) {
            Some(("B" | "P", number)) if node.name() == "template" => {
                places.insert(number, node.parent().filter(|parent| parent.name() == PLACEHOLDER).unwrap_or(node));
            }
            Some(("S", number)) => {
                if let Some(place) = places.remove(number) {
                    node.children().for_each(|child| moves.add(child, place));
                }
            }
            _ => {}
        }
    }
}

fn slotted_children<'a>(page: Node<'a>, moves: &mut Moves<'a>) {
    for shadow in page.descendants().filter(|node| node.kind() == Kind::Inline && node.name() == "template") {
        let mut slots = HashMap::new();
        shadow.walk(|node| {
            if node.name() == "slot" {
                slots.entry(node.attribute("name").unwrap_or_default()).or_insert(node);
            }
            node.name() != "template"
        });
        let children = || shadow.following_siblings().take_while(|child| child.name() != "template");
        for child in children().filter(|_| children().any(Node::is_significant)) {
            if let Some(slot) = slots.get(child.attribute("slot").unwrap_or_default()) {
                moves.add(child, *slot);
            }
        }
    }
}

fn labelled_panels<'a>(page: Node<'a>, moves: &mut Moves<'a>) {
    for (tab, panel) in tabs::pairs(page) {
        moves.add(tab, panel);
        moves.add(panel, panel);
        moves.kinds.extend([(tab.index(), Kind::Tab), (panel.index(), Kind::Panel)]);
    }
}

/// All keys are indices of nodes.
#[derive(Default)]
struct Moves<'a> {
    /// What stands in a node's place.
    replacements: HashMap<usize, Vec<Node<'a>>>,
    /// The nodes that move, and whether they have yet to be placed.
    pending: BTreeMap<usize, (Node<'a>, bool)>,
    kinds: HashMap<usize, Kind>,
}

impl<'a> Moves<'a> {
    fn add(&mut self, node: Node<'a>, place: Node<'a>) {
        self.pending.insert(node.index(), (node, true));
        self.replacements.entry(place.index()).or_default().push(node);
    }

    fn apply(mut self, page: Node<'a>) -> Tree {
        let mut tree = Tree::new();
        page.children().for_each(|child| self.visit(child, &mut tree, 0, 0));
        // A place that lies too deep, or inside what should move there, must not cost the text.
        for node in self.pending.values().map(|(node, _)| *node).collect::<Vec<_>>() {
            self.place(node, &mut tree, 0, 0);
        }
        tree.close(0);
        tree
    }

    fn visit(&mut self, node: Node<'a>, tree: &mut Tree, parent: u32, depth: usize) {
        match self.replacements.remove(&node.index()) {
            Some(nodes) if depth < MAX_DEPTH => {
                nodes.into_iter().for_each(|node| self.place(node, tree, parent, depth))
            }
            _ if self.pending.contains_key(&node.index()) => {}
            _ => self.copy(node, tree, parent, depth),
        }
    }

    fn place(&mut self, node: Node<'a>, tree: &mut Tree, parent: u32, depth: usize) {
        if let Some((_, is_pending @ true)) = self.pending.get_mut(&node.index()) {
            *is_pending = false;
            // What moves may itself be the place of something else.
            match self.replacements.remove(&node.index()).filter(|_| depth < MAX_DEPTH) {
                Some(nodes) => nodes.into_iter().for_each(|node| self.place(node, tree, parent, depth + 1)),
                None => self.copy(node, tree, parent, depth),
            }
        }
    }

    fn copy(&mut self, node: Node<'a>, tree: &mut Tree, parent: u32, depth: usize) {
        let copy = tree.append(parent, self.kinds.get(&node.index()).copied().unwrap_or(node.kind()), node.strings());
        node.children().for_each(|child| self.visit(child, tree, copy, depth + 1));
        tree.close(copy);
    }
}
