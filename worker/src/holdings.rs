//! The slots and jobs that one worker holds. This is bookkeeping only; the dispatcher does the I/O.
//!
//! A slot is never idle: when its request ends it starts a job that was claimed ahead, or it is released.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_model::{Key, Terms};
use pgtrawl_store::{Allotment, ClaimedJob, Holding, QueueId, RunNo};

/// After this a slot is released, so that other hosts, runs and workers get their turn.
const TIME_SLICE: Duration = Duration::from_millis(500);
/// Jobs are claimed this far ahead, which keeps the database off the request path.
const LOOKAHEAD: Duration = Duration::from_millis(25);
const MOST_AHEAD_PER_SLOT: usize = 32;
/// Matches the threshold in `pgtrawl.take_jobs`.
const SUSPECT_LOSSES: u16 = 2;

/// The right to have one request in flight to a host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    queue: QueueId,
    number: i32,
    since: Instant,
}

/// A job with the slot to run it in.
pub(crate) struct Start {
    pub(crate) slot: Slot,
    pub(crate) run: RunNo,
    pub(crate) terms: Arc<Terms>,
    pub(crate) job: ClaimedJob,
    pub(crate) at: Instant,
}

/// A slot whose request has ended.
pub(crate) struct Freed {
    pub(crate) slot: Slot,
    pub(crate) took: Duration,
    /// False after a refusal: the next claim must say whether the host may be asked again.
    pub(crate) is_reusable: bool,
}

struct Hold {
    run: RunNo,
    host: String,
    terms: Arc<Terms>,
    cursor: i64,
    busy: usize,
    /// False for a paced host, and once the database has said stop.
    runs_on: bool,
    ahead: VecDeque<(ClaimedJob, Instant)>,
    released: Vec<i32>,
    /// A moving average of how long a request takes.
    pace: Duration,
    /// The last top-up came short, so another is not worth a call of its own.
    is_dry: bool,
    wanted: usize,
}

impl Hold {
    fn target(&self) -> usize {
        let per_slot = LOOKAHEAD.div_duration_f64(self.pace).ceil() as usize;
        if self.runs_on { self.busy * per_slot.clamp(1, MOST_AHEAD_PER_SLOT) } else { 0 }
    }
}

#[derive(Default)]
pub(crate) struct Holdings {
    holds: HashMap<QueueId, Hold>,
}

pub(crate) fn is_suspect(job: &ClaimedJob) -> bool {
    job.losses >= SUSPECT_LOSSES
}

impl Holdings {
    pub(crate) fn is_empty(&self) -> bool {
        self.holds.is_empty()
    }

    pub(crate) fn busy_slots(&self) -> usize {
        self.holds.values().map(|hold| hold.busy).sum()
    }

    pub(crate) fn has_suspect_ahead(&self) -> bool {
        self.holds.values().flat_map(|hold| &hold.ahead).any(|(job, _)| is_suspect(job))
    }

    /// Whether something should not wait for the next poll.
    pub(crate) fn needs_claim(&self) -> bool {
        self.holds.values().any(|hold| {
            let runs_low = !hold.is_dry && hold.ahead.len() * 2 <= hold.target() && hold.runs_on;
            runs_low || hold.busy == 0 || !hold.released.is_empty()
        })
    }

    /// What to tell the database. Jobs go back when no slot is left for them, or when they have waited too long.
    pub(crate) fn report(&mut self) -> Vec<Holding> {
        let report = self.holds.iter_mut().map(|(queue, hold)| {
            // Jobs are kept through the claim that releases their last slot, since it often grants one again.
            let is_orphaned = hold.busy == 0 && hold.released.is_empty();
            let is_stuck = hold.ahead.front().is_some_and(|(_, since)| since.elapsed() > TIME_SLICE);
            let going = if is_orphaned || is_stuck || !hold.runs_on { hold.ahead.len() } else { 0 };
            let returned: Vec<Key> = hold.ahead.drain(..going).map(|(job, _)| job.request.key()).collect();
            hold.wanted =
                if hold.pace > TIME_SLICE || is_stuck { 0 } else { hold.target().saturating_sub(hold.ahead.len()) };
            hold.is_dry = true;
            hold.pace = if is_stuck { TIME_SLICE * 2 } else { hold.pace };
            let released = std::mem::take(&mut hold.released);
            Holding {
                queue: *queue,
                run: hold.run,
                host: hold.host.clone(),
                cursor: hold.cursor,
                released,
                returned,
                wants: hold.wanted,
            }
        });
        let report = report.collect();
        self.holds.retain(|_, hold| hold.busy > 0 || !hold.ahead.is_empty());
        report
    }

    /// Takes in an allotment, and returns the jobs that start in new slots. Times count from `claimed`.
    pub(crate) fn take(&mut self, allotment: Allotment, terms: Arc<Terms>, claimed: Instant) -> Vec<Start> {
        let Allotment { queue, run, cursor, jobs, grant, .. } = allotment;
        let now = Instant::now();
        let Some(grant) = grant else {
            if let Some(hold) = self.holds.get_mut(&queue) {
                (hold.cursor, hold.terms) = (hold.cursor.max(cursor), terms);
                hold.is_dry = jobs.len() < hold.wanted || hold.pace > TIME_SLICE;
                hold.ahead.extend(jobs.into_iter().map(|job| (job, now)));
            }
            return Vec::new();
        };
        let hold = self.holds.entry(queue).or_insert_with(|| Hold {
            run,
            host: grant.host,
            terms: Arc::clone(&terms),
            cursor,
            busy: 0,
            runs_on: true,
            ahead: VecDeque::new(),
            released: Vec::new(),
            pace: LOOKAHEAD,
            is_dry: false,
            wanted: 0,
        });
        (hold.cursor, hold.runs_on) = (hold.cursor.max(cursor), grant.interval_ms == 0.0);
        hold.busy += jobs.len();
        let start = |(n, (number, job)): (usize, (i32, ClaimedJob))| {
            let at = claimed + Duration::from_secs_f64((grant.start_ms + n as f64 * grant.interval_ms) / 1000.0);
            Start { slot: Slot { queue, number, since: now }, run, terms: Arc::clone(&terms), job, at }
        };
        grant.slots.into_iter().zip(jobs).enumerate().map(start).collect()
    }

    pub(crate) fn revoke(&mut self, queue: QueueId) {
        self.holds.entry(queue).and_modify(|hold| hold.runs_on = false);
    }

    pub(crate) fn revoke_all(&mut self) {
        self.holds.values_mut().for_each(|hold| hold.runs_on = false);
    }

    /// The slot's next job, or none if the slot is now released.
    pub(crate) fn reuse(&mut self, Freed { slot, took, is_reusable }: Freed) -> Option<Start> {
        let hold = self.holds.get_mut(&slot.queue)?;
        hold.pace = (hold.pace + took) / 2;
        let may_go_on = is_reusable && hold.runs_on && slot.since.elapsed() < TIME_SLICE;
        match hold.ahead.pop_front_if(|_| may_go_on) {
            Some((job, _)) => Some(Start { slot, run: hold.run, terms: Arc::clone(&hold.terms), job, at: slot.since }),
            None => {
                hold.busy -= 1;
                hold.released.push(slot.number);
                None
            }
        }
    }
}
