//! What a paragraph's neighbours say about whether it is a heading. Distances are in ems.

use super::line::Line;
use super::page::Word;
use super::paragraphs::{Style, ends_sentence};

/// In points from the top of the page. Running heads stand higher.
const MAX_HEAD_BASELINE: f32 = 56.0;
const MIN_HEAD_GAP: f32 = 2.5;
/// From a heading to its text, and from a line over a title to that title.
const MAX_TEXT_GAP: f32 = 3.5;
/// A title is this many times as large as the line that only leads up to it.
const MIN_TITLE_SCALE: f32 = 1.5;
/// A heading has no more words if nothing else marks it, and a line of prose has more.
pub(super) const MAX_PLAIN_WORDS: usize = 8;
/// Shorter words stay in lower case in a title.
const MIN_CAPITALISED_BYTES: usize = 5;

/// A paragraph, with those next to it on its page. Only these may be empty.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub before: &'a [Line],
    pub lines: &'a [Line],
    pub after: &'a [Line],
    /// Whether prose or a table follows soon.
    pub has_text: bool,
}

impl Setting<'_> {
    /// Whether it is a short line in title case, with room above it and a full paragraph close below.
    pub(super) fn is_set_off(self, text: &str) -> bool {
        let ([line], [first, second, ..]) = (self.lines, self.after) else { return false };
        let is_capitalised = |word: &Word| word.text.starts_with(char::is_uppercase);
        let is_title = line.words.len() <= MAX_PLAIN_WORDS
            && line.words.iter().all(|word| word.text.len() < MIN_CAPITALISED_BYTES || is_capitalised(word))
            && is_capitalised(&line.words[0])
            && line.segments().count() == 1
            && text.ends_with(char::is_alphabetic)
            && !text.contains([',', ':']);
        let opens_prose = first.words.len() > MAX_PLAIN_WORDS
            && is_capitalised(&first.words[0])
            && (line.left - second.left).abs() < line.size;
        let above = self.before.last().map_or(f32::MAX, |last| (line.baseline - last.baseline) / line.size);
        let is_nearer_to_it = self.gap().is_some_and(|gap| gap < MAX_TEXT_GAP && above > 1.2 * gap);
        is_title && opens_prose && is_nearer_to_it && !self.is_in_margin()
    }

    pub(super) fn is_running_head(self) -> bool {
        self.is_in_margin() && self.gap().is_some_and(|gap| gap > MIN_HEAD_GAP)
    }

    pub(super) fn leads_up_to_title(self) -> bool {
        self.gap().is_some_and(|gap| gap < MAX_TEXT_GAP && self.after[0].size > MIN_TITLE_SCALE * self.lines[0].size)
    }

    /// Whether it looks like the prose before it. Such prose is large where footnotes fill most of a file.
    pub(super) fn is_more_prose(self) -> bool {
        let [_, _, .., last] = self.before else { return false };
        let prose = Style::of(self.before.iter().flat_map(|line| &line.words));
        let words = self.lines.iter().flat_map(|line| &line.words);
        prose.has_size_of(Style::of(words.clone())) && !prose.finds_bold(words) && ends_sentence(&last.text())
    }

    fn is_in_margin(self) -> bool {
        self.before.is_empty() && self.lines.iter().all(|line| (0.0..MAX_HEAD_BASELINE).contains(&line.baseline))
    }

    /// To the next paragraph, if that stands lower.
    fn gap(self) -> Option<f32> {
        let last = self.lines.last()?;
        Some((self.after.first()?.baseline - last.baseline) / last.size).filter(|gap| *gap > 0.0)
    }
}
