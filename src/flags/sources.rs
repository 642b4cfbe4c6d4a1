//! The sources, and the rules that shape their document set.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::sync::OnceLock;
use std::time::Duration;

use clap::{Args, FromArgMatches};
use pgtrawl_enqueuer::{SeedDefaults, SeedRules, SourceLine, locate, read_sources, seeds_of};
use pgtrawl_model::{DepthRule, InputFile, Labels, Limits, Rules, RunConfig, Seed, SitemapBounds, TextRules};
use pgtrawl_pipeline::humanize::count;
use pgtrawl_settings::{SettingsFile, units};
use pgtrawl_sources::KindOptions;
use pgtrawl_store::ScheduledSources;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ocr::OcrFlags;
use super::pages::PageFlags;
use crate::exit::Error;
use crate::{console, input_files};

#[derive(Debug, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Sources")]
pub(crate) struct SourceFlags {
    /// A URL (also after sitemap-, git-, sso-, elog-, indico-, redmine-, jira-, confluence-, issues- or json-), dir-PATH, s3://BUCKET/PREFIX, a list file of such lines, or - for standard input
    #[arg(value_name = "SOURCE", required = true)]
    #[serde(skip)]
    sources: Vec<OsString>,
    /// Levels to crawl, the seed being 1; a line's own ",N" beats it [default: 1 for a line of a list; for a URL 5, and deeper while pages have text of their own]
    #[arg(long, value_name = "N", value_parser = units::positive)]
    depth: Option<u32>,
    /// Documents for each seed
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = units::positive)]
    max_pages: u32,
    /// Request only URLs that match, such as '*/docs/*'; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = units::glob)]
    include: Vec<String>,
    /// Request no URL that matches; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = units::glob)]
    exclude: Vec<String>,
    /// Store pages as a browser shows them after their scripts have run
    #[arg(long)]
    render: bool,
    /// Take only what matches as a page's content, such as 'div.article'; may be repeated
    #[arg(long, value_name = "CSS", value_parser = units::selector)]
    select: Vec<String>,
    /// Leave what matches out of a page's text; may be repeated
    #[arg(long, value_name = "CSS", value_parser = units::selector)]
    remove: Vec<String>,
    /// A host beside its own whose pages a sitemap may list; may be repeated
    #[arg(long, value_name = "HOST", value_parser = units::host)]
    allowed_host: Vec<String>,
    /// Take a sitemap with fewer pages to be broken
    #[arg(long, value_name = "N", default_value_t = SitemapBounds::default().min_pages)]
    sitemap_min_pages: u32,
    /// Take a sitemap with more pages to be broken
    #[arg(long, value_name = "N", value_parser = units::positive)]
    sitemap_max_pages: Option<u32>,
    /// Its first token picks the robots.txt group
    #[arg(long, value_name = "TEXT", default_value_t = Rules::default().user_agent, value_parser = units::label)]
    user_agent: String,
    /// Let seeds on public addresses lead to private, loopback and link-local ones
    #[arg(long)]
    allow_private: bool,
    /// Show how each line is understood, and fetch nothing
    #[arg(long)]
    #[serde(skip)]
    pub(crate) dry_run: bool,
    /// How long a page or a source must look like an outage before that is believed; 0 believes at once
    #[arg(long, value_name = "TIME", default_value = "3d", value_parser = units::duration)]
    grace: Duration,
    /// Remove a document whose page has failed for this long [default: never]
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    max_stale: Option<Duration>,
    #[command(flatten)]
    #[serde(flatten)]
    pages: PageFlags,
    #[command(flatten)]
    #[serde(flatten)]
    ocr: OcrFlags,
    /// The lines that [`Self::seeds`] could not read.
    #[arg(skip)]
    #[serde(skip)]
    skipped: OnceLock<BTreeSet<String>>,
    /// The lists that it read.
    #[arg(skip)]
    #[serde(skip)]
    lists: OnceLock<Vec<InputFile>>,
    /// The sources that these are added to, with their depths.
    #[arg(skip)]
    #[serde(skip)]
    scheduled: BTreeMap<String, (u32, DepthRule)>,
}

impl SourceFlags {
    /// For a command whose sources are optional.
    pub(crate) fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// The flags that differ from their defaults. A schedule stores them for the sources that are added later.
    pub(crate) fn chosen(&self) -> Map<String, Value> {
        let matches = Self::augment_args(clap::Command::new("pgtrawl")).get_matches_from(["pgtrawl", "-"]);
        let defaults = Self::from_arg_matches(&matches).expect("the flags have just been parsed").values();
        self.values().into_iter().filter(|(name, value)| defaults.get(name) != Some(value)).collect()
    }

