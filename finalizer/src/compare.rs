//! Finds where a run's documents depart from the sequential ones.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use pgtrawl_model::{Difference, DifferenceKind, Digest, Document, History, Removal, Seed};
use pgtrawl_reference::{Causes, CrawlResult, walk};
use pgtrawl_sources::RunContext;
use pgtrawl_store::{Missing, Run, RunNo, Store, StoreError};

use crate::Replay;

const PAGE: usize = 2000;

/// What the sequential loop makes of a run's own recordings.
pub(crate) struct Replayed {
    /// Where the fleet's set departs from it.
    pub(crate) differences: Vec<Difference>,
    pub(crate) crawled: CrawlResult,
    pub(crate) seeds: Vec<Seed>,
    pub(crate) history: History,
    /// The previous run's documents that the fleet did not find, and what the loop saw of them.
    pub(crate) missing: Vec<Missing>,
    pub(crate) causes: HashMap<String, Removal>,
}

/// Against the sequential loop over the run's own recordings.
pub async fn differences(store: &Store, run: &Run) -> Result<Vec<Difference>, StoreError> {
    Ok(with_replay(store, run).await?.differences)
}

pub(crate) async fn with_replay(store: &Store, run: &Run) -> Result<Replayed, StoreError> {
    let (seeds, history, missing) =
        tokio::try_join!(store.seeds(run.no), store.history(run.no), store.missing_documents(run, &[]))?;
    let traced: HashSet<String> = missing.iter().map(|document| document.url.clone()).collect();
    let context = RunContext::new(run.config.rules.clone()).with_history(history.clone()).tracing(traced.clone());
    let (mut replay, mut causes) = (Replay::new(store, run.no), Causes::new(&traced));
    let replaying = walk(&seeds, context, &mut replay, |visited| causes.see(&visited));
    let (crawled, bodiless) = tokio::try_join!(replaying, store.documents_without_body(run.no))?;
    store.note_label_conflicts(run.no, &crawled.label_conflicts(&seeds)).await?;
    let expected = crawled.documents.iter().map(|document| (document.url.as_str(), document));
    let agree = |wanted: &&Document, found: &Document| {
        (wanted.body, &wanted.content_type, wanted.source, &wanted.metadata, wanted.seed)
            == (found.body, &found.content_type, found.source, &found.metadata, found.seed)
    };
    let mut differences = merge(store, run.no, expected, agree).await?;
    // A judgement, by an earlier command or one beside this, has made the stored set the corpus.
    if !differences.is_empty() && store.is_judged(run.no).await? {
        let kept: HashSet<String> = store.kept_documents(run.no).await?.into_iter().collect();
        differences.retain(|Difference { url, kind }| match kind {
            DifferenceKind::Missing => crawled.omission_of(url).is_none(),
            DifferenceKind::Extra | DifferenceKind::OtherContent => !kept.contains(url),
        });
    }
    let lost = replay.unrecorded.into_iter().chain(bodiless);
    differences.splice(..0, lost.map(|url| Difference { url, kind: DifferenceKind::Missing }));
    differences.sort_by(|a, b| a.url.cmp(&b.url));
    differences.dedup_by(|a, b| a.url == b.url);
    Ok(Replayed { differences, crawled, seeds, history, missing, causes: causes.into_seen() })
}

/// Against the URLs and hashes of a manifest, sorted by URL.
pub(crate) async fn with_manifest(
    store: &Store,
    run: RunNo,
    rows: &[(String, Digest)],
) -> Result<Vec<Difference>, StoreError> {
    let expected = rows.iter().map(|(url, sha256)| (url.as_str(), *sha256));
    merge(store, run, expected, |wanted, found| *wanted == found.body.sha256).await
}

/// Walks both sorted sets in step, holding one page of the run's at a time.
async fn merge<T>(
    store: &Store,
    run: RunNo,
    expected: impl Iterator<Item = (&str, T)>,
    agree: impl Fn(&T, &Document) -> bool,
) -> Result<Vec<Difference>, StoreError> {
    let (mut expected, mut differences, mut after) = (expected.peekable(), Vec::new(), String::new());
    let mut note = |url: &str, kind| differences.push(Difference { url: url.to_owned(), kind });
    loop {
        let mut page = store.documents(run, &after, PAGE).await?;
        for found in &page {
            while let Some((url, _)) = expected.next_if(|(url, _)| (*url).cmp(&found.url) == Ordering::Less) {
                note(url, DifferenceKind::Missing);
            }
            match expected.next_if(|(url, _)| *url == found.url) {
                Some((_, wanted)) if agree(&wanted, found) => {}
                Some(_) => note(&found.url, DifferenceKind::OtherContent),
                None => note(&found.url, DifferenceKind::Extra),
            }
        }
        let is_last = page.len() < PAGE;
        match page.pop() {
            Some(last) if !is_last => after = last.url,
            _ => break,
        }
    }
    expected.for_each(|(url, _)| note(url, DifferenceKind::Missing));
    Ok(differences)
}
