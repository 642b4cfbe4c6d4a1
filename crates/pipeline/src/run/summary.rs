//! The line or JSON object that a run ends with, and the warnings that go before it.

use std::collections::BTreeMap;
use std::fmt;

use pgtrawl_model::{Alarm, Cause, LeftOut, SeedOutcome};
use pgtrawl_store::{ChangeCounts, OmissionCount, Run, RunTotals, StaleGroup, Staleness, TextFault};
use serde::{Serialize, Serializer};
use uuid::Uuid;

use crate::humanize::{count, outage};

/// A shared drive can have thousands of files without text, and their warnings would bury all others.
const NAMED_TEXT_FAULTS: usize = 50;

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
    /// Linked pages that a stated depth cut off.
    pub beyond_depth: u64,
    /// All else that a rule keeps out, duplicates and pages that say noindex among it.
    pub left_out: u64,
    /// Documents whose conversion gave no text.
    pub without_text: u64,
    /// The largest of what is stale or suspect.
    pub outages: Vec<StaleGroup>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// The corpus's name, if this run is the first that it has published.
    #[serde(skip)]
    pub new_corpus: Option<String>,
    /// Its removals wait for the operator, so none of its changes is published.
    #[serde(skip)]
    pub is_held: bool,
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
        let sources = self.failed_seeds + self.suspect_sources;
        let suspect = self.suspect_sources;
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
        self.suspect_pages = staleness.suspect_pages;
        self.suspect_sources = staleness.suspect_sources;
        self.stale += staleness.kept;
        self.outages.clone_from(&staleness.groups);
        self.warnings.extend(staleness.groups.iter().map(outage));
        if let Some(more @ 1..) = staleness.group_count.checked_sub(staleness.groups.len() as u64) {
            self.warnings.push(format!("{more} more hosts or sources are stale; the view pgtrawl.stale lists them"));
        }
        staleness.omissions.iter().for_each(|omitted| self.note_omissions(omitted));
    }

    pub(crate) fn note_left_out(&mut self, left_out: &[LeftOut]) {
        let mut by_cause = BTreeMap::new();
        for LeftOut { url, cause, detail, .. } in left_out {
            let first = || OmissionCount { cause: *cause, count: 0, example: (url.clone(), detail.clone()) };
            by_cause.entry(*cause).or_insert_with(first).count += 1;
        }
        by_cause.values().for_each(|omitted| self.note_omissions(omitted));
    }

    fn note_omissions(&mut self, OmissionCount { cause, count: number, example: (url, detail) }: &OmissionCount) {
        let pages = count(*number, "page");
        match cause {
            Cause::Limit => {
                self.beyond_depth = *number;
                return self.warnings.push(format!(
                    "the depth limit cut off {pages}, such as {url}; raise --depth, or a line's own ',N'"
                ));
            }
            Cause::Noindex => {
                self.noindex = *number;
                self.warnings
                    .push(format!("left out {pages}, such as {url}: {detail}; --ignore-robots-tags keeps them"));
            }
            Cause::Duplicate => self.duplicates = *number,
            _ => {}
        }
        self.left_out += number;
    }

    /// An export that `writes_text` names the documents that cannot be converted itself.
    pub(crate) fn note_text_faults(&mut self, faults: &[TextFault], writes_text: bool) {
        self.without_text = faults.iter().filter(|fault| fault.reason.is_some()).count() as u64;
        let mut warnings = faults.iter().filter_map(|fault @ TextFault { url, reason }| match reason {
            None => Some(format!("the converter failed on {url}, so it keeps the text that it had")),
            Some(_) if writes_text && !fault.is_blank() => None,
            Some(reason) => Some(format!("{url} has no text: {reason}")),
        });
        self.warnings.extend(warnings.by_ref().take(NAMED_TEXT_FAULTS));
        if let more @ 1.. = warnings.count() {
            self.warnings.push(format!("{more} more documents have no text; `pgtrawl report` lists them"));
        }
    }

    pub(crate) fn note_unread_pages(&mut self, documents: &[(String, String, String)]) {
        let named = documents.iter().take(NAMED_TEXT_FAULTS);
        self.warnings.extend(
            named.map(|(url, pages, reason)| format!("{url} lacks the text of its scanned pages {pages}: {reason}")),
        );
        if let more @ 1.. = documents.len().saturating_sub(NAMED_TEXT_FAULTS) {
            self.warnings.push(format!("{more} more documents lack scanned pages; their metadata has unread_pages"));
        }
    }

    /// For a corpus's first night under a new release.
    pub(crate) fn note_new_rules(&mut self) {
        self.warnings.push(
            "another release read the previous night, and its rules may be why documents went; `pgtrawl diff` gives each \
             one's cause, and docs/upgrading.md the new rules"
                .to_owned(),
        );
    }

    /// Changes are known only for a set that is the sequential one.
    pub(crate) fn note_changes(&mut self, ChangeCounts { added, changed, removed }: ChangeCounts) {
        self.added = added;
        self.changed = changed;
        self.removed = removed;
        self.unchanged = self.documents.saturating_sub(added + changed);
        self.verified = true;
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
        let others = self.left_out - self.duplicates - self.noindex;
        for (number, what) in [
            (suspect, "suspect"),
            (self.duplicates, "merged"),
            (self.noindex, "noindex"),
            (others, "left out"),
            (self.without_text, "without text"),
        ] {
            if number > 0 {
                write!(f, ", {number} {what}")?;
            }
        }
        if !self.given_up.is_empty() {
            write!(f, ", gave up {}", self.given_up.join(" and "))?;
        }
        let standing = if self.is_held {
            "verified, but held"
        } else if self.verified {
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
