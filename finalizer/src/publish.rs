//! Decides what becomes of a run whose walks have ended.

use pgtrawl_model::{Difference, Digest};
use pgtrawl_store::{ChangeCounts, Run, RunFailure, RunState, Store, StoreError};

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
    /// It is verified and has its texts, so [`Store::publish_run`] may make it the corpus.
    Sound(ChangeCounts),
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
}

/// Verifies `run`, and fails or holds it if it may not be published. For a published run this only verifies again.
pub async fn finalize(store: &Store, run: &Run, checks: Checks<'_>) -> Result<Verdict, FinalizeError> {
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
    if store.seed_outcomes(run.no).await?.iter().all(|outcome| outcome.failure.is_some()) {
        store.fail_run(run.no, RunFailure::EverySeedFailed, "every seed failed").await?;
        return Ok(Verdict::EverySeedFailed);
    }
    // A published run keeps the texts that it has.
    if run.state != RunState::Published {
        texts::settle(store, run, &store.text_settings(&run.corpus).await?).await?;
    }
    let counts = changes::between(store, run.no, run.previous).await?;
    if would_remove_too_much && run.state != RunState::Published {
        let earlier = counts.removed + store.totals(run.no).await?.documents - counts.added;
        let reason = format!("it would remove {} of {earlier} documents", counts.removed);
        store.end_run(run.no, RunState::Held, Some(&reason)).await?;
        return Ok(Verdict::Held { counts, documents: earlier });
    }
    Ok(Verdict::Sound(counts))
}

/// The differences from the replay and, if there are none, whether the run must be held.
pub async fn verify_and_judge(store: &Store, run: &Run, believes: bool) -> Result<(Vec<Difference>, bool), StoreError> {
    if run.is_settled() {
        return Ok((Vec::new(), !believes));
    }
    let replayed = compare::with_replay(store, run).await?;
    if !replayed.differences.is_empty() || run.state == RunState::Published {
        return Ok((replayed.differences, false));
    }
    Ok((Vec::new(), judge(store, run, replayed, believes).await?))
}
