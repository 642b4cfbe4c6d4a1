//! Joining lines. The document's own words tell a hyphen that belongs to a word from one that only breaks it.

use std::collections::HashSet;

use super::line::is_unspaced;
use super::page::Word;

const HYPHENS: [char; 2] = ['-', '‐'];
/// Shorter words are also common syllables.
const MIN_PART_BYTES: usize = 4;

pub(super) struct Vocabulary(HashSet<String>);

impl Vocabulary {
    /// Leaves out the halves of broken words.
    pub(super) fn of<'a>(words: impl Iterator<Item = &'a Word>) -> Self {
        let mut follows_break = false;
        let whole =
            words.filter(|word| !std::mem::replace(&mut follows_break, word.text.ends_with(HYPHENS)) && !follows_break);
        Self(whole.map(|word| word.text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()).collect())
    }

    pub(super) fn append(&self, text: &mut String, line: &str) {
        let stem = text.strip_suffix(HYPHENS).filter(|stem| stem.ends_with(char::is_alphanumeric));
        if let Some(stem) = stem {
            let first = stem.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            let second = line.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            if self.is_one_word(first, second) {
                text.truncate(stem.len());
            }
        } else if !text.is_empty() && !is_unspaced(text, line) && !text.ends_with("://") {
            text.push(' ');
        }
        text.push_str(line);
    }

    pub(super) fn join(&self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let mut text = String::new();
        lines.into_iter().for_each(|line| self.append(&mut text, line.as_ref()));
        text
    }

    fn is_one_word(&self, first: &str, second: &str) -> bool {
        let has = |word: &str| self.0.contains(&word.to_lowercase());
        let is_compound = has(&format!("{first}-{second}"))
            || [first, second].iter().all(|part| part.len() >= MIN_PART_BYTES && has(part));
        let is_syllable = first.ends_with(char::is_lowercase) && second.starts_with(char::is_lowercase);
        !first.is_empty() && !second.is_empty() && (has(&format!("{first}{second}")) || (is_syllable && !is_compound))
    }
}
