//! The hashes by which a command finds the run that it may carry on.

use crate::{RunNo, Store, StoreError};

impl Store {
    /// The corpus's runs that a command could carry on, were it not for their fingerprint.
    pub async fn resumable_runs_unlike(&self, corpus: &str, fingerprint: &str) -> Result<Vec<RunNo>, StoreError> {
        let sql = "select to_json(array(select no from pgtrawl.runs where corpus = $1 and fingerprint <> $2
                   and (state in ('open', 'stopped', 'held') or owes_files and no = pgtrawl.published_run($1))))";
        self.parsed(sql, &[&corpus, &fingerprint]).await
    }

    pub async fn set_fingerprint(&self, run: RunNo, fingerprint: &str) -> Result<(), StoreError> {
        let sql = "update pgtrawl.runs set fingerprint = $2 where no = $1 and fingerprint <> $2";
        self.rows(sql, &[&run.0, &fingerprint]).await.map(drop)
    }
}
