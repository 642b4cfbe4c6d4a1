//! One line or cell, as it is typed, pasted or written in Markdown.

use pgtrawl_sources::{BadLine, Line, has_prefix, markdown_links, parse_line};

use super::doubt::Doubt;

/// What one source in a line comes to.
pub(super) struct Reading {
    pub(super) text: String,
    pub(super) meaning: Result<Line, BadLine>,
    pub(super) doubt: Option<Doubt>,
}

impl Reading {
    pub(super) fn bad(text: &str, fault: BadLine) -> Self {
        Self { text: text.to_owned(), meaning: Err(fault), doubt: None }
    }
}

/// None for a blank line, a comment or mere decoration, and several for a line of several Markdown links.
pub(super) fn read(text: &str) -> Vec<Reading> {
    let text = text.replace(is_invisible, "");
    let Some(plain) = plain(&text) else { return Vec::new() };
    if plain.meaning.is_ok() {
        return vec![plain];
    }
    let item = without_bullet(text.trim());
    if item.starts_with("```") || item.chars().all(|c| "-=*_|: ".contains(c)) {
        return Vec::new();
    }
    let links = markdown_links(item);
    if links.is_empty() {
        let unmarked = self::plain(&item.replace(['`', '"'], "")).filter(|reading| reading.meaning.is_ok());
        return unmarked.or_else(|| self::plain(item)).into_iter().collect();
    }
    let depth = item.rsplit_once(',').filter(|(link, digits)| {
        links.len() == 1 && link.trim_end().ends_with([')', '>']) && digits.trim().parse::<u32>().is_ok()
    });
    let read_link = |link: &String| match depth {
        // Without a scheme, a link is relative.
        _ if !link.contains("://") && !has_prefix(link) => Some(Reading::bad(link, BadLine::Words)),
        Some((_, digits)) => self::plain(&format!("{link},{digits}")),
        None => self::plain(link),
    };
    links.iter().filter_map(read_link).collect()
}

/// Reads a table's row as one line. A comma or a semicolon that stays in its address may have been meant to end a cell.
pub(super) fn read_row(row: &str) -> Vec<Reading> {
    let mut readings = read(row);
    for reading in &mut readings {
        if reading.meaning.as_ref().is_ok_and(|line| line.name.contains([',', ';'])) {
            reading.doubt.get_or_insert(Doubt::UnquotedSeparator);
        }
    }
    readings
}

fn plain(text: &str) -> Option<Reading> {
    let meaning = parse_line(text).transpose()?;
    Some(Reading {
        text: text.to_owned(),
        doubt: meaning.as_ref().ok().and_then(|line| Doubt::of(text, line)),
        meaning,
    })
}

/// Marks of direction and the like, which come along when an address is copied. Joiners are letters in some scripts.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

fn without_bullet(text: &str) -> &str {
    let is_marker = |word: &str| {
        let is_number = word.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
        is_number || ["-", "*", "+", "•", ">", "[x]", "[X]"].contains(&word)
    };
    let mut rest = text;
    while let Some(item) = (rest.strip_prefix("[ ] "))
        .or_else(|| rest.split_once(char::is_whitespace).filter(|(word, _)| is_marker(word)).map(|(_, item)| item))
    {
        rest = item.trim_start();
    }
    rest
}
