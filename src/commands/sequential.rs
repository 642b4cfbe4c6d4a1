//! `pgtrawl sequential`: the reference loop on the live network.

use std::cell::Cell;
use std::path::Path;
use std::time::Instant;

use pgtrawl_export::{Corpus, CorpusError, Format, changes_against_folder, export};
use pgtrawl_model::{BodyRef, Change, ChangeKind, Document, PackedBody, RunConfig};
use pgtrawl_reference::{Network, Spool, Visited, walk};
use pgtrawl_sources::RunContext;
use pgtrawl_store::{ChangeCounts, Progress, RunTotals};
use uuid::Uuid;

use crate::exit::Error;
use crate::flags::{FetchFlags, LimitFlags, OutputFlags, SourceFlags, SummaryFlags};
use crate::report::{self, Summary};
use crate::settings::SettingsFile;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    summary: SummaryFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    fetch: FetchFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile) -> Result<(), Error> {
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let (began, seeds) = (Instant::now(), args.sources.seeds(file).await?);
    args.output.check()?;
    let config = RunConfig { rules: args.sources.rules(file, &seeds), limits: args.limits.limits(file) };
    let (fetcher, context) = (args.fetch.fetcher(1)?, RunContext::new(config.rules.clone(), None));
    let names: Vec<String> = seeds.iter().map(|seed| seed.name.clone()).collect();
    let (mut network, progress) = (Network::new(&fetcher, &config)?, Cell::new(Progress::default()));
    let walking = walk(seeds, &context, &mut network, |visited| progress.set(counted(progress.get(), &visited)));
    let crawled = report::with_progress(walking, async || Some(progress.get())).await?;

    let totals = RunTotals {
        seeds: names.into_iter().zip(crawled.outcomes.iter().cloned().map(Some)).collect(),
        workers: 1,
        requests: network.requests,
        documents: crawled.documents.len() as u64,
        failed: crawled.failures.len() as u64,
        stale: 0,
        given_up: network.given_up.into_iter().collect(),
    };
    let mut summary = Summary::new(Uuid::new_v4(), 1, &totals);
    let result = if crawled.outcomes.iter().all(|outcome| outcome.failure.is_some()) {
        Err(report::every_seed_failed())
    } else {
        summary.note_changes(match &args.output.out {
            Some(out) => write_files(crawled.documents, network.spool, args.output.format, out)?,
            None => ChangeCounts { added: totals.documents, ..ChangeCounts::default() },
        });
        Ok(())
    };
    summary.elapsed_s = began.elapsed().as_secs_f64();
    summary.print(&args.summary, result)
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
fn write_files(documents: Vec<Document>, spool: Spool, format: Format, out: &Path) -> Result<ChangeCounts, Error> {
    let corpus = Spooled { changes: changes_against_folder(&documents, out)?, documents, spool };
    report::unconverted(&export(&corpus, format, out)?);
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
