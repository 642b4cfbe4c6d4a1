//! A text without what says nothing to an embedding model: the targets of links, and the rule under a table's header.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use crate::markdown::parser;
use crate::text::Text;

pub(super) struct Spoken {
    text: String,
    /// What is left out of the source, in order, each with its place in `text`.
    gaps: Vec<(Range<usize>, usize)>,
}

impl Spoken {
    pub(super) fn of(source: &Text) -> Self {
        let mut spoken = Self { text: String::with_capacity(source.markdown.len()), gaps: Vec::new() };
        let mut from = 0;
        for gap in if source.is_plain { Vec::new() } else { unspoken(&source.markdown) } {
            if from <= gap.start && !gap.is_empty() {
                spoken.text.push_str(&source.markdown[from..gap.start]);
                from = gap.end;
                spoken.gaps.push((gap, spoken.text.len()));
            }
        }
        spoken.text.push_str(&source.markdown[from..]);
        spoken
    }

    /// What remains of a range of the source.
    pub(super) fn part(&self, range: Range<usize>) -> &str {
        &self.text[self.place_of(range.start)..self.place_of(range.end)]
    }

    fn place_of(&self, offset: usize) -> usize {
        let before = &self.gaps[..self.gaps.partition_point(|(gap, _)| gap.start < offset)];
        before.last().map_or(offset, |(gap, place)| place + offset.saturating_sub(gap.end))
    }
}

fn unspoken(markdown: &str) -> Vec<Range<usize>> {
    let parser = parser(markdown);
    let mut gaps: Vec<_> = parser.reference_definitions().iter().map(|(_, link)| link.span.clone()).collect();
    // For each open link, whether it has a label. One that shows its address is all text.
    let mut has_label = Vec::new();
    let mut label_end = 0;
    for (event, range) in parser.into_offset_iter() {
        match &event {
            Event::Start(Tag::Link { link_type, .. } | Tag::Image { link_type, .. }) => {
                let is_labelled = !matches!(link_type, LinkType::Autolink | LinkType::Email);
                let opener = if matches!(event, Event::Start(Tag::Image { .. })) { "![" } else { "[" };
                has_label.push(is_labelled);
                label_end = range.start + opener.len();
                gaps.extend(is_labelled.then_some(range.start..label_end));
                continue;
            }
            Event::End(TagEnd::Link | TagEnd::Image) if has_label.pop() == Some(true) => {
                gaps.push(label_end..range.end)
            }
            Event::Start(Tag::Table(_)) => {
                let mut line_ends = markdown[range.clone()].match_indices('\n').map(|(at, _)| range.start + at + 1);
                gaps.extend(line_ends.next().zip(line_ends.next()).map(|(start, end)| start..end));
            }
            _ => {}
        }
        label_end = range.end;
    }
    gaps.sort_by_key(|gap| gap.start);
    gaps
}
