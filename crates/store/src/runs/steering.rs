//! What an operator does to runs, beside stopping and reopening them.

use pgtrawl_model::Limits;
use serde::Deserialize;
use uuid::Uuid;

use crate::connection::json;
use crate::{Run, RunNo, Store, StoreError};

/// Where a new cap holds.
#[derive(Debug, Deserialize)]
pub struct Capped {
    /// Those with an open or stopped run.
    pub corpora: Vec<String>,
    /// Whether any of those runs has met the host.
    pub is_used: bool,
}

impl Store {
    /// Sets a host's cap in every open or stopped run.
    pub async fn set_cap(&self, host: &str, cap: u32) -> Result<Capped, StoreError> {
        self.parsed("select pgtrawl.set_cap($1, $2)", &[&host, &i32::try_from(cap).unwrap_or(i32::MAX)]).await
    }

    /// Lifts a host's pause for all runs. False if it had none.
    pub async fn unpause(&self, host: &str) -> Result<bool, StoreError> {
        self.value("select pgtrawl.unpause($1)", &[&host]).await
    }

    /// Opens a run that starts with `run`'s good answers, or carries on with one. None if another run is unfinished.
    pub async fn retry_run(&self, run: RunNo, limits: &Limits) -> Result<Option<Run>, StoreError> {
        let sql = "select pgtrawl.retry_run($1, $2, $3::jsonb)";
        match self.value::<Option<i32>>(sql, &[&Uuid::new_v4(), &run.0, &json(limits)]).await? {
            Some(retry) => self.run(RunNo(retry)).await.map(Some),
            None => Ok(None),
        }
    }
}
