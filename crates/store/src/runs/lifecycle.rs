//! Opening, reading, stopping and ending runs.

use std::fmt;

use pgtrawl_model::{FetchKind, Limits, RunConfig, Seed, SeedOutcome};
use serde::{Deserialize, Serialize};
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::connection::{Param, PoolKind, json};
use crate::queue::planning::by_queue;
use crate::{Ask, PendingCall, RunNo, Store, StoreError};

const LONG_LIST_BYTES: usize = 1 << 20;

/// Where a run is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunState {
    /// It has work left, or awaits `finalize`.
    Open,
    /// A guardrail or a person stopped it, and it can be resumed.
    Stopped,
    /// It is verified, but would remove over half of the corpus.
    Held,
    /// It is, or once was, the corpus.
    Published,
    /// For a [`RunFailure`].
    Failed,
    Cancelled,
}

impl fmt::Display for RunState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a run failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunFailure {
    /// Its set is not the sequential one.
    Verification,
    EverySeedFailed,
    /// Something that it stored is missing or unreadable.
    DamagedData,
}

impl fmt::Display for RunFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One pass over a corpus's sources.
#[derive(Clone, Debug, Deserialize)]
pub struct Run {
    pub no: RunNo,
    pub id: Uuid,
    pub corpus: String,
    pub state: RunState,
    /// Why, unless it is open or published.
    pub reason: Option<String>,
    /// Set if it failed. Decisions go by this, never by `reason`.
    pub failure: Option<RunFailure>,
    #[serde(flatten)]
    pub config: RunConfig,
    /// Raised when the limits change.
    pub revision: i32,
    /// The run that was published when this one began.
    pub previous: Option<RunNo>,
    /// Whether every seed's walk has ended.
    pub is_walked: bool,
    /// It requests only some pages, and takes the others from the previous run.
    pub is_partial: bool,
    /// Another release walked it, so today's rules might make other documents of its answers.
    pub is_of_other_release: bool,
    /// An erasure has changed what its answers give.
    pub is_amended: bool,
    /// Seconds from its start to its end, or to now.
    pub elapsed_s: f64,
}

impl Run {
    /// Whether it was verified by rules, or with content, that a replay no longer has.
    pub fn is_settled(&self) -> bool {
        (self.is_of_other_release || self.is_amended) && matches!(self.state, RunState::Published | RunState::Held)
    }
}

/// What the enqueuer asks for.
#[derive(Debug)]
pub struct NewRun<'a> {
    pub corpus: &'a str,
    /// Equal for commands that may share a run.
    pub fingerprint: String,
    pub config: RunConfig,
    /// Distinct, and in order of precedence.
    pub seeds: &'a [Seed],
    /// Each seed's host, if it is on the network.
    pub hosts: Vec<Option<String>>,
    pub asks: Vec<Ask>,
    /// Cancel an unfinished run instead of joining it.
    pub restart: bool,
    /// Whether the run may remove most of the corpus.
    pub allow_removals: bool,
    /// Whether the command ends by writing the run's files.
    pub writes_files: bool,
}

#[derive(Serialize)]
struct SeedRow<'a> {
    position: usize,
    name: &'a str,
    host: &'a Option<String>,
    seed: &'a Seed,
}

impl NewRun<'_> {
    /// As JSON.
    pub(crate) fn seed_rows(&self) -> String {
        let rows = self.seeds.iter().zip(&self.hosts).enumerate();
        let rows = rows.map(|(position, (seed, host))| SeedRow { position, name: &seed.name, host, seed });
        json(&rows.collect::<Vec<_>>())
    }
}

/// What became of a [`NewRun`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Opening {
    /// A new run began.
    Started,
    /// The open run is the same.
    Joined,
    /// The stopped run is the same, and is open again.
    Resumed,
    /// The same run has no work left: it is held and may now be published, or its files are still to be written.
    Walked,
    /// Refused: the unfinished run has other sources or rules.
    Differs,
    /// Refused: the sources have no host in common with the published run's.
    Unrelated,
}

/// A row of the `progress` view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Known and not yet requested.
    pub queued: u64,
    /// In flight.
    pub running: u64,
    /// Answered.
    pub done: u64,
    /// URLs without a fresh answer.
    pub failed: u64,
}

/// The figures of a run's summary.
#[derive(Debug, Deserialize)]
pub struct RunTotals {
    /// Each seed's name, and its outcome once its walk has ended.
    pub seeds: Vec<(String, Option<SeedOutcome>)>,
    /// Processes that made requests.
    pub workers: u64,
    /// Requests sent.
    pub requests: u64,
    /// Documents found.
    pub documents: u64,
    /// URLs without a fresh answer.
    pub failed: u64,
    /// Those of them for which an earlier answer stands in.
    pub stale: u64,
    /// The hosts and lanes that were given up, with the reasons.
    pub given_up: Vec<(String, String)>,
    /// Hosts that have settings of their own, and no request.
    pub unmet_hosts: Vec<String>,
}

