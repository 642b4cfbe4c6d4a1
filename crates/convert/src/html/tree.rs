//! A page as one array of nodes in document order, so that a subtree is a range of it.

use std::iter;

use super::kind::Kind;

/// A range of [`Tree::strings`] or of [`Tree::attributes`].
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

pub(super) struct Slot {
    pub(super) kind: Kind,
    /// An element's name, or the text.
    pub(super) string: Span,
    pub(super) attributes: Span,
    pub(super) parent: u32,
    /// The index after the last descendant.
    pub(super) end: u32,
}

/// The first slot is the root.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) slots: Vec<Slot>,
    pub(super) attributes: Vec<(Span, Span)>,
    pub(super) strings: String,
}

impl Tree {
    pub(super) fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub(super) fn string(&self, span: Span) -> &str {
        &self.strings[span.start as usize..span.end as usize]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    tree: &'a Tree,
    index: u32,
}

impl<'a> Node<'a> {
    /// The position in document order.
    pub(super) fn index(self) -> usize {
        self.index as usize
    }

    /// The position after the last descendant.
    pub(super) fn end(self) -> usize {
        self.slot().end as usize
    }

    pub(super) fn kind(self) -> Kind {
        self.slot().kind
    }

    /// Empty for text.
    pub(super) fn name(self) -> &'a str {
        if self.kind() == Kind::Text { "" } else { self.tree.string(self.slot().string) }
    }

    /// Empty for an element.
    pub(super) fn text(self) -> &'a str {
        if self.kind() == Kind::Text { self.tree.string(self.slot().string) } else { "" }
    }

    pub(super) fn attribute(self, name: &str) -> Option<&'a str> {
        let Span { start, end } = self.slot().attributes;
        let attributes = &self.tree.attributes[start as usize..end as usize];
        attributes.iter().find(|(key, _)| self.tree.string(*key) == name).map(|(_, value)| self.tree.string(*value))
    }

    pub(super) fn classes(self) -> impl Iterator<Item = &'a str> {
        self.attribute("class").unwrap_or_default().split_ascii_whitespace()
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let within = move |index| (index < self.slot().end).then_some(Self { index, ..self });
        iter::successors(within(self.index + 1), move |child| within(child.slot().end))
    }

    pub(super) fn following_siblings(self) -> impl Iterator<Item = Self> {
        self.ancestors().take(1).flat_map(Self::children).skip_while(move |sibling| sibling.index <= self.index)
    }

    pub(super) fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.slot().end).map(move |index| Self { index, ..self })
    }

    /// The nearest first.
    pub(super) fn ancestors(self) -> impl Iterator<Item = Self> {
        let parent = |node: &Self| (node.index > 0).then(|| Self { index: node.slot().parent, ..*node });
        iter::successors(parent(&self), parent)
    }

    fn slot(self) -> &'a Slot {
        &self.tree.slots[self.index()]
    }
}
