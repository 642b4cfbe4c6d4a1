//! Words that share a baseline. Distances are in ems.

use unicode_bidi::{Level, ParagraphBidiInfo};

use super::page::{Word, is_right_to_left};

/// A superscript or subscript is nearer to the baseline than this.
const MAX_SHIFT: f32 = 0.5;
/// A wider gap divides the cells of a table. Figures have no spaces to stretch, so between them a narrower one does.
const MIN_GUTTER: f32 = 0.9;
const MIN_NUMBER_GUTTER: f32 = 0.45;
/// No space or tab within a phrase is as wide.
const MIN_FAR_GAP: f32 = 6.0;
/// Words that are nearer were drawn apart, but read as one.
const MAX_KERN: f32 = 0.04;
const CAPTIONS: [&str; 7] = ["table", "figure", "fig", "chart", "exhibit", "tab", "abbildung"];
const BULLETS: &str = "•◦▪▫■□●○‣⁃∙·►▶➢➤✓❖◆♦-–—*";

#[derive(Clone, Debug)]
pub(super) struct Line {
    /// From left to right, and never empty.
    pub words: Vec<Word>,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
}

/// From top to bottom.
pub(super) fn lines(mut words: Vec<Word>) -> Vec<Line> {
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut groups: Vec<Vec<Word>> = Vec::new();
    let mut baseline = f32::MIN;
    let mut size = 0.0_f32;
    for word in words {
        // An initial that is several lines high must not gather them all.
        let reach = MAX_SHIFT * word.size.max(size).min(1.5 * word.size.min(size));
        let joins = word.baseline - baseline < reach;
        if !joins || word.size > size {
            baseline = word.baseline;
            size = word.size;
        }
        match groups.last_mut().filter(|_| joins) {
            Some(group) => group.push(word),
            None => groups.push(vec![word]),
        }
    }
    groups.into_iter().map(Line::new).collect()
}

impl Line {
    fn new(mut words: Vec<Word>) -> Self {
        words.sort_by(|a, b| a.left.total_cmp(&b.left));
        let right = words.iter().map(|word| word.right).fold(f32::MIN, f32::max);
        let baseline = typical(&words, |word| word.baseline);
        let size = typical(&words, |word| word.size);
        Self { left: words[0].left, right, baseline, size, words }
    }

    /// The runs of words between wide gaps. A bullet stays with its item.
    pub(super) fn segments(&self) -> impl Iterator<Item = &[Word]> {
        self.segments_between(MIN_GUTTER)
    }

    pub(super) fn segments_between(&self, gutter: f32) -> impl Iterator<Item = &[Word]> {
        self.words.chunk_by(move |word, next| {
            let gutter = if word.is_number() && next.is_number() { MIN_NUMBER_GUTTER } else { gutter };
            next.left - word.right < gutter * self.size
                || (is_bullet(&word.text) && !next.is_number() && !word.is_number())
        })
    }

    pub(super) fn text(&self) -> String {
        text_of(&self.words)
    }

    /// The width of a character in points, if it is set in a typewriter's font.
    pub(super) fn pitch(&self) -> Option<f32> {
        let has_letters = |word: &&Word| word.text.bytes().filter(u8::is_ascii_alphabetic).count() > 2;
        let sample = self
            .words
            .iter()
            .find(has_letters)
            .or(self.words.iter().find(|word| word.pitch > 0 && !word.is_number()))?;
        let is_even = self.words.iter().all(|word| word.pitch.abs_diff(sample.pitch) <= 1);
        (is_even && (450..700).contains(&sample.pitch)).then(|| f32::from(sample.pitch) / 1000.0 * sample.size)
    }

    pub(super) fn starts_with_bullet(&self) -> bool {
        self.words.len() > 1 && is_bullet(&self.words[0].text)
    }

    /// Whether it has two parts, as a running head or an entry in a table of contents has.
    pub(super) fn has_far_ends(&self) -> bool {
        self.words.windows(2).any(|pair| pair[1].left - pair[0].right > MIN_FAR_GAP * self.size)
    }

