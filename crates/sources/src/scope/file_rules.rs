//! Applies a seed's globs to files, and tells `why` what became of one.

use crate::engine::visit::Visitor;
use crate::files::unescape;
use crate::{Exclusion, Note};

impl Visitor {
    /// A glob may spell a name as it is or as it is escaped.
    pub(crate) fn admits_file(&mut self, url: &str) -> bool {
        let filter = &self.source.filter;
        let is_admitted =
            filter.is_empty() || (!self.excludes_file(url) && (filter.admits(url) || filter.admits(&unescape(url))));
        if !is_admitted {
            self.exclude_file(url, Exclusion::Glob);
        }
        is_admitted
    }

    pub(crate) fn excludes_file(&self, url: &str) -> bool {
        self.source.filter.excludes(url) || self.source.filter.excludes(&unescape(url))
    }

    /// Notes the rule for each traced URL that is `url`, or lies under it.
    pub(crate) fn exclude_file(&mut self, url: &str, rule: Exclusion) {
        if self.is_tracing() {
            let traced = self.source.context.traced_under(url);
            self.step.notes.extend(traced.into_iter().map(|url| (url, Note::Excluded(rule.clone()))));
        }
    }
}
