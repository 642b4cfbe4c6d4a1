//! A run's seeds. A list may have many thousand, so they are read some at a time.

use pgtrawl_model::Seed;

use crate::{RunNo, Store, StoreError};

const PAGE: usize = 2000;

impl Store {
    /// In order of precedence.
    pub async fn seeds(&self, run: RunNo) -> Result<Vec<Seed>, StoreError> {
        self.all_seeds(run, false).await
    }

    /// A run's seeds by position, with those that only its kept documents name.
    pub async fn document_seeds(&self, run: RunNo) -> Result<Vec<Seed>, StoreError> {
        self.all_seeds(run, true).await
    }

    /// The host of each of [`Store::seeds`], if it is on the network.
    pub async fn seed_hosts(&self, run: RunNo) -> Result<Vec<Option<String>>, StoreError> {
        let sql = "select array(select host from pgtrawl.seeds where run = $1 and not is_kept order by position)";
        self.value(sql, &[&run.0]).await
    }

    pub async fn seeds_at(&self, run: RunNo, positions: &[usize]) -> Result<Vec<Seed>, StoreError> {
        let positions: Vec<i64> = positions.iter().map(|position| *position as i64).collect();
        let sql = "select to_json(array(select (select seed from pgtrawl.seeds where run = $1 and position = wanted)
                                        from unnest($2) wanted))";
        let seeds: Vec<Option<Seed>> = self.parsed(sql, &[&run.0, &positions]).await?;
        seeds.into_iter().collect::<Option<_>>().ok_or(StoreError::Pruned)
    }

    /// Positions have no gaps, and the kept seeds come last.
    async fn all_seeds(&self, run: RunNo, with_kept: bool) -> Result<Vec<Seed>, StoreError> {
        let sql = "select to_json(array(select seed from pgtrawl.seeds
                                        where run = $1 and position >= $2 and position < $2 + $3 and ($4 or not is_kept)
                                        order by position))";
        let mut seeds = Vec::<Seed>::new();
        loop {
            let page: Vec<Seed> =
                self.parsed(sql, &[&run.0, &(seeds.len() as i32), &(PAGE as i32), &with_kept]).await?;
            let is_last = page.len() < PAGE;
            for mut seed in page {
                seeds.last().into_iter().for_each(|last| seed.share_globs(last));
                seeds.push(seed);
            }
            if is_last {
                return Ok(seeds);
            }
        }
    }
}