impl Store {
    /// Opens a run with its seeds and first jobs, unless the corpus has an unfinished one.
    pub async fn open_run(&self, new: &NewRun<'_>) -> Result<(Opening, Run), StoreError> {
        let rules = json(&new.config.rules);
        let limits = json(&new.config.limits);
        let seeds = new.seed_rows();
        let asks = by_queue(&new.asks);
        let sql = "select json_build_array(outcome, run_no)
                   from pgtrawl.open_run($1, $2, $3, $4::jsonb, $5::jsonb, $6::json, $7::jsonb, $8, $9, $10)";
        let id = Uuid::new_v4();
        let params: [&dyn Param; 10] = [
            &id,
            &new.corpus,
            &new.fingerprint,
            &rules,
            &limits,
            &seeds,
            &asks,
            &new.restart,
            &new.allow_removals,
            &new.writes_files,
        ];
        // A connection keeps its buffers, so one that has carried a long list is closed.
        let store = if seeds.len() > LONG_LIST_BYTES { &self.reconnected() } else { self };
        let (opening, run) = store.parsed(sql, &params).await?;
        Ok((opening, self.run(run).await?))
    }

    pub async fn run(&self, run: RunNo) -> Result<Run, StoreError> {
        self.newest_run("no = $1", &run.0).await?.ok_or(StoreError::Pruned)
    }

    /// The run with this UUID, unless it has been pruned.
    pub async fn run_by_id(&self, id: Uuid) -> Result<Option<Run>, StoreError> {
        self.newest_run("id = $1", &id).await
    }

    /// A corpus's latest run, in whatever state.
    pub async fn latest_run(&self, corpus: &str) -> Result<Option<Run>, StoreError> {
        self.newest_run("corpus = $1", &corpus).await
    }

    /// The run that is the corpus now.
    pub async fn published_run(&self, corpus: &str) -> Result<Option<Run>, StoreError> {
        self.newest_run("corpus = $1 and state = 'published'", &corpus).await
    }

