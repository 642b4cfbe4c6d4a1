//! Starts the parts of a session, and ends them together.
//!
//! After any database error the worker cannot know what it holds. So it lets its requests finish, gives up the token,
//! which frees everything, and joins again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_model::FetchKind;
use pgtrawl_store::{OpenRun, Poll, RunNo, Store, StoreError};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::errors::{keep_first, unless_panicked};
use crate::options::{Ending, WorkerOptions};
use crate::session::{Outlook, Session};
use crate::{dispatcher, planner, recorder, tasks};

const POLL_PERIOD: Duration = Duration::from_millis(100);
/// While there is nothing to do, the period doubles up to this.
const IDLE_POLL_PERIOD: Duration = Duration::from_millis(600);
/// Time for a worker with the missing fetch kind to start, and for a planner to admit what was just answered.
const STRANDED_TIMEOUT: Duration = Duration::from_secs(3);

/// When the lease ends, all of this is dropped, and with it every socket.
pub(crate) async fn run(
    session: Arc<Session>,
    options: &WorkerOptions,
    stop: &CancellationToken,
) -> Result<Ending, StoreError> {
    let (inbox, records) = recorder::channel();
    let mut parts = JoinSet::new();
    parts.spawn(dispatcher::dispatch(Arc::clone(&session), options.concurrency, inbox));
    parts.spawn(recorder::record(Arc::clone(&session), records));
    let mut task_kinds = HashMap::<_, Arc<Notify>>::new();
    for handler in &options.tasks {
        let due = Arc::clone(task_kinds.entry(handler.kind()).or_default());
        parts.spawn(tasks::run_tasks(Arc::clone(&session), Arc::clone(handler), due));
    }
    let life = async {
        let ending = tokio::select! {
            ending = poll(&session, &task_kinds, options) => Some(ending),
            () = stop.cancelled() => Some(Ok(Ending::Stopped)),
            // A part has failed, and its error says why.
            () = session.draining.cancelled() => None,
        };
        session.draining.cancel();
        let mut errors: Vec<StoreError> = parts.join_all().await.into_iter().filter_map(Result::err).collect();
        let ending = ending.and_then(|ending| ending.map_err(|error| errors.push(error)).ok());
        match (errors.into_iter().reduce(keep_first), ending) {
            (None, Some(ending)) => session.store.leave(session.identity.token).await.map(|()| ending),
            (error, _) => Err(error.unwrap_or(StoreError::LeaseLost)),
        }
    };
    tokio::select! {
        biased;
        () = session.lease.expired() => Err(StoreError::LeaseLost),
        error = session.lease.renew(&session.store, session.identity.token) => Err(error),
        ending = life => ending,
    }
}

/// Polls the runs, plans those that fall to this worker, and notices when there is nothing left to do.
async fn poll(
    session: &Arc<Session>,
    task_kinds: &HashMap<&str, Arc<Notify>>,
    options: &WorkerOptions,
) -> Result<Ending, StoreError> {
    let (mut planners, mut planned) = (JoinSet::new(), HashMap::<_, RunNo>::new());
    let mut stranded_since = None;
    let mut period = POLL_PERIOD;
    loop {
        let Poll { runs, tasks, has_peers } = session.store.poll(session.identity.token).await?;
        tasks.due.iter().filter_map(|kind| task_kinds.get(kind.as_str())).for_each(|due| due.notify_one());
        let outlook = Outlook { has_work: !runs.is_empty(), is_alone: !has_peers && runs.len() <= 1 };
        session.outlook.send_if_modified(|known| std::mem::replace(known, outlook) != outlook);
        for run in runs.iter().filter(|run| run.planner == Some(session.identity.token)) {
            if !planned.values().any(|known| *known == run.no) {
                planned.insert(planners.spawn(planner::plan(Arc::clone(session), run.no)).id(), run.no);
            }
        }
        if options.until_idle && !tasks.awaited.iter().any(|kind| task_kinds.contains_key(kind.as_str())) {
            match stranded(&session.store, &runs).await? {
                _ if runs.is_empty() => return Ok(Ending::Idle),
                None => stranded_since = None,
                Some(fetch_kinds) if stranded_since.get_or_insert_with(Instant::now).elapsed() > STRANDED_TIMEOUT => {
                    return Ok(Ending::Stranded(fetch_kinds));
                }
                Some(_) => {}
            }
        }
        if runs.iter().any(|run| run.planner.is_none()) {
            // A poll adopts one run at most, so that runs spread over the workers.
            sleep(POLL_PERIOD / 10).await;
            continue;
        }
        let is_idle = runs.is_empty() && tasks.due.is_empty() && tasks.awaited.is_empty();
        period = if is_idle { (period * 2).min(IDLE_POLL_PERIOD) } else { POLL_PERIOD };
        tokio::select! {
            () = sleep(period) => {}
            () = session.work_ended.notified(), if runs.is_empty() => {}
            () = options.wakeups.run_opened.notified() => {}
            Some(joined) = planners.join_next_with_id() => {
                let (id, result) = unless_panicked(joined);
                result?;
                planned.remove(&id).into_iter().for_each(|run| options.wakeups.announce_end(run));
            }
        }
    }
}

/// The fetch kinds that no live worker has, if every run waits for nothing else.
async fn stranded(store: &Store, runs: &[OpenRun]) -> Result<Option<Vec<FetchKind>>, StoreError> {
    let mut all = Vec::new();
    for run in runs {
        let fetch_kinds = store.stranded_fetch_kinds(run.no).await?;
        if fetch_kinds.is_empty() {
            return Ok(None);
        }
        all.extend(fetch_kinds);
    }
    all.sort();
    all.dedup();
    Ok(Some(all))
}