    /// Whether it starts like `Table 3` or `Figure:`.
    pub(super) fn starts_caption(&self) -> bool {
        let text = self.text();
        let (name, rest) = text.split_at(text.find([' ', '.', ':']).unwrap_or_default());
        let number = rest.trim_start_matches([' ', '.']).split(' ').next().unwrap_or_default();
        CAPTIONS.contains(&&*name.to_lowercase()) && number.contains(|c: char| c.is_ascii_digit() || c == ':')
    }

    /// The y of the middle of its letters.
    pub(super) fn middle(&self) -> f32 {
        self.baseline - self.size / 3.0
    }

    /// Whether it starts like `3.`, `b)` or `[12]`.
    pub(super) fn starts_with_label(&self) -> bool {
        let label = self.words[0].text.trim_start_matches(['(', '[']).strip_suffix(['.', ')', ']']).unwrap_or_default();
        let is_label = label.parse::<u8>().is_ok() || (label.len() == 1 && label.starts_with(char::is_lowercase));
        self.words.len() > 1 && is_label
    }
}

/// The median over the characters of some words.
pub(super) fn typical<'a>(words: impl IntoIterator<Item = &'a Word>, measure: impl Fn(&Word) -> f32) -> f32 {
    let mut values: Vec<(f32, usize)> = words.into_iter().map(|word| (measure(word), word.text.len())).collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rest = values.iter().map(|(_, length)| length).sum::<usize>() / 2;
    let median = values.iter().find(|(_, length)| rest.checked_sub(*length).map(|less| rest = less).is_none());
    median.map_or(0.0, |(value, _)| *value)
}

/// Words of one line, in the order in which they are read, without the dots that lead the eye to a number.
pub(super) fn text_of(words: &[Word]) -> String {
    let mut text = String::new();
    for (at, word) in words.iter().enumerate() {
        let is_dot = |at: Option<usize>| at.and_then(|at| words.get(at)).is_some_and(|word| word.text == ".");
        if is_dot(Some(at)) && (is_dot(at.checked_sub(1)) || is_dot(Some(at + 1))) {
            if !text.ends_with('…') {
                text.push_str(" …");
            }
            continue;
        }
        if let Some(before) = at.checked_sub(1).map(|before| &words[before]) {
            let gap = (word.left - before.right) / word.size;
            let touches = gap.abs() < MAX_KERN && word.size != before.size;
            if !(touches || (gap < MAX_SHIFT && is_unspaced(&text, &word.text))) {
                text.push(' ');
            }
        }
        match word.text.split_once(".....") {
            Some((before, after)) => text.extend([before, " … ", after.trim_start_matches('.')]),
            None => text.push_str(&word.text),
        }
    }
    logical(text.trim())
}

/// Whether two pieces of text meet in a script that has no spaces.
pub(super) fn is_unspaced(before: &str, after: &str) -> bool {
    let is_cjk = |c: char| matches!(c, '\u{3000}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
    before.ends_with(is_cjk) && after.starts_with(is_cjk)
}

/// Symbol fonts keep their bullets among the characters for private use.
pub(super) fn is_bullet(word: &str) -> bool {
    word.parse().is_ok_and(|c: char| BULLETS.contains(c) || ('\u{f000}'..='\u{f0ff}').contains(&c))
}

/// Laying out a line that is already laid out restores its order.
fn logical(visual: &str) -> String {
    let backwards = visual.chars().filter(|c| is_right_to_left(*c)).count();
    if backwards == 0 {
        return visual.to_owned();
    }
    let is_mostly = 2 * backwards > visual.chars().filter(|c| c.is_alphabetic()).count();
    let level = if is_mostly { Level::rtl() } else { Level::ltr() };
    ParagraphBidiInfo::new(visual, Some(level)).reorder_line(0..visual.len()).into_owned()
}
