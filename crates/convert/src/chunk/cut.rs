//! Where a section that is too long gets cut.
//!
//! Filling each chunk in turn would move every cut after an edit. Here each place between two spans has a rank that
//! comes from the text next to it, and what does not fit is cut at its highest rank. An edit changes no other place's
//! rank, so it reaches only the chunks around it.

use std::cmp::Reverse;
use std::ops::Range;

use pgtrawl_model::Key;

use super::span::{Frame, Shape, Span};
use super::tokens::{TokenCounter, TokenizerError};
use crate::markdown::BlockKind;

/// Anything shorter is taken for a label of what follows, such as a term or a signature.
const MAX_LABEL_BYTES: usize = 60;
/// Among more spans than this, the outer eighths are passed over, so that no order of ranks takes quadratic time.
const MAX_UNEVEN_SPANS: usize = 1024;

pub(super) struct Piece {
    /// Where it starts in the source.
    pub start: usize,
    pub text: String,
    pub tokens: usize,
}

pub(super) fn cut(
    source: &str,
    spans: &[Span],
    counter: &TokenCounter,
    max_tokens: usize,
) -> Result<Vec<Piece>, TokenizerError> {
    let mut cutter = Cutter { source, counter, max_tokens, pieces: Vec::new() };
    cutter.cut_spans(spans, None)?;
    Ok(cutter.pieces)
}

struct Cutter<'a> {
    source: &'a str,
    counter: &'a TokenCounter,
    max_tokens: usize,
    pieces: Vec<Piece>,
}

struct Ranked<'a> {
    span: &'a Span<'a>,
    /// Of a cut before it.
    rank: (bool, Key),
}

impl Cutter<'_> {
    fn cut_spans(&mut self, spans: &[Span], frame: Option<&Frame>) -> Result<(), TokenizerError> {
        let mut follows_label = false;
        let ranked = spans.iter().map(|span| {
            let text = self.source[span.body.clone()].trim();
            let rank = (!follows_label, Key::of(text));
            let leads_on = text.len() < MAX_LABEL_BYTES || text.ends_with(|c: char| c == ':' || c.is_lowercase());
            follows_label = leads_on && matches!(span.shape, Shape::Block(block) if block.kind == BlockKind::Prose);
            Ranked { span, rank }
        });
        self.cut_ranked(&ranked.collect::<Vec<_>>(), frame)
    }

    fn cut_ranked(&mut self, spans: &[Ranked], frame: Option<&Frame>) -> Result<(), TokenizerError> {
        let [first, rest @ ..] = spans else { return Ok(()) };
        let range = first.span.range.start..rest.last().unwrap_or(first).span.range.end;
        if self.keep_if_it_fits(range, frame)? {
            return Ok(());
        }
        let margin = if spans.len() > MAX_UNEVEN_SPANS { spans.len() / 8 } else { 0 };
        let places = margin + 1..spans.len() - margin;
        match places.max_by_key(|&at| (spans[at].rank, Reverse(at.abs_diff(spans.len() / 2)))) {
            Some(at) => self.cut_ranked(&spans[..at], frame).and_then(|()| self.cut_ranked(&spans[at..], frame)),
            None => self.cut_inside(first.span, frame),
        }
    }

    fn cut_inside(&mut self, span: &Span, frame: Option<&Frame>) -> Result<(), TokenizerError> {
        let Some(own) = span.frame(self.source) else { return self.cut_spans(&span.parts(self.source), frame) };
        // A fence or table that fits only without the heading before it stays whole.
        let (lead, block) = (span.range.start..span.body.start, span.body.start..span.range.end);
        if let Some(whole) = self.fitting(block, None)? {
            self.cut_spans(&[Span { range: lead.clone(), body: lead, shape: Shape::Lines }], None)?;
            self.pieces.push(whole);
            return Ok(());
        }
        let leaves_room =
            self.counter.count_up_to(&format!("{}{}", own.open, own.close), self.max_tokens / 2)?.is_some();
        self.cut_spans(&span.parts(self.source), leaves_room.then_some(&own))
    }

    fn keep_if_it_fits(&mut self, range: Range<usize>, frame: Option<&Frame>) -> Result<bool, TokenizerError> {
        if self.source[range.clone()].trim_start().is_empty() {
            return Ok(true);
        }
        let piece = self.fitting(range, frame)?;
        Ok(piece.map(|piece| self.pieces.push(piece)).is_some())
    }

    fn fitting(&self, range: Range<usize>, frame: Option<&Frame>) -> Result<Option<Piece>, TokenizerError> {
        let own = self.source[range.clone()].trim_start_matches(['\n', '\r']).trim_end();
        if own.len() > self.max_tokens * TokenCounter::MAX_BYTES_PER_TOKEN {
            return Ok(None);
        }
        let around = |at: usize| frame.filter(|frame| frame.inside.start < at && at < frame.inside.end);
        let open = around(range.start).map_or("", |frame| &frame.open);
        let text = [open, own, around(range.end).map_or("", |frame| &frame.close)].concat();
        // One character cannot be cut, whatever a tokenizer makes of it.
        let limit = if own.chars().nth(1).is_none() { usize::MAX } else { self.max_tokens };
        let tokens = self.counter.count_up_to(&text, limit)?;
        Ok(tokens.map(|tokens| Piece { start: range.start, text, tokens }))
    }
}
