//! A worker's lease, its slots and its claims.

use std::time::{Duration, Instant};

use pgtrawl_model::{Backoff, FetchKind, Key, LastGood, Request};
use serde::{Deserialize, Serialize, Serializer};
use tokio_postgres::types::Json;

use crate::connection::{PoolKind, json, uuid_of};
use crate::schema::Installed;
use crate::{QueueId, RunNo, Store, StoreError, TaskBacklog, Token};

/// What a worker tells the fleet about itself.
#[derive(Clone, Debug)]
pub struct WorkerProfile {
    /// For people.
    pub name: String,
    pub fetch_kinds: Vec<FetchKind>,
    /// If set, it takes only jobs with one of these labels.
    pub shards: Option<Vec<String>>,
    /// If set, it works for this run alone.
    pub only_run: Option<RunNo>,
    /// The most slots that it holds.
    pub concurrency: usize,
}

/// What there is to do.
#[derive(Debug, Deserialize)]
pub struct Poll {
    pub runs: Vec<OpenRun>,
    pub tasks: TaskBacklog,
    /// Whether any other worker has joined.
    pub has_peers: bool,
}

/// A run that has work left.
#[derive(Debug, Deserialize)]
pub struct OpenRun {
    pub no: RunNo,
    /// Who admits its links.
    pub planner: Option<Token>,
}

/// What a worker says about a queue of which it holds slots or jobs.
#[derive(Debug, Serialize)]
pub struct SlotReport {
    pub queue: QueueId,
    pub run: RunNo,
    pub host: String,
    /// As the last batch gave it.
    pub cursor: i64,
    /// Slots that it gives up.
    pub released: Vec<i32>,
    /// Jobs that it gives back unstarted.
    #[serde(serialize_with = "as_uuids")]
    pub returned: Vec<Key>,
    /// How many more jobs it wants for the slots that it keeps.
    pub wants: usize,
}

fn as_uuids<S: Serializer>(keys: &[Key], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(keys.iter().map(|key| uuid_of(*key)))
}

/// The answer to a claim.
#[derive(Debug, Deserialize)]
pub struct Claim {
    /// Jobs, some with new slots.
    pub batches: Vec<ClaimedBatch>,
    /// Queues whose slots must not start another job.
    pub revoked: Vec<QueueId>,
    /// Whether another run, worker or host may be waiting for a turn.
    pub is_contested: bool,
    /// When a queue will next be worth a look, if the worker has room left.
    pub next_ms: Option<f64>,
}

/// Jobs of one queue.
#[derive(Debug, Deserialize)]
pub struct ClaimedBatch {
    pub queue: QueueId,
    pub run: RunNo,
    /// Of the run's settings.
    pub revision: i32,
    /// How many time slices a slot may be kept for.
    pub stretch: u32,
    /// With a top-up, whether another queue may be waiting for these slots.
    #[serde(default)]
    pub has_rivals: bool,
    /// To be sent with the next claim.
    pub cursor: i64,
    /// In the order in which they were queued.
    #[serde(default)]
    pub jobs: Vec<ClaimedJob>,
    /// New slots, one for each job.
    pub grant: Option<Grant>,
}

/// Slots of one host.
#[derive(Debug, Deserialize)]
pub struct Grant {
    pub host: String,
    pub slots: Vec<i32>,
    /// When the first may start, counted from the claim.
    pub start_ms: f64,
    /// The time between starts. If it is above 0, each slot is good for one job.
    pub interval_ms: f64,
}

/// A job that one worker holds.
#[derive(Debug, Deserialize)]
pub struct ClaimedJob {
    pub request: Request,
    /// Attempts spent.
    pub attempts: u8,
    /// Workers that died holding it.
    pub losses: u16,
    pub last_good: Option<LastGood>,
}

