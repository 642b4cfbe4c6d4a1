//! Keeps the worker's slots busy. One claim is under way at a time, and no request ever waits for it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_model::RunConfig;
use pgtrawl_store::{ClaimedBatch, QueueId, RunNo, SlotReport, StoreError};
use tokio::sync::mpsc;
use tokio::task::{JoinError, JoinSet};
use tokio::time::sleep_until;

use crate::job::Runner;
use crate::leased_slots::{Freed, LeasedSlots, Start};
use crate::recorder::Inbox;
use crate::session::Session;

/// Bounds how late a worker learns of new jobs.
const POLL: Duration = Duration::from_millis(40);
const SOONEST_POLL: Duration = Duration::from_millis(5);
/// How long requests in flight may still take once the worker is stopping.
const GRACE: Duration = Duration::from_secs(5);
const MAX_CACHED_RUNS: usize = 256;

type ConfigCache = HashMap<(RunNo, i32), Arc<RunConfig>>;

struct Claimed {
    batches: Vec<(ClaimedBatch, Arc<RunConfig>)>,
    revoked: Vec<QueueId>,
    sent: Instant,
    next_poll: Instant,
    cache: ConfigCache,
}

struct Dispatcher {
    session: Arc<Session>,
    concurrency: usize,
    runner: Arc<Runner>,
    leased_slots: LeasedSlots,
    jobs: JoinSet<Result<(), StoreError>>,
    claims: JoinSet<Result<Claimed, StoreError>>,
    cache: ConfigCache,
    next_poll: Option<Instant>,
    /// Set once the session drains.
    give_up_at: Option<Instant>,
    error: Option<StoreError>,
}

/// Runs until the session has drained.
pub(crate) async fn dispatch(session: Arc<Session>, concurrency: usize, inbox: Inbox) -> Result<(), StoreError> {
    let (freed, freed_slots) = mpsc::unbounded_channel();
    let dispatcher = Dispatcher {
        runner: Arc::new(Runner::new(Arc::clone(&session), inbox, freed)),
        session,
        concurrency,
        leased_slots: LeasedSlots::default(),
        jobs: JoinSet::new(),
        claims: JoinSet::new(),
        cache: ConfigCache::new(),
        next_poll: None,
        give_up_at: None,
        error: None,
    };
    dispatcher.run(freed_slots).await
}

impl Dispatcher {
    async fn run(mut self, mut freed_slots: mpsc::UnboundedReceiver<Freed>) -> Result<(), StoreError> {
        let session = Arc::clone(&self.session);
        let mut has_work = session.has_work.subscribe();
        loop {
            let is_supplied = self.give_up_at.is_none() && self.leased_slots.has_jobs_ahead();
            session.is_supplied.send_if_modified(|was| std::mem::replace(was, is_supplied) != is_supplied);
            let is_polling = self.claims.is_empty() && self.give_up_at.is_none() && *has_work.borrow();
            let is_due = is_polling && self.next_poll.is_none();
            if self.claims.is_empty() && self.error.is_none() && (is_due || self.leased_slots.needs_claim()) {
                self.begin_claim();
                continue;
            }
            let is_settled = self.claims.is_empty() && (self.leased_slots.is_empty() || self.error.is_some());
            if self.give_up_at.is_some() && self.jobs.is_empty() && is_settled {
                break;
            }
            let alarm = self.give_up_at.or(self.next_poll.filter(|_| is_polling));
            tokio::select! {
                biased;
                () = session.draining.cancelled(), if self.give_up_at.is_none() => {
                    self.leased_slots.revoke_all();
                    self.give_up_at = Some(Instant::now() + GRACE);
                }
                Some(claimed) = self.claims.join_next() => {
                    if let Some(claimed) = self.unless_failed(claimed) {
                        self.apply(claimed);
                    }
                }
                Some(freed) = freed_slots.recv() => {
                    let next = self.leased_slots.reuse(freed);
                    self.start(next);
                }
                Some(ended) = self.jobs.join_next() => drop(self.unless_failed(ended)),
                () = session.jobs_added.notified(), if is_polling => self.next_poll = None,
                _ = has_work.changed() => {}
                () = sleep_until(alarm.unwrap_or_else(Instant::now).into()), if alarm.is_some() => match self.give_up_at {
                    Some(_) => break,
                    None => self.next_poll = None,
                },
            }
        }
        self.error.map_or(Ok(()), Err)
    }

    fn begin_claim(&mut self) {
        let free_slots = if self.give_up_at.is_some() { 0 } else { self.concurrency - self.leased_slots.busy_slots() };
        let takes_poison = !self.runner.is_running_poison() && !self.leased_slots.has_poison_ahead();
        let (session, report, cache) =
            (Arc::clone(&self.session), self.leased_slots.report(), std::mem::take(&mut self.cache));
        self.claims.spawn(async move { claim(&session, &report, free_slots, takes_poison, cache).await });
    }

    fn apply(&mut self, claimed: Claimed) {
        claimed.revoked.into_iter().for_each(|queue| self.leased_slots.revoke(queue));
        for (batch, config) in claimed.batches {
            let starts = self.leased_slots.take(batch, config, claimed.sent);
            self.start(starts);
        }
        if self.give_up_at.is_some() {
            self.leased_slots.revoke_all();
        }
        (self.cache, self.next_poll) = (claimed.cache, Some(claimed.next_poll));
    }

    fn start(&mut self, starts: impl IntoIterator<Item = Start>) {
        for start in starts {
            self.jobs.spawn(Arc::clone(&self.runner).run(start));
        }
    }

    /// The first error drains the session.
    fn unless_failed<T>(&mut self, joined: Result<Result<T, StoreError>, JoinError>) -> Option<T> {
        let result = joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        result
            .map_err(|error| {
                self.error.get_or_insert(error);
                self.session.draining.cancel();
            })
            .ok()
    }
}

async fn claim(
    session: &Session,
    report: &[SlotReport],
    free_slots: usize,
    takes_poison: bool,
    mut cache: ConfigCache,
) -> Result<Claimed, StoreError> {
    let (claim, sent) = session.store.claim(session.identity.token, report, free_slots, takes_poison).await?;
    if cache.len() > MAX_CACHED_RUNS {
        cache.clear();
    }
    let mut batches = Vec::with_capacity(claim.batches.len());
    for batch in claim.batches {
        let config = match cache.entry((batch.run, batch.revision)) {
            Entry::Occupied(known) => Arc::clone(known.get()),
            Entry::Vacant(new) => Arc::clone(new.insert(Arc::new(session.store.run(batch.run).await?.config))),
        };
        batches.push((batch, config));
    }
    let wait = claim.next_ms.map_or(POLL, |ms| Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default());
    Ok(Claimed { batches, revoked: claim.revoked, sent, next_poll: sent + wait.clamp(SOONEST_POLL, POLL), cache })
}
