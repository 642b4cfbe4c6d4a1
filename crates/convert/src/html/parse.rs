//! Builds the tree from a standard tokenizer, closing the elements that HTML lets authors leave open.

use std::borrow::Cow;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{State, Tokenizer, naive_next_state};

use super::kind::Kind;
use super::tree::{Slot, Span, Tree};

/// Deeper elements become siblings. This bounds both the search for an open element and the renderer's recursion.
const MAX_DEPTH: usize = 128;

/// What is read of a start tag. Its attributes are looked at again for each of many descendants.
const MAX_ATTRIBUTES: u32 = 64;
const MAX_VALUE_BYTES: usize = 4096;

/// Keeps every offset within a `u32`.
const MAX_PAGE_BYTES: usize = 1 << 30;

/// `None` if the page is too large.
pub(super) fn parse(html: &str) -> Option<Tree> {
    if html.len() > MAX_PAGE_BYTES {
        return None;
    }
    let mut builder = Builder::new(html.len());
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: html5gum::Span<()>| builder.take(event));
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state);
    }
    drop(tokenizer);
    builder.close_from(0);
    Some(builder.tree)
}

struct Builder {
    tree: Tree,
    /// Indices of the open elements, from the root down.
    open: Vec<u32>,
    /// The start tag that is being read: its name and its first attribute.
    tag: Option<(Span, u32)>,
}

impl Builder {
    fn new(capacity: usize) -> Self {
        let root = Slot { kind: Kind::Block, string: Span::default(), attributes: Span::default(), parent: 0, end: 1 };
        let tree = Tree { slots: vec![root], attributes: Vec::new(), strings: String::with_capacity(capacity) };
        Self { tree, open: vec![0], tag: None }
    }

