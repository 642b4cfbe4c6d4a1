//! One job, from its start time to the recorder's inbox.

use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_fetch::{Charge, FetchContext, Fetched, Meter, Payment, retry_delay};
use pgtrawl_model::{Attempt, FailureKind, FetchError};
use pgtrawl_store::{Outcome, RunNo, StoreError};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{spawn_blocking, yield_now};
use tokio::time::{sleep, sleep_until};
use tracing::Instrument;

use crate::leased_slots::{Freed, Start, is_poison};
use crate::recorder::Inbox;
use crate::session::Session;

/// A job that this many workers died holding is failed without being fetched.
const MAX_LOSSES: u16 = 4;
/// A slot rests after a refusal, so that the planner sees a streak of them before it grows long.
const REST: Duration = Duration::from_millis(50);

pub(crate) struct Runner {
    session: Arc<Session>,
    inbox: Inbox,
    freed: mpsc::UnboundedSender<Freed>,
    /// Bounds the bodies that are fetched and not yet compressed.
    digesters: Semaphore,
    /// Each running poison job holds a clone.
    poison_jobs: Arc<()>,
}

impl Runner {
    pub(crate) fn new(session: Arc<Session>, inbox: Inbox, freed: mpsc::UnboundedSender<Freed>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self { session, inbox, freed, digesters: Semaphore::new(2 * cores), poison_jobs: Arc::new(()) }
    }

    pub(crate) fn is_running_poison(&self) -> bool {
        Arc::strong_count(&self.poison_jobs) > 1
    }

    pub(crate) fn run(self: Arc<Self>, start: Start) -> impl Future<Output = Result<(), StoreError>> {
        let poison = is_poison(&start.job).then(|| Arc::clone(&self.poison_jobs));
        let span = tracing::info_span!("job", url = start.job.request.url, attempt = start.job.attempts + 1);
        async move {
            let _poison = poison;
            self.attempt(start).await
        }
        .instrument(span)
    }

    async fn attempt(&self, start: Start) -> Result<(), StoreError> {
        if start.at > Instant::now() {
            sleep_until(start.at.into()).await;
        }
        if !self.session.lease.is_live() {
            return Err(StoreError::LeaseLost);
        }
        let started = Instant::now();
        let fetched = self.fetch(&start).await;
        let (Start { slot, run, job, .. }, elapsed, is_routine) = (start, started.elapsed(), fetched.is_routine());
        // The dispatcher outlives every job.
        let free_slot = || drop(self.freed.send(Freed { slot, took: started.elapsed(), is_reusable: is_routine }));

        let digester = self.digesters.acquire().await;
        if is_routine {
            free_slot();
        }
        let (attempt, reservation) = if fetched.is_light() {
            // The slot's next request goes out first.
            yield_now().await;
            fetched.digest()
        } else {
            spawn_blocking(|| fetched.digest()).await.map_err(|error| {
                tracing::error!("cannot read the answer: {error}; please report it");
                StoreError::LeaseLost
            })?
        };
        match &attempt.answer.error {
            Some(error) => tracing::info!(?elapsed, status = error.status, reason = error.reason, "failed"),
            None => tracing::info!(?elapsed, unchanged = attempt.unchanged, "fetched"),
        }
        if let Some(backoff) = &attempt.backoff {
            self.session.store.back_off(self.session.identity.token, run, backoff).await?;
        }
        let retry_in = attempt.is_retried(&job.request, job.attempts).then(|| retry_delay(job.attempts));
        let outcome = Outcome { request: job.request, spent: job.attempts, attempt, retry_in, started, elapsed };
        self.inbox.send(run, outcome, reservation).await;
        drop(digester);
        if !is_routine {
            sleep(REST).await;
            free_slot();
        }
        Ok(())
    }

    async fn fetch(&self, Start { job, run, config, .. }: &Start) -> Fetched {
        if job.losses >= MAX_LOSSES {
            let reason = format!("{} workers died while holding it; see their logs, or --exclude it", job.losses);
            return Attempt::unsent(FetchError::new(FailureKind::Internal, reason)).into();
        }
        let meter = &RunMeter { session: &self.session, run: *run };
        let context = FetchContext {
            request: &job.request,
            config,
            last_good: job.last_good.as_ref(),
            spent: job.attempts,
            meter,
        };
        self.session.fetcher.fetch(context).await
    }
}

/// The budget and the pace that the whole fleet shares.
struct RunMeter<'a> {
    session: &'a Session,
    run: RunNo,
}

impl Meter for RunMeter<'_> {
    /// Without the database nothing is paid, and the job goes back on the queue.
    fn pay<'a>(&'a self, Charge { host, requests, delay }: Charge<'a>) -> Payment<'a> {
        let Session { store, identity, .. } = self.session;
        Box::pin(async move {
            store.charge(identity.token, self.run, host, requests, delay).await.unwrap_or_else(|error| {
                tracing::warn!("cannot charge a request to the run's budget: {}; its job is put off", error.cause());
                false
            })
        })
    }
}
