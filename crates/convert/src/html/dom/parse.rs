//! Builds the tree from a standard tokenizer, adding the tags that HTML lets authors leave out.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{State, Tokenizer, naive_next_state};

use super::kind::Kind;
use super::tag::{Tag, visible_text};
use super::tree::{Node, Tree};

/// Deeper elements become siblings. This bounds both the search for an open element and the renderer's recursion.
pub(crate) const MAX_DEPTH: usize = 128;

/// Keeps every offset within a `u32`.
const MAX_PAGE_BYTES: usize = 1 << 28;

/// The element that is put around what React shows until a streamed part arrives. Comments mark it in the page.
pub(crate) const PLACEHOLDER: &str = "#placeholder";

/// `None` if the page is too large.
pub(crate) fn parse(html: &str) -> Option<Tree> {
    if html.len() > MAX_PAGE_BYTES {
        return None;
    }
    let mut builder = Builder { tree: Tree::new(), open: vec![0], floor: 1, skips_text: false };
    let mut tag = Tag::default();
    let mut is_in_tag = false;
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: html5gum::Span<()>| {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                tag.start(name);
                is_in_tag = true;
            }
            CallbackEvent::AttributeName { name } if is_in_tag => tag.add_key(name),
            CallbackEvent::AttributeValue { value } if is_in_tag => tag.set_value(value),
            CallbackEvent::CloseStartTag { self_closing } if is_in_tag => {
                is_in_tag = false;
                return builder.start_tag(&tag, self_closing);
            }
            CallbackEvent::EndTag { name } => builder.end_tag(&visible_text(name)),
            CallbackEvent::String { value } if !builder.skips_text => builder.text(&visible_text(value)),
            CallbackEvent::Comment { value } => builder.comment(value),
            _ => {}
        }
        None
    });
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
    /// Indices of the open elements, from the document down.
    open: Vec<u32>,
    /// How many of them stay open to the end: the document, then `html`, then `body`.
    floor: usize,
    /// Until the next tag.
    skips_text: bool,
}

const HTML_DEPTH: usize = 1;
const BODY_DEPTH: usize = 2;

impl Builder {
    /// Gives the tokenizer's next state after an element whose content is not markup.
    fn start_tag(&mut self, tag: &Tag, self_closing: bool) -> Option<State> {
        let name = tag.name();
        self.skips_text = false;
        match name {
            "html" => self.open_frame(HTML_DEPTH, tag.strings()),
            "body" => self.open_frame(BODY_DEPTH, tag.strings()),
            "head" | "colgroup" => {}
            "base" | "link" | "meta" | "noscript" | "script" | "style" | "template" | "title" => {
                self.open_frame(HTML_DEPTH, ["html"]);
                return self.element(tag, self_closing);
            }
            _ => {
                self.imply_body();
                return self.element(tag, self_closing);
            }
        }
        None
    }

    fn element(&mut self, tag: &Tag, self_closing: bool) -> Option<State> {
        let scrambled = tag.scrambled_text();
        let kind = match tag.kind() {
            Kind::Title if self.open.iter().any(|&open| self.tree.node(open).kind() == Kind::Unseen) => Kind::Unseen,
            Kind::Link if scrambled.is_some() => Kind::Inline,
            kind => kind,
        };
        self.close_implied_by(kind);
        self.close_from(MAX_DEPTH);
        if matches!(kind, Kind::Row | Kind::Cell) && self.current().kind() == Kind::Table {
            self.push(Kind::RowGroup, ["tbody"]);
        }
        if kind == Kind::Cell && self.current().kind() == Kind::RowGroup {
            self.push(Kind::Row, ["tr"]);
        }
        if self_closing || tag.is_void() {
            self.append(kind, tag.strings());
            return None;
        }
        self.push(kind, tag.strings());
        self.skips_text = scrambled.is_some() || tag.holds_a_program();
        if let Some(text) = scrambled {
            self.text(&text);
        }
        // This reader runs no scripts.
        naive_next_state(tag.name().as_bytes()).filter(|_| tag.name() != "noscript")
    }

