//! The grammar of one line of a source list.

use pgtrawl_model::{BadUrl, SitemapBounds, Target, WebUrl, printable};
use url::Url;

use crate::{elog, git};

/// An understood line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its normal form, without the depth.
    pub name: String,
    pub target: Target,
    pub depth: Option<u32>,
}

/// Why a line is skipped.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadLine {
    #[error("{0}; write a line such as https://example.org/docs/")]
    Url(#[from] BadUrl),
    #[error("it is not a URL; write one source a line, a space as %20, and a remark after ' #'")]
    Words,
    #[error("it holds credentials, which would be stored; give them as a secret header in pgtrawl.toml instead")]
    Credentials,
    #[error("it holds credentials, which would be stored; set GIT_USERNAME and GIT_TOKEN instead")]
    GitCredentials,
    #[error("it names no repository; write git-https://host/group/name, git-git@host:group/name or git-/local/path")]
    Repository,
    #[error("what follows /tree/ is no branch or tag name; name one, or leave it out for the default branch")]
    Reference,
    #[error("its depth must be from 1, the page alone, to {}", u32::MAX)]
    Depth,
    #[error("{0} sources are not supported; remove the line, or list the pages themselves")]
    Unsupported(&'static str),
}

/// Reads a line. A blank line or a comment is `None`.
pub fn parse_line(text: &str) -> Result<Option<Line>, BadLine> {
    let text = without_comment(text).trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
    if text.is_empty() {
        return Ok(None);
    }
    let (text, depth) = split_depth(text)?;
    let (name, target) = if let Some(rest) = after(text, "sitemap-") {
        let url = web_url(rest)?;
        (format!("sitemap-{url}"), Target::Sitemap { url, bounds: SitemapBounds::default() })
    } else if let Some(rest) = after(text, "sso-") {
        let url = web_url(rest)?;
        (format!("sso-{url}"), Target::Sso { url })
    } else if let Some(rest) = after(text, "git-") {
        let repository = git::parse_address(rest)?;
        let tree = repository.reference.as_ref().map(|name| format!("/tree/{name}")).unwrap_or_default();
        (format!("git-{}{tree}", repository.remote), Target::Git(repository))
    } else if let Some(rest) = after(text, "elog-") {
        logbook(&web_url(rest)?)?
    } else if after(text, "indico-").is_some() {
        return Err(BadLine::Unsupported("Indico"));
    } else {
        let url = web_url(text)?;
        if elog::is_logbook(&url) { logbook(&url)? } else { (url.to_string(), Target::Crawl { url }) }
    };
    Ok(Some(Line { name, target, depth }))
}

fn logbook(url: &WebUrl) -> Result<(String, Target), BadLine> {
    let (url, entry) = elog::locate(url)?;
    Ok((format!("elog-{url}{}", entry.map(|id| id.to_string()).unwrap_or_default()), Target::Elog { url, entry }))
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

pub(crate) fn web_url(text: &str) -> Result<WebUrl, BadLine> {
    let is_scheme = |head: &str| head.bytes().all(|b| b.is_ascii_alphanumeric() || b"+-".contains(&b));
    let has_scheme = text.split_once("://").is_some_and(|(head, _)| is_scheme(head));
    // A space may be part of a file's name, but not of a host's, and not before a second URL.
    let host = text.split_once("://").filter(|_| has_scheme).map_or(text, |(_, rest)| rest).split('/').next();
    let later_words = || text.split_whitespace().skip(1);
    let is_name = |host: &str| has_scheme || host.contains(['.', ':']) || host == "localhost";
    if host.is_none_or(|host| host.contains(char::is_whitespace) || !is_name(host))
        || later_words().any(|word| word.contains("://"))
        || text.contains(char::is_control)
    {
        return Err(BadLine::Words);
    }
    let url =
        Url::parse(&if has_scheme { text.to_owned() } else { format!("https://{text}") }).map_err(BadUrl::from)?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(BadLine::Credentials);
    }
    if url.domain().is_some_and(|name| name.contains(|c: char| !(c.is_ascii_alphanumeric() || "-._".contains(c)))) {
        return Err(BadLine::Words);
    }
    Ok(url.try_into()?)
}

#[cfg(test)]
mod tests {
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
        assert_eq!(parse_line("indico-https://a.org/event/1"), Err(BadLine::Unsupported("Indico")));
    }

    #[test]
    fn a_shown_line_holds_no_password() {
        assert_eq!(redact("https://me:p/w@a.org/x"), "https://***@a.org/x");
    }
}
