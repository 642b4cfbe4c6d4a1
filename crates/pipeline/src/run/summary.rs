//! The line or JSON object that a run ends with, and the warnings that go before it.

use std::fmt;

use pgtrawl_model::{Alarm, LeftOut, Omission, SeedOutcome};
use pgtrawl_store::{ChangeCounts, Run, RunTotals, StaleGroup, Staleness};
use serde::{Serialize, Serializer};
use uuid::Uuid;

use crate::humanize::{count, outage};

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
    pub suspect_pages: u64,
    /// Malformed lines among them.
    pub suspect_sources: u64,
    pub duplicates: u64,
    pub noindex: u64,
    /// The largest of what is stale or suspect.
    pub outages: Vec<StaleGroup>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// The corpus's name, if this run is the first that it has published.
    #[serde(skip)]
    pub new_corpus: Option<String>,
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

    /// What makes the run an alarm, even if it is published.
    pub fn alarm(&self, alarm: Alarm) -> Option<String> {
        let (sources, suspect) = (self.failed_seeds + self.suspect_sources, self.suspect_sources);
        match alarm {
            Alarm::Any if self.failed + sources > 0 => {
                let failed = count(self.failed, "URL");
                let also =
                    if suspect > 0 { format!(", with {} suspect", count(suspect, "source")) } else { String::new() };
                Some(format!(
                    "{failed} failed{also}, which --strict forbids; the views pgtrawl.failures and pgtrawl.stale list them"
                ))
            }
            Alarm::Source if sources > 0 => Some(format!(
                "{} failed or suspect, which --fail-on source forbids; the run's warnings say why",
                count(sources, "source")
            )),
            Alarm::Any | Alarm::Source => None,
        }
    }

    fn note_seed(&mut self, name: &str, outcome: &SeedOutcome) {
        let documents = count(outcome.documents.into(), "document");
        if let Some(reason) = &outcome.failure {
            self.failed_seeds += 1;
            let kept = if outcome.documents > 0 { format!("; it still gives {documents}") } else { String::new() };
            self.warnings.push(format!("the seed {name} failed: {reason}{kept}"));
        }
        self.warnings.extend(outcome.shortfall.iter().map(|page| format!("the seed {name} may lack pages: {page}")));
        if outcome.limited {
            self.limited_seeds += 1;
            self.warnings
                .push(format!("the seed {name} reached the page limit at {documents}; raise --max-pages for more"));
        }
    }

    pub(crate) fn note_staleness(&mut self, staleness: &Staleness) {
        (self.suspect_pages, self.suspect_sources) = (staleness.suspect_pages, staleness.suspect_sources);
        self.stale += staleness.kept;
        self.outages.clone_from(&staleness.groups);
        self.warnings.extend(staleness.groups.iter().map(outage));
        if let Some(more @ 1..) = staleness.group_count.checked_sub(staleness.groups.len() as u64) {
            self.warnings.push(format!("{more} more hosts or sources are stale; the view pgtrawl.stale lists them"));
        }
        let example = staleness.noindex_example.as_ref().map(|(url, evidence)| (url.as_str(), evidence.as_str()));
        self.note_omissions(staleness.duplicates, staleness.noindex, example);
    }

    pub(crate) fn note_left_out(&mut self, left_out: &[LeftOut]) {
        let tagged = left_out.iter().filter_map(|page| match &page.why {
            Omission::Noindex(evidence) => Some((page.url.as_str(), evidence.as_str())),
            Omission::Duplicate(_) | Omission::Index => None,
        });
        let duplicates = left_out.iter().filter(|page| matches!(page.why, Omission::Duplicate(_))).count();
        self.note_omissions(duplicates as u64, tagged.clone().count() as u64, tagged.clone().next());
    }

    fn note_omissions(&mut self, duplicates: u64, noindex: u64, example: Option<(&str, &str)>) {
        (self.duplicates, self.noindex) = (duplicates, noindex);
        self.warnings.extend(example.map(|(url, evidence)| {
            format!("left out {}, such as {url}: {evidence}; --ignore-robots-tags keeps them", count(noindex, "page"))
        }));
    }

    /// For a corpus's first night under the rules on copies and robots tags.
    pub(crate) fn note_new_rules(&mut self) {
        self.warnings.push(
            "this release merges copies, drops tracking parameters, obeys robots tags and corrects the URLs of \
             repositories' files, which may be why documents went; --keep-duplicates, --keep-params and \
             --ignore-robots-tags undo the first three"
                .to_owned(),
        );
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
        let suspect = self.suspect_pages + self.suspect_sources;
        for (number, what) in [(suspect, "suspect"), (self.duplicates, "merged"), (self.noindex, "noindex")] {
            if number > 0 {
                write!(f, ", {number} {what}")?;
            }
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
