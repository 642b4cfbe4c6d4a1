//! The reference loop on the live network, without a database.

use std::cell::Cell;

use pgtrawl_export::{Corpus, CorpusError, changes_against_folder, export};
use pgtrawl_model::{BodyRef, Change, ChangeKind, Document, PackedBody, RunConfig, Seed};
use pgtrawl_reference::{Network, Spool, Visited, walk};
use pgtrawl_sources::RunContext;
use pgtrawl_store::{ChangeCounts, Progress, RunTotals};
use uuid::Uuid;

use crate::caller::Caller;
use crate::error::PipelineError;
use crate::export::{Output, warn_of_unconverted};
use crate::publish::Outcome;
use crate::summary::Summary;

pub async fn sequential(
    seeds: Vec<Seed>,
    config: &RunConfig,
    fetcher: &pgtrawl_fetch::Fetcher,
    output: Option<&Output>,
    caller: Caller<'_>,
) -> Result<Outcome, PipelineError> {
    let (began, context) = (std::time::Instant::now(), RunContext::new(config.rules.clone(), None));
    let names: Vec<String> = seeds.iter().map(|seed| seed.name.clone()).collect();
    let (mut network, progress) = (Network::new(fetcher, config)?, Cell::new(Progress::default()));
    let walking = walk(seeds, &context, &mut network, |visited| progress.set(counted(progress.get(), &visited)));
    let crawled = caller.reporting(|| std::future::ready(Some(progress.get())), walking).await?;

    let totals = RunTotals {
        seeds: names.into_iter().zip(crawled.outcomes.iter().cloned().map(Some)).collect(),
        workers: 1,
        requests: network.requests,
        documents: crawled.documents.len() as u64,
        failed: crawled.failures.len() as u64,
        stale: 0,
        unmet_hosts: network.unmet_hosts.into_iter().collect(),
        given_up: network.given_up.into_iter().collect(),
    };
    let mut summary = Summary::new(Uuid::new_v4(), 1, &totals);
    let published = if crawled.outcomes.iter().all(|outcome| outcome.failure.is_some()) {
        Err(PipelineError::EverySeedFailed)
    } else {
        summary.note_changes(match output {
            Some(output) => write_files(crawled.documents, network.spool, output, caller)?,
            None => ChangeCounts { added: totals.documents, ..ChangeCounts::default() },
        });
        Ok(())
    };
    summary.elapsed_s = began.elapsed().as_secs_f64();
    Ok(Outcome { summary, published })
}

fn counted(before: Progress, visited: &Visited<'_>) -> Progress {
    let failed = u64::from(!visited.step.failures.is_empty());
    Progress {
        queued: visited.queued as u64,
        running: 1,
        done: before.done + 1 - failed,
        failed: before.failed + failed,
    }
}

/// Without a database, the changes are against the manifest that the folder holds.
fn write_files(
    documents: Vec<Document>,
    spool: Spool,
    output: &Output,
    caller: Caller<'_>,
) -> Result<ChangeCounts, PipelineError> {
    let corpus = Spooled { changes: changes_against_folder(&documents, &output.folder)?, documents, spool };
    warn_of_unconverted(&export(&corpus, output.format, &output.folder)?, caller);
    let count = |kind| corpus.changes.iter().filter(|change| change.change == kind).count() as u64;
    Ok(ChangeCounts {
        added: count(ChangeKind::Added),
        changed: count(ChangeKind::Changed),
        removed: count(ChangeKind::Removed),
    })
}

struct Spooled {
    documents: Vec<Document>,
    changes: Vec<Change>,
    spool: Spool,
}

impl Corpus for Spooled {
    fn documents(&self, after: &str, limit: usize) -> Result<Vec<Document>, CorpusError> {
        let start = self.documents.partition_point(|document| document.url.as_str() <= after);
        Ok(self.documents[start..].iter().take(limit).cloned().collect())
    }

    fn changes(&self, after: &str, limit: usize) -> Result<Vec<Change>, CorpusError> {
        let start = self.changes.partition_point(|change| change.url.as_str() <= after);
        Ok(self.changes[start..].iter().take(limit).cloned().collect())
    }

    fn bodies(&self, ids: &[BodyRef]) -> Result<Vec<PackedBody>, CorpusError> {
        ids.iter().map(|id| Ok(self.spool.get(*id)?)).collect()
    }
}
