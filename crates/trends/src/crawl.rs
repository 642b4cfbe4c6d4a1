//! One week's crawl: from its options to a seed, and from a run's documents to its trends.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use pgtrawl_fetch::Fetcher;
use pgtrawl_model::{BodyRef, Digest, FetchKind, Limits, Rules, RunConfig, WebUrl, decode};
use pgtrawl_sources::github::{GithubSearch, Prior, TopicQueries, Trends, fan_in};
use pgtrawl_store::{RunNo, Store, StoreError};
use serde_json::{Value, json};

use crate::checksum;
use crate::error::TrendError;

/// Well under the 900 calls a minute at which GitHub's secondary limit begins.
const DEFAULT_RATE: f64 = 10.0;
pub(crate) const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
pub(crate) const GENERAL_RAW: &str = "data/raw";

/// What to search for.
#[derive(Clone, Debug)]
pub struct TrendOptions {
    /// The first day of the window. The default is seven days before its end.
    pub since: Option<Date>,
    /// The last day, which also names the week. The default is now.
    pub as_of: Option<Date>,
    /// For each query.
    pub max_results: i64,
    pub topic: Option<Topic>,
    /// A YAML file of queries to run instead of the two usual ones.
    pub config: Option<PathBuf>,
    pub api_url: WebUrl,
}

#[derive(Clone, Debug)]
pub struct Topic {
    /// The checksum covers this.
    pub typed: String,
    /// None for the general topic.
    pub folder: Option<String>,
}

/// One week's crawl, with all that the options and the clock decide.
pub struct Crawl {
    pub(crate) search: GithubSearch,
    /// Such as `2026-W24`.
    pub(crate) week: String,
    pub(crate) started: Timestamp,
    pub(crate) since: Timestamp,
    pub(crate) until: Timestamp,
    pub(crate) topic_folder: Option<String>,
    pub(crate) config_checksum: String,
}

impl Crawl {
    pub fn new(options: &TrendOptions) -> Result<Self, TrendError> {
        let started = Timestamp::now();
        let until = options.as_of.map_or(started, midnight);
        let since = options.since.map_or(until - WEEK, midnight);
        let first = day_of(since).to_string();
        let last = day_of(until).to_string();
        if since > until {
            return Err(TrendError::Window { first, last });
        }
        let span = if options.as_of.is_some() { format!("{first}..{last}") } else { format!(">{first}") };
        let mut search = GithubSearch {
            api: options.api_url.clone(),
            primary: vec![format!("created:{span} stars:>50")],
            secondary: Vec::new(),
            min_results: 0,
            trending: Some(format!("pushed:{span} stars:>50")),
            max_results: options.max_results.clamp(1, 1000) as u32,
        };
        let mut config_sha256 = None;
        if let Some(path) = &options.config {
            let unusable = |cause: String| TrendError::Config { path: path.clone(), cause };
            let bytes = std::fs::read(path).map_err(|cause| unusable(format!("{cause}; name a YAML file")))?;
            let TopicQueries { primary, secondary, min_results, unknown_keys } =
                TopicQueries::parse(&decode(&bytes, "text/plain"), &first, &last)
                    .map_err(|fault| unusable(fault.to_string()))?;
            if !unknown_keys.is_empty() {
                tracing::warn!("{}: these keys are unknown, and ignored: {}", path.display(), unknown_keys.join(", "));
            }
            search = GithubSearch { primary, secondary, min_results, trending: None, ..search };
            config_sha256 = Some(Digest::of(&bytes));
        }
        let config_checksum = checksum::of_config(json!({
            "since": first,
            "until": last,
            "as_of": options.as_of,
            "topic": options.topic.as_ref().map(|topic| &topic.typed),
            "config": options.config.as_ref().map(|path| path.to_string_lossy()),
            "max_results": search.max_results,
            "config_sha256": config_sha256,
        }));
        let topic_folder = options.topic.as_ref().and_then(|topic| topic.folder.clone());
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
        earlier_stars: Option<&BTreeMap<String, i64>>,
    ) -> Result<Trends, StoreError> {
        let documents = store.documents(run, "", i32::MAX as usize).await?;
        let distinct: HashSet<BodyRef> = documents.iter().map(|document| document.body).collect();
        let mut bodies = HashMap::new();
        for body in store.bodies(&Vec::from_iter(distinct)).await? {
            bodies.insert(body.id, body.unpack()?);
        }
        let documents = documents.into_iter().filter_map(|found| Some((found.url, bodies.get(&found.body)?.clone())));
        let prior = earlier_stars.map(|stars| Prior { stars, since: self.since });
        Ok(fan_in(&self.search, &documents.collect(), prior))
    }

    pub(crate) fn snapshots(&self) -> PathBuf {
        self.folder("data/snapshots")
    }

    pub(crate) fn folder(&self, general: &str) -> PathBuf {
        self.topic_folder.as_ref().map_or_else(|| general.into(), |topic| Path::new(general).join(topic))
    }

    pub(crate) fn window(&self) -> Value {
        json!({"since": day_of(self.since), "until": day_of(self.until)})
    }
}

pub(crate) fn require_token(fetcher: &Fetcher) -> Result<(), TrendError> {
    if fetcher.fetch_kinds().contains(&FetchKind::Github) {
        return Ok(());
    }
    Err(TrendError::NoToken)
}

/// In whole seconds, as the files have it.
pub(crate) fn stamp(instant: Timestamp) -> String {
    format!("{instant:.0}")
}

fn midnight(day: Date) -> Timestamp {
    TimeZone::UTC.to_timestamp(day.into()).expect("the flags admit only years that a timestamp can hold")
}

pub(crate) fn day_of(instant: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(instant).date()
}

pub(crate) fn week_of(instant: Timestamp) -> String {
    let date = day_of(instant).iso_week_date();
    format!("{}-W{:02}", date.year(), date.week())
}
