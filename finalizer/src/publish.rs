//! Decides what becomes of a run whose walks have ended.

use pgtrawl_model::{Difference, Digest};
use pgtrawl_store::{ChangeCounts, Run, RunFailure, RunState, RunTotals, Store};

use crate::{FinalizeError, changes, compare};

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
    Held(ChangeCounts),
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
    let mut differences = match compare::with_replay(store, run).await {
        Err(damage) if damage.is_damage() => {
            store.report_damage(None, run.no, &damage).await?;
            return Err(damage.into());
        }
        replayed => replayed?,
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
    let counts = changes::between(store, run.no, run.previous).await?;
    let survivors = totals.documents - counts.added;
    if counts.removed > survivors && !checks.allow_removals && run.state != RunState::Published {
        let reason = format!("it would remove {} of {} documents", counts.removed, counts.removed + survivors);
        store.end_run(run.no, RunState::Held, Some(&reason)).await?;
        return Ok(Verdict::Held(counts));
    }
    let is_published = store.end_run(run.no, RunState::Published, None).await?
        || store.run(run.no).await?.state == RunState::Published;
    Ok(if is_published { Verdict::Published(counts) } else { Verdict::Cancelled })
}
