//! Tells how a run ended, to those who were not there.

use pgtrawl_fetch::Fetcher;
use pgtrawl_model::{Alarm, Webhook};
use pgtrawl_store::{Run, RunState, Store, StoreError};

use crate::error::PipelineError;
use crate::progress::Caller;
use crate::run::summary::Summary;
use crate::tasks::webhook::Announcement;

/// Calls `webhook` with the summary that a command is about to print.
pub async fn announce(
    store: &Store,
    fetcher: &Fetcher,
    webhook: &Webhook,
    summary: &Summary,
    alarm: Option<Alarm>,
    caller: Caller<'_>,
) -> Result<(), PipelineError> {
    let run = &store.run_by_id(summary.run_id).await?.ok_or(StoreError::Pruned)?;
    let problem = problem_of(run, summary, alarm);
    Ok(Announcement { run, summary, problem: problem.as_deref() }.send(store, fetcher, webhook, caller).await?)
}

/// None if the run is published and raises no alarm.
pub(crate) fn problem_of(run: &Run, summary: &Summary, alarm: Option<Alarm>) -> Option<String> {
    let advice = match run.state {
        RunState::Published => return summary.alarm(alarm?),
        RunState::Held => "; if that is right, `pgtrawl finalize --allow-removals` publishes it",
        RunState::Stopped => "; `pgtrawl resume` carries on",
        RunState::Open | RunState::Failed | RunState::Cancelled => "",
    };
    let reason = run.reason.as_deref().unwrap_or("no reason was given");
    Some(format!("the run {} is not published ({}): {reason}{advice}", run.id, run.state))
}
