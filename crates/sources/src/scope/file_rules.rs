//! Applies a seed's globs to files, and tells `why` what became of one.

use crate::engine::visit::Visitor;
use crate::files::{Skip, names_generated, unescape};
use crate::{Exclusion, Note};

impl Visitor {
    /// A glob may spell a name as it is or as it is escaped.
    pub(crate) fn admits_file(&mut self, url: &str) -> bool {
        let filter = &self.source.filter;
        let is_admitted = filter.is_empty() || filter.admits_either_spelling(url);
        if !is_admitted {
            self.exclude_file(url, Exclusion::Glob);
        }
        is_admitted
    }

    /// Leaves out a file that a tool wrote for another tool, unless it is asked for.
    pub(crate) fn leaves_out_generated(&mut self, url: &str, name: &str, is_minified: bool) -> bool {
        let is_left_out = (is_minified || names_generated(name)) && !self.asks_for(name);
        if is_left_out {
            self.exclude_file(url, Exclusion::File(Skip::Generated));
        }
        is_left_out
    }

    pub(crate) fn excludes_file(&self, url: &str) -> bool {
        self.source.filter.excludes(url) || self.source.filter.excludes(&unescape(url))
    }

    /// Whether an `--include` glob spells out a folder or a file that is usually left out, and so asks for it.
    pub(crate) fn asks_for(&self, name: &str) -> bool {
        const PLAIN_ENDINGS: [&str; 6] = ["", ".js", ".mjs", ".css", ".json", ".yaml"];
        let spells_it = |part: &str| {
            part.strip_prefix('*')
                .map_or(part == name, |ending| !PLAIN_ENDINGS.contains(&ending) && name.ends_with(ending))
        };
        self.source.seed.include.iter().flat_map(|glob| glob.split('/')).any(spells_it)
    }

    /// Counts `url` as left out, and notes the rule for each traced URL that is it or lies under it.
    pub(crate) fn exclude_file(&mut self, url: &str, rule: Exclusion) {
        if self.source.context.notes_omissions && !matches!(rule, Exclusion::Gone(_)) {
            self.step.omitted.push((url.to_owned(), rule.clone()));
        }
        if self.is_tracing() {
            let traced = self.source.context.traced_under(url);
            self.step.notes.extend(traced.into_iter().map(|url| (url, Note::Excluded(rule.clone()))));
        }
    }
}
