//! A hit as a person sees it: where it stands, and the few lines that have most of the query's words.

use std::collections::HashSet;
use std::ops::Range;

use pgtrawl_model::printable;
use pgtrawl_store::Hit;
use pulldown_cmark::{Event, Options, Parser, TagEnd};

/// In characters.
const LENGTH: usize = 280;
/// Of the text before the first word that is found.
const LEAD: usize = 60;
/// Bounds the work on a chunk that repeats a word without end.
const MAX_TRIED_STARTS: usize = 100;

#[derive(Debug)]
pub struct Span {
    pub text: String,
    /// Whether the query found it.
    pub is_marked: bool,
}

/// The document's title and the chunk's headings, such as "Backups › Restoring".
pub fn place(hit: &Hit) -> String {
    let title = if hit.title.is_empty() { &hit.chunk.url } else { &hit.title };
    let headings = hit.chunk.headings.iter().skip_while(|heading| title.contains(*heading));
    printable(&[title].into_iter().chain(headings).map(String::as_str).collect::<Vec<_>>().join(" › "))
}

/// Printable text without markup. `words` are in lower case.
pub fn passage(markdown: &str, words: &[String]) -> Vec<Span> {
    let text: Vec<char> = plain(markdown).chars().collect();
    let found = occurrences(&text, words);
    let words_from = |start: usize| {
        let within = found.iter().filter(|(at, _)| at.start >= start && at.end <= start + LENGTH - LEAD);
        within.map(|(_, word)| word).collect::<HashSet<_>>().len()
    };
    let starts = found.iter().take(MAX_TRIED_STARTS).map(|(at, _)| at.start);
    let first = starts.rev().max_by_key(|start| words_from(*start)).unwrap_or(0);
    let earliest = first.saturating_sub(LEAD).min(text.len().saturating_sub(LENGTH));
    let start = (earliest..first).find(|at| *at == 0 || text[at - 1] == ' ').unwrap_or(earliest);
    let latest = text.len().min(start + LENGTH);
    let ends_word = |at: &usize| text.get(*at).is_none_or(|next| *next == ' ');
    let end = (latest.saturating_sub(LEAD / 2).max(start)..=latest).rev().find(ends_word).unwrap_or(latest);

    let mut is_marked = vec![false; text.len()];
    found.into_iter().for_each(|(at, _)| is_marked[at].fill(true));
    let ellipsis = |is_cut: bool| is_cut.then_some(('…', false));
    let shown = (start..end).map(|at| (text[at], is_marked[at]));
    let characters: Vec<_> = ellipsis(start > 0).into_iter().chain(shown).chain(ellipsis(end < text.len())).collect();
    let span = |run: &[(char, bool)]| Span { text: run.iter().map(|(c, _)| c).collect(), is_marked: run[0].1 };
    characters.chunk_by(|a, b| a.1 == b.1).map(span).collect()
}

fn plain(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(piece) | Event::Code(piece) | Event::Html(piece) | Event::InlineHtml(piece) => text += &piece,
            Event::End(TagEnd::TableCell) => text += " | ",
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::End(_) | Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::Start(tag) if tag.to_end() == TagEnd::Item => text.push(' '),
            _ => {}
        }
    }
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Where each word stands, with its number, in the order of the text.
fn occurrences(text: &[char], words: &[String]) -> Vec<(Range<usize>, usize)> {
    let lower: Vec<char> = text.iter().map(|c| c.to_lowercase().next().unwrap_or(*c)).collect();
    // From Thai on come the scripts in which a word may begin anywhere.
    let is_spaced_letter = |c: &char| c.is_alphanumeric() && *c < '\u{e00}';
    let is_boundary =
        |at: usize| at == 0 || !lower.get(at - 1..=at).is_some_and(|pair| pair.iter().all(is_spaced_letter));
    let words: Vec<Vec<char>> = words.iter().map(|word| word.chars().collect()).collect();
    let mut found = Vec::new();
    for start in (0..lower.len()).filter(|at| is_boundary(*at)) {
        for (number, word) in words.iter().enumerate() {
            if lower[start..].starts_with(word) && is_boundary(start + word.len()) {
                found.push((start..start + word.len(), number));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(markdown: &str, words: &[&str]) -> String {
        let spans = passage(markdown, &words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>());
        spans.into_iter().map(|span| if span.is_marked { format!("<{}>", span.text) } else { span.text }).collect()
    }

    #[test]
    fn whole_words_are_marked_in_any_case_and_script_and_markup_goes() {
        assert_eq!(shown("## Tape\n\nA [TAPE](x), `tapes`\x1b.", &["tape"]), "<Tape> A <TAPE>, tapes\u{fffd}.");
        assert_eq!(shown("東京都に住む", &["東京", "京都"]), "<東京都>に住む");
        assert_eq!(shown("", &["a"]), "");
    }

    #[test]
    fn a_long_chunk_gives_the_part_that_has_most_of_the_words() {
        let filler = "and so on ".repeat(60);
        let passage = shown(&format!("tape tape {filler} restore a tape {filler}"), &["tape", "restore"]);
        assert!(
            passage.starts_with('…') && passage.ends_with('…') && passage.contains("<restore> a <tape>"),
            "{passage}"
        );
        assert!(passage.chars().count() <= LENGTH + 6);
    }
}