    /// For sources that join a schedule. Its flags hold wherever these are at their defaults.
    pub(crate) fn beside(self, stored: &ScheduledSources) -> Result<Self, Error> {
        let values = self.values().into_iter().chain(stored.source_flags.clone()).chain(self.chosen());
        let merged = serde_json::from_value(values.collect()).map_err(|error| {
            Error::Failed(format!("the schedule's flags cannot be read ({error}); store it again without --add"))
        })?;
        let scheduled = stored.seeds.iter().map(|seed| (seed.name.clone(), (seed.depth, seed.depth_rule))).collect();
        Ok(Self { sources: self.sources, dry_run: self.dry_run, scheduled, ..merged })
    }

    fn values(&self) -> Map<String, Value> {
        serde_json::json!(self).as_object().cloned().unwrap_or_default()
    }

    /// The distinct seeds. Bad lines are named and skipped.
    pub(crate) async fn seeds(&self, file: &SettingsFile) -> Result<Vec<Seed>, Error> {
        self.seeds_in(&self.lines(file)?, file).await
    }

    pub(crate) fn lines(&self, file: &SettingsFile) -> Result<Vec<SourceLine>, Error> {
        let lines = read_sources(&self.sources)?;
        self.warn_of_doubts(&lines, file);
        Ok(lines)
    }

    pub(crate) async fn seeds_in(&self, lines: &[SourceLine], file: &SettingsFile) -> Result<Vec<Seed>, Error> {
        for SourceLine { origin, text, meaning, .. } in lines {
            if let Err(fault) = meaning {
                console::tell(format_args!("warning: {origin}: skipped '{text}': {fault}"));
            }
        }
        let has_bad_line = lines.iter().any(|line| line.meaning.is_err());
        file.check_labels(&self.names(lines), has_bad_line).map_err(|error| Error::Usage(error.to_string()))?;
        self.skipped
            .get_or_init(|| lines.iter().filter(|line| line.meaning.is_err()).map(|line| line.text.clone()).collect());
        self.lists.get_or_init(|| input_files::lists_of(lines));
        let mut seeds = seeds_of(lines, &self.defaults(file));
        if seeds.is_empty() {
            return Err(no_usable_source());
        }
        locate(&mut seeds).await;
        Ok(seeds)
    }

    pub(crate) fn config(&self, file: &SettingsFile, seeds: &[Seed], limits: Limits) -> RunConfig {
        let rules = Rules {
            user_agent: self.user_agent.clone(),
            allow_private: self.allow_private,
            hosts: file.host_rules.clone(),
            sole_git_host: pgtrawl_sources::sole_git_host(seeds),
            grace_ms: millis(self.grace),
            skipped_lines: self.skipped.get().cloned().unwrap_or_default(),
            input_files: self
                .lists
                .get()
                .into_iter()
                .flatten()
                .cloned()
                .chain(input_files::settings_at(file.path()))
                .collect(),
            believes_removals: false,
            refreshed: Default::default(),
            github_origin: None,
            plain_http_hosts: seeds
                .iter()
                .filter_map(|seed| pgtrawl_sources::profile_of(seed).plain_http_host())
                .collect(),
        };
        RunConfig { rules, limits }
    }

    /// Does what `--dry-run` says.
    pub(crate) fn explain(&self, file: &SettingsFile) -> Result<(), Error> {
        let lines = self.lines(file)?;
        let defaults = self.defaults(file);
        for SourceLine { origin, text, meaning, .. } in &lines {
            match meaning {
                Ok(line) => console::say(format_args!("{origin}: {}", describe(&defaults.seed(origin, line))))?,
                Err(fault) => console::say(format_args!("{origin}: skipped '{text}': {fault}"))?,
            }
        }
        let seeds = seeds_of(&lines, &defaults).len() as u64;
        console::say(format_args!("{} from {}", count(seeds, "distinct seed"), count(lines.len() as u64, "line")))?;
        if seeds == 0 { Err(no_usable_source()) } else { Ok(()) }
    }