    /// Opens `html` or `body`, unless it is open. Authors omit and repeat both.
    fn open_frame<'s>(&mut self, depth: usize, strings: impl IntoIterator<Item = &'s str>) {
        if self.floor < depth {
            self.open_frame(HTML_DEPTH, ["html"]);
        }
        if self.floor == depth {
            self.close_from(depth);
            self.push(Kind::Block, strings);
            self.floor += 1;
        }
    }

    fn imply_body(&mut self) {
        if self.open.len() <= BODY_DEPTH {
            self.open_frame(BODY_DEPTH, ["body"]);
        }
    }

    fn text(&mut self, text: &str) {
        if !text.trim_ascii_start().is_empty() {
            self.imply_body();
        } else if matches!(self.current().kind(), Kind::Table | Kind::RowGroup | Kind::Row) {
            return;
        }
        self.append(Kind::Text, [text]);
    }

    fn comment(&mut self, comment: &[u8]) {
        match comment {
            b"$?" if (BODY_DEPTH + 1..MAX_DEPTH).contains(&self.open.len()) => self.push(Kind::Inline, [PLACEHOLDER]),
            b"/$" if self.current().name() == PLACEHOLDER => self.close_from(self.open.len() - 1),
            _ => {}
        }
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
            RowGroup | Row | Cell => {
                for part in [Cell, Row, RowGroup] {
                    self.close_nearest(|open| open == part, |open| open == Table);
                    if part == new {
                        break;
                    }
                }
            }
            Heading(_) => self.close_nearest(Kind::is_heading, Kind::is_block),
            Link => self.close_nearest(|open| open == Link, Kind::is_block),
            _ => {}
        }
    }

    fn close_nearest(&mut self, wanted: impl Fn(Kind) -> bool, barrier: impl Fn(Kind) -> bool) {
        if let Some(depth) = self.find_open(|open| wanted(open.kind()), |open| barrier(open.kind())) {
            self.close_from(depth);
        }
    }

    fn end_tag(&mut self, name: &str) {
        self.skips_text = false;
        let kind = Kind::of(name);
        let wanted = |open: Node| open.name() == name || kind.is_heading() && open.kind().is_heading();
        let barrier = |open: Node| {
            open.name() == "noscript"
                || open.kind() == Kind::Table && name != "noscript"
                || open.kind() == Kind::List && kind == Kind::Item
        };
        let Some(depth) = self.find_open(wanted, barrier) else {
            if matches!(kind, Kind::Paragraph | Kind::Break) {
                self.append(kind, [name]);
            }
            return;
        };
        let crosses_a_block = self.open[depth..].iter().any(|&open| self.tree.node(open).kind().is_block());
        if crosses_a_block && !kind.is_block() && kind != Kind::Unseen && !name.contains('-') && name != "button" {
            // As in `<b><p>one</b> two</p>`. The block matters more, so the inline element gives up its meaning.
            self.tree.set_kind(self.open[depth], Kind::Misnested);
        } else {
            self.close_from(depth);
        }
    }

    /// The depth of the innermost wanted element inside the innermost barrier.
    fn find_open(&self, wanted: impl Fn(Node) -> bool, barrier: impl Fn(Node) -> bool) -> Option<usize> {
        let wanted = |open: Node| open.kind() != Kind::Misnested && wanted(open);
        let depth =
            self.open.iter().map(|&open| self.tree.node(open)).rposition(|open| wanted(open) || barrier(open))?;
        (depth >= self.floor && wanted(self.tree.node(self.open[depth]))).then_some(depth)
    }

    fn close_from(&mut self, depth: usize) {
        for open in self.open.drain(depth.min(self.open.len())..) {
            self.tree.close(open);
            let element = self.tree.node(open);
            if let (Kind::Block | Kind::Inline, Some(kind)) = (element.kind(), Kind::of_role(element.role())) {
                self.tree.set_kind(open, kind);
            }
        }
    }

    fn push<'s>(&mut self, kind: Kind, strings: impl IntoIterator<Item = &'s str>) {
        let element = self.append(kind, strings);
        self.open.push(element);
    }

    fn append<'s>(&mut self, kind: Kind, strings: impl IntoIterator<Item = &'s str>) -> u32 {
        self.tree.append(self.current().index() as u32, kind, strings)
    }

    fn current(&self) -> Node<'_> {
        self.tree.node(self.open.last().copied().unwrap_or_default())
    }
}
