//! Where one paragraph ends and the next begins. Distances are in ems.

use super::line::{Line, typical};
use super::page::Word;

/// How many lines on each side show a paragraph's width and leading.
const NEIGHBOURS: usize = 4;
const MAX_LEADING: f32 = 2.6;
/// Bold strokes are this much thicker than the same font's regular ones, or more.
const MIN_BOLD: f32 = 1.25;
const MIN_INDENT: f32 = 0.7;

/// The type in which most of something is set.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub size: f32,
    weight: f32,
}

impl Style {
    pub(super) fn of<'a>(words: impl Iterator<Item = &'a Word> + Clone) -> Self {
        let weight = typical(words.clone().filter(|word| word.text.contains(char::is_alphabetic)), |word| word.weight);
        Self { size: typical(words, |word| word.size), weight }
    }

    pub(super) fn has_size_of(self, other: Self) -> bool {
        (self.size - other.size).abs() < 0.07 * self.size
    }

    /// Whether nearly all of these words are bold beside this style.
    pub(super) fn finds_bold<'a>(self, words: impl Iterator<Item = &'a Word>) -> bool {
        let weights: Vec<f32> = words.map(|word| word.weight).filter(|weight| *weight > 0.0).collect();
        let bold = weights.iter().filter(|weight| **weight > MIN_BOLD * self.weight).count();
        self.weight > 0.0 && 5 * bold > 4 * weights.len()
    }
}

/// What a document is mostly like.
pub(super) struct Body {
    pub style: Style,
    /// Whether a typewriter's font marks code, which it does not where all is set in one.
    has_code: bool,
}

impl Body {
    pub(super) fn of<'a>(words: impl Iterator<Item = &'a Word> + Clone) -> Self {
        let long = words.clone().filter(|word| word.text.len() > 3 && word.text.is_ascii());
        let (typed, all) = long.fold((0, 0), |(typed, all), word| (typed + usize::from(word.pitch > 0), all + 1));
        Self { style: Style::of(words), has_code: 5 * typed < 4 * all }
    }

    pub(super) fn is_code(&self, line: &Line) -> bool {
        self.has_code && line.pitch().is_some()
    }

    pub(super) fn paragraphs<'a>(&self, lines: &'a [Line]) -> Vec<&'a [Line]> {
        let mut starts: Vec<usize> =
            (0..lines.len()).filter(|at| *at == 0 || self.starts_paragraph(lines, *at)).collect();
        starts.push(lines.len());
        starts.windows(2).map(|ends| &lines[ends[0]..ends[1]]).collect()
    }

    fn starts_paragraph(&self, lines: &[Line], at: usize) -> bool {
        let before = &lines[at - 1];
        let line = &lines[at];
        let gap = (line.baseline - before.baseline) / line.size;
        if self.is_code(before) && self.is_code(line) {
            return gap > MAX_LEADING;
        }
        let near = &lines[at.saturating_sub(NEIGHBOURS)..lines.len().min(at + NEIGHBOURS)];
        let is_alike = |other: &Line| (other.size - line.size).abs() < 0.07 * line.size;
        let gaps =
            near.windows(2).filter(|pair| pair.iter().all(is_alike)).map(|pair| pair[1].baseline - pair[0].baseline);
        let leading = gaps.map(|gap| gap / line.size).filter(|gap| *gap > 0.9).fold(MAX_LEADING, f32::min);
        let said = before.text();
        let says = line.text();
        let runs_on = !ends_sentence(&said) && says.starts_with(char::is_lowercase);
        let is_bold = |line: &Line| self.style.finds_bold(line.words.iter());
        let is_entry = said.contains(" …") || (before.has_far_ends() && said.ends_with(char::is_numeric) && !runs_on);
        if gap > (1.25 * leading).min(MAX_LEADING) || line.starts_with_bullet() || is_entry {
            return true;
        }

        let width = near.iter().filter(|other| is_alike(other)).map(|other| other.right).fold(before.right, f32::max);
        let first = &line.words[0];
        let first_width = if first.text.is_ascii() {
            first.right - first.left
        } else {
            (first.right - first.left).min(8.0 * line.size)
        };
        let is_short = before.right + first_width + line.size < width;
        let is_indented = line.left - before.left > MIN_INDENT * line.size
            && !before.starts_with_bullet()
            && !before.starts_with_label();
        if self.is_code(before) != self.is_code(line) {
            return is_short || is_indented;
        }
        let is_display = line.size > 1.1 * self.style.size || is_bold(line);
        // Only letters show their weight.
        let has_letters = [&said, &says].iter().all(|text| text.contains(char::is_alphabetic));
        let is_its_number = is_display && is_numeral(&said) && (0.8..1.2).contains(&(before.size / line.size));
        let changes_style = !is_its_number && (!is_alike(before) || (has_letters && is_bold(before) != is_bold(line)));
        match (runs_on, changes_style) {
            (true, _) => is_short && (changes_style || before.right + first_width + 3.0 * line.size < line.right),
            (false, true) => true,
            (false, false) if is_display => section_depth(&says).is_some(),
            (false, false) => is_short || (ends_sentence(&said) && (is_indented || line.starts_with_label())),
        }
    }
}

pub(super) fn ends_sentence(text: &str) -> bool {
    let is_trailer = |c: char| matches!(c, '"' | '”' | '’' | ')' | '⁰'..='⁹' | '¹' | '²' | '³');
    text.trim_end_matches(is_trailer).ends_with(['.', '!', '?', ':', '。', '：', '！', '？'])
}

/// Whether it is like `3.` or `IV.`
fn is_numeral(text: &str) -> bool {
    text.strip_suffix('.').is_some_and(|number| number.chars().all(|c| c.is_ascii_digit() || "IVX".contains(c)))
}

/// 2 for `3.1 Scope`.
pub(super) fn section_depth(text: &str) -> Option<usize> {
    let (number, title) = text.split_once(' ')?;
    let parts: Vec<&str> = number.trim_end_matches('.').split('.').collect();
    let is_appendix = parts.len() > 1 && parts[0].len() == 1 && parts[0].starts_with(char::is_uppercase);
    let is_number = parts[usize::from(is_appendix)..].iter().all(|part| part.len() <= 2 && part.parse::<u8>().is_ok());
    (is_number && title.starts_with(char::is_alphabetic)).then_some(parts.len())
}
