//! Decides what becomes of a run whose walks have ended.

use pgtrawl_model::{Difference, Digest};
use pgtrawl_store::{ChangeCounts, Run, RunFailure, RunState, RunTotals, Store, StoreError};

use crate::judge::judge;
use crate::{FinalizeError, changes, compare, texts};

/// What a run must pass beside its replay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checks<'a> {
    /// The URLs and hashes of a manifest that it must equal, sorted by URL.
    pub against: Option<&'a [(String, Digest)]>,
    /// It may remove over half of the corpus.
    pub allow_removals: bool,
}

/// What became of it.
#[derive(Debug)]
pub enum Verdict {
    /// It is verified, and is the corpus.
    Published(ChangeCounts),
    /// It is verified, but would remove too much.
    Held {
        counts: ChangeCounts,
        /// How many the corpus has.
        documents: u64,
    },
    /// It is not the sequential set.
    Differs(Vec<Difference>),
    /// No seed gave anything fresh.
    EverySeedFailed,
    /// Somebody cancelled it meanwhile.
    Cancelled,
}

/// Verifies `run` and publishes it if it may be. For a published run this only verifies again.
pub async fn finalize(
    store: &Store,
    run: &Run,
    totals: &RunTotals,
    checks: Checks<'_>,
) -> Result<Verdict, FinalizeError> {
    let (mut differences, would_remove_too_much) = match verify_and_judge(store, run, checks.allow_removals).await {
        Err(damage) if damage.is_damage() => {
            store.report_damage(None, run.no, &damage).await?;
            return Err(damage.into());
        }
        judged => judged?,
    };
    if let Some(rows) = checks.against.filter(|_| differences.is_empty()) {
        differences = compare::with_manifest(store, run.no, rows).await?;
    }
    if !differences.is_empty() {
        let reason = format!("verification found {} differences", differences.len());
        store.fail_run(run.no, RunFailure::Verification, &reason).await?;
        return Ok(Verdict::Differs(differences));
    }
    if totals.seeds.iter().all(|(_, outcome)| outcome.as_ref().is_none_or(|outcome| outcome.failure.is_some())) {
        store.fail_run(run.no, RunFailure::EverySeedFailed, "every seed failed").await?;
        return Ok(Verdict::EverySeedFailed);
    }
    texts::settle(store, run).await?;
    let counts = changes::between(store, run.no, run.previous).await?;
    if would_remove_too_much && run.state != RunState::Published {
        let earlier = counts.removed + store.totals(run.no).await?.documents - counts.added;
        let reason = format!("it would remove {} of {earlier} documents", counts.removed);
        store.end_run(run.no, RunState::Held, Some(&reason)).await?;
        return Ok(Verdict::Held { counts, documents: earlier });
    }
    let is_published = store.end_run(run.no, RunState::Published, None).await?
        || store.run(run.no).await?.state == RunState::Published;
    Ok(if is_published { Verdict::Published(counts) } else { Verdict::Cancelled })
}

/// The differences from the replay and, if there are none, whether the run must be held.
pub async fn verify_and_judge(store: &Store, run: &Run, believes: bool) -> Result<(Vec<Difference>, bool), StoreError> {
    // Version 0.1 verified it, and the kinds of source have changed since.
    if run.config.rules.predates_reader() && run.state != RunState::Open {
        return Ok((Vec::new(), !believes));
    }
    let replayed = compare::with_replay(store, run).await?;
    if !replayed.differences.is_empty() || run.state == RunState::Published {
        return Ok((replayed.differences, false));
    }
    Ok((Vec::new(), judge(store, run, replayed, believes).await?))
}
