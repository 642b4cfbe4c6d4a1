//! Opens a run, or joins the same one.

use std::collections::HashSet;
use std::sync::Arc;

use pgtrawl_model::{RunConfig, Seed};
use pgtrawl_sources::{Entry, RunContext, Source, profile_of};
use pgtrawl_store::{Ask, NewRun, Opening, Run, RunState, Store, StoreError};

use crate::fingerprint::fingerprint;

/// Which corpus a run is for, and what it may do to it.
#[derive(Clone, Copy, Debug)]
pub struct EnqueueOptions<'a> {
    pub corpus: &'a str,
    /// Cancel its unfinished run, if it has one.
    pub restart: bool,
    /// The run may remove most of it.
    pub allow_removals: bool,
    /// The command ends by writing the run's files.
    pub writes_files: bool,
}

/// Why no run was opened.
#[derive(Debug, thiserror::Error)]
pub enum EnqueueError {
    #[error(
        "the corpus '{corpus}' has an unfinished ({state}) run with other sources or crawl rules; repeat that run's \
         command to finish it, pass --restart to drop it, or choose another --corpus"
    )]
    Differs {
        corpus: String,
        /// Open or stopped.
        state: RunState,
    },
    #[error(
        "these sources have no host in common with those of the corpus '{0}', so this run would remove all its \
         documents; choose another --corpus, or pass --allow-removals"
    )]
    Unrelated(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Writes the seed rows and each seed's first job, in one transaction. Saying it twice, or at once, adds nothing.
pub async fn enqueue(
    store: &Store,
    seeds: &[Seed],
    config: &RunConfig,
    enqueue_options: EnqueueOptions<'_>,
) -> Result<(Opening, Run), EnqueueError> {
    match store.open_run(&new_run(store, seeds, config, enqueue_options).await?).await? {
        (Opening::Differs, run) => Err(EnqueueError::Differs { corpus: run.corpus, state: run.state }),
        (Opening::Unrelated, run) => Err(EnqueueError::Unrelated(run.corpus)),
        opened => Ok(opened),
    }
}

/// What [`enqueue`] asks the database for.
pub async fn new_run<'a>(
    store: &Store,
    seeds: &'a [Seed],
    config: &RunConfig,
    enqueue_options: EnqueueOptions<'a>,
) -> Result<NewRun<'a>, StoreError> {
    let EnqueueOptions { corpus, restart, allow_removals, writes_files } = enqueue_options;
    let mut config = config.clone();
    config.rules.believes_removals = allow_removals;
    let context = Arc::new(RunContext::new(config.rules.clone()));
    let first_requests = seeds.iter().filter_map(|seed| Source::new(seed.clone(), &context).first_request(Entry::SEED));
    // The seeds of one host all begin with its robots.txt.
    let mut distinct = HashSet::new();
    let asks = first_requests
        .filter(|request| request.is_sent() && distinct.insert(request.key()))
        .map(|request| Ask { request, is_probe: false })
        .collect();
    let hosts = seeds.iter().map(|seed| profile_of(seed).host).collect();
    let fingerprint = fingerprint(seeds, &config.rules);
    refresh_fingerprints(store, corpus, &fingerprint).await?;
    Ok(NewRun { corpus, fingerprint, config, seeds, hosts, asks, restart, allow_removals, writes_files })
}

/// A stored fingerprint is only a cache: an earlier release may have worked it out in another way.
async fn refresh_fingerprints(store: &Store, corpus: &str, wanted: &str) -> Result<(), StoreError> {
    for run in store.resumable_runs_unlike(corpus, wanted).await? {
        let recomputed = fingerprint(&store.seeds(run).await?, &store.run(run).await?.config.rules);
        store.set_fingerprint(run, &recomputed).await?;
    }
    Ok(())
}
