//! The slots and jobs that one worker holds. This is bookkeeping only; the dispatcher does the I/O.
//!
//! When its request ends, a slot starts a job that was claimed ahead. Without one it waits for one top-up at most, and
//! is then released.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_model::{Key, RunConfig};
use pgtrawl_store::{ClaimedBatch, ClaimedJob, QueueId, RunNo, SlotReport};

/// After this a slot only helps to use up what was claimed ahead, and is then released, so that other hosts, runs
/// and workers get their turn. Where none can be waiting for one, the slot stays.
const TIME_SLICE: Duration = Duration::from_millis(500);
/// Jobs are claimed this far ahead, which keeps the database off the request path and its calls few.
const LOOKAHEAD: Duration = Duration::from_millis(200);
const MAX_AHEAD_PER_SLOT: usize = 48;
/// What a request is taken to last until one has been timed.
const FIRST_PACE: Duration = Duration::from_millis(25);
/// A hold without news is still reported this often, to learn of a pause that another worker began.
const RECHECK: Duration = Duration::from_millis(35);
/// The same for a worker on its own, whose run an operator may pause.
const LONE_RECHECK: Duration = Duration::from_millis(90);
/// Matches the threshold in `pgtrawl.take_jobs`.
const POISON_LOSSES: u16 = 2;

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
    pub(crate) config: Arc<RunConfig>,
    pub(crate) job: ClaimedJob,
    pub(crate) at: Instant,
}

/// A slot whose request has ended.
pub(crate) struct Freed {
    pub(crate) slot: Slot,
    /// How long the job held it.
    pub(crate) took: Duration,
    /// False after a refusal: the next claim must say whether the host may be asked again.
    pub(crate) is_reusable: bool,
}

struct QueueSlots {
    run: RunNo,
    host: String,
    config: Arc<RunConfig>,
    cursor: i64,
    stretch: u32,
    /// Another worker, run or host may be waiting for its turn.
    is_contested: bool,
    /// Another queue may be waiting for its host or lane.
    has_rivals: bool,
    /// Running or idle.
    slots: Vec<Slot>,
    /// Those that wait for a top-up.
    idle: Vec<Slot>,
    released: Vec<i32>,
    /// False for a paced host, and once the database has said stop.
    runs_on: bool,
    ahead: VecDeque<(ClaimedJob, Instant)>,
    /// A moving average of how long a job holds a slot.
    pace: Duration,
    /// The last top-up came short, so another is not worth a call of its own.
    is_dry: bool,
    wanted: usize,
    reported_at: Instant,
}

impl QueueSlots {
    fn has_time_left(&self, slot: &Slot) -> bool {
        !(self.is_contested || self.has_rivals) || slot.since.elapsed() < TIME_SLICE * self.stretch
    }

    /// How many jobs should be claimed ahead.
    fn target(&self) -> usize {
        let per_slot = (LOOKAHEAD.div_duration_f64(self.pace).ceil() as usize).clamp(1, MAX_AHEAD_PER_SLOT);
        let lasting = self.slots.iter().filter(|slot| self.has_time_left(slot)).count();
        if self.runs_on && self.pace <= TIME_SLICE { lasting * per_slot } else { 0 }
    }

    fn shortfall(&self) -> usize {
        let target = self.target();
        let ahead = self.ahead.len();
        if ahead * 2 <= target { target - ahead } else { 0 }
    }

    fn start(&self, slot: Slot, job: ClaimedJob, at: Instant) -> Start {
        Start { slot, run: self.run, config: Arc::clone(&self.config), job, at }
    }

    /// Gives a free slot its next job, or else lets it wait or releases it.
    fn employ(&mut self, slot: Slot) -> Option<Start> {
        let may_go_on = self.runs_on && (self.has_time_left(&slot) || self.ahead.len() > self.target());
        match self.ahead.pop_front_if(|_| may_go_on) {
            Some((job, _)) => return Some(self.start(slot, job, slot.since)),
            None if may_go_on && !self.is_dry && self.target() > 0 => self.idle.push(slot),
            None => self.release(slot),
        }
        None
    }

    fn release(&mut self, slot: Slot) {
        self.slots.retain(|held| held.number != slot.number);
        self.released.push(slot.number);
    }

    fn revoke(&mut self) {
        self.runs_on = false;
        std::mem::take(&mut self.idle).into_iter().for_each(|slot| self.release(slot));
    }
}

#[derive(Default)]
pub(crate) struct LeasedSlots {
    holds: HashMap<QueueId, QueueSlots>,
    is_alone: bool,
    /// An answer since the last report may have paused more hosts than its own.
    has_met_refusal: bool,
}

pub(crate) fn is_poison(job: &ClaimedJob) -> bool {
    job.losses >= POISON_LOSSES
}

impl LeasedSlots {
    pub(crate) fn is_empty(&self) -> bool {
        self.holds.is_empty()
    }

    pub(crate) fn busy_slots(&self) -> usize {
        self.holds.values().map(|hold| hold.slots.len()).sum()
    }

