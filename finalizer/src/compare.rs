//! Finds where a run's documents depart from the sequential ones.

use std::collections::{HashMap, HashSet};

use pgtrawl_model::{Difference, DifferenceKind, Digest, Document, Key, PackedBody, Request, Seed};
use pgtrawl_reference::{CrawlResult, Visited};
use pgtrawl_sources::Causes;
use pgtrawl_store::{Run, RunNo, Store, StoreError, StoredDocument};

use crate::itinerary::Recorder;
use crate::replay::{Replay, context_of};

const PAGE: usize = 2000;

/// What the sequential loop makes of a run's own recordings.
pub(crate) struct Replayed {
    /// Where the fleet's set departs from it.
    pub(crate) differences: Vec<Difference>,
    pub(crate) crawled: CrawlResult,
    pub(crate) seeds: Vec<Seed>,
    /// What the loop saw of the previous run's documents that the fleet did not find.
    pub(crate) causes: Causes,
    /// The places among its documents of those that are stored with other labels or aliases, or wrongly as left out or not.
    pub(crate) revised: Vec<usize>,
    pub(crate) read: foldhash::HashSet<Key>,
    pub(crate) stand_ins: HashMap<Key, Request>,
    pub(crate) itinerary: Option<PackedBody>,
}

/// Against the sequential loop over the run's own recordings.
pub async fn differences(store: &Store, run: &Run) -> Result<Vec<Difference>, StoreError> {
    Ok(with_replay(store, run).await?.differences)
}

pub(crate) async fn with_replay(store: &Store, run: &Run) -> Result<Replayed, StoreError> {
    let seeds = store.seeds(run.no).await?;
    let traced: HashSet<String> =
        store.missing_documents(run, &[]).await?.into_iter().map(|document| document.url).collect();
    let context = context_of(store, run).await?.tracing(traced.clone());
    let mut replay = Replay::of(store, run).await?;
    let mut causes = Causes::new(traced);
    let mut recorder = Recorder::default();
    let mut onlooker = |visited: Visited<'_>| {
        causes.see(visited.round, visited.seed, visited.entry, visited.step);
        recorder.see(&visited);
    };
    let stored = async {
        Ok((store.documents_without_body(run.no).await?, store.stored_documents(run.no, "", PAGE, true).await?))
    };
    let (crawled, (bodiless, first_page)) = tokio::try_join!(replay.walk(&seeds, context, &mut onlooker), stored)?;
    let itinerary = recorder.finish(&crawled);
    let selection = &crawled.selection;
    store.note_label_conflicts(run.no, &selection.warnings).await?;

    let mut revised = Vec::new();
    let expected = selection.documents.iter().enumerate().map(|(at, document)| (document.url.as_str(), (at, document)));
    let agree = |(at, wanted): (usize, &Document),
                 StoredDocument { document: found, is_left_out, .. }: &StoredDocument| {
        let is_withheld = selection.omission_of(&wanted.url).is_some();
        if (&wanted.labels, &wanted.aliases, is_withheld) != (&found.labels, &found.aliases, *is_left_out) {
            revised.push(at);
        }
        (wanted.body, &wanted.content_type, wanted.source, &wanted.metadata, wanted.seed)
            == (found.body, &found.content_type, found.source, &found.metadata, found.seed)
    };
    let mut differences = merge(store, run.no, true, first_page, expected, agree).await?;
    // A judgement, by an earlier command or one beside this, may have kept documents that the walks did not give.
    if !differences.is_empty() {
        let kept = store.kept_documents(run.no).await?;
        differences.retain(|difference| !kept.contains_key(&difference.url));
    }
    let Replay { unrecorded, read, stand_ins, .. } = replay;
    differences.splice(
        ..0,
        unrecorded.into_iter().chain(bodiless).map(|url| Difference { url, kind: DifferenceKind::Missing }),
    );
    differences.sort_by(|a, b| a.url.cmp(&b.url));
    differences.dedup_by(|a, b| a.url == b.url);
    Ok(Replayed { differences, crawled, seeds, causes, revised, read, stand_ins, itinerary })
}

/// Against the URLs and hashes of a manifest, sorted by URL.
pub(crate) async fn with_manifest(
    store: &Store,
    run: RunNo,
    rows: &[(String, Digest)],
) -> Result<Vec<Difference>, StoreError> {
    let expected = rows.iter().map(|(url, sha256)| (url.as_str(), *sha256));
    let first_page = store.stored_documents(run, "", PAGE, false).await?;
    merge(store, run, false, first_page, expected, |wanted, found| wanted == found.document.body.sha256).await
}

/// Walks both sorted sets in step, holding one page of the run's at a time.
async fn merge<T>(
    store: &Store,
    run: RunNo,
    with_left_out: bool,
    mut page: Vec<StoredDocument>,
    expected: impl Iterator<Item = (&str, T)>,
    mut agree: impl FnMut(T, &StoredDocument) -> bool,
) -> Result<Vec<Difference>, StoreError> {
    let mut expected = expected.peekable();
    let mut differences = Vec::new();
    let mut note = |url: &str, kind| differences.push(Difference { url: url.to_owned(), kind });
    loop {
        for found in &page {
            let own = found.document.url.as_str();
            while let Some((url, _)) = expected.next_if(|(url, _)| *url < own) {
                note(url, DifferenceKind::Missing);
            }
            match expected.next_if(|(url, _)| *url == own).map(|(_, wanted)| agree(wanted, found)) {
                Some(true) => {}
                Some(false) => note(own, DifferenceKind::OtherContent),
                None => note(own, DifferenceKind::Extra),
            }
        }
        let Some(last) = page.get(PAGE - 1) else { break };
        page = store.stored_documents(run, &last.document.url, PAGE, with_left_out).await?;
    }
    expected.for_each(|(url, _)| note(url, DifferenceKind::Missing));
    Ok(differences)
}
