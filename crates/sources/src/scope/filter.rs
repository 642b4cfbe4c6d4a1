//! `--include` and `--exclude`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use globset::{Glob, GlobBuilder, GlobSet};
use pgtrawl_model::WebUrl;

use crate::files::unescape;

/// A glob that does not parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}; a glob looks like '*/docs/*' or '*.pdf'")]
pub struct BadGlob(#[from] globset::Error);

/// Checks a glob where a user gives it, so that every stored one compiles.
pub fn check_glob(pattern: &str) -> Result<(), BadGlob> {
    glob(pattern).map(drop)
}

fn glob(pattern: &str) -> Result<Glob, BadGlob> {
    Ok(GlobBuilder::new(pattern).backslash_escape(true).build()?)
}

/// Compiled globs take kilobytes, and most seeds of a run have the same ones.
#[derive(Default)]
pub(crate) struct Filters(Mutex<HashMap<[Vec<String>; 2], Arc<Filter>>>);

impl Filters {
    pub(crate) fn get(&self, include: &[String], exclude: &[String]) -> Arc<Filter> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let filter = known.entry([include.to_vec(), exclude.to_vec()]);
        Arc::clone(filter.or_insert_with(|| Arc::new(Filter::new(include, exclude))))
    }
}

pub(crate) struct Filter {
    include: Option<GlobSet>,
    exclude: Option<GlobSet>,
}

impl Filter {
    pub(crate) fn new(include: &[String], exclude: &[String]) -> Self {
        let compile = |patterns: &[String]| {
            let globs = patterns.iter().filter_map(|pattern| glob(pattern).ok());
            (!patterns.is_empty()).then(|| GlobSet::new(globs).unwrap_or_default())
        };
        Self { include: compile(include), exclude: compile(exclude) }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.include.is_none() && self.exclude.is_none()
    }

    pub(crate) fn admits(&self, url: &str) -> bool {
        self.include.as_ref().is_none_or(|globs| matches(globs, url)) && !self.excludes(url)
    }

    /// A glob may spell a name as it is on disk, or as it is in its URL.
    pub(crate) fn admits_either_spelling(&self, url: &str) -> bool {
        let name = unescape(url);
        !self.excludes(url) && !self.excludes(&name) && (self.admits(url) || self.admits(&name))
    }

    pub(crate) fn excludes(&self, url: &str) -> bool {
        self.exclude.as_ref().is_some_and(|globs| matches(globs, url))
    }
}

/// A glob covers the whole URL, or all of it from the path on.
fn matches(globs: &GlobSet, url: &str) -> bool {
    globs.is_match(url) || WebUrl::parse(url).is_ok_and(|url| globs.is_match(&url.as_str()[url.origin().len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_covers_the_whole_url_or_its_path_and_exclude_wins() {
        let filter = Filter::new(&["*/docs/*".into(), "/blog/*".into()], &["*.pdf".into()]);
        let admitted = ["docs/a/b", "blog/1?x", "x/blog/1", "docs/a.pdf", "about"]
            .map(|path| filter.admits(&format!("https://a.org/{path}")));
        assert_eq!(admitted, [true, true, false, false, false]);
        assert!(check_glob("[a").is_err());
    }
}
