//! html5ever's DOM, with three changes to the tokens that it is built from.
//!
//! `<script/>` is closed at once, as in XHTML, where a browser's rule would take the rest of the page for the script.
//! `noscript` is parsed as `applet`, which keeps its content to itself even in the head or with a paragraph left open. And
//! nesting is bounded, since the standard's algorithm takes quadratic time on it.

use std::cell::Cell;

use ego_tree::NodeId;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{TokenizerResult, local_name};
use scraper::{Html, HtmlTreeSink, Node};

/// With more elements open, a start tag counts only as the end of a line.
const MAX_OPEN_ELEMENTS: usize = 256;

const VOID: [&str; 15] = [
    "area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "param", "source", "track",
    "wbr",
];
/// Their content is no markup, so they open nothing further.
const RAW_TEXT: [&str; 4] = ["script", "style", "textarea", "title"];

pub(crate) fn parse(html: &str) -> Html {
    let builder = TreeBuilder::new(HtmlTreeSink::new(Html::new_document()), TreeBuilderOpts::default());
    let tokenizer = Tokenizer::new(Filter { builder, room: Cell::new(0) }, Default::default());
    let input = BufferQueue::default();
    input.push_back(html.into());
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    let mut page = tokenizer.sink.builder.sink.finish();
    for node in page.tree.values_mut() {
        if let Node::Element(element) = node
            && element.name.local == local_name!("applet")
        {
            element.name.local = local_name!("noscript");
        }
    }
    page
}

struct Filter {
    builder: TreeBuilder<NodeId, HtmlTreeSink>,
    /// How many more start tags may pass before the open elements are counted again.
    room: Cell<usize>,
}

impl Filter {
    fn has_room(&self) -> bool {
        if self.room.get() == 0 {
            let open = Counter::default();
            self.builder.trace_handles(&open);
            self.room.set(MAX_OPEN_ELEMENTS.saturating_sub(open.0.get()));
        }
        self.room.replace(self.room.get().saturating_sub(1)) > 0
    }
}

impl TokenSink for Filter {
    type Handle = NodeId;

    fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<NodeId> {
        if let Token::TagToken(tag) = &mut token
            && tag.name == local_name!("noscript")
        {
            tag.name = local_name!("applet");
        }
        let send = |tag| self.builder.process_token(Token::TagToken(tag), line);
        match token {
            Token::TagToken(tag) if tag.kind == TagKind::EndTag || VOID.contains(&&*tag.name) => send(tag),
            Token::TagToken(tag) if tag.self_closing => {
                let end = Tag { kind: TagKind::EndTag, self_closing: false, attrs: Vec::new(), ..tag.clone() };
                // What the start asks of the tokenizer is void, since the element has no content.
                let _ = send(Tag { self_closing: false, ..tag });
                send(end)
            }
            Token::TagToken(tag) if RAW_TEXT.contains(&&*tag.name) || self.has_room() => send(tag),
            Token::TagToken(tag) => send(Tag { name: local_name!("br"), attrs: Vec::new(), ..tag }),
            token => self.builder.process_token(token, line),
        }
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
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
