//! Runs that request only some pages: a refresh, and a retry.

use pgtrawl_model::{Key, RunConfig, Seed};
use serde::Serialize;
use uuid::Uuid;

use crate::connection::{Param, json, uuid_of};
use crate::{Run, RunNo, Store, StoreError};

/// A seed that the published run does not have.
#[derive(Debug, Serialize)]
pub struct AddedSeed {
    /// After those of the published run.
    pub position: usize,
    pub name: String,
    pub host: Option<String>,
    pub seed: Seed,
}

/// A run that takes all other pages from the published one.
#[derive(Debug)]
pub struct PartialRun {
    pub base: RunNo,
    pub requested: Vec<Key>,
    pub added: Vec<AddedSeed>,
    pub config: RunConfig,
    /// The kind and the message of the event that tells what it is for.
    pub event: (&'static str, String),
}

impl Store {
    /// None if the corpus has another run under way.
    pub async fn open_partial_run(&self, new: &PartialRun) -> Result<Option<Run>, StoreError> {
        let sql = "select pgtrawl.open_partial_run($1, $2, $3, $4::json, $5::jsonb, $6::jsonb, $7, $8)";
        let params: [&dyn Param; 8] = [
            &Uuid::new_v4(),
            &new.base.0,
            &Vec::from_iter(new.requested.iter().copied().map(uuid_of)),
            &json(&new.added),
            &json(&new.config.rules),
            &json(&new.config.limits),
            &new.event.0,
            &new.event.1,
        ];
        self.opened(self.value(sql, &params).await?).await
    }

    /// Opens a run with the good answers of one that was not published, or carries on with an unfinished retry. None if
    /// another run is unfinished.
    pub async fn retry_run(&self, run: RunNo, config: &RunConfig) -> Result<Option<Run>, StoreError> {
        let sql = "select pgtrawl.retry_run($1, $2, $3::jsonb, $4::jsonb)";
        self.opened(self.value(sql, &[&Uuid::new_v4(), &run.0, &json(&config.rules), &json(&config.limits)]).await?)
            .await
    }

    /// Whether the last whole run before a partial one began over a day ago, so that what robots.txt said then has lapsed.
    pub async fn is_older_than_a_day(&self, run: RunNo) -> Result<bool, StoreError> {
        let sql =
            "select coalesce(judged_as_of, started_at) < now() - interval '1 day' from pgtrawl.runs where no = $1";
        self.value(sql, &[&run.0]).await
    }

    async fn opened(&self, run: Option<i32>) -> Result<Option<Run>, StoreError> {
        match run {
            Some(run) => self.run(RunNo(run)).await.map(Some),
            None => Ok(None),
        }
    }
}
