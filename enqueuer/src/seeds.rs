//! Gives each line its rules, and merges lines that name one source.

use std::collections::BTreeMap;
use std::sync::Arc;

use pgtrawl_model::{DepthRule, PageRules, Reach, Seed, TextRules};
use pgtrawl_sources::{KindOptions, Line};

use crate::{Origin, SourceLine};

/// A URL on the command line asks for a crawl, which follows every link down to this level; a line of a list names a document.
const ARGUMENT_DEPTH: u32 = 5;
const LIST_DEPTH: u32 = 1;

/// The rules that a run, or one source of it, may set.
#[derive(Clone, Debug)]
pub struct SeedRules {
    /// For crawls whose line has no depth.
    pub depth: Option<u32>,
    /// Documents for each seed.
    pub max_pages: u32,
    pub include: Arc<[String]>,
    pub exclude: Arc<[String]>,
    pub render: bool,
    pub pages: PageRules,
    pub max_stale_ms: Option<u64>,
    pub of_kind: KindOptions,
    pub text: TextRules,
}

/// The run's rules, and those of single sources.
#[derive(Clone, Debug)]
pub struct SeedDefaults {
    /// For every other source.
    pub all: SeedRules,
    /// By the normal form of the source's line.
    pub by_name: BTreeMap<String, SeedRules>,
    /// The depths of the sources that the lines are added to. A list's line that states none keeps its own.
    pub earlier_depths: BTreeMap<String, (u32, DepthRule)>,
}

impl SeedDefaults {
    /// The seed that one line stands for.
    pub fn seed(&self, origin: &Origin, line: &Line) -> Seed {
        let rules = self.by_name.get(&line.name).unwrap_or(&self.all).clone();
        let stated = line.depth.or(line.default_depth()).or(rules.depth);
        let earlier = self.earlier_depths.get(&line.name).filter(|_| *origin != Origin::Argument);
        let (depth, depth_rule) = match stated {
            None if let Some(earlier) = earlier => *earlier,
            _ if *origin != Origin::Argument || line.default_depth().is_some() => {
                (stated.unwrap_or(LIST_DEPTH), DepthRule::Listed)
            }
            Some(depth) => (depth, DepthRule::Stated),
            None => (ARGUMENT_DEPTH, DepthRule::Open),
        };
        Seed {
            name: line.name.clone(),
            target: line.target_with(&rules.of_kind),
            depth,
            depth_rule,
            max_pages: rules.max_pages,
            include: rules.include,
            exclude: rules.exclude,
            render: rules.render,
            pages: rules.pages,
            max_stale_ms: rules.max_stale_ms,
            reach: Reach::default(),
            text: rules.text,
        }
    }
}

/// The distinct seeds of the good lines, in bytewise order, which is their precedence.
///
/// Of two lines for one source the deeper stays: breadth first, it finds all that the other would.
pub fn seeds_of(lines: &[SourceLine], defaults: &SeedDefaults) -> Vec<Seed> {
    let seed = |line: &SourceLine| Some(defaults.seed(&line.origin, line.meaning.as_ref().ok()?));
    let mut seeds: Vec<Seed> = lines.iter().filter_map(seed).collect();
    let reach = |seed: &Seed| (seed.depth, seed.depth_rule == DepthRule::Open);
    seeds.sort_by(|a, b| a.name.cmp(&b.name).then(reach(b).cmp(&reach(a))));
    seeds.dedup_by(|later, earlier| later.name == earlier.name);
    seeds
}

#[cfg(test)]
mod tests {
    use super::*;

    fn depths(flag: Option<u32>, lines: &[(Origin, &str)]) -> Vec<u32> {
        let all = SeedRules {
            depth: flag,
            max_pages: 9,
            include: [].into(),
            exclude: [].into(),
            render: false,
            pages: PageRules::default(),
            max_stale_ms: None,
            of_kind: KindOptions::default(),
            text: TextRules::default(),
        };
        let line = |(origin, text): &(Origin, &str)| SourceLine {
            origin: origin.clone(),
            text: String::new(),
            doubt: None,
            meaning: pgtrawl_sources::parse_line(text).map(Option::unwrap),
        };
        let lines: Vec<SourceLine> = lines.iter().map(line).collect();
        seeds_of(&lines, &SeedDefaults { all, by_name: BTreeMap::new(), earlier_depths: BTreeMap::new() })
            .iter()
            .map(|seed| seed.depth)
            .collect()
    }

    #[test]
    fn a_lines_own_depth_beats_the_flag_which_beats_the_default() {
        let list = || Origin::List("a.list".into(), 1);
        let lines = [
            (Origin::Argument, "http://a/"),
            (list(), "http://b/"),
            (list(), "http://c/,2"),
            (list(), "sitemap-http://d/"),
        ];
        assert_eq!(depths(None, &lines), [5, 1, 2, 1]);
        assert_eq!(depths(Some(3), &lines), [3, 3, 2, 1]);
    }

    #[test]
    fn lines_for_one_source_merge_into_the_deepest() {
        let lines = ["http://a/,2", "HTTP://A:80/#top,4", "http://a,3"].map(|text| (Origin::Argument, text));
        assert_eq!(depths(None, &lines), [4]);
    }
}