impl Store {
    /// Takes out a lease.
    pub async fn join(&self, profile: &WorkerProfile, lease: Duration) -> Result<Token, StoreError> {
        self.check_schema().await?;
        let fetch_kinds: Vec<&str> = profile.fetch_kinds.iter().map(|fetch_kind| fetch_kind.name()).collect();
        let sql = "insert into pgtrawl.workers (name, fetch_kinds, shards, only_run, concurrency, expires_at)
                   values ($1, $2, $3, $4, $5, clock_timestamp() + pgtrawl.milliseconds($6)) returning token";
        let run = profile.only_run.map(|run| run.0);
        let concurrency = profile.concurrency as i32;
        self.value(sql, &[&profile.name, &fetch_kinds, &profile.shards, &run, &concurrency, &millis(lease)])
            .await
            .map(Token)
    }

    /// Extends the lease, and with it every slot and job that the worker holds.
    pub async fn renew(&self, token: Token, lease: Duration) -> Result<(), StoreError> {
        let sql = "update pgtrawl.workers set expires_at = clock_timestamp() + pgtrawl.milliseconds($2)
                   where token = $1 and expires_at > clock_timestamp() returning token";
        self.rows(sql, &[&token.0, &millis(lease)]).await?.first().map(drop).ok_or(StoreError::LeaseLost)
    }

    /// Ends the lease, and frees all that it held.
    pub async fn leave(&self, token: Token) -> Result<(), StoreError> {
        self.rows("select pgtrawl.retire($1, false)", &[&token.0]).await.map(drop)
    }

    /// Reaps a dead worker, offers to plan a run, and lists the runs and kinds of task that have work left.
    pub async fn poll(&self, token: Token) -> Result<Poll, StoreError> {
        #[derive(Deserialize)]
        struct Reply {
            #[serde(flatten)]
            installed: Installed,
            #[serde(flatten)]
            poll: Poll,
        }
        let Reply { installed, poll } =
            self.via(PoolKind::Urgent).parsed("select pgtrawl.poll($1)", &[&token.0]).await?;
        installed.check().map(|()| poll)
    }

    /// Gives back, tops up and takes slots and jobs. Also returns the instant that the claim's times count from.
    pub async fn claim(
        &self,
        token: Token,
        leased_slots: &[SlotReport],
        free_slots: usize,
        takes_poison: bool,
    ) -> Result<(Claim, Instant), StoreError> {
        let connection = self.connection(PoolKind::Urgent).await?;
        let sql = "select pgtrawl.claim($1, $2::jsonb, $3, $4)";
        let sent = Instant::now();
        let rows =
            self.send(&connection, sql, &[&token.0, &json(&leased_slots), &(free_slots as i32), &takes_poison]).await?;
        let Json(claim) = rows.first().ok_or(StoreError::LeaseLost)?.try_get(0)?;
        Ok((claim, sent))
    }

    /// Takes a job's further requests out of the run's budget, and puts off the host's next job. False if the budget
    /// falls short.
    pub async fn charge(
        &self,
        token: Token,
        run: RunNo,
        host: &str,
        requests: u32,
        delay: Duration,
    ) -> Result<bool, StoreError> {
        let sql = "select pgtrawl.charge($1, $2, $3, $4, $5)";
        self.value(sql, &[&token.0, &run.0, &host, &i64::from(requests), &millis(delay)]).await
    }

    /// Makes an answer's backoff bind the whole fleet.
    pub async fn back_off(&self, token: Token, run: RunNo, backoff: &Backoff) -> Result<(), StoreError> {
        let (throttle, wait, halves_cap, reason, kind) = match backoff {
            Backoff::Close { throttle, reason } => return self.trip_breaker(token, run, throttle, reason).await,
            Backoff::Pause { throttle, wait, halves_cap, reason } => (throttle, wait, *halves_cap, reason, None),
            Backoff::Stop { throttle, wait, kind, reason } => (throttle, wait, false, reason, Some(kind)),
        };
        let sql = "select pgtrawl.pause_throttle($1, $2, $3, $4, $5, $6, $7::jsonb #>> '{}')";
        self.rows(sql, &[&token.0, &run.0, throttle, &millis(*wait), &halves_cap, reason, &json(&kind)]).await?;
        if matches!(backoff, Backoff::Stop { .. }) {
            self.rows("select pgtrawl.stop_run($1, $2, $3)", &[&token.0, &run.0, reason]).await?;
        }
        Ok(())
    }
}

fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}
