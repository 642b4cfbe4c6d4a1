//! Where a section that is too long gets cut.
//!
//! Filling each chunk in turn would move every cut after an edit. Here each place between two spans has a rank that
//! comes from the text next to it. What does not fit is cut at its highest rank, and then neighbours that fit together
//! are joined again, at the lowest rank first. An edit changes no other place's rank, so it reaches only the chunks
//! around it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use pgtrawl_model::Key;

use super::links::Places;
use super::span::{Frame, Shape, Span};
use super::spoken::Spoken;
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
    pub embed_text: String,
    pub tokens: usize,
}

/// Cuts the sections of one text.
pub(super) struct Cutter<'a> {
    pub source: &'a str,
    pub spoken: &'a Spoken,
    pub places: &'a Places,
    pub counter: &'a TokenCounter,
    pub max_tokens: usize,
    /// What each piece's `embed_text` starts with.
    pub context: &'a str,
}

/// How good a place is for a cut. The fields are compared in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// A cut between blocks is better than one inside a block.
    depth: Reverse<usize>,
    keeps_label_with_text: bool,
    has_anchor: bool,
    hash: Key,
}

/// A part of the source that fits.
#[derive(Clone)]
struct Stretch {
    range: Range<usize>,
    /// The fence or table that it starts in, and the one that it ends in.
    opening: Option<Rc<Frame>>,
    closing: Option<Rc<Frame>>,
    tokens: usize,
}

/// A section, as far as it is cut.
#[derive(Default)]
struct Cuts {
    /// Each with the rank of the cut before it.
    stretches: Vec<(Option<Rank>, Stretch)>,
    /// Of the last cut that was made.
    rank: Option<Rank>,
}

impl Cuts {
    fn keep(&mut self, stretch: Stretch) {
        self.stretches.push((self.rank.take(), stretch));
    }
}

