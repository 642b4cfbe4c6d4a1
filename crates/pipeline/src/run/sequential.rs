//! The reference loop on the live network, without a database.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::time::Instant;

use pgtrawl_export::{ChangeTally, Chunking, Corpus, CorpusError, export, held_urls};
use pgtrawl_model::{BodyRef, Cause, Document, PackedBody, Removal, RunConfig, Seed};
use pgtrawl_reference::{Network, Spool, Visited, walk};
use pgtrawl_sources::{Causes, RunContext};
use pgtrawl_store::{ChangeCounts, Progress, RunTotals};
use uuid::Uuid;

use crate::error::PipelineError;
use crate::progress::Caller;
use crate::run::export::{Output, warn_of_unconverted};
use crate::run::publish::Outcome;
use crate::run::summary::Summary;

pub async fn sequential(
    seeds: Vec<Seed>,
    config: &RunConfig,
    fetcher: &pgtrawl_fetch::Fetcher,
    output: Option<&Output>,
    allow_removals: bool,
    caller: Caller<'_>,
) -> Result<Outcome, PipelineError> {
    let began = Instant::now();
    let earlier: HashSet<String> = output.map(|output| held_urls(&output.folder)).transpose()?.unwrap_or_default();
    output.iter().try_for_each(|output| output.check_apart_from(&seeds))?;
    let context = RunContext::new(config.rules.clone()).tracing(earlier.clone());
    let mut causes = Causes::new(earlier.clone());
    let names: Vec<String> = seeds.iter().map(|seed| seed.name.clone()).collect();
    let mut network = Network::new(fetcher, config)?;
    let progress = Cell::new(Progress::default());
    let walking = walk(&seeds, context, &mut network, |visited| {
        causes.see(visited.round, visited.seed, visited.entry, visited.step);
        progress.set(counted(progress.get(), &visited));
    });
    let crawled = caller.reporting(|| std::future::ready(Some((progress.get(), 0))), walking).await?;
    let selection = &crawled.selection;

    let totals = RunTotals {
        seeds: names.into_iter().zip(crawled.outcomes.iter().cloned().map(Some)).collect(),
        workers: 1,
        requests: network.requests,
        documents: selection.corpus().count() as u64,
        failed: crawled.failures.len() as u64,
        stale: 0,
        unmet_hosts: network.unmet_hosts.into_iter().collect(),
        given_up: network.given_up.into_iter().collect(),
    };
    let mut summary = Summary::new(Uuid::new_v4(), 1, &totals);
    summary.note_left_out(&selection.left_out);
    let removed = earlier.iter().filter(|url| selection.found(url).is_none()).count() as u64;
    let documents = earlier.len() as u64;
    summary.warnings.extend(selection.warnings.iter().cloned());
    let published = if crawled.outcomes.iter().all(|outcome| outcome.failure.is_some()) {
        Err(PipelineError::EverySeedFailed)
    } else if removed * 2 > documents && !allow_removals {
        Err(PipelineError::FolderHeld { removed, documents })
    } else {
        let causes = earlier.iter().filter_map(|url| Some((url.clone(), causes.removal_of(url, selection)?))).collect();
        let changes = match output {
            Some(output) => {
                let corpus = Spooled {
                    documents: selection.corpus().cloned().collect(),
                    causes,
                    seeds,
                    chunking: output.cut.chunking()?,
                    spool: network.spool,
                };
                write_files(&corpus, output, &mut summary, caller)?
            }
            None => ChangeCounts { added: totals.documents, ..ChangeCounts::default() },
        };
        summary.note_changes(changes);
        Ok(())
    };
    summary.elapsed_s = began.elapsed().as_secs_f64();
    Ok(Outcome { summary, published, webhook: None })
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
    corpus: &Spooled,
    output: &Output,
    summary: &mut Summary,
    caller: Caller<'_>,
) -> Result<ChangeCounts, PipelineError> {
    let exported = export(corpus, output.format, &output.folder)?;
    warn_of_unconverted(&exported, caller);
    summary.without_text = exported.unconverted.len() as u64;
    let ChangeTally { added, changed, removed } = exported.changes;
    Ok(ChangeCounts { added, changed, removed })
}

struct Spooled {
    documents: Vec<Document>,
    causes: HashMap<String, Removal>,
    seeds: Vec<Seed>,
    chunking: Chunking,
    spool: Spool,
}

impl Corpus for Spooled {
    fn documents(&self, after: &str, limit: usize) -> Result<Vec<Document>, CorpusError> {
        let start = self.documents.partition_point(|document| document.url.as_str() <= after);
        Ok(self.documents[start..].iter().take(limit).cloned().collect())
    }

    fn cause_of_removal(&self, url: &str) -> Result<Cause, CorpusError> {
        Ok(self.causes.get(url).map_or(Cause::Unlinked, |removal| removal.cause))
    }

    fn seeds(&self) -> &[Seed] {
        &self.seeds
    }

    fn chunking(&self) -> &Chunking {
        &self.chunking
    }

    fn bodies(&self, ids: &[BodyRef]) -> Result<Vec<PackedBody>, CorpusError> {
        ids.iter().map(|id| Ok(self.spool.get(*id)?)).collect()
    }
}
