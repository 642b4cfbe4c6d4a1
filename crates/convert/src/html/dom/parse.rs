//! html5ever's DOM, with three changes to the tokens that it is built from.
//!
//! `<script/>` is closed at once, as in XHTML, where a browser's rule would take the rest of the page for the script.
//! `noscript` is parsed as `applet`, which keeps its content to itself even in the head or with a paragraph left open. And
//! nesting is bounded, since the standard's algorithm takes quadratic time on it.
//!
//! A node of this DOM takes over 100 bytes, so a huge page is handed over in parts.

use std::cell::{Cell, RefCell};

use ego_tree::NodeId;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, TokenizerResult, local_name};
use scraper::{Html, HtmlTreeSink, Node};

/// With more elements open, a start tag counts only as the end of a line.
const MAX_OPEN_ELEMENTS: usize = 256;

/// Few real pages have more.
const NODES_IN_A_PART: usize = 200_000;

const VOID: [&str; 15] = [
    "area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "param", "source", "track",
    "wbr",
];
/// Their content is no markup, so they open nothing further.
const RAW_TEXT: [&str; 4] = ["script", "style", "textarea", "title"];

/// A page, or as much of it as follows the part before.
pub(crate) struct Part {
    pub(crate) page: Html,
    /// It begins with copies of the elements that were open, each here with its id in that part and in this one.
    pub(crate) reopened: Vec<(NodeId, NodeId)>,
    /// The element in which the next part goes on.
    pub(crate) cut: Option<NodeId>,
}

type Builder = TreeBuilder<NodeId, HtmlTreeSink>;

pub(crate) fn parse(html: &str, each: &mut dyn FnMut(Part)) {
    let filter =
        Filter { builder: new_builder().into(), reopened: RefCell::default(), each: each.into(), room: Cell::new(0) };
    let tokenizer = Tokenizer::new(filter, Default::default());
    let input = BufferQueue::default();
    input.push_back(html.into());
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    let Filter { builder, reopened, each, .. } = tokenizer.sink;
    each.into_inner()(Part { page: finish(builder.into_inner()), reopened: reopened.into_inner(), cut: None });
}

fn new_builder() -> Builder {
    TreeBuilder::new(HtmlTreeSink::new(Html::new_document()), TreeBuilderOpts::default())
}

fn finish(builder: Builder) -> Html {
    let mut page = builder.sink.finish();
    for node in page.tree.values_mut() {
        if let Node::Element(element) = node
            && element.name.local == local_name!("applet")
        {
            element.name.local = local_name!("noscript");
        }
    }
    page
}

struct Filter<'a> {
    builder: RefCell<Builder>,
    reopened: RefCell<Vec<(NodeId, NodeId)>>,
    each: RefCell<&'a mut dyn FnMut(Part)>,
    /// How many more start tags may pass before the open elements are counted again.
    room: Cell<usize>,
}

impl Filter<'_> {
    fn open(&self, tag: Tag, line: u64) -> TokenSinkResult<NodeId> {
        let is_full = self.builder.borrow().sink.0.borrow().tree.values().len() >= NODES_IN_A_PART;
        let boundary = is_full.then(|| tag.clone());
        let result = self.builder.borrow().process_token(Token::TagToken(tag), line);
        if let (Some(tag), TokenSinkResult::Continue) = (boundary, &result) {
            self.cut_after(&tag, line);
        }
        result
    }

    /// Ends the part with the element that `tag` has just opened, unless that is not its last.
    fn cut_after(&self, tag: &Tag, line: u64) -> Option<()> {
        let next = new_builder();
        let mut reopened = Vec::new();
        {
            let builder = self.builder.borrow();
            let page = builder.sink.0.borrow();
            let last = page.tree.nodes().next_back()?;
            let open: Vec<_> = [last].into_iter().chain(last.ancestors()).collect();
            if last.value().as_element()?.name.local != tag.name
                || open.iter().any(|node| node.next_sibling().is_some())
            {
                return None;
            }
            for (id, element) in open.iter().rev().filter_map(|node| Some((node.id(), node.value().as_element()?))) {
                let attrs = element
                    .attrs
                    .iter()
                    .map(|(name, value)| Attribute { name: name.clone(), value: (&**value).into() });
                let start = Tag { name: element.name.local.clone(), attrs: attrs.collect(), ..tag.clone() };
                // None of them has raw text, so the tokenizer is asked for nothing.
                let _ = next.process_token(Token::TagToken(start), line);
                reopened.push((id, next.sink.0.borrow().tree.nodes().rfind(|node| node.value().is_element())?.id()));
            }
        }
        let cut = reopened.last().map(|(id, _)| *id);
        let part = Part { page: finish(self.builder.replace(next)), reopened: self.reopened.replace(reopened), cut };
        self.each.borrow_mut()(part);
        Some(())
    }

    fn has_room(&self) -> bool {
        if self.room.get() == 0 {
            let open = Counter::default();
            self.builder.borrow().trace_handles(&open);
            self.room.set(MAX_OPEN_ELEMENTS.saturating_sub(open.0.get()));
        }
        self.room.replace(self.room.get().saturating_sub(1)) > 0
    }
}

impl TokenSink for Filter<'_> {
    type Handle = NodeId;

    fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<NodeId> {
        if let Token::TagToken(tag) = &mut token
            && tag.name == local_name!("noscript")
        {
            tag.name = local_name!("applet");
        }
        let send = |tag| self.builder.borrow().process_token(Token::TagToken(tag), line);
        match token {
            Token::TagToken(tag) if tag.kind == TagKind::EndTag || VOID.contains(&&*tag.name) => send(tag),
            Token::TagToken(tag) if tag.self_closing => {
                let end = Tag { kind: TagKind::EndTag, self_closing: false, attrs: Vec::new(), ..tag.clone() };
                // What the start asks of the tokenizer is void, since the element has no content.
                let _ = send(Tag { self_closing: false, ..tag });
                send(end)
            }
            Token::TagToken(tag) if RAW_TEXT.contains(&&*tag.name) => send(tag),
            Token::TagToken(tag) if self.has_room() => self.open(tag, line),
            Token::TagToken(tag) => send(Tag { name: local_name!("br"), attrs: Vec::new(), ..tag }),
            token => self.builder.borrow().process_token(token, line),
        }
    }

    fn end(&self) {
        self.builder.borrow().end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.borrow().adjusted_current_node_present_but_not_in_html_namespace()
    }
}

#[derive(Default)]
struct Counter(Cell<usize>);

impl Tracer for Counter {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.update(|count| count + 1);
    }
}
