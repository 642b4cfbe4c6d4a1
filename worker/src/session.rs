//! One life of a worker, under one token.
//!
//! After any database error the worker cannot know what it holds. So it lets its requests finish, gives up the token,
//! which frees everything, and joins again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_fetch::Fetcher;
use pgtrawl_model::FetchKind;
use pgtrawl_store::{OpenRun, RunNo, Store, StoreError, Token, WorkerProfile};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::lease::Lease;
use crate::{Ending, WorkerOptions, dispatcher, planner, recorder};

const POLL_PERIOD: Duration = Duration::from_millis(100);
/// Time for a worker with the missing fetch kind to start, and for a planner to admit what was just answered.
const STRANDED_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub(crate) struct Identity {
    /// Names the worker in the log across all its lives.
    pub(crate) first: Token,
    pub(crate) token: Token,
}

/// What the parts of a session share.
pub(crate) struct Session {
    pub(crate) store: Store,
    pub(crate) fetcher: Arc<Fetcher>,
    pub(crate) identity: Identity,
    pub(crate) lease: Lease,
    /// Spares the dispatcher a poll when this worker's own planner has added jobs.
    pub(crate) jobs_added: Notify,
    /// Spares the planners a poll when this worker has recorded answers.
    pub(crate) recorded: watch::Sender<()>,
    /// Whether any run has work left, as last polled.
    pub(crate) has_work: watch::Sender<bool>,
    /// Whether jobs are claimed ahead, so that the worker does not wait for what its answers lead to.
    pub(crate) is_supplied: watch::Sender<bool>,
    /// Start nothing more.
    pub(crate) draining: CancellationToken,
}

impl Session {
    pub(crate) async fn join(
        store: Store,
        fetcher: Arc<Fetcher>,
        profile: &WorkerProfile,
        length: Duration,
        earlier: Option<Identity>,
    ) -> Result<Arc<Self>, StoreError> {
        let joining = async {
            if let Some(earlier) = earlier {
                store.leave(earlier.token).await?;
            }
            let asked = Instant::now();
            Ok::<_, StoreError>((store.join(profile, length).await?, Lease::new(length, asked)))
        };
        let silent = |_| StoreError::Disconnected("it does not answer".to_owned());
        let (token, lease) = timeout(length.max(Duration::from_secs(10)), joining).await.map_err(silent)??;
        Ok(Arc::new(Self {
            store,
            fetcher,
            identity: Identity { first: earlier.map_or(token, |earlier| earlier.first), token },
            lease,
            jobs_added: Notify::new(),
            recorded: watch::Sender::new(()),
            has_work: watch::Sender::new(true),
            is_supplied: watch::Sender::new(false),
            draining: CancellationToken::new(),
        }))
    }

    /// When the lease ends, all of this is dropped, and with it every socket.
    pub(crate) async fn run(
        self: Arc<Self>,
        options: &WorkerOptions,
        stop: &CancellationToken,
    ) -> Result<Ending, StoreError> {
        let (inbox, records) = recorder::channel();
        let mut parts = JoinSet::new();
        parts.spawn(dispatcher::dispatch(Arc::clone(&self), options.concurrency, inbox));
        parts.spawn(recorder::record(Arc::clone(&self), records));
        let life = async {
            let ending = tokio::select! {
                ending = self.supervise(options.until_idle) => ending,
                () = stop.cancelled() => Ok(Ending::Stopped),
                () = self.draining.cancelled() => Err(StoreError::LeaseLost),
            };
            self.draining.cancel();
            parts.join_all().await.into_iter().collect::<Result<(), _>>()?;
            let ending = ending?;
            self.store.leave(self.identity.token).await.map(|()| ending)
        };
        tokio::select! {
            biased;
            () = self.lease.expired() => Err(StoreError::LeaseLost),
            error = self.lease.renew(&self.store, self.identity.token) => Err(error),
            ending = life => ending,
        }
    }

    /// Polls the runs, plans those that fall to this worker, and notices when there is nothing left to do.
    async fn supervise(self: &Arc<Self>, until_idle: bool) -> Result<Ending, StoreError> {
        let (mut planners, mut planned) = (JoinSet::new(), HashMap::<_, RunNo>::new());
        let mut stranded_since = None;
        loop {
            let runs = self.store.poll(self.identity.token).await?;
            self.has_work.send_if_modified(|has_work| std::mem::replace(has_work, !runs.is_empty()) != *has_work);
            for run in runs.iter().filter(|run| run.planner == Some(self.identity.token)) {
                if !planned.values().any(|known| *known == run.no) {
                    planned.insert(planners.spawn(planner::plan(Arc::clone(self), run.no)).id(), run.no);
                }
            }
            if until_idle {
                match self.stranded(&runs).await? {
                    _ if runs.is_empty() => return Ok(Ending::Idle),
                    None => stranded_since = None,
                    Some(fetch_kinds)
                        if stranded_since.get_or_insert_with(Instant::now).elapsed() > STRANDED_TIMEOUT =>
                    {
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
            tokio::select! {
                () = sleep(POLL_PERIOD) => {}
                Some(joined) = planners.join_next_with_id() => {
                    let (id, result) = joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                    planned.remove(&id);
                    result?;
                }
            }
        }
    }

    /// The fetch kinds that no live worker has, if every run waits for nothing else.
    async fn stranded(&self, runs: &[OpenRun]) -> Result<Option<Vec<FetchKind>>, StoreError> {
        let mut all = Vec::new();
        for run in runs {
            let fetch_kinds = self.store.stranded_fetch_kinds(run.no).await?;
            if fetch_kinds.is_empty() {
                return Ok(None);
            }
            all.extend(fetch_kinds);
        }
        all.sort();
        all.dedup();
        Ok(Some(all))
    }
}
