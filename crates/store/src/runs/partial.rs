//! A run that differs from the published one in a few pages.

use pgtrawl_model::{RunConfig, Seed};
use serde_json::{Value, json as object};
use uuid::Uuid;

use crate::connection::json;
use crate::{Run, RunNo, Store, StoreError};

/// A seed that the published run does not have.
#[derive(Debug)]
pub struct AddedSeed {
    /// After those of the published run.
    pub position: usize,
    pub host: Option<String>,
    pub seed: Seed,
}

impl Store {
    /// Opens a run with all answers of `published` but those for `urls`. None if the corpus has another run under way.
    pub async fn refresh_run(
        &self,
        published: RunNo,
        urls: &[String],
        added: &[AddedSeed],
        config: &RunConfig,
    ) -> Result<Option<Run>, StoreError> {
        let row = |AddedSeed { position, host, seed }: &AddedSeed| object!({"position": position, "name": seed.name, "host": host, "seed": seed});
        let (seeds, rules, limits) =
            (json(&added.iter().map(row).collect::<Vec<Value>>()), json(&config.rules), json(&config.limits));
        let (id, urls) = (Uuid::new_v4(), Vec::from_iter(urls.iter().map(String::as_str)));
        let sql = "select pgtrawl.refresh_run($1, $2, $3, $4::json, $5::jsonb, $6::jsonb)";
        match self.value(sql, &[&id, &published.0, &urls, &seeds, &rules, &limits]).await? {
            Some(run) => self.run(RunNo(run)).await.map(Some),
            None => Ok(None),
        }
    }
}
