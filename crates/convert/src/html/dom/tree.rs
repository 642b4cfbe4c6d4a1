//! A page as one array of nodes in document order, so that a subtree is a range of it.

use std::{fmt, iter};

use super::kind::Kind;

struct Slot {
    kind: Kind,
    /// Its first string: the text, or an element's name. Keys and values follow, up to the next slot's first string.
    string: u32,
    parent: u32,
    /// The index after the last descendant.
    end: u32,
}

/// The first slot is the document. A node takes 20 bytes and an attribute 8, beside their strings.
pub(crate) struct Tree {
    slots: Vec<Slot>,
    /// Where each string starts in `strings`, and where the last ends.
    bounds: Vec<u32>,
    strings: String,
}

impl Tree {
    pub(crate) fn new() -> Self {
        let mut tree = Self { slots: Vec::new(), bounds: vec![0], strings: String::new() };
        tree.append(0, Kind::Block, [""]);
        tree
    }

    /// Adds a last node, made of its text, or of its name and then keys and values in turn.
    pub(crate) fn append(&mut self, parent: u32, kind: Kind, strings: impl IntoIterator<Item: AsRef<str>>) -> u32 {
        let index = self.slots.len() as u32;
        self.slots.push(Slot { kind, string: self.bounds.len() as u32 - 1, parent, end: index + 1 });
        for string in strings {
            self.strings.push_str(string.as_ref());
            self.bounds.push(self.strings.len() as u32);
        }
        index
    }

    /// Ends an element after the last node.
    pub(crate) fn close(&mut self, index: u32) {
        self.slots[index as usize].end = self.slots.len() as u32;
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub(crate) fn node(&self, index: u32) -> Node<'_> {
        Node { tree: self, index }
    }

    fn string(&self, index: usize) -> &str {
        &self.strings[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    tree: &'a Tree,
    index: u32,
}

impl<'a> Node<'a> {
    /// The position in document order.
    pub(crate) fn index(self) -> usize {
        self.index as usize
    }

    /// The position after the last descendant.
    pub(crate) fn end(self) -> usize {
        self.slot().end as usize
    }

    pub(crate) fn kind(self) -> Kind {
        self.slot().kind
    }

    pub(crate) fn is_element(self) -> bool {
        self.kind() != Kind::Text && self.index > 0
    }

    /// An element, or text that is more than white space.
    pub(crate) fn is_significant(self) -> bool {
        self.is_element() || !self.text().trim_start().is_empty()
    }

    /// Empty for text.
    pub(crate) fn name(self) -> &'a str {
        if self.kind() == Kind::Text { "" } else { self.tree.string(self.slot().string as usize) }
    }

    /// Empty for an element.
    pub(crate) fn text(self) -> &'a str {
        if self.kind() == Kind::Text { self.tree.string(self.slot().string as usize) } else { "" }
    }

    /// What [`Tree::append`] took.
    pub(crate) fn strings(self) -> impl Iterator<Item = &'a str> {
        (self.slot().string as usize..self.strings_end()).map(|index| self.tree.string(index))
    }

    pub(crate) fn attribute(self, name: &str) -> Option<&'a str> {
        let mut keys = (self.slot().string as usize + 1..self.strings_end()).step_by(2);
        keys.find(|&key| self.tree.string(key) == name).map(|key| self.tree.string(key + 1))
    }

    pub(crate) fn has(self, attribute: &str) -> bool {
        self.attribute(attribute).is_some()
    }

    /// Empty if it has none.
    pub(crate) fn role(self) -> &'a str {
        self.attribute("role").unwrap_or_default()
    }

    pub(crate) fn classes(self) -> impl Iterator<Item = &'a str> {
        self.attribute("class").unwrap_or_default().split_ascii_whitespace()
    }

    pub(crate) fn has_class(self, wanted: &[&str]) -> bool {
        self.classes().any(|class| wanted.contains(&class))
    }

    /// Whether the `style` attribute gives a property, whose name ends as `property` does, a value with this in it.
    pub(crate) fn has_style(self, property: &str, value: &str) -> bool {
        self.attribute("style").is_some_and(|style| {
            let mut declarations = style.split(';').filter_map(|declaration| declaration.split_once(':'));
            declarations.any(|(key, set)| key.trim().ends_with(property) && set.to_ascii_lowercase().contains(value))
        })
    }

    /// True of itself too.
    pub(crate) fn contains(self, other: Self) -> bool {
        (self.index()..self.end()).contains(&other.index())
    }

    pub(crate) fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.slot().parent))
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        let first = (self.index() + 1 < self.end()).then(|| self.at(self.index + 1));
        iter::successors(first, |child| child.next_sibling())
    }

    pub(crate) fn elements(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.is_element())
    }

    /// The one child that is not white space.
    pub(crate) fn only_child(self) -> Option<Self> {
        let mut children = self.children().filter(|child| child.is_significant());
        children.next().filter(|_| children.next().is_none())
    }

    pub(crate) fn following_siblings(self) -> impl Iterator<Item = Self> {
        iter::successors(self.next_sibling(), |sibling| sibling.next_sibling())
    }

    /// The nearest first.
    pub(crate) fn preceding_siblings(self) -> impl Iterator<Item = Self> {
        iter::successors(self.previous_sibling(), |sibling| sibling.previous_sibling())
    }

    pub(crate) fn descendants(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index + 1..self.slot().end).map(move |index| self.at(index))
    }

    /// Itself, then its descendants.
    pub(crate) fn subtree(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.slot().end).map(move |index| self.at(index))
    }

    /// The nearest first.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        iter::successors(self.parent(), |node| node.parent())
    }

    /// Visits the descendants in order, and goes into those for which `enter` is true.
    pub(crate) fn walk(self, mut enter: impl FnMut(Self) -> bool) {
        let mut index = self.index + 1;
        while index < self.slot().end {
            let node = self.at(index);
            index = if enter(node) { index + 1 } else { node.slot().end };
        }
    }

    fn next_sibling(self) -> Option<Self> {
        (self.end() < self.parent()?.end()).then(|| self.at(self.slot().end))
    }

    fn previous_sibling(self) -> Option<Self> {
        let parent = self.parent()?;
        let before = self.at(self.index.checked_sub(1)?);
        let upwards = iter::successors(Some(before), |node| node.parent());
        upwards.take_while(|node| *node != parent).last()
    }

    fn strings_end(self) -> usize {
        self.tree.slots.get(self.index() + 1).map_or(self.tree.bounds.len() - 1, |next| next.string as usize)
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    fn slot(self) -> &'a Slot {
        &self.tree.slots[self.index()]
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.strings()).finish()
    }
}
