//! Keeps the worker's slots busy. One claim is under way at a time, and no request ever waits for it.
//!
//! `state` decides; this file does the I/O that it asks for, and tells it what happened.

mod state;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_model::RunConfig;
use pgtrawl_store::{RunNo, StoreError};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;
use tokio::time::sleep_until;

use crate::errors::unless_panicked;
use crate::job::Runner;
use crate::recorder::Inbox;
use crate::session::Session;
use state::{Action, ClaimRequest, Claimed, Event, State};

/// Bounds how late a worker learns of new jobs.
const POLL: Duration = Duration::from_millis(40);
/// A worker on its own knows of them, and has only an operator's commands to learn of.
const LONE_POLL: Duration = Duration::from_millis(100);
const SOONEST_POLL: Duration = Duration::from_millis(5);
const MAX_CACHED_RUNS: usize = 256;

type ConfigCache = HashMap<(RunNo, i32), Arc<RunConfig>>;

/// Runs until the session has drained.
pub(crate) async fn dispatch(session: Arc<Session>, concurrency: usize, inbox: Inbox) -> Result<(), StoreError> {
    let (freed, mut freed_slots) = mpsc::unbounded_channel();
    let runner = Arc::new(Runner::new(Arc::clone(&session), inbox, freed));
    let mut jobs = JoinSet::new();
    let mut claims = JoinSet::new();
    let cache = Arc::new(Mutex::default());
    let mut state = State::new(concurrency);
    let mut outlook = session.outlook.subscribe();
    outlook.mark_changed();
    loop {
        session.is_supplied.send_if_modified(|was| std::mem::replace(was, state.is_supplied()) != *was);
        let alarm = match state.next(Instant::now()) {
            Action::Claim(request) => {
                let takes_poison = request.takes_poison && !runner.is_running_poison();
                claims.spawn(claim(Arc::clone(&session), ClaimRequest { takes_poison, ..request }, Arc::clone(&cache)));
                continue;
            }
            Action::Wait(alarm) => alarm,
            Action::Exit(result) => return result,
        };
        let event = tokio::select! {
            biased;
            () = session.draining.cancelled(), if !state.is_draining() => Event::Drain,
            Some(claimed) = claims.join_next() => Event::Claimed(unless_panicked(claimed)),
            Some(freed) = freed_slots.recv() => Event::SlotFreed(freed),
            Some(ended) = jobs.join_next() => Event::JobEnded(unless_panicked(ended)),
            () = session.jobs_added.notified() => Event::JobsAdded,
            Ok(()) = outlook.changed() => Event::Polled(*outlook.borrow()),
            () = sleep_until(alarm.unwrap_or_else(Instant::now).into()), if alarm.is_some() => continue,
        };
        for start in state.on(event, Instant::now()) {
            jobs.spawn(Arc::clone(&runner).run(start));
        }
        if state.is_draining() {
            session.draining.cancel();
        }
    }
}

async fn claim(
    session: Arc<Session>,
    ClaimRequest { report, free_slots, takes_poison }: ClaimRequest,
    cache: Arc<Mutex<ConfigCache>>,
) -> Result<Claimed, StoreError> {
    let (claim, sent) = session.store.claim(session.identity.token, &report, free_slots, takes_poison).await?;
    let mut cache = cache.lock().await;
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
    let latest = if session.outlook.borrow().is_alone { LONE_POLL } else { POLL };
    let wait = claim.next_ms.map_or(latest, |ms| Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default());
    Ok(Claimed {
        batches,
        revoked: claim.revoked,
        is_contested: claim.is_contested,
        sent,
        next_poll: sent + wait.clamp(SOONEST_POLL, latest),
    })
}
