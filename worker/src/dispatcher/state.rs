//! The dispatcher's decisions, without I/O: events go in, and the next action comes out.
//!
//! ```text
//!   Working --- told to drain, or any error ---> Draining --- all handed back, or the grace is over ---> exit
//! ```

use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_model::RunConfig;
use pgtrawl_store::{ClaimedBatch, QueueId, SlotReport, StoreError};

use crate::errors::keep_first;
use crate::leased_slots::{Freed, LeasedSlots, Start};
use crate::session::Outlook;

/// How long requests in flight may still take once the worker is stopping.
const GRACE: Duration = Duration::from_secs(5);

pub(super) enum Event {
    Claimed(Result<Claimed, StoreError>),
    SlotFreed(Freed),
    JobEnded(Result<(), StoreError>),
    /// This worker's own planner has added jobs.
    JobsAdded,
    Polled(Outlook),
    Drain,
}

pub(super) enum Action {
    Claim(ClaimRequest),
    /// For the next event, or until then.
    Wait(Option<Instant>),
    Exit(Result<(), StoreError>),
}

pub(super) struct ClaimRequest {
    pub(super) report: Vec<SlotReport>,
    pub(super) free_slots: usize,
    pub(super) takes_poison: bool,
}

pub(super) struct Claimed {
    pub(super) batches: Vec<(ClaimedBatch, Arc<RunConfig>)>,
    pub(super) revoked: Vec<QueueId>,
    pub(super) is_contested: bool,
    pub(super) sent: Instant,
    pub(super) next_poll: Instant,
}

#[derive(Clone, Copy)]
enum Phase {
    Working,
    Draining { give_up_at: Instant },
}

pub(super) struct State {
    phase: Phase,
    concurrency: usize,
    leased_slots: LeasedSlots,
    running_jobs: usize,
    is_claiming: bool,
    outlook: Outlook,
    /// None when a poll is due at once.
    next_poll: Option<Instant>,
    /// Jobs were added during the claim that is under way, which may have missed them.
    has_news: bool,
    error: Option<StoreError>,
}

impl State {
    pub(super) fn new(concurrency: usize) -> Self {
        Self {
            phase: Phase::Working,
            concurrency,
            leased_slots: LeasedSlots::default(),
            running_jobs: 0,
            is_claiming: false,
            outlook: Outlook::UNKNOWN,
            next_poll: None,
            has_news: false,
            error: None,
        }
    }

    pub(super) fn is_draining(&self) -> bool {
        matches!(self.phase, Phase::Draining { .. })
    }

    pub(super) fn is_supplied(&self) -> bool {
        !self.is_draining() && self.leased_slots.has_jobs_ahead()
    }

    pub(super) fn next(&mut self, now: Instant) -> Action {
        match self.phase {
            Phase::Working if self.is_claiming => Action::Wait(None),
            Phase::Working => {
                let has_room = self.leased_slots.busy_slots() < self.concurrency || self.leased_slots.awaits_jobs();
                let is_urgent = self.has_news && has_room;
                let poll_at = self.outlook.has_work.then(|| self.next_poll.filter(|_| !is_urgent).unwrap_or(now));
                if self.leased_slots.needs_claim() || poll_at.is_some_and(|at| at <= now) {
                    return self.claim(self.concurrency - self.leased_slots.busy_slots());
                }
                Action::Wait(poll_at)
            }
            Phase::Draining { give_up_at } => {
                // After an error the token is given up, which hands back everything.
                let holds_slots = self.error.is_none() && !self.leased_slots.is_empty();
                if now >= give_up_at || !(self.is_claiming || holds_slots || self.running_jobs > 0) {
                    return Action::Exit(self.error.take().map_or(Ok(()), Err));
                }
                if holds_slots && !self.is_claiming && self.leased_slots.needs_claim() {
                    return self.claim(0);
                }
                Action::Wait(Some(give_up_at))
            }
        }
    }

    /// Returns the jobs to start.
    pub(super) fn on(&mut self, event: Event, now: Instant) -> Vec<Start> {
        let mut starts = Vec::new();
        match event {
            Event::Claimed(claimed) => {
                self.is_claiming = false;
                match claimed {
                    Ok(claimed) => starts = self.take(claimed),
                    Err(error) => self.fail(error, now),
                }
            }
            Event::SlotFreed(freed) => starts.extend(self.leased_slots.reuse(freed)),
            Event::JobEnded(result) => {
                self.running_jobs -= 1;
                result.unwrap_or_else(|error| self.fail(error, now));
            }
            Event::JobsAdded => self.has_news = true,
            Event::Polled(outlook) => self.outlook = outlook,
            Event::Drain => self.drain(now),
        }
        self.running_jobs += starts.len();
        starts
    }

    fn claim(&mut self, free_slots: usize) -> Action {
        (self.is_claiming, self.has_news) = (true, false);
        let takes_poison = !self.leased_slots.has_poison_ahead();
        Action::Claim(ClaimRequest { report: self.leased_slots.report(), free_slots, takes_poison })
    }

