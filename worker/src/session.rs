//! One life of a worker, under one token: what its parts share.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_fetch::Fetcher;
use pgtrawl_store::{Store, StoreError, Token, WorkerProfile};
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::lease::Lease;

#[derive(Clone, Copy)]
pub(crate) struct Identity {
    /// Names the worker in the log across all its lives.
    pub(crate) first: Token,
    pub(crate) token: Token,
}

/// What the last poll showed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Outlook {
    /// Any run has work left.
    pub(crate) has_work: bool,
    /// There is no other worker, and one run at most, so nearly all news is this worker's own.
    pub(crate) is_alone: bool,
}

impl Outlook {
    pub(crate) const UNKNOWN: Self = Self { has_work: true, is_alone: false };
}

pub(crate) struct Session {
    pub(crate) store: Store,
    pub(crate) fetcher: Arc<Fetcher>,
    pub(crate) identity: Identity,
    pub(crate) lease: Lease,
    /// Spares the dispatcher a poll when this worker's own planner has added jobs.
    pub(crate) jobs_added: Notify,
    /// Spares the supervisor a poll when this worker has run out of tasks.
    pub(crate) work_ended: Notify,
    /// Spares the planners a poll when this worker has recorded answers.
    pub(crate) recorded: watch::Sender<()>,
    pub(crate) outlook: watch::Sender<Outlook>,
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
            work_ended: Notify::new(),
            recorded: watch::Sender::new(()),
            outlook: watch::Sender::new(Outlook::UNKNOWN),
            is_supplied: watch::Sender::new(false),
            draining: CancellationToken::new(),
        }))
    }
}
