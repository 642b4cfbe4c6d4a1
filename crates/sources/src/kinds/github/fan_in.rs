//! Joins a crawl's documents into its result. The order in which they were fetched leaves no trace.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use pgtrawl_model::{WebUrl, printable};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bucket::{Bucket, GithubSearch};
use super::filter::Reason;
use super::readme::{self, Readme};
use super::record::Record;
use super::search::{Candidate, Findings};

const TOP_TOPICS: usize = 15;

/// What stars are counted as gained against.
#[derive(Clone, Copy, Debug)]
pub struct Prior<'a> {
    /// An earlier week's stars, by name.
    pub stars: &'a BTreeMap<String, i64>,
    /// A repository that is not among them, and was created at or after this, has gained all its stars.
    pub since: Timestamp,
}

/// The result of a crawl.
#[derive(Debug, Default)]
pub struct Trends {
    /// By stars.
    pub new: Ranking,
    /// By stars gained, then by stars.
    pub trending: Ranking,
    /// The commonest topics of both.
    pub top_topics: Vec<TopicCount>,
    /// Of every candidate, kept or not.
    pub stars: BTreeMap<String, i64>,
    /// What is missing from all this, and why.
    pub failures: Vec<String>,
}

/// One bucket of the result.
#[derive(Debug, Default)]
pub struct Ranking {
    /// Best first; equals stay in the order in which they were found.
    pub records: Vec<Record>,
    /// How many each rule dropped, in the order in which the rules first applied.
    pub dropped: Vec<(Reason, u32)>,
}

/// A topic, and how many repositories have it.
#[derive(Debug, Serialize)]
pub struct TopicCount {
    topic: String,
    count: u32,
}

/// `documents` are the bodies of a run's documents, by URL. One that is absent counts as a failure.
pub fn fan_in(search: &GithubSearch, documents: &HashMap<String, Vec<u8>>, prior: Option<Prior<'_>>) -> Trends {
    let mut trends = Trends::default();
    let mut failed_names = HashSet::new();
    for bucket in Bucket::all_of(search) {
        let unfinished =
            || Findings { failures: vec![format!("{} did not finish", bucket.shard())], ..Findings::default() };
        let findings = bucket.url(&search.api).and_then(|url| read(documents, &url)).unwrap_or_else(unfinished);
        trends.failures.extend(findings.failures);
        let ranking = if *bucket == Bucket::New { &mut trends.new } else { &mut trends.trending };
        for Candidate { record, dropped } in findings.candidates {
            trends.stars.extend(record.full_name().map(str::to_owned).zip(record.stars));
            let name = record.full_name().unwrap_or_default();
            let dropped = dropped.or_else(|| match readme_of(&search.api, name, documents) {
                Readme::Present => None,
                Readme::Missing => Some(Reason::MissingReadme),
                Readme::SamlProtected => Some(Reason::SamlProtected),
                Readme::Blocked => Some(Reason::AccessBlocked),
                Readme::Unknown(cause) => {
                    if failed_names.insert(name.to_owned()) {
                        trends.failures.push(printable(&format!("the README of {name}: {cause}")));
                    }
                    Some(Reason::ReadmeLookupFailed)
                }
            });
            match dropped {
                Some(reason) => count(&mut ranking.dropped, reason),
                None => ranking.records.push(record),
            }
        }
    }
    for record in &mut trends.trending.records {
        record.stars_gained = prior.and_then(|prior| prior.gain_of(record));
    }
    for ranking in [&mut trends.new, &mut trends.trending] {
        ranking.records.sort_by_key(|record| Reverse((record.stars_gained, record.stars.unwrap_or(0))));
    }
    trends.top_topics = top_topics(&trends.new.records, &trends.trending.records);
    trends
}

impl Prior<'_> {
    fn gain_of(self, record: &Record) -> Option<i64> {
        let stars = record.stars?;
        match self.stars.get(record.full_name()?) {
            Some(earlier) => Some(stars.saturating_sub(*earlier).max(0)),
            None => (record.created_at.as_str()?.parse::<Timestamp>().ok()? >= self.since).then_some(stars),
        }
    }
}

fn readme_of(api: &WebUrl, name: &str, documents: &HashMap<String, Vec<u8>>) -> Readme {
    let Some(url) = readme::url_of(api, name) else { return Readme::Unknown("that is no repository's name".into()) };
    read(documents, &url).unwrap_or_else(|| Readme::Unknown("the run ended before it was checked".into()))
}

fn read<T: DeserializeOwned>(documents: &HashMap<String, Vec<u8>>, url: &WebUrl) -> Option<T> {
    serde_json::from_slice(documents.get(url.as_str())?).ok()
}

/// A repository in both buckets has its place from the new and its topics from the trending.
fn top_topics(new: &[Record], trending: &[Record]) -> Vec<TopicCount> {
    let mut latest: HashMap<_, _> = new.iter().chain(trending).map(|record| (record.full_name(), record)).collect();
    let mut counts = Vec::new();
    for record in new.iter().chain(trending).filter_map(|record| latest.remove(&record.full_name())) {
        record.topics.iter().for_each(|topic| count(&mut counts, topic));
    }
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().take(TOP_TOPICS).map(|(topic, count)| TopicCount { topic: topic.clone(), count }).collect()
}

/// Keeps things in the order in which they were first counted.
fn count<T: PartialEq>(counts: &mut Vec<(T, u32)>, thing: T) {
    match counts.iter_mut().find(|(counted, _)| *counted == thing) {
        Some((_, count)) => *count += 1,
        None => counts.push((thing, 1)),
    }
}
