//! The line or JSON object that a run ends with, and the warnings that go before it.

use std::fmt;

use pgtrawl_model::SeedOutcome;
use pgtrawl_store::{ChangeCounts, Run, RunTotals};
use serde::{Serialize, Serializer};
use uuid::Uuid;

use crate::phrases::count;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub run_id: Uuid,
    pub seeds: u64,
    pub failed_seeds: u64,
    pub workers: u64,
    pub per_host: u32,
    #[serde(serialize_with = "to_milliseconds")]
    pub elapsed_s: f64,
    pub documents: u64,
    pub requests: u64,
    pub failed: u64,
    pub added: u64,
    pub changed: u64,
    pub unchanged: u64,
    pub removed: u64,
    pub complete: bool,
    pub verified: bool,
    pub stale: u64,
    pub limited_seeds: u64,
    pub given_up: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Summary {
    pub(crate) fn of_run(run: &Run, totals: &RunTotals) -> Self {
        Self { elapsed_s: run.elapsed_s, ..Self::new(run.id, run.config.limits.per_host, totals) }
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
        summary.warnings.extend(totals.unmet_hosts.iter().map(|host| {
            format!("no page of this run is on {host}, which has a [hosts] section; it covers that exact name, and no subdomain")
        }));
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
