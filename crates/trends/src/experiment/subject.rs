//! What an experiment crawls, and what it keeps of each run.

use std::collections::BTreeMap;
use std::path::Path;

use pgtrawl_model::{Digest, Seed};
use pgtrawl_sources::github::{Bucket, seed_of};
use pgtrawl_store::{Calls, RunNo, Store, StoreError};
use serde::Serialize;
use serde_json::json;

use crate::crawl::Crawl;
use crate::files::pretty_json;
use crate::payload::{Provenance, RefreshPolicy};
use crate::prior::EarlierWeek;

const PAGE: usize = 2000;

pub(super) enum Subject {
    Github(Box<Crawl>, Option<EarlierWeek>),
    Sources(Vec<Seed>),
}

/// How much a run found.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Size {
    Github { repos_new: usize, repos_trending: usize },
    Sources { documents: usize },
}

/// What a run found.
pub(super) struct Output {
    pub(super) size: Size,
    /// A hash of each repository's record or each document's bytes, by name.
    pub(super) items: BTreeMap<String, Digest>,
    /// Names and contents.
    pub(super) files: Vec<(String, Vec<u8>)>,
    /// The first thing that is missing from it, if any is.
    pub(super) gap: Option<String>,
}

impl Subject {
    pub(super) fn seeds(&self) -> Vec<Seed> {
        match self {
            Self::Github(crawl, _) => vec![seed_of(crawl.search.clone())],
            Self::Sources(seeds) => seeds.clone(),
        }
    }

    pub(super) fn buckets(&self) -> &'static [Bucket] {
        match self {
            Self::Github(crawl, _) => Bucket::all_of(&crawl.search),
            Self::Sources(_) => &[],
        }
    }

    /// The size of a run that never began.
    pub(super) fn nothing(&self) -> Size {
        match self {
            Self::Github(..) => Size::Github { repos_new: 0, repos_trending: 0 },
            Self::Sources(_) => Size::Sources { documents: 0 },
        }
    }

    /// `side` begins the names of the files, which are meant for `folder`.
    pub(super) async fn output(
        &self,
        store: &Store,
        run: RunNo,
        calls: &Calls,
        side: &str,
        folder: &Path,
    ) -> Result<Output, StoreError> {
        let Self::Github(crawl, earlier) = self else { return manifest(store, run, side).await };
        let trends = crawl.trends(store, run, earlier.as_ref().map(|week| &week.stars)).await?;
        let raw = format!("{side}-raw.json");
        let stars = format!("{side}-stars.json");
        let provenance = Provenance {
            calls,
            earlier: earlier.as_ref(),
            run_id: &format!("local-{side}"),
            snapshot_path: &folder.join(&stars),
            policy: RefreshPolicy::ForceRefresh,
            code_sha: "",
            experiment: Some((side, &folder.join(&raw))),
        };
        let payload = crawl.payload(&trends, &provenance);
        let snapshot = crawl.snapshot(&trends);
        let mut items = BTreeMap::new();
        for (bucket, ranking) in [("new", &trends.new), ("trending", &trends.trending)] {
            for record in &ranking.records {
                let name = format!("{bucket} {}", record.full_name().unwrap_or_default());
                items.insert(name, Digest::of(json!(record).to_string().as_bytes()));
            }
        }
        Ok(Output {
            size: Size::Github { repos_new: trends.new.records.len(), repos_trending: trends.trending.records.len() },
            items,
            files: vec![(raw, pretty_json(&payload)), (stars, pretty_json(&snapshot))],
            gap: trends.failures.into_iter().next(),
        })
    }
}

async fn manifest(store: &Store, run: RunNo, side: &str) -> Result<Output, StoreError> {
    let (mut items, mut lines) = (BTreeMap::<String, Digest>::new(), Vec::new());
    loop {
        let page = store.documents(run, items.last_key_value().map_or("", |(url, _)| url), PAGE).await?;
        if page.is_empty() {
            let files = vec![(format!("{side}-manifest.jsonl"), lines)];
            return Ok(Output { size: Size::Sources { documents: items.len() }, items, files, gap: None });
        }
        for found in page {
            let sha256 = found.body.sha256;
            let bytes = found.body.bytes;
            let row = json!({"url": found.url, "sha256": sha256, "bytes": bytes, "content_type": found.content_type});
            lines.extend(format!("{row}\n").into_bytes());
            items.insert(found.url, sha256);
        }
    }
}
