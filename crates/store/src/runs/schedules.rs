//! Schedules and their ticks.

use jiff::Timestamp;
use pgtrawl_model::{Cadence, Handover, RunConfig, Seed};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::connection::{Param, json};
use crate::queue::planning::by_queue;
use crate::{NewRun, Opening, RunState, Store, StoreError, Token};

/// The kind of task that opens a schedule's next run. Its payload is a [`Tick`].
pub const TICK_TASK: &str = "tick";

#[derive(Debug, Deserialize)]
pub struct Tick {
    pub corpus: String,
    id: Uuid,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TickState {
    /// It has been taken, or its schedule has changed.
    Outdated,
    /// The corpus's last run has yet to end.
    Blocked,
    Due(Box<DueSchedule>),
}

#[derive(Debug, Deserialize)]
pub struct DueSchedule {
    /// By the database's clock, which all workers share.
    pub now: Timestamp,
    /// Still to come, if the run was triggered.
    pub next_tick_at: Timestamp,
    pub cadence: Cadence,
    pub seeds: Vec<Seed>,
    pub config: RunConfig,
    pub handover: Handover,
}

#[derive(Debug)]
pub struct NewSchedule<'a> {
    /// What each tick asks for.
    pub run: NewRun<'a>,
    pub cadence: &'a Cadence,
    pub description: String,
    pub first_tick_at: Timestamp,
    pub runs_now: bool,
    pub handover: &'a Handover,
    pub source_flags: &'a Map<String, Value>,
}

/// What a schedule's runs are made of.
#[derive(Debug, Deserialize)]
pub struct ScheduledSources {
    pub seeds: Vec<Seed>,
    pub config: RunConfig,
    /// The command's own flags for its sources, which a source that is added later gets too.
    pub source_flags: Map<String, Value>,
    /// Changes whenever the rest does.
    version: String,
}

/// The `config` column of `timetables`.
#[derive(Serialize)]
struct StoredConfig<'a> {
    #[serde(flatten)]
    run: &'a RunConfig,
    source_flags: &'a Map<String, Value>,
}

/// How fresh a corpus is, and what keeps it so.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CorpusActivity {
    pub corpus: String,
    pub published_at: Option<Timestamp>,
    pub published_age_s: Option<f64>,
    /// Calls that have failed, and will be tried again.
    pub failing_webhooks: u64,
    #[serde(flatten)]
    pub schedule: Option<Schedule>,
}

/// The rest of a row of the `schedules` view.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    #[serde(rename = "schedule")]
    pub description: String,
    #[serde(skip_serializing)]
    pub cadence: Cadence,
    pub scheduled_at: Timestamp,
    pub next_run_at: Timestamp,
    pub last_run_id: Option<Uuid>,
    pub last_run_state: Option<RunState>,
    pub problem: Option<String>,
    /// Empty unless a caller fills it from [`Store::scheduled_sources`], since a list can be long.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
}

impl Store {
    pub async fn now(&self) -> Result<Timestamp, StoreError> {
        self.parsed("select to_json(now())", &[]).await
    }

    /// Whether the sources have no host in common with the published run's.
    pub async fn is_unrelated(&self, new: &NewRun<'_>) -> Result<bool, StoreError> {
        let sql = "select pgtrawl.is_unrelated(pgtrawl.published_run($1), $2::json)";
        self.value(sql, &[&new.corpus, &new.seed_rows()]).await
    }

    pub async fn put_schedule(&self, new: &NewSchedule<'_>) -> Result<(), StoreError> {
        let sql =
            "select pgtrawl.put_schedule($1, $2::jsonb, $3, $4::timestamptz, $5::json, $6::json, $7, $8::jsonb, $9)";
        let params: [&dyn Param; 9] = [
            &new.run.corpus,
            &json(new.cadence),
            &new.description,
            &new.first_tick_at.to_string(),
            &json(&new.run.seeds),
            &json(&StoredConfig { run: &new.run.config, source_flags: new.source_flags }),
            &new.run.restart,
            &json(new.handover),
            &new.runs_now,
        ];
        self.rows(sql, &params).await.map(drop)
    }

    pub async fn scheduled_sources(&self, corpus: &str) -> Result<Option<ScheduledSources>, StoreError> {
        let sql = "select coalesce((
                       select json_build_object('seeds', seeds, 'config', config, 'version', md5(concat(seeds, config)),
                                                'source_flags', coalesce(config -> 'source_flags', '{}'))
                       from pgtrawl.timetables where corpus = $1), 'null')";
        self.parsed(sql, &[&corpus]).await
    }

    /// False if the schedule has changed since `edited` was read.
    pub async fn replace_scheduled_sources(&self, corpus: &str, edited: &ScheduledSources) -> Result<bool, StoreError> {
        let config = json(&StoredConfig { run: &edited.config, source_flags: &edited.source_flags });
        let sql = "update pgtrawl.timetables set seeds = $2::json, config = $3::json
                   where corpus = $1 and md5(concat(seeds, config)) = $4 returning corpus";
        Ok(!self.rows(sql, &[&corpus, &json(&edited.seeds), &config, &edited.version]).await?.is_empty())
    }

    /// How the corpus's schedule ends its runs, if it has one.
    pub async fn scheduled_handover(&self, corpus: &str) -> Result<Option<Handover>, StoreError> {
        self.parsed("select coalesce((select handover from pgtrawl.timetables where corpus = $1), 'null')", &[&corpus])
            .await
    }

    /// False if the corpus has no schedule.
    pub async fn trigger(&self, corpus: &str) -> Result<bool, StoreError> {
        self.value("select pgtrawl.trigger_schedule($1)", &[&corpus]).await
    }

    /// False if the corpus had no schedule.
    pub async fn unschedule(&self, corpus: &str) -> Result<bool, StoreError> {
        self.value("select pgtrawl.unschedule($1)", &[&corpus]).await
    }

    pub async fn begin_tick(&self, tick: &Tick) -> Result<TickState, StoreError> {
        self.parsed("select pgtrawl.begin_tick($1, $2)", &[&tick.corpus, &tick.id]).await
    }

    /// None if the tick has become outdated or blocked.
    pub async fn take_tick(
        &self,
        token: Token,
        tick: &Tick,
        next_tick_at: Timestamp,
        new: &NewRun<'_>,
    ) -> Result<Option<Opening>, StoreError> {
        let sql = "select coalesce(to_json(pgtrawl.take_tick(
                       $1, $2, $3, $4::timestamptz, $5, $6, $7::jsonb, $8::jsonb, $9::json, $10::jsonb)), 'null')";
        let params: [&dyn Param; 10] = [
            &token.0,
            &tick.corpus,
            &tick.id,
            &next_tick_at.to_string(),
            &Uuid::new_v4(),
            &new.fingerprint,
            &json(&new.config.rules),
            &json(&new.config.limits),
            &new.seed_rows(),
            &by_queue(&new.asks),
        ];
        self.parsed(sql, &params).await
    }

    /// Shown with the corpus's schedule, if it has one, until it is next published.
    pub async fn note_problem(&self, corpus: &str, problem: &str) -> Result<(), StoreError> {
        self.rows("select pgtrawl.note_problem($1, $2)", &[&corpus, &problem]).await.map(drop)
    }

    /// Every corpus that has a run or a schedule, by name.
    pub async fn corpus_activity(&self) -> Result<Vec<CorpusActivity>, StoreError> {
        self.parsed("select pgtrawl.corpus_activity()", &[]).await
    }
}
