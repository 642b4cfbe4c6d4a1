//! A stretch of text, and the next finer way to divide it: blocks, lines or sentences, words, and at last halves.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::spoken::Spoken;
use crate::markdown::{Block, BlockKind};

#[derive(Clone, Debug)]
pub(super) struct Span<'a> {
    /// All of its text.
    pub range: Range<usize>,
    /// The part that has its shape. What lies around that, such as a heading or a fence, stays with the nearest part.
    pub body: Range<usize>,
    pub shape: Shape<'a>,
}

/// What a span consists of.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shape<'a> {
    Blocks(&'a [Block]),
    Block(&'a Block),
    /// Plain text, in which only empty lines give structure.
    Paragraphs,
    Lines,
    Sentences,
    Words,
    Characters,
}

/// What lets a part of a fence or a table stand alone.
#[derive(Debug)]
pub(super) struct Frame {
    /// The code or the rows. A chunk that starts or ends inside gets `open` or `close`.
    pub inside: Range<usize>,
    pub open: String,
    /// `open`, as it is embedded.
    pub spoken_open: String,
    pub close: String,
}

impl<'a> Span<'a> {
    /// They cover the span. There is only one if this shape does not divide it, and that has a finer shape.
    pub(super) fn parts(&self, source: &str, spoken: &Spoken) -> Vec<Span<'a>> {
        let body = &source[self.body.clone()];
        let with = |shape, body| vec![Span { range: self.range.clone(), body, shape }];
        match self.shape {
            Shape::Blocks(blocks) => self.around(self.blocks_and_gaps(blocks, source)),
            Shape::Block(block) => match block.kind {
                BlockKind::Prose if !block.children.is_empty() => {
                    with(Shape::Blocks(&block.children), self.body.clone())
                }
                BlockKind::Prose | BlockKind::Heading { .. } => with(Shape::Sentences, self.body.clone()),
                BlockKind::FrontMatter | BlockKind::Lines | BlockKind::Fence | BlockKind::Table => {
                    with(Shape::Lines, self.frame(source, spoken).map_or(self.body.clone(), |frame| frame.inside))
                }
            },
            Shape::Paragraphs => self.divided(body.split_inclusive("\n\n"), Shape::Lines),
            Shape::Lines => self.divided(body.split_inclusive('\n'), Shape::Sentences),
            Shape::Sentences => self.divided(body.split_sentence_bounds(), Shape::Words),
            Shape::Words => self.divided(body.split_inclusive(char::is_whitespace), Shape::Characters),
            Shape::Characters => {
                let Range { start, end } = self.range;
                let middle = source.ceil_char_boundary(start + (end - start) / 2);
                let middle = if middle == end { source.floor_char_boundary(end - 1) } else { middle };
                let halves = [start..middle, middle..end].into_iter().filter(|half| !half.is_empty());
                halves.map(|half| Span { range: half.clone(), body: half, shape: Shape::Characters }).collect()
            }
        }
    }

    /// `None` unless it is a fence or a table.
    pub(super) fn frame(&self, source: &str, spoken: &Spoken) -> Option<Frame> {
        let Shape::Block(block) = self.shape else { return None };
        let text = source[self.body.clone()].trim_end();
        let Range { start, end } = self.body;
        let head_lines = match block.kind {
            BlockKind::Fence => 1,
            BlockKind::Table => 2,
            _ => return None,
        };
        let head = &text[..text.split_inclusive('\n').take(head_lines).map(str::len).sum()];
        if block.kind == BlockKind::Table {
            let spoken_open = spoken.part(start..start + head.len()).to_owned();
            return Some(Frame {
                inside: start + head.len()..end,
                open: head.to_owned(),
                spoken_open,
                close: String::new(),
            });
        }
        let (markers, opening) = head.split_at(head.find(['`', '~'])?);
        // The item that the fence is in began in an earlier chunk, but a quotation goes on.
        let indent: String = markers.chars().map(|c| if c == '>' { c } else { ' ' }).collect();
        let fence = &opening[..opening.len() - opening.trim_start_matches(['`', '~']).len()];
        let closing = text.rfind('\n').filter(|_| text.ends_with(fence)).map_or(end, |at| start + at + 1);
        let inside = start + head.len()..closing.max(start + head.len());
        let open = format!("{indent}{opening}");
        Some(Frame { inside, spoken_open: open.clone(), open, close: format!("\n{indent}{fence}") })
    }

    /// Between blocks lie the text of tight list items, rules and the definitions of links.
    fn blocks_and_gaps(&self, blocks: &'a [Block], source: &str) -> Vec<(Range<usize>, Shape<'a>)> {
        let gap = |gap: Range<usize>| {
            source[gap.clone()].contains(|c: char| !c.is_whitespace() && c != '>').then_some((gap, Shape::Sentences))
        };
        let mut bodies = Vec::new();
        let mut at = self.body.start;
        for (n, block) in blocks.iter().enumerate() {
            // A block can end inside the indentation of the next.
            let next = blocks.get(n + 1).map_or(self.body.end, |next| next.range.start.min(self.body.end));
            let start = block.range.start.clamp(at, self.body.end);
            let end = block.range.end.min(next).max(start);
            bodies.extend(gap(at..start));
            bodies.push((start..end, Shape::Block(block)));
            at = end;
        }
        bodies.extend(gap(at..self.body.end));
        bodies
    }

    fn divided<'t>(&self, pieces: impl Iterator<Item = &'t str>, shape: Shape<'a>) -> Vec<Span<'a>> {
        let mut at = self.body.start;
        let bodies = pieces.filter_map(|piece| {
            at += piece.len();
            (!piece.trim().is_empty()).then_some((at - piece.len()..at, shape))
        });
        self.around(bodies.collect())
    }

    /// Spans with these bodies, each reaching to the next.
    fn around(&self, bodies: Vec<(Range<usize>, Shape<'a>)>) -> Vec<Span<'a>> {
        let mut parts: Vec<Span> = Vec::with_capacity(bodies.len());
        for (body, shape) in bodies {
            let start = parts.last_mut().map_or(self.range.start, |before| {
                before.range.end = body.start;
                body.start
            });
            parts.push(Span { range: start..self.range.end, body, shape });
        }
        if parts.is_empty() {
            parts.push(Span { shape: Shape::Characters, ..self.clone() });
        }
        parts
    }
}
