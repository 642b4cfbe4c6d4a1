//! The grammar of one line of a source list.

use pgtrawl_model::{Target, printable};
use serde_json::Value;

use crate::kinds::address::{BadLine, web_url};
use crate::kinds::kind::{KindOptions, Registration};
use crate::kinds::{self, KINDS};

/// An understood line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its normal form, without the depth.
    pub name: String,
    pub target: Target,
    pub depth: Option<u32>,
}

impl Line {
    /// Its target, with those of the options that concern its kind.
    pub fn target_with(&self, options: &KindOptions) -> Target {
        kinds::of(&self.target)
            .and_then(|kind| (kind.configure)(&self.target, options).ok())
            .unwrap_or(self.target.clone())
    }

    /// The settings that its kind has, beside those of every source.
    pub fn setting_names(&self) -> &'static [&'static str] {
        kinds::of(&self.target).map(|kind| kind.settings).unwrap_or_default()
    }

    /// Checks the value of one of those. As for a flag, `true` may be in quotes.
    pub fn setting(&self, name: &str, value: Value) -> serde_json::Result<Value> {
        let fit = |value: Value| {
            let settings = [(name.to_owned(), value.clone())].into_iter().collect();
            let options = KindOptions { settings, ..KindOptions::default() };
            kinds::of(&self.target).map(|kind| (kind.configure)(&self.target, &options)).transpose().map(|_| value)
        };
        let lower_case = value.as_str().map(|text| text.trim().to_ascii_lowercase());
        let respelled = lower_case.map(|text| text.parse().map_or(Value::String(text), Value::Bool));
        fit(value).or_else(|error| respelled.and_then(|value| fit(value).ok()).ok_or(error))
    }

    /// The depth that holds in place of `--depth`, if its kind has one.
    pub fn default_depth(&self) -> Option<u32> {
        kinds::of(&self.target)?.depth
    }
}

/// Reads a line. A blank line or a comment is `None`.
pub fn parse_line(text: &str) -> Result<Option<Line>, BadLine> {
    let text = without_comment(text).trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
    if text.is_empty() {
        return Ok(None);
    }
    let (text, depth) = split_depth(text)?;
    let (name, target) = match prefixed(text) {
        Some((kind, rest)) => (kind.parse)(rest)?,
        None => {
            let url = web_url(text)?;
            (KINDS.iter().find(|kind| (kind.recognises)(&url)).ok_or(BadLine::Words)?.parse)(text)?
        }
    };
    Ok(Some(Line { name, target, depth }))
}

/// Whether `text` begins as only a line does, such as with `git-`.
pub fn has_prefix(text: &str) -> bool {
    prefixed(text).is_some()
}

/// The kind with the longest prefix that `text` has, and what follows it.
fn prefixed(text: &str) -> Option<(&'static Registration, &str)> {
    KINDS
        .iter()
        .filter_map(|kind| Some((kind, after(text, kind.prefix?).filter(|rest| (kind.owns)(rest))?)))
        .min_by_key(|(_, rest)| rest.len())
}

/// A line as it may be shown: printable, of bounded length, and without credentials.
pub fn redact(text: &str) -> String {
    let start = text.find("://").map_or(0, |at| at + 3);
    let text = match text[start..].rfind('@') {
        Some(at) => format!("{}***{}", &text[..start], &text[start + at..]),
        None => text.to_owned(),
    };
    printable(text.trim()).chars().take(200).collect()
}

fn without_comment(text: &str) -> &str {
    let opens = |at: &usize| text[..*at].chars().next_back().is_none_or(|c| c.is_whitespace() || c == '\u{feff}');
    text.match_indices('#').map(|(at, _)| at).find(opens).map_or(text, |at| &text[..at])
}

fn split_depth(text: &str) -> Result<(&str, Option<u32>), BadLine> {
    match text.rsplit_once(',').map(|(source, tail)| (source.trim_end(), tail.trim())) {
        Some((source, digits)) if !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()) => {
            Ok((source, Some(digits.parse().ok().filter(|depth| *depth > 0).ok_or(BadLine::Depth)?)))
        }
        _ => Ok((text, None)),
    }
}

fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len())
        .filter(|(head, _)| head.eq_ignore_ascii_case(prefix))
        .map(|(_, rest)| rest.trim())
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::BadUrl;

    use super::*;

    #[test]
    fn lines_read_alike_however_they_are_typed() {
        let cases = [
            (" \tHTTP://A.org/Docs  ", "http://a.org/Docs", None),
            ("example.org/docs", "https://example.org/docs", None),
            ("localhost:8080", "https://localhost:8080/", None),
            ("https://a.org/x,y", "https://a.org/x,y", None),
            ("https://a.org/x,y , 2  # the handbook, 3", "https://a.org/x,y", Some(2)),
            ("https://a.org/p#part", "https://a.org/p", None),
            ("https://a.org/user guide.pdf", "https://a.org/user%20guide.pdf", None),
            ("a.org/go?to=http://b.org", "https://a.org/go?to=http://b.org", None),
            ("SITEMAP-https://a.org/s.xml,2", "sitemap-https://a.org/s.xml", Some(2)),
            ("git-github.com/a/b/tree/v1/", "git-https://github.com/a/b/tree/v1", None),
            ("https://a.org/ELOGS/ops/page3?mode=full", "elog-https://a.org/ELOGS/ops/", None),
            ("elog-a.org:8080/ops", "elog-https://a.org:8080/ops/", None),
            ("https://a.org/elog/ops/17", "elog-https://a.org/elog/ops/17", None),
            ("https://a.org/elog/2024", "elog-https://a.org/elog/2024/", None),
            ("https://a.org/elog/manual.pdf", "https://a.org/elog/manual.pdf", None),
        ];
        for (text, name, depth) in cases {
            let line = parse_line(text).unwrap().unwrap();
            assert_eq!((line.name.as_str(), line.depth), (name, depth), "{text}");
        }
        assert_eq!(parse_line("  # only a remark"), Ok(None));
    }

    #[test]
    fn a_bad_line_says_what_is_wrong() {
        assert_eq!(parse_line("not a url"), Err(BadLine::Words));
        assert_eq!(parse_line("url"), Err(BadLine::Words));
        assert_eq!(parse_line("https://a.org/ https://b.org/"), Err(BadLine::Words));
        assert_eq!(parse_line("https://a.org/,0"), Err(BadLine::Depth));
        assert_eq!(parse_line("ftp://a.org/"), Err(BadUrl::Scheme("ftp".into()).into()));
        assert_eq!(parse_line("https://me:pw@a.org/"), Err(BadLine::Credentials));
    }

    #[test]
    fn a_shown_line_holds_no_password() {
        assert_eq!(redact("https://me:p/w@a.org/x"), "https://***@a.org/x");
    }
}