    fn take(&mut self, Claimed { batches, revoked, is_contested, sent, next_poll }: Claimed) -> Vec<Start> {
        revoked.into_iter().for_each(|queue| self.leased_slots.revoke(queue));
        let starts = batches.into_iter().flat_map(|(batch, config)| self.leased_slots.take(batch, config, sent));
        let starts = starts.collect();
        if self.is_draining() {
            self.leased_slots.revoke_all();
        }
        self.leased_slots.set_company(self.outlook.is_alone, is_contested);
        self.next_poll = Some(next_poll);
        starts
    }

    fn fail(&mut self, error: StoreError, now: Instant) {
        self.error = self.error.take().into_iter().chain([error]).reduce(keep_first);
        self.drain(now);
    }

    fn drain(&mut self, now: Instant) {
        if !self.is_draining() {
            self.leased_slots.revoke_all();
            self.phase = Phase::Draining { give_up_at: now + GRACE };
        }
    }
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::{FetchKind, Request};
    use serde_json::json;

    use super::*;

    const POLL: Duration = Duration::from_millis(40);

    /// The answer to a claim, with so many slots of a paced host, each good for one job.
    fn claimed(slots: usize, now: Instant) -> Event {
        let request = Request::new("http://a.org/".into(), "a.org".into(), FetchKind::Anonymous);
        let jobs = vec![json!({"request": request, "attempts": 0, "losses": 0}); slots];
        let grant = json!({"host": "a.org", "slots": Vec::from_iter(1..=slots), "start_ms": 0, "interval_ms": 1});
        let batch =
            json!({"queue": 1, "run": 1, "revision": 0, "stretch": 1, "cursor": 0, "jobs": jobs, "grant": grant});
        let batches = Vec::from_iter((slots > 0).then(|| (serde_json::from_value(batch).unwrap(), Arc::default())));
        Event::Claimed(Ok(Claimed {
            batches,
            revoked: Vec::new(),
            is_contested: true,
            sent: now,
            next_poll: now + POLL,
        }))
    }

    #[track_caller]
    fn claim(state: &mut State, now: Instant) -> ClaimRequest {
        let Action::Claim(request) = state.next(now) else { panic!("no claim is made") };
        request
    }

    fn running_one_job(now: Instant) -> (State, Freed) {
        let mut state = State::new(4);
        claim(&mut state, now);
        let slot = state.on(claimed(1, now), now)[0].slot;
        (state, Freed { slot, took: POLL, is_reusable: true })
    }

    #[test]
    fn one_claim_is_under_way_at_a_time_and_asks_for_the_free_slots() {
        let mut state = State::new(4);
        let now = Instant::now();
        assert_eq!(claim(&mut state, now).free_slots, 4);
        assert!(matches!(state.next(now + POLL), Action::Wait(None)));
        assert_eq!(state.on(claimed(3, now), now).len(), 3);
        assert!(matches!(state.next(now), Action::Wait(Some(at)) if at == now + POLL));
        assert_eq!(claim(&mut state, now + POLL).free_slots, 1);
    }

    #[test]
    fn jobs_that_are_added_during_a_claim_do_not_wait_for_the_next_poll() {
        let mut state = State::new(4);
        let now = Instant::now();
        claim(&mut state, now);
        state.on(Event::JobsAdded, now);
        state.on(claimed(0, now), now);
        claim(&mut state, now);
    }

    #[test]
    fn nothing_is_polled_while_no_run_has_work() {
        let mut state = State::new(4);
        let now = Instant::now();
        state.on(Event::Polled(Outlook { has_work: false, is_alone: false }), now);
        assert!(matches!(state.next(now), Action::Wait(None)));
        state.on(Event::Polled(Outlook::UNKNOWN), now);
        claim(&mut state, now);
    }

    #[test]
    fn draining_hands_back_each_slot_and_takes_no_other() {
        let now = Instant::now();
        let (mut state, freed) = running_one_job(now);
        state.on(Event::Drain, now);
        state.on(Event::SlotFreed(freed), now);
        state.on(Event::JobEnded(Ok(())), now);
        let request = claim(&mut state, now);
        assert_eq!((request.free_slots, &request.report[0].released[..]), (0, &[1][..]));
        state.on(claimed(0, now), now);
        assert!(matches!(state.next(now), Action::Exit(Ok(()))));
    }

    #[test]
    fn a_request_that_outlasts_the_grace_is_left_behind() {
        let now = Instant::now();
        let (mut state, _) = running_one_job(now);
        state.on(Event::Drain, now);
        assert!(matches!(state.next(now), Action::Wait(Some(at)) if at == now + GRACE));
        assert!(matches!(state.next(now + GRACE), Action::Exit(Ok(()))));
    }

    #[test]
    fn the_first_error_ends_all_claims_and_is_returned_once_the_jobs_have_ended() {
        let now = Instant::now();
        let (mut state, freed) = running_one_job(now);
        claim(&mut state, now + POLL);
        state.on(Event::Claimed(Err(StoreError::Pruned)), now);
        state.on(Event::SlotFreed(freed), now);
        assert!(matches!(state.next(now), Action::Wait(_)));
        state.on(Event::JobEnded(Err(StoreError::LeaseLost)), now);
        assert!(matches!(state.next(now), Action::Exit(Err(StoreError::Pruned))));
    }
}