    pub(crate) fn set_company(&mut self, is_alone: bool, is_contested: bool) {
        self.holds.values_mut().for_each(|hold| hold.is_contested = is_contested);
        self.is_alone = is_alone;
    }

    pub(crate) fn has_jobs_ahead(&self) -> bool {
        self.holds.values().any(|hold| !hold.ahead.is_empty())
    }

    pub(crate) fn has_poison_ahead(&self) -> bool {
        self.holds.values().flat_map(|hold| &hold.ahead).any(|(job, _)| is_poison(job))
    }

    /// Whether a hold got fewer jobs than it wanted, and is running out.
    pub(crate) fn awaits_jobs(&self) -> bool {
        self.holds.values().any(|hold| hold.is_dry && hold.ahead.len() * 4 <= hold.target())
    }

    /// Whether something should not wait for the next poll.
    pub(crate) fn needs_claim(&self) -> bool {
        self.holds.values().any(|hold| {
            // Until then the next poll tops it up, which spares a call.
            let runs_low = !hold.is_dry && hold.ahead.len() * 4 <= hold.target() && hold.shortfall() > 0;
            runs_low || hold.slots.is_empty() || !hold.idle.is_empty() || !hold.released.is_empty()
        })
    }

    /// What to tell the database. Jobs go back when no slot is left for them, or when they have waited too long.
    pub(crate) fn report(&mut self) -> Vec<SlotReport> {
        let has_met_refusal = std::mem::take(&mut self.has_met_refusal);
        let recheck = if self.is_alone { LONE_RECHECK } else { RECHECK };
        let report = self.holds.iter_mut().filter_map(|(queue, hold)| {
            // Jobs are kept through the claim that releases their last slot, since it often grants one again.
            let is_orphaned = hold.slots.is_empty() && hold.released.is_empty();
            let is_stuck = hold.ahead.front().is_some_and(|(_, since)| since.elapsed() > TIME_SLICE);
            let going = if is_orphaned || is_stuck || !hold.runs_on { hold.ahead.len() } else { 0 };
            let returned: Vec<Key> = hold.ahead.drain(..going).map(|(job, _)| job.request.key()).collect();
            hold.pace = if is_stuck { TIME_SLICE * 2 } else { hold.pace };
            hold.wanted = hold.shortfall();
            let released = std::mem::take(&mut hold.released);
            let has_news = hold.wanted + released.len() + returned.len() + hold.idle.len() > 0;
            if !has_news && !has_met_refusal && hold.reported_at.elapsed() < recheck {
                return None;
            }
            hold.reported_at = Instant::now();
            Some(SlotReport {
                queue: *queue,
                run: hold.run,
                host: hold.host.clone(),
                cursor: hold.cursor,
                released,
                returned,
                wants: hold.wanted,
            })
        });
        let report = report.collect();
        self.holds.retain(|_, hold| !hold.slots.is_empty() || !hold.ahead.is_empty());
        report
    }

    /// Takes in a batch, and returns the jobs that start in new slots. Times count from `claimed`.
    pub(crate) fn take(&mut self, batch: ClaimedBatch, config: Arc<RunConfig>, claimed: Instant) -> Vec<Start> {
        let ClaimedBatch { queue, run, stretch, has_rivals, cursor, jobs, grant, .. } = batch;
        let now = Instant::now();
        let Some(grant) = grant else {
            let Some(hold) = self.holds.get_mut(&queue) else { return Vec::new() };
            (hold.cursor, hold.config, hold.stretch) = (hold.cursor.max(cursor), config, stretch);
            hold.has_rivals = has_rivals;
            hold.is_dry = jobs.len() < hold.wanted;
            hold.ahead.extend(jobs.into_iter().map(|job| (job, now)));
            return std::mem::take(&mut hold.idle).into_iter().filter_map(|slot| hold.employ(slot)).collect();
        };
        let hold = self.holds.entry(queue).or_insert_with(|| QueueSlots {
            run,
            host: grant.host,
            config: Arc::clone(&config),
            cursor,
            stretch,
            is_contested: true,
            has_rivals,
            slots: Vec::new(),
            idle: Vec::new(),
            released: Vec::new(),
            runs_on: true,
            ahead: VecDeque::new(),
            pace: FIRST_PACE,
            is_dry: false,
            wanted: 0,
            reported_at: now,
        });
        (hold.cursor, hold.config, hold.runs_on) = (hold.cursor.max(cursor), config, grant.interval_ms == 0.0);
        hold.stretch = stretch;
        let start = |(n, (number, job)): (usize, (i32, ClaimedJob))| {
            let at = claimed + Duration::from_secs_f64((grant.start_ms + n as f64 * grant.interval_ms) / 1000.0);
            let slot = Slot { queue, number, since: now };
            hold.slots.push(slot);
            hold.start(slot, job, at)
        };
        grant.slots.into_iter().zip(jobs).enumerate().map(start).collect()
    }

    pub(crate) fn revoke(&mut self, queue: QueueId) {
        self.holds.entry(queue).and_modify(QueueSlots::revoke);
    }