    async fn newest_run(&self, condition: &'static str, param: &dyn Param) -> Result<Option<Run>, StoreError> {
        let sql = format!(
            "select to_json(r) from (select *, extract(epoch from coalesce(ended_at, now()) - started_at) as elapsed_s,
                                            release is distinct from pgtrawl.current_release() as is_of_other_release
                                     from pgtrawl.runs where {condition} order by no desc limit 1) r"
        );
        let rows = self.rows(&sql, &[param]).await?;
        Ok(rows.first().map(|row| row.try_get::<_, Json<Run>>(0)).transpose()?.map(|Json(run)| run))
    }

    /// The names of all corpora.
    pub async fn corpora(&self) -> Result<Vec<String>, StoreError> {
        self.value("select array(select distinct corpus from pgtrawl.runs where not is_call order by 1)", &[]).await
    }

    /// How far a run is.
    pub async fn progress(&self, run: Uuid) -> Result<Progress, StoreError> {
        let sql =
            "select to_json(p) from (select queued, running, done, failed from pgtrawl.progress where run_id = $1) p";
        self.parsed(sql, &[&run]).await
    }

    /// The figures of a run's summary.
    pub async fn totals(&self, run: RunNo) -> Result<RunTotals, StoreError> {
        let sql = "select json_build_object(
            'seeds', array(select json_build_array(name, outcome) from pgtrawl.seeds where run = $1 and not is_kept order by position),
            'workers', a.workers, 'requests', a.requests, 'failed', f.failed, 'stale', f.stale,
            'documents', coalesce((select documents from pgtrawl.progress where run_id = (select id from pgtrawl.runs where no = $1)),
                                  (select documents from pgtrawl.tallies where run = $1), 0),
            'unmet_hosts', array(select named from pgtrawl.runs, jsonb_object_keys((limits -> 'hosts') - $2::text) named
                                 where no = $1 and is_walked and not is_partial
                                   and not exists (select from pgtrawl.answers
                                                   where run = $1 and host = named offset 0)
                                   and not exists (select from pgtrawl.page_versions p
                                                   where p.corpus = runs.corpus and p.until is null and p.host = named offset 0)
                                 order by named),
            'given_up', array(select json_build_array(throttle, reason) from pgtrawl.breakers
                              where run = $1 and reason is not null order by throttle))
            from (select count(distinct worker) as workers, coalesce(sum(requests), 0) as requests
                  from pgtrawl.answers where run = $1) a,
                 (select count(*) as failed, count(*) filter (where is_stale) as stale
                  from pgtrawl.run_failures where run = $1) f";
        self.parsed(sql, &[&run.0, &Limits::FOLDER_HOST]).await
    }

    /// Of the walks that have ended.
    pub async fn seed_outcomes(&self, run: RunNo) -> Result<Vec<SeedOutcome>, StoreError> {
        let sql = "select to_json(array(select outcome from pgtrawl.seeds where run = $1 and not is_kept and outcome is not null))";
        self.parsed(sql, &[&run.0]).await
    }

    /// The fetch kinds that a run waits for, if it waits for nothing else and no live worker has them.
    pub async fn stranded_fetch_kinds(&self, run: RunNo) -> Result<Vec<FetchKind>, StoreError> {
        self.via(PoolKind::Urgent).parsed("select to_json(pgtrawl.stranded_fetch_kinds($1))", &[&run.0]).await
    }

    /// Stops the run if its deadline has passed or its budget is spent.
    pub async fn enforce_guardrails(&self, run: RunNo) -> Result<(), StoreError> {
        self.rows("select pgtrawl.enforce_guardrails($1)", &[&run.0]).await.map(drop)
    }

    /// Stops an open run so that it can be resumed. False if it was not open.
    pub async fn stop_run(&self, run: RunNo, reason: &str) -> Result<bool, StoreError> {
        self.value("select pgtrawl.stop_run(null, $1, $2)", &[&run.0, &reason]).await
    }

    /// Opens a stopped run again, with these limits and a fresh budget and deadline.
    pub async fn reopen_run(&self, run: RunNo, limits: &Limits) -> Result<(), StoreError> {
        self.rows("select pgtrawl.reopen_run($1, $2::jsonb)", &[&run.0, &json(limits)]).await.map(drop)
    }

    /// Publishes a judged run, and stores `call` in the same transaction. False if the run is not published afterwards.
    pub async fn publish_run(&self, run: RunNo, call: Option<&PendingCall>) -> Result<bool, StoreError> {
        let name = call.map(|call| call.name.as_str());
        let delay_ms = call.map_or(0, |call| call.delay.as_millis() as i64);
        let sql = "select pgtrawl.publish_run($1, $2, $3::jsonb, $4)";
        self.value(sql, &[&run.0, &name, &json(&call.map(|call| &call.call)), &delay_ms]).await
    }

    /// The `--keep-runs` that a corpus was last pruned with.
    pub async fn keep_runs(&self, corpus: &str) -> Result<Option<u32>, StoreError> {
        let sql =
            "select (select keep_runs from pgtrawl.runs where corpus = $1 and keep_runs > 0 order by no desc limit 1)";
        Ok(self.value::<Option<i32>>(sql, &[&corpus]).await?.map(i32::cast_unsigned))
    }

    /// Holds or cancels a run in one transaction. False if it was in that state or had ended.
    pub async fn end_run(&self, run: RunNo, state: RunState, reason: Option<&str>) -> Result<bool, StoreError> {
        self.value("select pgtrawl.end_run($1, $2, $3)", &[&run.0, &state.to_string(), &reason]).await
    }

    /// Does nothing to a run that has ended.
    pub async fn cancel_run(&self, run: RunNo) -> Result<(), StoreError> {
        self.rows("select pgtrawl.cancel_run($1)", &[&run.0]).await.map(drop)
    }

    /// Ends a run as failed. False if it had ended.
    pub async fn fail_run(&self, run: RunNo, failure: RunFailure, reason: &str) -> Result<bool, StoreError> {
        self.value("select pgtrawl.end_run($1, 'failed', $2, $3)", &[&run.0, &reason, &failure.to_string()]).await
    }

    /// Notes whether a run's files have been asked for and are not all written.
    pub async fn set_owes_files(&self, run: RunNo, owes: bool) -> Result<(), StoreError> {
        let sql = "update pgtrawl.runs set owes_files = $2 where no = $1 and owes_files <> $2";
        self.rows(sql, &[&run.0, &owes]).await.map(drop)
    }

    /// Cancels the one run of a scratch corpus, and deletes all that it stored.
    pub async fn discard(&self, run: &Run) -> Result<(), StoreError> {
        self.end_run(run.no, RunState::Cancelled, None).await?;
        self.rows("select pgtrawl.prune($1, 0)", &[&run.corpus]).await.map(drop)
    }

    /// Deletes all but a corpus's newest runs, and the bodies that no run names any more.
    pub async fn prune(&self, corpus: &str, keep: u32) -> Result<(), StoreError> {
        let keep = i32::try_from(keep).unwrap_or(i32::MAX).max(1);
        let pruned: i32 = self.value("select pgtrawl.prune($1, $2)", &[&corpus, &keep]).await?;
        // The private server seldom lives long enough for autovacuum to come round.
        if pruned > 0 && self.is_private() {
            self.script("vacuum (skip_locked)").await?;
        }
        Ok(())
    }
}
