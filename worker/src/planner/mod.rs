//! Plans one run: follows its log of answers, advances each seed's walk, and queues what the walks need next.
//!
//! One worker at a time plans a run. The frontiers live in its memory, because they follow from the log alone: a worker
//! that takes over walks again from the seeds, and finds its requests answered up to where the last one stopped.

mod findings;
mod requests;
mod seed_scheduler;
mod walk;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use pgtrawl_model::{Answer, BodyRef, Key, Request};
use pgtrawl_sources::{Bodies, EntryId, Need, RefusalWatch, RunContext, Source, Supply, Turn, Visit};
use pgtrawl_store::{Recording, RunNo, Store, StoreError, WalkTally};
use tokio::task::block_in_place;
use tokio::time::timeout;

use crate::session::Session;
use findings::Findings;
use requests::Wait;
use seed_scheduler::SeedScheduler;
use walk::{Finished, Purpose, Walk};

/// Bounds how late the planner learns of other workers' answers.
const POLL: Duration = Duration::from_millis(15);
/// With this many requests unanswered, the workers have enough to do, and the planner looks a third as often.
const AMPLE_WAITS: usize = 256;
const CHORE_PERIOD: Duration = Duration::from_millis(100);
/// Rows in one call, either way.
const BATCH: usize = 512;
/// Visits in flight over all seeds. Each is a job, and about a kilobyte here.
const VISITS: usize = 4096;
const MIN_VISITS_PER_SEED: usize = 32;

/// A visit, and whose it is.
struct PendingVisit {
    seed: usize,
    purpose: Purpose,
    visit: Visit,
    /// Its place in `followers`, if other seeds may wait for it.
    leads: Option<(usize, EntryId)>,
}

struct Planner {
    session: Arc<Session>,
    run: RunNo,
    /// Of this round.
    context: Arc<RunContext>,
    findings: Findings,
    scheduler: SeedScheduler,
    /// By the seed's position, until they end.
    walks: HashMap<usize, Walk>,
    /// Walks that may have something to release.
    stirred: VecDeque<usize>,
    /// Visits that have not begun, because another seed's visit to their page is under way.
    followers: HashMap<(usize, EntryId), Vec<PendingVisit>>,
    /// Those for which it has ended.
    unblocked: Vec<PendingVisit>,
    recording: Recording,
    /// Requests that the previous run's pages may answer.
    lookups: Vec<(Request, PendingVisit)>,
    /// Those that they did answer.
    reused: HashSet<Key>,
    waits: HashMap<Key, Wait>,
    refusals: RefusalWatch,
    /// How far the log has been read.
    ordinal: i64,
}

struct StoredBodies<'a>(&'a Store);

impl Bodies for StoredBodies<'_> {
    type Error = StoreError;

    async fn body(&mut self, id: BodyRef) -> Result<Vec<u8>, StoreError> {
        self.0.body(id).await
    }
}

/// Plans until every walk has ended, or the run is stopped.
pub(crate) async fn plan(session: Arc<Session>, run: RunNo) -> Result<(), StoreError> {
    let planned = match async { Planner::new(Arc::clone(&session), run).await?.run().await }.await {
        // Every worker that took over would meet the same.
        Err(damage) if damage.is_damage() => {
            tracing::error!("a run fails: {damage}");
            session.store.report_damage(Some(session.identity.token), run, &damage).await
        }
        planned => planned,
    };
    match planned {
        Err(StoreError::NotPlanner | StoreError::Pruned) => Ok(()),
        result => result,
    }
}

impl Planner {
    async fn new(session: Arc<Session>, run: RunNo) -> Result<Self, StoreError> {
        let ordinal = session.store.begin_planning(session.identity.token, run).await?;
        let store = &session.store;
        let planned = store.run(run).await?;
        let hosts = store.seed_hosts(run).await?;
        Ok(Self {
            context: Arc::new(
                RunContext::new(planned.config.rules.clone())
                    .with_history(store.history(run).await?)
                    .with_erasures(store.erasures().await?),
            ),
            findings: Findings::new(store.document_digests(run).await?, hosts.len()),
            scheduler: SeedScheduler::new(hosts),
            recording: store.recording(&planned).await?,
            lookups: Vec::new(),
            reused: HashSet::default(),
            stirred: VecDeque::new(),
            followers: HashMap::default(),
            unblocked: Vec::new(),
            walks: HashMap::default(),
            waits: HashMap::default(),
            // Every earlier probe that was answered has a row in the log.
            refusals: RefusalWatch::new(ordinal.cast_unsigned()),
            ordinal,
            session,
            run,
        })
    }

    async fn begin_walks(&mut self) -> Result<(), StoreError> {
        let positions: Vec<usize> = std::iter::from_fn(|| self.scheduler.next()).collect();
        if positions.is_empty() {
            return Ok(());
        }
        for (seed, at) in self.session.store.seeds_at(self.run, &positions).await?.into_iter().zip(positions) {
            self.walks.insert(at, Walk::new(at, Source::new(seed, &self.context)));
            self.stirred.push_back(at);
        }
        Ok(())
    }

    /// Walks the seeds again if their review finds new suspects. False if it finds none.
    async fn begin_round(&mut self) -> Result<bool, StoreError> {
        let store = &self.session.store;
        let review = std::mem::take(&mut self.findings.review);
        let Some(context) = self.context.next_round(&review, &mut StoredBodies(store)).await? else { return Ok(false) };
        store.begin_round(self.session.identity.token, self.run).await?;
        // What is still waited for was only fetched ahead, for walks that have ended.
        self.waits.values_mut().for_each(|wait| wait.visits.clear());
        self.lookups.clear();
        self.followers.clear();
        self.unblocked.clear();
        self.findings.forget_claims();
        self.context = Arc::new(context);
        self.scheduler = SeedScheduler::new(store.seed_hosts(self.run).await?);
        Ok(true)
    }

