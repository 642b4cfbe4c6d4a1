//! The end of every run: verify, publish, write the files, prune, and sum up.

use pgtrawl_finalizer::{Checks, Verdict, finalize};
use pgtrawl_model::Digest;
use pgtrawl_store::{Run, RunFailure, RunState, Store};

use crate::error::PipelineError;
use crate::progress::Caller;
use crate::run::export::{Output, export};
use crate::run::summary::Summary;
use crate::run::text_request::TextRequest;

/// Of hosts and sources that are stale or suspect.
const LISTED_GROUPS: u16 = 50;

/// How a finished run is to be treated.
pub struct PublishOptions {
    /// The URLs and hashes of a manifest that it must equal, sorted by URL.
    pub against: Option<Vec<(String, Digest)>>,
    /// It may remove over half of the corpus.
    pub allow_removals: bool,
    /// Older published runs are pruned.
    pub keep_runs: u32,
    pub text: TextRequest,
    pub output: Option<Output>,
}

/// How a run ended. There is a summary even of one that was not published.
#[derive(Debug)]
pub struct Outcome {
    pub summary: Summary,
    pub published: Result<(), PipelineError>,
}

/// `run` has no work left that a worker would do now.
pub(crate) async fn publish_run(
    store: &Store,
    run: &Run,
    options: &PublishOptions,
    caller: Caller<'_>,
) -> Result<Outcome, PipelineError> {
    let totals = store.totals(run.no).await?;
    let (counts, published) = if matches!(run.state, RunState::Stopped | RunState::Cancelled | RunState::Failed) {
        (None, Err(unpublishable(run)))
    } else {
        if options.output.is_some() && run.state != RunState::Published {
            store.set_owes_files(run.no, true).await?;
        }
        let checks = Checks { against: options.against.as_deref(), allow_removals: options.allow_removals };
        match finalize(store, run, &totals, checks).await? {
            Verdict::Published(counts) => (Some(counts), Ok(())),
            Verdict::Held { counts, documents } => {
                (Some(counts), Err(PipelineError::Held { removed: counts.removed, documents }))
            }
            Verdict::Differs(differences) => (None, Err(PipelineError::Differs(differences))),
            Verdict::EverySeedFailed => (None, Err(PipelineError::EverySeedFailed)),
            Verdict::Cancelled => (None, Err(unpublishable(&store.run(run.no).await?))),
        }
    };
    let mut summary = Summary::of_run(run, &store.totals(run.no).await?);
    summary.note_staleness(&store.staleness(run.no, LISTED_GROUPS).await?);
    counts.into_iter().for_each(|counts| summary.note_changes(counts));
    if let Some(previous) = run.previous.filter(|_| summary.removed > 0 && !run.config.rules.predates_reader())
        && store.predates_reader(previous).await?
    {
        summary.note_new_rules();
    }
    if published.is_ok() {
        summary.new_corpus = run.previous.is_none().then(|| run.corpus.clone());
        summary.warnings.extend(store.label_conflicts(run.no).await?);
        for (url, reason) in store.failed_conversions(run.no).await? {
            summary.warnings.extend(match reason {
                None => Some(format!("the converter failed on {url}, so it keeps the text that it had")),
                // An export names these itself.
                Some(_) if options.output.as_ref().is_some_and(|output| output.format.needs_text()) => None,
                Some(reason) => Some(format!("{url} has no text: {reason}")),
            });
        }
    }
    if let (Ok(()), Some(output)) = (&published, &options.output) {
        export(store, run, output, None, caller).await?;
    }
    store.prune(&run.corpus, options.keep_runs).await?;
    Ok(Outcome { summary, published })
}

fn unpublishable(run: &Run) -> PipelineError {
    let reason = run.reason.clone().unwrap_or_else(|| "no reason was given".to_owned());
    match run.state {
        RunState::Stopped => PipelineError::Stopped(reason),
        _ if run.failure == Some(RunFailure::Verification) => PipelineError::Unverified(reason),
        state => PipelineError::Ended { state, reason },
    }
}
