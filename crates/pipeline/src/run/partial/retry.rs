//! Opens a run for what failed.

use std::collections::HashSet;

use pgtrawl_model::{Key, Limits, RunConfig};
use pgtrawl_store::{PartialRun, Run, RunState, Store};

use super::plan::Plan;
use super::{pages, replay, without_flags};
use crate::corpus::{latest_run, published_run};
use crate::error::PipelineError;
use crate::progress::Caller;
use crate::run::text_request::TextRequest;

/// A run that requests what failed in the latest one, or the published run if that left nothing to retry and `text`
/// changes nothing.
pub async fn open_retry(
    store: &Store,
    corpus: &str,
    text: &TextRequest,
    adjust: impl FnOnce(Limits) -> Limits,
    caller: Caller<'_>,
) -> Result<Run, PipelineError> {
    let latest = latest_run(store, corpus).await?;
    let busy = || PipelineError::Busy(corpus.to_owned());
    let is_unfinished = matches!(latest.state, RunState::Open | RunState::Stopped);
    if is_unfinished || !latest.is_partial && latest.state != RunState::Published {
        if latest.state == RunState::Cancelled {
            caller.notify(format_args!("retrying the cancelled run {}, with its sources and their rules", latest.id));
        }
        let RunConfig { rules, limits } = without_flags(&latest);
        return store.retry_run(latest.no, &RunConfig { rules, limits: adjust(limits) }).await?.ok_or_else(busy);
    } else if latest.state == RunState::Published && store.progress(latest.id).await?.failed == 0 {
        caller.notify("no page failed in the latest run, so nothing is requested");
        if !text.apply(store, corpus).await? {
            return Ok(latest);
        }
    }
    let base = published_run(store, corpus).await?;
    let RunConfig { rules, limits } = without_flags(&base);
    let mut plan = Plan::default();
    // The replay of a listing stops at its first page that stood in, which may be before the one that failed.
    let mut unreached: HashSet<Key> = store.failed_page_keys(base.no).await?.into_iter().collect();
    replay(store, &base, &store.seeds(base.no).await?, &rules, |visited| {
        plan.note_robots(visited, true);
        for (request, _) in visited.asked.iter().filter(|(_, answer)| answer.error.is_some()) {
            unreached.remove(&request.key());
        }
        if !visited.step.failures.is_empty() {
            // A listing of many pages may have failed in only one of them.
            let has_error = pages(visited).any(|(_, answer)| answer.error.is_some());
            plan.request(pages(visited).filter(|(_, answer)| answer.error.is_some() || !has_error));
        }
    })
    .await?;
    plan.keys.extend(unreached);
    let new = PartialRun {
        base: base.no,
        requested: plan.into_keys(store, &base).await?,
        added: Vec::new(),
        config: RunConfig { rules, limits: adjust(limits) },
        event: ("retry", format!("it retries the run {}", base.id)),
    };
    store.open_partial_run(&new).await?.ok_or_else(busy)
}
