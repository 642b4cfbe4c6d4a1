//! The end of every run: verify, publish, write the files, prune, and sum up.

use pgtrawl_finalizer::{Checks, Verdict, finalize};
use pgtrawl_model::{Alarm, Digest, Webhook};
use pgtrawl_store::{PendingCall, Run, RunFailure, RunState, Store};
use tokio::task::JoinSet;

use crate::error::PipelineError;
use crate::progress::Caller;
use crate::run::announcement::problem_of;
use crate::run::export::{Output, export};
use crate::run::summary::Summary;
use crate::run::text_request::TextRequest;
use crate::tasks::webhook::{Announcement, HEAD_START};

pub const DEFAULT_KEEP_RUNS: u32 = 7;
/// Of hosts and sources that are stale or suspect.
const LISTED_GROUPS: u16 = 50;

/// How a finished run is to be treated.
pub struct PublishOptions {
    /// The URLs and hashes of a manifest that it must equal, sorted by URL.
    pub against: Option<Vec<(String, Digest)>>,
    /// It may remove over half of the corpus.
    pub allow_removals: bool,
    /// Older published runs are pruned. Without it, a command that makes no whole run keeps as many as the corpus does.
    pub keep_runs: Option<u32>,
    /// Gets the summary. Without it, a partial run calls that of the corpus's schedule.
    pub webhook: Option<Webhook>,
    pub alarm: Option<Alarm>,
    pub text: TextRequest,
    pub output: Option<Output>,
}

/// How a run ended. There is a summary even of one that was not published.
#[derive(Debug)]
pub struct Outcome {
    pub summary: Summary,
    pub published: Result<(), PipelineError>,
    /// Is still to get the final summary.
    pub webhook: Option<Webhook>,
}

/// `run` has no work left that a worker would do now.
pub(crate) async fn publish_run(
    store: &Store,
    run: &Run,
    options: &PublishOptions,
    caller: Caller<'_>,
) -> Result<Outcome, PipelineError> {
    let (counts, mut published) = if matches!(run.state, RunState::Stopped | RunState::Cancelled | RunState::Failed) {
        (None, Err(unpublishable(run)))
    } else {
        if options.output.is_some() && run.state != RunState::Published {
            store.set_owes_files(run.no, true).await?;
        }
        let checks = Checks { against: options.against.as_deref(), allow_removals: options.allow_removals };
        match finalize(store, run, checks).await? {
            Verdict::Sound(counts) => (Some(counts), Ok(())),
            Verdict::Held { counts, documents } => {
                (Some(counts), Err(PipelineError::Held { removed: counts.removed, documents }))
            }
            // A new run has taken its place, and undone what it had found.
            Verdict::Differs(_) if store.run(run.no).await?.state == RunState::Cancelled => {
                (None, Err(unpublishable(&store.run(run.no).await?)))
            }
            Verdict::Differs(differences) => (None, Err(PipelineError::Differs(differences))),
            Verdict::EverySeedFailed => (None, Err(PipelineError::EverySeedFailed)),
        }
    };
    let mut summary = Summary::of_run(run, &store.totals(run.no).await?);
    summary.note_staleness(&store.staleness(run.no, LISTED_GROUPS).await?);
    counts.into_iter().for_each(|counts| summary.note_changes(counts));
    summary.is_held = matches!(published, Err(PipelineError::Held { .. }));
    if let Some(previous) = run.previous.filter(|_| summary.removed > 0 && run.state != RunState::Published)
        && store.run(previous).await?.is_of_other_release
    {
        summary.note_new_rules();
    }
    let is_whole = !run.is_partial && run.state != RunState::Published;
    let schedule = if is_whole { None } else { store.scheduled_handover(&run.corpus).await? };
    let scheduled_webhook = schedule.as_ref().filter(|_| run.is_partial).and_then(|schedule| schedule.webhook.clone());
    let webhook = options.webhook.clone().or(scheduled_webhook);
    if published.is_ok() {
        summary.new_corpus = run.previous.is_none().then(|| run.corpus.clone());
        summary.warnings.extend(store.label_conflicts(run.no).await?);
        let exports_text = options.output.as_ref().is_some_and(|output| output.format.needs_text());
        summary.note_text_faults(&store.text_faults(run.no).await?, exports_text);
        summary.note_unread_pages(&store.partly_read(run.no).await?);
        let call = webhook.as_ref().map(|webhook| {
            let run = &Run { state: RunState::Published, ..run.clone() };
            Announcement { run, summary: &summary, problem: problem_of(run, &summary, options.alarm).as_deref() }
                .call(webhook, HEAD_START)
        });
        if !store.publish_run(run.no, call.as_ref()).await? {
            published = Err(unpublishable(&store.run(run.no).await?));
        } else if let Some(output) = &options.output {
            let _until_dropped: JoinSet<()> = call.into_iter().map(|call| postpone(store.clone(), call)).collect();
            export(store, run, output, None, caller).await?;
        }
    }
    let corpus_keeps = match schedule {
        Some(schedule) => Some(schedule.keep_runs),
        None if is_whole => None,
        None => store.keep_runs(&run.corpus).await?,
    };
    store.prune(&run.corpus, options.keep_runs.or(corpus_keeps).unwrap_or(DEFAULT_KEEP_RUNS)).await?;
    Ok(Outcome { summary, published, webhook })
}

/// Keeps workers from making a call for as long as its command lives and is writing the files that the call announces.
async fn postpone(store: Store, call: PendingCall) {
    loop {
        tokio::time::sleep(HEAD_START / 3).await;
        if let Err(error) = store.queue_webhook(&call).await {
            tracing::info!("a worker may call the webhook before the files are written: {error}");
        }
    }
}

fn unpublishable(run: &Run) -> PipelineError {
    let reason = run.reason.clone().unwrap_or_else(|| "no reason was given".to_owned());
    match run.state {
        RunState::Stopped => PipelineError::Stopped(reason),
        _ if run.failure == Some(RunFailure::Verification) => PipelineError::Unverified(reason),
        state => PipelineError::Ended { state, reason },
    }
}