    /// Names what can be read, but is unlikely to be meant.
    fn warn_of_doubts(&self, lines: &[SourceLine], file: &SettingsFile) {
        let warn = |warning: &dyn std::fmt::Display| console::tell(format_args!("warning: {warning}"));
        for line in lines {
            if let (Ok(read), Some(doubt)) = (&line.meaning, line.doubt) {
                warn(&format_args!(
                    "{}: read '{}' as {}: {doubt}",
                    line.origin,
                    line.text,
                    pgtrawl_model::printable(&read.name)
                ));
            }
        }
        file.idle_sections(&self.names(lines)).iter().for_each(|warning| warn(warning));
        let own_globs = file.sources.values().flat_map(|own| own.exclude.iter().chain(&own.include).flatten());
        if self.exclude.iter().chain(&self.include).chain(own_globs).any(|glob| glob == "*?*") {
            warn(&r"the glob *?* matches every URL, since ? is any character; for those with a query, write '*\?*'");
        }
    }

    /// Of all the sources that the settings file may speak of.
    fn names<'a>(&'a self, lines: &'a [SourceLine]) -> BTreeSet<&'a str> {
        let given = lines.iter().filter_map(|line| Some(&line.meaning.as_ref().ok()?.name));
        given.chain(self.scheduled.keys()).map(String::as_str).collect()
    }

    fn defaults(&self, file: &SettingsFile) -> SeedDefaults {
        let all = SeedRules {
            depth: self.depth,
            max_pages: self.max_pages,
            include: self.include.as_slice().into(),
            exclude: self.exclude.as_slice().into(),
            render: self.render,
            pages: self.pages.rules(None),
            max_stale_ms: self.max_stale.map(millis),
            text: TextRules {
                select: self.select.clone(),
                remove: self.remove.clone(),
                labels: Labels::new(),
                ocr: self.ocr.rules(None),
            },
            of_kind: KindOptions {
                bounds: SitemapBounds {
                    allowed_hosts: self.allowed_host.clone(),
                    min_pages: self.sitemap_min_pages,
                    max_pages: self.sitemap_max_pages,
                },
                ..KindOptions::default()
            },
        };
        let by_name = file.sources.iter().map(|(name, own)| {
            let rules = SeedRules {
                depth: own.depth.or(all.depth),
                max_pages: own.max_pages.unwrap_or(all.max_pages),
                include: own.include.as_deref().unwrap_or(&all.include).into(),
                exclude: own.exclude.as_deref().unwrap_or(&all.exclude).into(),
                render: own.render.unwrap_or(all.render),
                pages: self.pages.rules(Some(own)),
                max_stale_ms: own.max_stale.map(millis).or(all.max_stale_ms),
                text: TextRules {
                    select: own.select.as_ref().unwrap_or(&self.select).clone(),
                    remove: own.remove.as_ref().unwrap_or(&self.remove).clone(),
                    labels: own.labels.clone(),
                    ocr: self.ocr.rules(Some(own)),
                },
                of_kind: KindOptions {
                    file_url: own.file_url.clone(),
                    settings: own.of_kind.clone(),
                    bounds: SitemapBounds {
                        allowed_hosts: own.allowed_host.as_ref().unwrap_or(&self.allowed_host).clone(),
                        min_pages: own.sitemap_min_pages.unwrap_or(self.sitemap_min_pages),
                        max_pages: own.sitemap_max_pages.or(self.sitemap_max_pages),
                    },
                },
            };
            (name.clone(), rules)
        });
        SeedDefaults { by_name: by_name.collect(), all, earlier_depths: self.scheduled.clone() }
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

fn describe(seed: &Seed) -> String {
    let beyond = if seed.depth_rule == pgtrawl_model::DepthRule::Open {
        " and deeper where pages have text of their own"
    } else {
        ""
    };
    let mut parts = vec![pgtrawl_sources::profile_of(seed).label.to_owned(), format!("depth {}{beyond}", seed.depth)];
    parts.push(format!("at most {}", count(seed.max_pages.into(), "document")));
    parts.extend(seed.include.iter().map(|glob| format!("include {glob}")));
    parts.extend(seed.exclude.iter().map(|glob| format!("exclude {glob}")));
    parts.extend(seed.text.select.iter().map(|css| format!("select {css}")));
    parts.extend(seed.text.remove.iter().map(|css| format!("remove {css}")));
    parts.extend(seed.text.labels.iter().map(|(name, value)| format!("label {name}={value}")));
    parts.extend(seed.render.then(|| "rendered".to_owned()));
    pgtrawl_model::printable(&format!("{} ({})", seed.name, parts.join(", ")))
}

fn no_usable_source() -> Error {
    Error::Usage(
        "there is no usable source; give a URL such as https://example.org/docs/, or a list with one a line".into(),
    )
}