impl Cutter<'_> {
    pub(super) fn cut(&self, spans: &[Span]) -> Result<Vec<Piece>, TokenizerError> {
        let mut cuts = Cuts::default();
        self.cut_spans(spans, None, 0, &mut cuts)?;
        Ok(self.fill_up(cuts)?.iter().map(|stretch| self.piece(stretch)).collect())
    }

    fn cut_spans(
        &self,
        spans: &[Span],
        frame: Option<&Rc<Frame>>,
        depth: usize,
        cuts: &mut Cuts,
    ) -> Result<(), TokenizerError> {
        let mut follows_label = false;
        let ranked = spans.iter().map(|span| {
            let text = self.spoken.part(span.body.clone()).trim();
            let has_anchor = self.places.has_one_at(self.source, span.body.start);
            let rank =
                Rank { depth: Reverse(depth), keeps_label_with_text: !follows_label, has_anchor, hash: Key::of(text) };
            let leads_on = has_anchor && text.ends_with("**")
                || text.len() < MAX_LABEL_BYTES
                || text.ends_with(|c: char| c == ':' || c.is_lowercase());
            follows_label = leads_on && matches!(span.shape, Shape::Block(block) if block.kind == BlockKind::Prose);
            (rank, span)
        });
        self.cut_ranked(&ranked.collect::<Vec<_>>(), frame, cuts)
    }

    fn cut_ranked(
        &self,
        spans: &[(Rank, &Span)],
        frame: Option<&Rc<Frame>>,
        cuts: &mut Cuts,
    ) -> Result<(), TokenizerError> {
        let (Some((rank, first)), Some((_, last))) = (spans.first(), spans.last()) else { return Ok(()) };
        let range = first.range.start..last.range.end;
        if self.source[range.clone()].trim_start().is_empty() {
            return Ok(());
        }
        let around = |at: usize| frame.filter(|frame| frame.inside.start < at && at < frame.inside.end).cloned();
        if let Some(stretch) = self.fitting(range.clone(), around(range.start), around(range.end))? {
            cuts.keep(stretch);
            return Ok(());
        }
        let margin = if spans.len() > MAX_UNEVEN_SPANS { spans.len() / 8 } else { 0 };
        let places = margin + 1..spans.len() - margin;
        let Some(at) = places.max_by_key(|&at| (spans[at].0, Reverse(at.abs_diff(spans.len() / 2)))) else {
            return self.cut_inside(first, frame, rank.depth.0 + 1, cuts);
        };
        self.cut_ranked(&spans[..at], frame, cuts)?;
        cuts.rank = Some(spans[at].0);
        self.cut_ranked(&spans[at..], frame, cuts)
    }

    fn cut_inside(
        &self,
        span: &Span,
        frame: Option<&Rc<Frame>>,
        depth: usize,
        cuts: &mut Cuts,
    ) -> Result<(), TokenizerError> {
        let Some(own) = span.frame(self.source, self.spoken) else {
            return self.cut_spans(&span.parts(self.source, self.spoken), frame, depth, cuts);
        };
        // A fence or table that fits only without the heading before it stays whole.
        if let Some(whole) = self.fitting(span.body.start..span.range.end, None, None)? {
            let lead = span.range.start..span.body.start;
            self.cut_spans(&[Span { range: lead.clone(), body: lead, shape: Shape::Lines }], None, depth, cuts)?;
            cuts.keep(whole);
            return Ok(());
        }
        let empty = [self.context, &own.spoken_open, &own.close].concat();
        let leaves_room = self.counter.count_up_to(&empty, self.max_tokens * 3 / 4)?.is_some();
        self.cut_spans(&span.parts(self.source, self.spoken), leaves_room.then(|| Rc::new(own)).as_ref(), depth, cuts)
    }

    /// Joins neighbours, so that no two are left that would fit together.
    fn fill_up(&self, cuts: Cuts) -> Result<Vec<Stretch>, TokenizerError> {
        let (ranks, stretches): (Vec<_>, Vec<_>) = cuts.stretches.into_iter().unzip();
        let mut order: Vec<usize> = (1..stretches.len()).collect();
        order.sort_by_key(|at| ranks[*at]);
        // What is joined stands at the place of its first part.
        let mut joined: BTreeMap<usize, Stretch> = stretches.into_iter().enumerate().collect();
        for at in order {
            let Some((&start, before)) = joined.range(..at).next_back() else { continue };
            let after = &joined[&at];
            let range = before.range.start..after.range.end;
            if let Some(both) = self.fitting(range, before.opening.clone(), after.closing.clone())? {
                joined.insert(start, both);
                joined.remove(&at);
            }
        }
        Ok(joined.into_values().collect())
    }

    fn fitting(
        &self,
        range: Range<usize>,
        opening: Option<Rc<Frame>>,
        closing: Option<Rc<Frame>>,
    ) -> Result<Option<Stretch>, TokenizerError> {
        if trimmed(self.spoken.part(range.clone())).len() > self.max_tokens * TokenCounter::MAX_BYTES_PER_TOKEN {
            return Ok(None);
        }
        // One character cannot be cut, whatever a tokenizer makes of it.
        let limit =
            if trimmed(&self.source[range.clone()]).chars().nth(1).is_none() { usize::MAX } else { self.max_tokens };
        let stretch = Stretch { range, opening, closing, tokens: 0 };
        Ok(self.counter.count_up_to(&self.embed_text(&stretch), limit)?.map(|tokens| Stretch { tokens, ..stretch }))
    }

    fn embed_text(&self, stretch: &Stretch) -> String {
        let open = stretch.opening.as_ref().map_or("", |frame| &frame.spoken_open);
        let close = stretch.closing.as_ref().map_or("", |frame| &frame.close);
        [self.context, open, trimmed(self.spoken.part(stretch.range.clone())), close].concat()
    }

    fn piece(&self, stretch: &Stretch) -> Piece {
        let open = stretch.opening.as_ref().map_or("", |frame| &frame.open);
        let close = stretch.closing.as_ref().map_or("", |frame| &frame.close);
        let text = [open, trimmed(&self.source[stretch.range.clone()]), close].concat();
        Piece { start: stretch.range.start, text, embed_text: self.embed_text(stretch), tokens: stretch.tokens }
    }
}

/// The first line keeps its indentation.
fn trimmed(text: &str) -> &str {
    text.trim_start_matches(['\n', '\r']).trim_end()
}
