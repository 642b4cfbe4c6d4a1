//! Which paths of its site a caller's crawl takes.

use pgtrawl_model::{WebUrl, printable};
use regex::bytes::{RegexSet, RegexSetBuilder};
use serde::{Deserialize, Serialize};

/// Matching takes linear time, so only a pattern's compiled size needs a bound.
const MAX_COMPILED_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PathRules {
    /// If there are any, a path must hold a match of one of these regular expressions.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Match the whole URL in place of its path.
    pub on_full_url: bool,
    /// Otherwise only what is below the start.
    pub whole_site: bool,
    /// Segments of a path.
    pub max_depth: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}; write a regular expression without look-around, such as ^/blog/.*")]
pub struct BadPattern(String);

/// Checks patterns where a caller gives them, so that all that are stored compile.
pub fn check_patterns(patterns: &[String]) -> Result<(), BadPattern> {
    let one_line = |error: regex::Error| error.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    compile(patterns).map(drop).map_err(|error| BadPattern(printable(&one_line(error))))
}

/// A URL is ASCII, and Unicode's classes would only use up the bound.
fn compile(patterns: &[String]) -> Result<RegexSet, regex::Error> {
    RegexSetBuilder::new(patterns).unicode(false).size_limit(MAX_COMPILED_BYTES).build()
}

#[derive(Debug)]
pub(crate) struct Narrowing {
    include: Option<RegexSet>,
    exclude: RegexSet,
    on_full_url: bool,
    folder: String,
    max_depth: usize,
}

impl Narrowing {
    /// A start that redirects further into its folder keeps the folder. Otherwise the landing's counts.
    pub(crate) fn new(rules: &PathRules, start: &WebUrl, landed: &WebUrl) -> Self {
        let own = if rules.whole_site { "/".to_owned() } else { folder_of(start.path()) };
        Self {
            include: (!rules.include.is_empty()).then(|| compile(&rules.include).unwrap_or_default()),
            exclude: compile(&rules.exclude).unwrap_or_default(),
            on_full_url: rules.on_full_url,
            folder: if is_under(landed.path(), &own) { own } else { folder_of(landed.path()) },
            max_depth: rules.max_depth.map_or(usize::MAX, |depth| depth as usize),
        }
    }

    pub(crate) fn admits(&self, url: &WebUrl) -> bool {
        let depth = url.path().split('/').filter(|segment| !segment.is_empty()).count();
        is_under(url.path(), &self.folder) && depth <= self.max_depth && self.matches_patterns(url)
    }

    pub(crate) fn matches_patterns(&self, url: &WebUrl) -> bool {
        let text = if self.on_full_url { url.as_str() } else { url.path() }.as_bytes();
        self.include.as_ref().is_none_or(|patterns| patterns.is_match(text)) && !self.exclude.is_match(text)
    }
}

/// `/docs` and `/v1.2` are folders, and `/docs/index.html` is a file in one.
pub(crate) fn folder_of(path: &str) -> String {
    let (parent, name) = path.rsplit_once('/').unwrap_or_default();
    let is_extension = |text: &str| text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_file = name.rsplit_once('.').is_some_and(|(_, last)| is_extension(last));
    format!("{}/", if is_file || name.is_empty() { parent } else { path })
}

fn is_under(path: &str, folder: &str) -> bool {
    path.starts_with(folder) || folder.strip_suffix('/') == Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted<const N: usize>(rules: &PathRules, start: &str, landed: &str, paths: [&str; N]) -> [bool; N] {
        let url = |path: &str| WebUrl::parse(&format!("https://a.org{path}")).unwrap();
        paths.map(|path| Narrowing::new(rules, &url(start), &url(landed)).admits(&url(path)))
    }

    #[test]
    fn a_crawl_stays_below_its_start_however_that_is_written() {
        for (start, landed) in [
            ("/v1.2", "/v1.2"),
            ("/v1.2/", "/v1.2/intro/"),
            ("/v1.2/index.html", "/v1.2/index.html"),
            ("/latest", "/v1.2/"),
        ] {
            let verdicts = admitted(&PathRules::default(), start, landed, ["/v1.2/a", "/v1.2", "/v1.20/a", "/"]);
            assert_eq!(verdicts, [true, true, false, false], "{start}");
        }
    }

    #[test]
    fn patterns_search_the_path_unless_they_are_for_the_whole_url_and_exclude_wins() {
        let rules = PathRules { include: vec!["^/blog/".into()], exclude: vec!["draft".into()], ..Default::default() };
        let paths = ["/blog/1?draft", "/blog/draft-2", "/about"];
        assert_eq!(admitted(&rules, "/", "/", paths), [true, false, false]);
        let rules = PathRules { include: Vec::new(), on_full_url: true, ..rules };
        assert_eq!(admitted(&rules, "/", "/", paths), [false, false, true]);
    }

    #[test]
    fn a_glob_a_look_ahead_and_a_huge_pattern_are_refused() {
        for pattern in ["*.pdf", "^(?!/a)", "((a{999}){999}){999}"] {
            assert!(check_patterns(&[pattern.to_owned()]).is_err(), "{pattern}");
        }
    }
}
