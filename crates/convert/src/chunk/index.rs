//! Tells a generated index from a page that has something to say.

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::markdown::parser;

const MIN_LINKS: usize = 100;
/// Outside links, a line has this many words if it is a sentence, and three times as many if it is prose without a stop.
const MIN_SENTENCE_WORDS: usize = 5;

/// Whether the page is a long list of links, without one sentence of its own. A lost instruction is worse than a kept menu.
pub(super) fn is_index(markdown: &str) -> bool {
    if markdown.matches("](").nth(MIN_LINKS - 1).is_none() {
        return false;
    }
    let mut open_links = 0;
    let mut linked_words = 0;
    let mut own_words = 0;
    let mut line = String::new();
    for event in parser(markdown) {
        match event {
            Event::Start(Tag::Link { .. }) => open_links += 1,
            Event::End(TagEnd::Link) => open_links -= 1,
            Event::Start(Tag::CodeBlock(_)) => return false,
            Event::Text(text) | Event::Code(text) if open_links > 0 => linked_words += words(&text),
            Event::Text(text) | Event::Code(text) => line.push_str(&text),
            Event::Start(Tag::List(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell | TagEnd::Heading(_)) => {
                let ends_sentence = line.trim_end().ends_with(['.', '!', '?', '。']);
                if words(&line) >= MIN_SENTENCE_WORDS * if ends_sentence { 1 } else { 3 } {
                    return false;
                }
                own_words += words(&line);
                line.clear();
            }
            _ => {}
        }
    }
    linked_words > 3 * own_words
}

/// Chinese and Japanese have no spaces, and about two characters to a word.
fn words(text: &str) -> usize {
    let unspaced = text.chars().filter(|c| ('\u{3040}'..='\u{9fff}').contains(c)).count();
    text.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() + unspaced / 2
}
