//! Finds where a run's documents depart from the sequential ones.

use std::cmp::Ordering;

use pgtrawl_model::{Difference, DifferenceKind, Digest, Document};
use pgtrawl_reference::walk;
use pgtrawl_sources::RunContext;
use pgtrawl_store::{Run, RunNo, Store, StoreError};

use crate::Replay;

const PAGE: usize = 2000;

/// Against the sequential loop over the run's own recordings.
pub async fn with_replay(store: &Store, run: &Run) -> Result<Vec<Difference>, StoreError> {
    let (context, mut replay) = (RunContext::new(run.config.rules.clone(), None), Replay::new(store, run.no));
    let replaying = async { walk(store.seeds(run.no).await?, &context, &mut replay, |_| {}).await };
    let (crawled, bodiless) = tokio::try_join!(replaying, store.documents_without_body(run.no))?;
    let expected = crawled.documents.iter().map(|document| (document.url.as_str(), document));
    let mut differences = merge(store, run.no, expected, |wanted, found| *wanted == found).await?;
    let lost = replay.unrecorded.into_iter().chain(bodiless);
    differences.splice(..0, lost.map(|url| Difference { url, kind: DifferenceKind::Missing }));
    differences.sort_by(|a, b| a.url.cmp(&b.url));
    differences.dedup_by(|a, b| a.url == b.url);
    Ok(differences)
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