    pub(crate) fn revoke_all(&mut self) {
        self.holds.values_mut().for_each(QueueSlots::revoke);
    }

    /// The slot's next job, if it has one now.
    pub(crate) fn reuse(&mut self, Freed { slot, took, is_reusable }: Freed) -> Option<Start> {
        let hold = self.holds.get_mut(&slot.queue)?;
        hold.pace = (hold.pace + took) / 2;
        if !is_reusable {
            self.has_met_refusal = true;
            hold.release(slot);
            return None;
        }
        hold.employ(slot)
    }
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::{FetchKind, Request};
    use serde_json::{Value, json};

    use super::*;

    fn allot(leased_slots: &mut LeasedSlots, jobs: usize, grant: Value) -> Vec<Start> {
        let request = Request::new("http://a.org/".into(), "a.org".into(), FetchKind::Anonymous);
        let jobs = vec![json!({"request": request, "attempts": 0, "losses": 0}); jobs];
        let batch =
            json!({"queue": 1, "run": 1, "revision": 0, "stretch": 1, "cursor": 0, "jobs": jobs, "grant": grant});
        leased_slots.take(serde_json::from_value(batch).unwrap(), Arc::default(), Instant::now())
    }

    /// One slot, whose time slice cannot run out however slow the test is.
    fn granted() -> (LeasedSlots, Slot) {
        let mut leased_slots = LeasedSlots::default();
        let grant = json!({"host": "a.org", "slots": [1], "start_ms": 0, "interval_ms": 0});
        let slot = allot(&mut leased_slots, 1, grant)[0].slot;
        let slot = dated(&mut leased_slots, slot, Instant::now() + Duration::from_secs(3600));
        (leased_slots, slot)
    }

    fn dated(leased_slots: &mut LeasedSlots, slot: Slot, since: Instant) -> Slot {
        let slot = Slot { since, ..slot };
        leased_slots.holds.get_mut(&slot.queue).unwrap().slots = vec![slot];
        slot
    }

    fn free(leased_slots: &mut LeasedSlots, slot: Slot) -> Option<Start> {
        leased_slots.reuse(Freed { slot, took: FIRST_PACE, is_reusable: true })
    }

    #[test]
    fn a_slot_that_outruns_its_top_up_waits_for_it_and_for_no_second_one() {
        let (mut leased_slots, slot) = granted();
        assert!(free(&mut leased_slots, slot).is_none() && leased_slots.report()[0].released.is_empty());
        assert_eq!(allot(&mut leased_slots, 1, Value::Null).len(), 1);
        assert!(free(&mut leased_slots, slot).is_none());
        assert_eq!(leased_slots.report()[0].released, [1]);
        assert!(leased_slots.is_empty());
    }

    #[test]
    fn a_slot_past_its_time_uses_up_what_was_claimed_and_asks_for_no_more() {
        let (mut leased_slots, slot) = granted();
        allot(&mut leased_slots, 2, Value::Null);
        let slot = dated(&mut leased_slots, slot, Instant::now() - TIME_SLICE);
        assert_eq!(std::iter::from_fn(|| free(&mut leased_slots, slot)).count(), 2);
        let [report] = &leased_slots.report()[..] else { panic!("one queue is held") };
        assert_eq!((&report.released[..], report.returned.len(), report.wants), (&[1][..], 0, 0));
    }

    #[test]
    fn a_stretched_slot_goes_on_past_its_time_slice() {
        let (mut leased_slots, slot) = granted();
        let slot = dated(&mut leased_slots, slot, Instant::now() - TIME_SLICE);
        leased_slots.holds.get_mut(&slot.queue).unwrap().stretch = 1000;
        assert!(free(&mut leased_slots, slot).is_none());
        let [report] = &leased_slots.report()[..] else { panic!("one queue is held") };
        assert!(report.released.is_empty() && report.wants > 0);
    }

    #[test]
    fn a_slot_is_kept_past_its_time_slice_unless_somebody_may_be_waiting() {
        for (is_contested, has_rivals) in [(false, false), (true, false), (false, true)] {
            let (mut leased_slots, slot) = granted();
            let slot = dated(&mut leased_slots, slot, Instant::now() - TIME_SLICE);
            let batch =
                json!({"queue": 1, "run": 1, "revision": 0, "stretch": 1, "cursor": 0, "has_rivals": has_rivals});
            leased_slots.take(serde_json::from_value(batch).unwrap(), Arc::default(), Instant::now());
            leased_slots.set_company(false, is_contested);
            free(&mut leased_slots, slot);
            assert_eq!(leased_slots.report()[0].released.is_empty(), !is_contested && !has_rivals);
        }
    }

    #[test]
    fn a_waiting_slot_is_released_when_its_host_is_paused() {
        let (mut leased_slots, slot) = granted();
        free(&mut leased_slots, slot);
        leased_slots.revoke(slot.queue);
        assert!(leased_slots.needs_claim());
        assert_eq!(leased_slots.report()[0].released, [1]);
    }
}
