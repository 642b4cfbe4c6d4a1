//! Private keys and access tokens in a text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// What stands in a secret's place.
pub const REDACTED: &str = "[redacted]";

/// A key's first line has 64 characters, and follows the headers of an encrypted key. A manual's example is cut shorter.
/// The key reaches to its last line, or else as far as the base64 goes.
const PRIVATE_KEY: &str = r"(?sx)
    (?:-----)? BEGIN \x20 [A-Z0-9\x20]* PRIVATE \x20 KEY (?:\x20BLOCK)? -+ .{0,300}? [A-Za-z0-9+/]{64}
    (?: [^-]* ----- END \x20 [A-Z0-9\x20]+ -* | [A-Za-z0-9+/=]* (?: [^A-Za-z0-9]{1,8} n? [A-Za-z0-9+/=]{20,} )* )";

/// Markdown may have a backslash before each underscore. Where there is a group, only that is secret.
const TOKENS: [&str; 7] = [
    r"gh[opsru]\\?_[A-Za-z0-9]{36,}",
    r"github\\?_pat\\?_(?:[A-Za-z0-9]|\\?_){50,}",
    r"gl(?:pat|dt|rt|ptt|cbt|oas|soat|imt|agent)-(?:[A-Za-z0-9-]|\\?_){20,}(?:\.[a-z0-9]+)*",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?i:secret[\\_ -]{0,2}(?:access[\\_ -]{0,2})?key)[^A-Za-z0-9+/]{1,8}([A-Za-z0-9+/]{40})(?:[^A-Za-z0-9+/=]|$)",
    r"(?:xox[abeprs]|xapp)-[0-9]+-[A-Za-z0-9-]{10,}",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{30,})",
];

static KEY_PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(PRIVATE_KEY));
static TOKEN_PATTERNS: LazyLock<[Regex; TOKENS.len()]> = LazyLock::new(|| TOKENS.map(compile));

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
}

/// Finds a PEM or PGP key, also inside a string of JSON.
pub fn holds_private_key(text: &str) -> bool {
    text.contains("PRIVATE KEY") && KEY_PATTERN.is_match(text.as_bytes())
}

/// Where the keys and tokens are, in order and apart from each other.
pub fn secrets_in(text: &str) -> Vec<Range<usize>> {
    let patterns = TOKEN_PATTERNS.iter().chain(text.contains("PRIVATE KEY").then(|| &*KEY_PATTERN));
    let matches = patterns.flat_map(|pattern| pattern.captures_iter(text.as_bytes()));
    let mut places: Vec<_> = matches.filter_map(|found| Some(found.get(1).or(found.get(0))?.range())).collect();
    places.sort_by_key(|place| place.start);
    places.dedup_by(|place, before| {
        let overlaps = place.start < before.end;
        before.end = if overlaps { before.end.max(place.end) } else { before.end };
        overlaps
    });
    places
}

/// The text with [`REDACTED`] for each key and token.
pub fn without_secrets(text: &str) -> Cow<'_, str> {
    let places = secrets_in(text);
    if places.is_empty() {
        return text.into();
    }
    let mut kept = String::with_capacity(text.len());
    let mut from = 0;
    for place in places {
        kept.extend([&text[from..place.start], REDACTED]);
        from = place.end;
    }
    (kept + &text[from..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_of_a_known_shape_are_redacted_and_words_about_them_are_not() {
        let random = "a1B2".repeat(10);
        for token in [
            format!("ghp_{random}"),
            format!("ghs\\_{random}"),
            format!("github_pat_{random}_{random}"),
            format!("glpat-{random}.01.0a1b2c"),
            format!("AKIA{}", "A2".repeat(8)),
            format!("xoxb-12-34-{random}"),
        ] {
            assert_eq!(without_secrets(&format!("é `{token}`.")), "é `[redacted]`.");
        }
        assert_eq!(
            without_secrets(&format!("aws_secret_access_key = {random}\n")),
            "aws_secret_access_key = [redacted]\n"
        );
        let prose = "Tokens start with ghp_, glpat- or xoxb-your-token-here in ASIA.";
        assert_eq!(without_secrets(prose), prose);
    }

    #[test]
    fn a_whole_key_is_found_and_a_manuals_example_is_not() {
        let key = |body: &str| format!("-----BEGIN RSA PRIVATE KEY-----{body}");
        let line = "Ab+/".repeat(16);
        for body in [
            format!("\n{line}\n{line}\nAb==\n-----END RSA PRIVATE KEY-----"),
            format!("\nProc-Type: 4,ENCRYPTED\n\n{line}\nAb==\n-----END RSA PRIVATE KEY-----"),
            format!("\\n{line}\\n{line}"),
        ] {
            assert!(holds_private_key(&key(&body)));
            assert_eq!(without_secrets(&format!("Use {} here.", key(&body))), "Use [redacted] here.");
        }
        assert!(!holds_private_key(&key("\nMIIEow...\n")) && !holds_private_key(&key("")));
    }
}
