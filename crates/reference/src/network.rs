//! Answers from the network, one request at a time, as polite as the fleet.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_fetch::{FetchContext, Fetcher, retry_delay};
use pgtrawl_model::{
    Answer, Attempt, Backoff, BodyRef, Coverage, FailureKind, FetchError, Key, Limits, PackedBody, Recorded, Request,
    Retry, RunConfig,
};
use pgtrawl_sources::{Bodies, Observation, Reaction, RefusalWatch};
use tokio::time::sleep_until;

use crate::ledger::Ledger;
use crate::{Answers, Spool, Upcoming};

/// Why a sequential run ended early.
#[derive(Debug, thiserror::Error)]
pub enum NetworkError {
    #[error("the run stopped: {0}; `sequential` keeps nothing, so raise the limit, or use `ingest`, which resumes")]
    Stopped(String),
    #[error(
        "cannot keep the bodies in a temporary file: {0}; free some space, or point TMPDIR at a folder that has it"
    )]
    Spool(#[from] io::Error),
}

/// Fetches each request once and remembers the answer.
pub struct Network<'a> {
    fetcher: &'a Fetcher,
    config: &'a RunConfig,
    began: Instant,
    answers: HashMap<Key, Arc<Answer>>,
    ledger: Ledger,
    refusals: RefusalWatch,
    probe: Option<Box<Request>>,
    /// The hosts and lanes that were given up, with the reasons.
    pub given_up: BTreeMap<String, String>,
    /// Hosts that have settings of their own, and no request yet.
    pub unmet_hosts: BTreeSet<String>,
    /// Requests sent.
    pub requests: u64,
    pub spool: Spool,
}

impl<'a> Network<'a> {
    /// Starts the clock for the deadline.
    pub fn new(fetcher: &'a Fetcher, config: &'a RunConfig) -> Result<Self, NetworkError> {
        Ok(Self {
            fetcher,
            config,
            began: Instant::now(),
            answers: HashMap::new(),
            ledger: Ledger::new(config.limits.budget),
            refusals: RefusalWatch::default(),
            probe: None,
            given_up: BTreeMap::new(),
            unmet_hosts: config.limits.hosts.keys().filter(|host| *host != Limits::FOLDER_HOST).cloned().collect(),
            requests: 0,
            spool: Spool::new()?,
        })
    }

    /// Tries until the answer is final.
    async fn settle(&mut self, request: &Request) -> Result<Answer, NetworkError> {
        self.unmet_hosts.remove(&request.host);
        let mut spent = 0;
        let mut due = Instant::now();
        loop {
            if let Some(reason) = self.wait_for_turn(request, due).await? {
                return Ok(Answer::failed(FetchError::new(FailureKind::Skipped, reason)));
            }
            let context = FetchContext { request, config: self.config, last_good: None, spent, meter: &self.ledger };
            let (attempt, _) = self.fetcher.fetch(context).await.digest();
            self.requests += u64::from(attempt.requests);
            attempt.bodies.iter().try_for_each(|body| self.spool.add(body))?;
            self.heed(request, &attempt, spent)?;
            if !attempt.is_retried(request, spent) {
                return Ok(attempt.answer);
            }
            (due, spent) = (Instant::now() + retry_delay(spent), spent + u8::from(attempt.retry == Retry::Counted));
        }
    }

    /// Waits until the request may go out, or returns why it never will.
    async fn wait_for_turn(&mut self, request: &Request, mut due: Instant) -> Result<Option<String>, NetworkError> {
        let limits = &self.config.limits;
        for throttle in std::iter::once(&request.host).chain(request.lane.as_ref().map(|lane| &lane.name)) {
            due = due.max(self.ledger.opens_at(throttle));
            let wait = due.saturating_duration_since(Instant::now());
            if wait > Duration::from_millis(limits.max_wait_ms) {
                let minutes = wait.as_secs() / 60;
                let reason = format!("it asks for a wait of {minutes} minutes, which is longer than --max-wait");
                self.given_up
                    .entry(throttle.clone())
                    .or_insert(format!("{throttle} was given up for this run: {reason}"));
            }
            if let Some(reason) = self.given_up.get(throttle) {
                return Ok(Some(reason.clone()));
            }
        }
        if limits.deadline_ms.is_some_and(|ms| due.max(Instant::now()) >= self.began + Duration::from_millis(ms)) {
            return Err(NetworkError::Stopped("its deadline passed".to_owned()));
        }
        if let Some(budget) = limits.budget.filter(|_| !self.ledger.spend(1)) {
            return Err(NetworkError::Stopped(format!("its budget of {budget} requests is spent")));
        }
        if due > Instant::now() {
            sleep_until(due.into()).await;
        }
        let interval = limits.interval(&request.host).max(Duration::from_millis(request.crawl_delay_ms.unwrap_or(0)));
        self.ledger.close_until(&request.host, Instant::now() + interval);
        Ok(None)
    }

    /// Acts on what an attempt means for later requests.
    fn heed(&mut self, request: &Request, attempt: &Attempt, spent: u8) -> Result<(), NetworkError> {
        match attempt.backoff.clone() {
            Some(Backoff::Pause { throttle, wait, .. }) => self.ledger.close_until(&throttle, Instant::now() + wait),
            Some(Backoff::Close { throttle, reason }) => drop(self.given_up.insert(throttle, reason)),
            Some(Backoff::Stop { reason, .. }) => return Err(NetworkError::Stopped(reason)),
            None => {}
        }
        let error = attempt.answer.error.as_ref();
        let seen = Observation {
            request,
            served: error.is_none(),
            refusal: error.filter(|_| attempt.refused).map(|error| error.reason.as_str()),
            served_before: false,
            is_first: spent == 0,
            is_last: !attempt.is_retried(request, spent),
        };
        match self.refusals.observe(&seen) {
            Some(Reaction::Probe(probe)) => self.probe = Some(probe),
            Some(Reaction::GiveUp(reason)) => drop(self.given_up.insert(request.host.clone(), reason)),
            Some(Reaction::Resume) | None => {}
        }
        Ok(())
    }
}

impl Bodies for Network<'_> {
    type Error = NetworkError;

    async fn body(&mut self, id: BodyRef) -> Result<Vec<u8>, NetworkError> {
        Ok(self.spool.get(id)?.unpack().map_err(io::Error::other)?)
    }
}

impl Answers for Network<'_> {
    async fn answer(&mut self, request: &Request, _: &Upcoming<'_>) -> Result<Arc<Answer>, NetworkError> {
        // Without a database there is no earlier run.
        if let Some(answer) = Recorded::default().reused(request, &Coverage::Whole) {
            return Ok(answer);
        } else if let Some(answer) = self.answers.get(&request.key()) {
            return Ok(Arc::clone(answer));
        }
        let answer = Arc::new(self.settle(request).await?);
        if let Some(probe) = self.probe.take() {
            self.settle(&probe).await?;
        }
        self.answers.insert(request.key(), Arc::clone(&answer));
        Ok(answer)
    }

    fn keep(&mut self, body: PackedBody) -> Result<(), NetworkError> {
        Ok(self.spool.add(&body)?)
    }
}
