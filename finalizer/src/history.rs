//! A published run's place among the others, for `run.json` and `changes.jsonl`.

use pgtrawl_export::{Basis, CorpusError, Held, History, PublishedRun, SetDigest};
use pgtrawl_model::{Change, Digest};
use pgtrawl_store::{Run, RunNo, Store, StoreError};
use tokio::runtime::Handle;

const PAGE: usize = 2000;

pub(crate) struct StoredHistory {
    store: Store,
    published: PublishedRun,
    run: RunNo,
    previous: Option<RunNo>,
    since: Option<RunNo>,
    /// The changes since then, where the database cannot hold them.
    pub(crate) unnoted: Option<Vec<Change>>,
    runtime: Handle,
}

impl StoredHistory {
    pub(crate) async fn open(store: &Store, run: &Run, since: Option<RunNo>) -> Result<Self, StoreError> {
        let publication = store.publication(run.id).await?.ok_or(StoreError::Pruned)?;
        let published = PublishedRun {
            corpus: publication.corpus,
            run_id: run.id.to_string(),
            previous_run_id: publication.previous.map(|id| id.to_string()),
            published_at: publication.published_at,
        };
        let store = store.clone();
        let runtime = Handle::current();
        Ok(Self { store, published, run: run.no, previous: run.previous, since, unnoted: None, runtime })
    }

    /// None if the run has been pruned.
    async fn digest(&self, run: RunNo) -> Result<Option<Digest>, StoreError> {
        let mut digest = SetDigest::default();
        let mut after = String::new();
        loop {
            let mut page = match self.store.documents(run, &after, PAGE).await {
                Err(StoreError::Pruned) => return Ok(None),
                page => page?,
            };
            page.iter().for_each(|document| digest.add(&document.url, document.body.sha256));
            let Some(last) = page.pop() else { return Ok(Some(digest.finish())) };
            after = last.url;
        }
    }

    /// Whether the folder holds this run or the one before it.
    async fn is_in_step(&self, held: &Held) -> Result<bool, StoreError> {
        if let Some(PublishedRun { run_id, .. }) = &held.run {
            return Ok(*run_id == self.published.run_id || Some(run_id) == self.published.previous_run_id.as_ref());
        }
        for run in self.previous.into_iter().chain([self.run]) {
            if self.digest(run).await? == Some(held.digest) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl History for StoredHistory {
    fn run(&self) -> &PublishedRun {
        &self.published
    }

    fn changes(&self, after: &str, limit: usize) -> Result<Vec<Change>, CorpusError> {
        if let Some(changes) = &self.unnoted {
            let first = changes.partition_point(|change| change.url.as_str() <= after);
            return Ok(changes[first..].iter().take(limit).cloned().collect());
        }
        Ok(self.runtime.block_on(self.store.changes(self.run, self.since.or(self.previous), after, limit))?)
    }

    fn basis(&self, held: Option<&Held>) -> Result<Basis, CorpusError> {
        Ok(match held {
            _ if self.since.is_some() => Basis::History,
            Some(held) if self.runtime.block_on(self.is_in_step(held))? => Basis::Both,
            _ => Basis::Folder,
        })
    }
}
