//! Text that is safe in a terminal, a log and a Postgres `text` column.

use std::error::Error;

/// Replaces control characters and direction overrides, so that fetched text stays text.
pub fn printable(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| {
            if !steers(c) {
                c
            } else if c.is_whitespace() {
                ' '
            } else {
                '\u{fffd}'
            }
        })
        .collect()
}

/// An error's message followed by those of its causes, each said once.
pub fn causes(error: &dyn Error) -> String {
    let mut text = error.to_string();
    let mut source = error.source();
    while let Some(cause) = source {
        let message = cause.to_string();
        if !text.contains(&message) {
            text = format!("{text}: {message}");
        }
        source = cause.source();
    }
    printable(&text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn escape_sequences_and_nul_bytes_do_not_survive() {
        assert_eq!(super::printable("a\x1b[2J\0é\nb\u{202e}"), "a\u{fffd}[2J\u{fffd}é b\u{fffd}");
    }
}
