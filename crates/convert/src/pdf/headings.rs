//! Which paragraphs are headings: those that the outline names, and short ones that are large, bold, numbered or
//! set off.

use std::collections::HashMap;

use super::file::Bookmark;
use super::paragraphs::{Body, Style, ends_sentence, section_depth};
use super::setting::{MAX_PLAIN_WORDS, Setting};

const MIN_LARGE: f32 = 1.12;
const MIN_BOLD_SIZE: f32 = 0.78;
const MIN_SIZE_WITH_STOP: f32 = 1.2;
const MIN_CHAPTER_SIZE: f32 = 0.97;
/// In ems, between a chapter's number and its title. A sentence that starts with a number has only a space.
const MIN_NUMBER_GAP: f32 = 0.8;
const MAX_CHARS: usize = 120;
/// Only a document's title is this much larger than its body, and may be this long.
const MIN_TITLE_SIZE: f32 = 1.4;
const MAX_TITLE_CHARS: usize = 350;
/// Running heads are no larger.
const MAX_HEAD_SIZE: f32 = 1.25;
const MAX_LEVEL: usize = 6;

pub(super) struct Headings<'a> {
    body: &'a Body,
    /// The level of each bookmark, by its letters.
    bookmarks: HashMap<String, usize>,
    /// Those under which the text now stands, outermost first.
    open: Vec<Rank>,
}

#[derive(Clone, Copy)]
struct Rank {
    style: Style,
    is_bold: bool,
    /// In the outline, or by its number.
    depth: Option<usize>,
}

impl<'a> Headings<'a> {
    pub(super) fn new(body: &'a Body, outline: &[Bookmark]) -> Self {
        let bookmarks = outline.iter().rev().map(|bookmark| (letters(&bookmark.title), bookmark.level)).collect();
        Self { body, bookmarks, open: Vec::new() }
    }

    /// From 1, if it is a heading. Call it for each paragraph in turn.
    pub(super) fn level(&mut self, setting: Setting, text: &str) -> Option<usize> {
        let rank = self.rank(setting, text)?;
        self.open.truncate(self.open.iter().take_while(|outer| outer.is_above(rank)).count());
        self.open.push(rank);
        Some(self.open.len().min(MAX_LEVEL))
    }

    fn rank(&self, setting: Setting, text: &str) -> Option<Rank> {
        let Setting { lines, has_text, .. } = setting;
        let words = lines.iter().flat_map(|line| &line.words);
        let style = Style::of(words.clone());
        let scale = style.size / self.body.style.size;
        let length = text.chars().count();
        let key = letters(text);
        let is_entry = text.contains('…') || lines[0].segments().skip(1).last().is_some_and(|last| last[0].is_number());
        if length > if scale > MIN_TITLE_SIZE { MAX_TITLE_CHARS } else { MAX_CHARS }
            || key.chars().count() < 2
            || is_entry
        {
            return None;
        }
        let is_bold = self.body.style.finds_bold(words);
        let number = section_depth(text);
        let bookmark = self.bookmarks.get(&key).copied();
        let is_code = scale <= MIN_LARGE && lines.iter().all(|line| self.body.is_code(line));
        let may_have_stop = scale > MIN_SIZE_WITH_STOP && lines.len() == 1 && has_text;
        let is_phrase = (may_have_stop || !text.ends_with('.')) && !text.starts_with(char::is_lowercase) && !is_code;
        let is_wordy = 2 * key.chars().count() > length && !text.ends_with([',', ';']);
        let is_prominent = scale > MIN_LARGE || (is_bold && scale > MIN_BOLD_SIZE);
        // A list's numbers have a stop, and a footnote is smaller.
        let is_chapter = number.is_some()
            && scale > MIN_CHAPTER_SIZE
            && matches!(&lines[0].words[..], [number, first, rest @ ..] if !number.text.ends_with('.')
                && first.left - number.right > MIN_NUMBER_GAP * first.size
                && first.text.starts_with(char::is_uppercase)
                && rest.len() < MAX_PLAIN_WORDS);
        let stands_out = scale > MIN_TITLE_SIZE
            || (is_prominent && (has_text || number.is_some()))
            || (has_text && (number > Some(1) || is_chapter) && lines.len() == 1 && !ends_sentence(text))
            || (scale > MIN_CHAPTER_SIZE && setting.is_set_off(text));
        let is_stray = lines[0].has_far_ends()
            || setting.leads_up_to_title()
            || (scale < MAX_HEAD_SIZE && (setting.is_running_head() || (scale > MIN_LARGE && setting.is_more_prose())));
        let is_bookmarked = bookmark.is_some() && (is_bold || scale > 1.05 || (has_text && is_phrase));
        let is_labelled = lines[0].starts_caption() || lines[0].starts_with_bullet();
        let is_heading = is_wordy && !is_labelled && (is_bookmarked || (stands_out && is_phrase && !is_stray));
        is_heading.then_some(Rank { style, is_bold, depth: number.or(bookmark) })
    }
}

impl Rank {
    fn is_above(self, other: Self) -> bool {
        match (self.depth, other.depth) {
            _ if !self.style.has_size_of(other.style) => self.style.size > other.style.size,
            (Some(own), Some(other)) if own != other => own < other,
            _ => self.is_bold && !other.is_bold,
        }
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}
