//! The line or JSON object that a run ends with, and the warnings that go before it.

use std::fmt;

use pgtrawl_model::SeedOutcome;
use pgtrawl_store::{ChangeCounts, Run, RunTotals};
use serde::{Serialize, Serializer};
use uuid::Uuid;

use super::{count, say, tell};
use crate::exit::Error;
use crate::flags::SummaryFlags;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    run_id: Uuid,
    seeds: u64,
    failed_seeds: u64,
    workers: u64,
    per_host: u32,
    #[serde(serialize_with = "to_milliseconds")]
    pub(crate) elapsed_s: f64,
    documents: u64,
    requests: u64,
    failed: u64,
    added: u64,
    changed: u64,
    unchanged: u64,
    removed: u64,
    complete: bool,
    verified: bool,
    stale: u64,
    limited_seeds: u64,
    given_up: Vec<String>,
    #[serde(skip)]
    warnings: Vec<String>,
}

impl Summary {
    pub(crate) fn of_run(run: &Run, totals: &RunTotals) -> Self {
        Self::new(run.id, run.config.limits.per_host, totals)
    }

    pub(crate) fn new(run_id: Uuid, per_host: u32, totals: &RunTotals) -> Self {
        let mut summary = Self {
            run_id,
            seeds: totals.seeds.len() as u64,
            workers: totals.workers,
            per_host,
            documents: totals.documents,
            requests: totals.requests,
            failed: totals.failed,
            stale: totals.stale,
            complete: totals.seeds.iter().all(|(_, outcome)| outcome.is_some()),
            given_up: totals.given_up.iter().map(|(throttle, _)| throttle.clone()).collect(),
            warnings: totals.given_up.iter().map(|(_, reason)| reason.clone()).collect(),
            ..Self::default()
        };
        for (name, outcome) in &totals.seeds {
            outcome.iter().for_each(|outcome| summary.note_seed(name, outcome));
        }
        summary
    }

    fn note_seed(&mut self, name: &str, outcome: &SeedOutcome) {
        let documents = count(outcome.documents.into(), "document");
        if let Some(reason) = &outcome.failure {
            self.failed_seeds += 1;
            let kept = if outcome.documents > 0 { format!("; it still gives {documents}") } else { String::new() };
            self.warnings.push(format!("the seed {name} failed: {reason}{kept}"));
        }
        if outcome.limited {
            self.limited_seeds += 1;
            self.warnings
                .push(format!("the seed {name} reached the page limit at {documents}; raise --max-pages for more"));
        }
    }

    /// Changes are known only for a set that is the sequential one.
    pub(crate) fn note_changes(&mut self, ChangeCounts { added, changed, removed }: ChangeCounts) {
        (self.added, self.changed, self.removed) = (added, changed, removed);
        (self.unchanged, self.verified) = (self.documents - added - changed, true);
    }

    /// Prints it, and gives the command's result.
    pub(crate) fn print(&self, flags: &SummaryFlags, result: Result<(), Error>) -> Result<(), Error> {
        self.warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        if flags.json {
            say(serde_json::json!(self))
        } else {
            say(self)
        }
        result?;
        if flags.strict && self.failed + self.failed_seeds > 0 {
            let failed = count(self.failed, "URL");
            return Err(Error::Failed(format!(
                "{failed} failed, which --strict forbids; the view pgtrawl.failures lists them"
            )));
        }
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { failed_seeds, per_host, added, changed, unchanged, removed, failed, stale, elapsed_s, .. } = self;
        write!(f, "{}", count(self.seeds, "seed"))?;
        if *failed_seeds > 0 {
            write!(f, " ({failed_seeds} failed)")?;
        }
        write!(f, ", {}, {per_host} per host: {}", count(self.workers, "worker"), count(self.documents, "document"))?;
        if self.verified {
            write!(f, " ({added} added, {changed} changed, {unchanged} unchanged, {removed} removed)")?;
        }
        write!(f, ", {failed} failed")?;
        if *stale > 0 {
            write!(f, " ({stale} kept stale)")?;
        }
        if !self.given_up.is_empty() {
            write!(f, ", gave up {}", self.given_up.join(" and "))?;
        }
        let standing = if self.verified {
            "verified"
        } else if self.complete {
            "not verified"
        } else {
            "incomplete"
        };
        write!(f, ", {} in {elapsed_s:.1} s, {standing}", count(self.requests, "request"))
    }
}

fn to_milliseconds<S: Serializer>(seconds: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((seconds * 1000.0).round() / 1000.0)
}
