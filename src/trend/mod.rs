//! The GitHub trend crawl as a command sees it: from flags to a seed, and from a run's documents to files.

mod checksum;
mod payload;
mod prior;
mod reuse;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use pgtrawl_fetch::Fetcher;
use pgtrawl_model::{BodyRef, Digest, FetchKind, Limits, Rules, RunConfig, decode};
use pgtrawl_sources::github::{GithubSearch, Prior, TopicQueries, Trends, fan_in};
use pgtrawl_store::{RunNo, Store, StoreError};
use serde_json::{Value, json};

use crate::exit::Error;
use crate::flags::TrendFlags;
pub(crate) use payload::{Provenance, RefreshPolicy};
pub(crate) use prior::EarlierWeek;
pub(crate) use reuse::reusable;

/// Well under the 900 calls a minute at which GitHub's secondary limit begins.
const DEFAULT_RATE: f64 = 10.0;
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
const GENERAL_RAW: &str = "data/raw";

/// One week's crawl, with all that the flags and the clock decide.
pub(crate) struct Crawl {
    pub(crate) search: GithubSearch,
    /// Such as `2026-W24`.
    pub(crate) week: String,
    pub(crate) started: Timestamp,
    since: Timestamp,
    until: Timestamp,
    topic_folder: Option<String>,
    config_checksum: String,
}

impl Crawl {
    pub(crate) fn new(flags: &TrendFlags) -> Result<Self, Error> {
        let started = Timestamp::now();
        let until = flags.as_of.map_or(started, midnight);
        let since = flags.since.map_or(until - WEEK, midnight);
        let (first, last) = (day_of(since).to_string(), day_of(until).to_string());
        if since > until {
            return Err(Error::Usage(format!("the window would end on {last}, before --since {first}; correct one")));
        }
        let span = if flags.as_of.is_some() { format!("{first}..{last}") } else { format!(">{first}") };
        let mut search = GithubSearch {
            api: flags.api_url.clone(),
            primary: vec![format!("created:{span} stars:>50")],
            secondary: Vec::new(),
            min_results: 0,
            trending: Some(format!("pushed:{span} stars:>50")),
            max_results: flags.max_results.clamp(1, 1000) as u32,
        };
        let mut config_sha256 = None;
        if let Some(path) = &flags.config {
            let unusable = |cause: String| Error::Usage(format!("--config {}: {cause}", path.display()));
            let bytes = std::fs::read(path).map_err(|cause| unusable(format!("{cause}; name a YAML file")))?;
            let TopicQueries { primary, secondary, min_results } =
                TopicQueries::parse(&decode(&bytes, "text/plain"), &first, &last)
                    .map_err(|fault| unusable(fault.to_string()))?;
            search = GithubSearch { primary, secondary, min_results, trending: None, ..search };
            config_sha256 = Some(Digest::of(&bytes));
        }
        let config_checksum = checksum::of_config(json!({
            "since": first,
            "until": last,
            "as_of": flags.as_of,
            "topic": flags.topic.as_ref().map(|topic| &topic.typed),
            "config": flags.config.as_ref().map(|path| path.to_string_lossy()),
            "max_results": search.max_results,
            "config_sha256": config_sha256,
        }));
        let topic_folder = flags.topic.as_ref().and_then(|topic| topic.folder.clone());
        Ok(Self { search, week: week_of(until), started, since, until, topic_folder, config_checksum })
    }

    /// Each topic has a corpus of its own, so that topics can run side by side and keep their ETags.
    pub(crate) fn corpus(&self) -> String {
        self.topic_folder.as_ref().map_or_else(|| "github".to_owned(), |topic| format!("github-{topic}"))
    }

    pub(crate) fn config(&self, rules: Rules, limits: Limits) -> RunConfig {
        RunConfig {
            rules: Rules { github_origin: Some(self.search.api.origin().to_owned()), ..rules },
            limits: Limits { default_rate: DEFAULT_RATE, ..limits },
        }
    }

    pub(crate) fn default_output(&self) -> PathBuf {
        self.folder(GENERAL_RAW).join(format!("{}.json", self.week))
    }

    pub(crate) fn snapshot_path(&self) -> PathBuf {
        self.snapshots().join(format!("{}-stars.json", self.week))
    }

    /// The fan-in over the documents that `run` has so far.
    pub(crate) async fn trends(
        &self,
        store: &Store,
        run: RunNo,
        earlier: Option<&EarlierWeek>,
    ) -> Result<Trends, StoreError> {
        let documents = store.documents(run, "", i32::MAX as usize).await?;
        let distinct: HashSet<BodyRef> = documents.iter().map(|document| document.body).collect();
        let mut bodies = HashMap::new();
        for body in store.bodies(&Vec::from_iter(distinct)).await? {
            bodies.insert(body.id, body.unpack()?);
        }
        let documents = documents.into_iter().filter_map(|found| Some((found.url, bodies.get(&found.body)?.clone())));
        let prior = earlier.map(|earlier| Prior { stars: &earlier.stars, since: self.since });
        Ok(fan_in(&self.search, &documents.collect(), prior))
    }

    fn snapshots(&self) -> PathBuf {
        self.folder("data/snapshots")
    }

    fn folder(&self, general: &str) -> PathBuf {
        self.topic_folder.as_ref().map_or_else(|| general.into(), |topic| Path::new(general).join(topic))
    }

    fn window(&self) -> Value {
        json!({"since": day_of(self.since), "until": day_of(self.until)})
    }
}

pub(crate) fn require_token(fetcher: &Fetcher) -> Result<(), Error> {
    if fetcher.fetch_kinds().contains(&FetchKind::Github) {
        return Ok(());
    }
    Err(Error::Failed("GITHUB_TOKEN is not set; put a token there, or name a file in GITHUB_TOKEN_FILE".into()))
}

/// In whole seconds, as the files have it.
pub(crate) fn stamp(instant: Timestamp) -> String {
    format!("{instant:.0}")
}

fn midnight(day: Date) -> Timestamp {
    TimeZone::UTC.to_timestamp(day.into()).expect("the flags admit only years that a timestamp can hold")
}

fn day_of(instant: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(instant).date()
}

fn week_of(instant: Timestamp) -> String {
    let date = day_of(instant).iso_week_date();
    format!("{}-W{:02}", date.year(), date.week())
}
