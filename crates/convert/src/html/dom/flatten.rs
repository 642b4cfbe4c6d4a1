//! Copies a DOM into a [`Tree`], with what each element means for the text.

use std::borrow::Cow;

use ego_tree::NodeId;
use ego_tree::iter::Edge;
use scraper::Node;
use scraper::node::Element;

use super::kind::Kind;
use super::parse::Part;
use super::selector::Marks;
use super::tree::Tree;

/// Deeper elements become siblings. This bounds the renderer's recursion.
pub(crate) const MAX_DEPTH: usize = 128;

/// The element that is put around what React shows until a streamed part arrives. Comments mark it in the page.
pub(crate) const PLACEHOLDER: &str = "#placeholder";

/// What is kept of a start tag. Its attributes are looked at again for each of many descendants.
const MAX_ATTRIBUTES: usize = 64;
const MAX_VALUE_BYTES: usize = 4096;

/// NUL, which Postgres does not store, and the hints for line breaking that would split a word in a search.
const INVISIBLE: [char; 5] = ['\0', '\u{ad}', '\u{200b}', '\u{2060}', '\u{feff}'];

pub(crate) struct Copier {
    tree: Tree,
    /// Each open element's index in the tree, and its id in the DOM unless it is a placeholder.
    open: Vec<(u32, Option<NodeId>)>,
}

impl Copier {
    pub(crate) fn new() -> Self {
        Self { tree: Tree::new(), open: Vec::new() }
    }

    pub(crate) fn copy(&mut self, Part { page, reopened, cut }: &Part, marks: &Marks) {
        for (_, id) in &mut self.open {
            *id = reopened.iter().find(|(earlier, _)| Some(*earlier) == *id).map(|(_, own)| *own);
        }
        let last_copied = reopened.last().map(|(_, id)| *id);
        for edge in page.tree.root().traverse() {
            match edge {
                Edge::Open(node) if Some(node.id()) <= last_copied => {}
                Edge::Open(node) => match node.value() {
                    Node::Element(element) => self.open_element(node.id(), element, marks),
                    Node::Text(text)
                        if !node.parent().and_then(|parent| parent.value().as_element()).is_some_and(shows_no_text) =>
                    {
                        self.text(text);
                    }
                    Node::Comment(comment) => self.comment(comment),
                    _ => {}
                },
                Edge::Close(node) if Some(node.id()) == *cut => return,
                Edge::Close(node) if node.value().is_element() => self.close_element(node.id()),
                Edge::Close(_) => {}
            }
        }
    }

    pub(crate) fn finish(mut self) -> Tree {
        self.close_from(0);
        self.tree.close(0);
        self.tree
    }

    fn open_element(&mut self, id: NodeId, element: &Element, marks: &Marks) {
        self.close_from(MAX_DEPTH);
        let scrambled = attribute(element, "data-cfemail").and_then(unscramble);
        let kind = if scrambled.is_some() { Kind::Inline } else { kind(element) };
        let attributes = element.attrs().take(MAX_ATTRIBUTES).chain(marks.of(id).map(|mark| (mark, "")));
        let attributes = attributes
            .flat_map(|(key, value)| [key.into(), visible(if value.len() > MAX_VALUE_BYTES { "" } else { value })]);
        let index = self.tree.append(self.parent(), kind, [element.name().into()].into_iter().chain(attributes));
        self.open.push((index, Some(id)));
        if let Some(address) = scrambled {
            self.text(&address);
        }
    }

    fn close_element(&mut self, id: NodeId) {
        if let Some(depth) = self.open.iter().rposition(|(_, open)| *open == Some(id)) {
            self.close_from(depth);
        }
    }

    fn text(&mut self, text: &str) {
        let is_between_cells = matches!(self.tree.node(self.parent()).kind(), Kind::Table | Kind::RowGroup | Kind::Row);
        if !(is_between_cells && text.trim_ascii_start().is_empty()) {
            self.tree.append(self.parent(), Kind::Text, [visible(text)]);
        }
    }

    fn comment(&mut self, comment: &str) {
        match (comment, self.open.last()) {
            ("$?", Some(_)) if self.open.len() < MAX_DEPTH => {
                let index = self.tree.append(self.parent(), Kind::Inline, [PLACEHOLDER]);
                self.open.push((index, None));
            }
            ("/$", Some((_, None))) => self.close_from(self.open.len() - 1),
            _ => {}
        }
    }

    fn close_from(&mut self, depth: usize) {
        for (index, _) in self.open.drain(depth.min(self.open.len())..) {
            self.tree.close(index);
        }
    }

    fn parent(&self) -> u32 {
        self.open.last().map_or(0, |(index, _)| *index)
    }
}

fn kind(element: &Element) -> Kind {
    let has = |key| attribute(element, key).is_some();
    match (element.name(), Kind::of(element.name())) {
        ("title", _) if element.name.ns != html5ever::ns!(html) => Kind::Unseen,
        ("template", _) if has("shadowrootmode") || has("shadowroot") => Kind::Inline,
        ("script", _) if attribute(element, "type").is_some_and(|media| media.starts_with("math/tex")) => Kind::Formula,
        (_, plain @ (Kind::Block | Kind::Inline)) => {
            attribute(element, "role").and_then(Kind::of_role).unwrap_or(plain)
        }
        (_, kind) => kind,
    }
}

/// Scripts and styles are most of many pages. A scrambled address has only a stand-in for its text.
fn shows_no_text(element: &Element) -> bool {
    match element.name() {
        "style" => true,
        "script" => kind(element) != Kind::Formula && attribute(element, "type") != Some("application/ld+json"),
        _ => attribute(element, "data-cfemail").and_then(unscramble).is_some(),
    }
}

/// scraper's own lookup interns the key, under a lock.
fn attribute<'a>(element: &'a Element, wanted: &str) -> Option<&'a str> {
    element.attrs().take(MAX_ATTRIBUTES).find(|(key, _)| *key == wanted).map(|(_, value)| value)
}

/// Reads the hex digits that a CDN makes of a mail address. Their first byte is the key, and changes with each request.
pub(crate) fn unscramble(digits: &str) -> Option<String> {
    let bytes = hex::decode(digits).ok()?;
    let (key, scrambled) = bytes.split_first()?;
    let plain: Vec<u8> = scrambled.iter().map(|byte| byte ^ key).collect();
    Some(visible(&String::from_utf8_lossy(&plain)).into_owned())
}

fn visible(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains('\0') || !text.contains(INVISIBLE) {
        text.into()
    } else {
        text.replace(INVISIBLE, "").into()
    }
}