    /// Gives the tokenizer's next state after an element whose content is not markup.
    fn take(&mut self, event: CallbackEvent) -> Option<State> {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.tag = Some((self.store(name), self.tree.attributes.len() as u32));
            }
            CallbackEvent::AttributeName { name } if self.tag.is_some() => {
                let name = self.store(name);
                self.tree.attributes.push((name, Span::default()));
            }
            CallbackEvent::AttributeValue { value } if self.tag.is_some() && value.len() <= MAX_VALUE_BYTES => {
                self.tree.attributes.last_mut()?.1 = self.store(value);
            }
            CallbackEvent::CloseStartTag { self_closing } => return self.start_tag(self_closing),
            CallbackEvent::EndTag { name } => self.end_tag(&text_of(name)),
            CallbackEvent::String { value } => {
                let text = self.store(value);
                self.append(Kind::Text, text, Span::default());
            }
            _ => {}
        }
        None
    }

    fn start_tag(&mut self, self_closing: bool) -> Option<State> {
        let (string, first_attribute) = self.tag.take()?;
        let end = (self.tree.attributes.len() as u32).min(first_attribute + MAX_ATTRIBUTES);
        let attributes = Span { start: first_attribute, end };
        let name = self.tree.string(string);
        // Authors omit and repeat these, and they add nothing to the text.
        if matches!(name, "html" | "head" | "body" | "thead" | "tbody" | "tfoot" | "colgroup") {
            return None;
        }
        let (is_empty, state) = (self_closing || is_void(name), naive_next_state(name.as_bytes()));
        let kind = match Kind::of(name) {
            Kind::Title if self.open.iter().any(|&open| self.slot(open).kind == Kind::Unseen) => Kind::Unseen,
            kind => kind,
        };

        self.close_implied_by(kind);
        self.close_from(MAX_DEPTH);
        if kind == Kind::Cell && self.open.last().is_some_and(|&open| self.slot(open).kind == Kind::Table) {
            let row = self.append(Kind::Row, Span::default(), Span::default());
            self.open.push(row);
        }
        let element = self.append(kind, string, attributes);
        if is_empty {
            return None;
        }
        self.open.push(element);
        state
    }

    fn close_implied_by(&mut self, new: Kind) {
        use Kind::*;
        if new.is_block() {
            self.close_nearest(|open| open == Paragraph, |open| open.is_block() || open == Unseen);
        }
        match new {
            Item => self.close_nearest(|open| open == Item, |open| matches!(open, List | Table)),
            Term | Definition => {
                self.close_nearest(|open| matches!(open, Term | Definition), |open| matches!(open, Definitions | Table))
            }
            Row => {
                self.close_nearest(|open| open == Cell, |open| open == Table);
                self.close_nearest(|open| open == Row, |open| open == Table);
            }
            Cell => self.close_nearest(|open| open == Cell, |open| open == Table),
            Heading(_) => self.close_nearest(|open| matches!(open, Heading(_)), Kind::is_block),
            Link => self.close_nearest(|open| open == Link, Kind::is_block),
            _ => {}
        }
    }

    fn close_nearest(&mut self, wanted: impl Fn(Kind) -> bool, barrier: impl Fn(Kind) -> bool) {
        if let Some(depth) = self.find_open(|open| wanted(open.kind), barrier) {
            self.close_from(depth);
        }
    }

    fn end_tag(&mut self, name: &str) {
        let kind = Kind::of(name);
        let is_heading = |kind| matches!(kind, Kind::Heading(_));
        let wanted = |open: &Slot| self.tree.string(open.string) == name || is_heading(kind) && is_heading(open.kind);
        let barrier = |open| open == Kind::Table || kind == Kind::Item && open == Kind::List;
        let Some(depth) = self.find_open(wanted, barrier) else {
            if matches!(kind, Kind::Paragraph | Kind::Break) {
                self.append(kind, Span::default(), Span::default());
            }
            return;
        };
        let crosses_a_block = self.open[depth..].iter().any(|&open| self.slot(open).kind.is_block());
        if crosses_a_block && !kind.is_block() && kind != Kind::Unseen {
            // As in `<b><p>one</b> two</p>`. The block matters more, so the inline element gives up its meaning.
            let slot = &mut self.tree.slots[self.open[depth] as usize];
            (slot.kind, slot.string, slot.attributes) = (Kind::Inline, Span::default(), Span::default());
        } else {
            self.close_from(depth);
        }
    }

    /// The depth of the innermost wanted element inside the innermost barrier. The root is never wanted.
    fn find_open(&self, wanted: impl Fn(&Slot) -> bool, barrier: impl Fn(Kind) -> bool) -> Option<usize> {
        let depth = self.open.iter().rposition(|&open| wanted(self.slot(open)) || barrier(self.slot(open).kind))?;
        (depth > 0 && wanted(self.slot(self.open[depth]))).then_some(depth)
    }

    fn close_from(&mut self, depth: usize) {
        let end = self.tree.slots.len() as u32;
        for open in self.open.drain(depth.min(self.open.len())..) {
            self.tree.slots[open as usize].end = end;
        }
    }

    fn append(&mut self, kind: Kind, string: Span, attributes: Span) -> u32 {
        let index = self.tree.slots.len() as u32;
        let parent = self.open.last().copied().unwrap_or_default();
        self.tree.slots.push(Slot { kind, string, attributes, parent, end: index + 1 });
        index
    }

    fn store(&mut self, bytes: &[u8]) -> Span {
        let start = self.tree.strings.len() as u32;
        self.tree.strings.push_str(&text_of(bytes));
        Span { start, end: self.tree.strings.len() as u32 }
    }

    fn slot(&self, index: u32) -> &Slot {
        &self.tree.slots[index as usize]
    }
}

/// Without NULs, which browsers do not show and Postgres does not store.
fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if !bytes.contains(&0) => text.into(),
        _ => String::from_utf8_lossy(bytes).replace('\0', "").into(),
    }
}

fn is_void(name: &str) -> bool {
    matches!(name, "area" | "base" | "br" | "col" | "embed" | "frame" | "hr" | "img" | "input" | "link" | "meta")
        || matches!(name, "param" | "source" | "track" | "wbr")
}
