//! What stands under each heading, and where a link to it leads.

use std::collections::{HashMap, VecDeque};

use super::span::{Shape, Span};
use super::spoken::Spoken;
use crate::markdown::{Block, BlockKind};
use crate::text::{Anchor, Text};

/// Every chunk under a heading repeats it.
const MAX_HEADING_BYTES: usize = 300;

pub(super) struct Section<'a> {
    pub headings: Vec<&'a str>,
    /// Of the innermost heading that has one, after that heading's offset.
    pub fragment: Option<(usize, &'a str)>,
    /// The first starts with the section's heading, and with those above it that have no text of their own.
    pub spans: Vec<Span<'a>>,
}

struct Heading<'a> {
    level: usize,
    text: &'a str,
    fragment: Option<(usize, &'a str)>,
}

/// Together they cover the whole text.
pub(super) fn sections<'a>(text: &'a Text, blocks: &'a [Block], spoken: &Spoken) -> Vec<Section<'a>> {
    let shape = if blocks.is_empty() { Shape::Paragraphs } else { Shape::Blocks(blocks) };
    let whole = 0..text.markdown.len();
    let mut fragments = Fragments::new(&text.anchors);
    let mut path: Vec<Heading> = Vec::new();
    let mut sections = Vec::new();
    let mut spans: Vec<Span> = Vec::new();
    // Where the headings and the front matter start that still wait for text.
    let mut lead = None;
    for mut span in (Span { range: whole.clone(), body: whole, shape }).parts(&text.markdown, spoken) {
        if let Shape::Block(Block { kind: BlockKind::Heading { level, text }, .. }) = span.shape {
            if !spans.is_empty() {
                sections.push(section(&path, std::mem::take(&mut spans)));
            }
            path.retain(|outer| outer.level < *level);
            let fragment = fragments.take(text).map(|id| (span.body.start, id));
            path.push(Heading {
                level: *level,
                text: text[..text.floor_char_boundary(MAX_HEADING_BYTES)].trim(),
                fragment,
            });
            lead.get_or_insert(span.range.start);
        } else if let Shape::Block(Block { kind: BlockKind::FrontMatter, .. }) = span.shape
            && spans.is_empty()
        {
            lead.get_or_insert(span.range.start);
        } else {
            span.range.start = lead.take().unwrap_or(span.range.start);
            spans.push(span);
        }
    }
    let end = text.markdown.len();
    spans.extend(lead.map(|start| Span { range: start..end, body: start..end, shape: Shape::Lines }));
    sections.push(section(&path, spans));
    sections
}

fn section<'a>(path: &[Heading<'a>], spans: Vec<Span<'a>>) -> Section<'a> {
    Section {
        headings: path.iter().filter(|heading| !heading.text.is_empty()).map(|heading| heading.text).collect(),
        fragment: path.iter().rev().find_map(|heading| heading.fragment),
        spans,
    }
}

/// Pairs the Markdown's headings with the converter's, by their letters and digits and then by their order.
struct Fragments<'a>(HashMap<String, VecDeque<Option<&'a str>>>);

impl<'a> Fragments<'a> {
    fn new(anchors: &'a [Anchor]) -> Self {
        let mut by_text = HashMap::<_, VecDeque<_>>::new();
        for anchor in anchors {
            if let Anchor::Heading { text, id } = anchor {
                by_text.entry(letters(text)).or_default().push_back(id.as_deref());
            }
        }
        Self(by_text)
    }

    fn take(&mut self, heading: &str) -> Option<&'a str> {
        self.0.get_mut(&letters(heading))?.pop_front()?
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}