    async fn run(mut self) -> Result<(), StoreError> {
        let session = Arc::clone(&self.session);
        let mut last_chores = Instant::now();
        let mut recorded = session.recorded.subscribe();
        let mut is_caught_up = false;
        loop {
            self.begin_walks().await?;
            self.release().await?;
            self.look_up().await?;
            let has_chores = last_chores.elapsed() > CHORE_PERIOD;
            // Nothing waits for documents, so they travel with the next jobs where they can.
            if !self.findings.admission.asks.is_empty()
                || self.findings.admission.len() >= BATCH
                || self.walks.is_empty()
                || has_chores
            {
                self.admit().await?;
            }
            if self.scheduler.is_over() && self.findings.admission.is_empty() && !self.begin_round().await? {
                return session
                    .store
                    .finish_walk(session.identity.token, self.run, &self.findings.unfound(), self.tally())
                    .await;
            }
            if has_chores {
                self.do_chores().await?;
                last_chores = Instant::now();
            }
            let is_alone = session.outlook.borrow().is_alone;
            if !is_alone || !is_caught_up || has_chores || recorded.has_changed().unwrap_or(true) {
                recorded.mark_unchanged();
                is_caught_up = self.read_log().await?;
            }
            if is_caught_up
                && self.stirred.is_empty()
                && self.unblocked.is_empty()
                && self.lookups.is_empty()
                && self.findings.admission.asks.is_empty()
                && !self.walks.is_empty()
            {
                let period = match self.waits.len() {
                    _ if is_alone => CHORE_PERIOD,
                    ..AMPLE_WAITS => POLL,
                    _ => 3 * POLL,
                };
                is_caught_up = timeout(period, recorded.changed()).await.is_err();
            }
        }
    }

    /// Begins the visits that the walks allow, until there is a batch to write.
    async fn release(&mut self) -> Result<(), StoreError> {
        while let Some(follower) = self.unblocked.pop() {
            self.advance(follower, None).await?;
        }
        let most_in_flight = (VISITS / self.walks.len().max(1)).max(MIN_VISITS_PER_SEED);
        while self.findings.admission.len() + self.lookups.len() < BATCH
            && let Some(&seed) = self.stirred.front()
        {
            match self.walks.get_mut(&seed).and_then(|walk| walk.release(most_in_flight, &mut self.findings)) {
                Some((purpose, visit)) => self.begin(PendingVisit { seed, purpose, visit, leads: None }).await?,
                None => drop(self.stirred.pop_front()),
            }
        }
        Ok(())
    }

    async fn begin(&mut self, pending: PendingVisit) -> Result<(), StoreError> {
        if let Some(entry) = pending.visit.shared_entry() {
            self.settle(pending, Some(Finished::Shared(entry)));
            return Ok(());
        }
        let leads = pending.visit.sharing_key();
        if let Some(followers) = leads.and_then(|key| self.followers.get_mut(&key)) {
            followers.push(pending);
            return Ok(());
        }
        self.followers.extend(leads.map(|key| (key, Vec::new())));
        self.advance(PendingVisit { leads, ..pending }, None).await
    }

    /// Takes a visit on until it waits for an answer or ends.
    async fn advance(&mut self, mut pending: PendingVisit, answer: Option<Arc<Answer>>) -> Result<(), StoreError> {
        let shared = pending.visit.shared_entry().map(Finished::Shared);
        if shared.is_some() || !self.walks.contains_key(&pending.seed) {
            self.settle(pending, shared);
            return Ok(());
        }
        let mut turn = pending.visit.advance(answer.map(Supply::Answer));
        loop {
            match turn {
                Turn::Needs(Need::Body(id)) => {
                    let body = self.session.store.body(id).await?;
                    turn = block_in_place(|| pending.visit.advance(Some(Supply::Body(body))));
                }
                Turn::Needs(Need::Answer(request)) if self.recording.may_answer(&request) => {
                    self.lookups.push((*request, pending));
                    return Ok(());
                }
                Turn::Needs(Need::Answer(request)) => {
                    self.ask(*request).visits.push(pending);
                    return Ok(());
                }
                Turn::Done(step) => {
                    self.settle(pending, Some(Finished::Own(step)));
                    return Ok(());
                }
            }
        }
    }

    /// `finished` is None if the visit's walk has ended without it.
    fn settle(&mut self, PendingVisit { seed, purpose, leads, .. }: PendingVisit, finished: Option<Finished>) {
        self.unblocked.extend(leads.and_then(|key| self.followers.remove(&key)).into_iter().flatten());
        let Some((walk, finished)) = self.walks.get_mut(&seed).zip(finished) else { return };
        if walk.settle(purpose, finished, &mut self.findings) {
            self.walks.remove(&seed);
            self.scheduler.end(seed);
        } else if self.stirred.back() != Some(&seed) {
            self.stirred.push_back(seed);
        }
    }

    async fn do_chores(&mut self) -> Result<(), StoreError> {
        self.stirred
            .extend(self.walks.iter_mut().filter_map(|(seed, walk)| walk.prefetch_if_stalled().then_some(*seed)));
        self.session.store.maintain(self.session.identity.token, self.run, self.tally()).await
    }

    fn tally(&self) -> WalkTally {
        let backlog = self.findings.backlog(self.walks.values().map(Walk::backlog).sum()) + self.scheduler.backlog();
        WalkTally { backlog, reused: self.reused.len(), documents: self.findings.found() }
    }
}
