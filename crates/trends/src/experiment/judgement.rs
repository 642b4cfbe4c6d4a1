//! Compares the two runs of each round, and gives the verdict on all rounds.

use std::path::Path;

use serde::Serialize;

use super::events::Event;
use super::subject::Subject;
use super::trial::{Figures, Trial};
use crate::error::TrendError;

const MIN_SPEEDUP_PCT: f64 = 25.0;
const MAX_GROWTH_PCT: f64 = 10.0;

/// A baseline, and the sharded run that followed if the baseline was whole.
pub(super) struct Round {
    pub(super) baseline: Trial,
    pub(super) shard: Option<Trial>,
}

/// Each but the first comes with its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail(String),
    Inconclusive(String),
}

/// The percentages are absent when a run left work undone, which would look like a gain.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Comparison {
    pub speedup_pct: Option<f64>,
    pub api_growth_pct: Option<f64>,
    pub output_stable: bool,
    secondary_rate_limit_regression: bool,
}

/// How the live answers moved between the two runs. It has no part in the verdict.
#[derive(Clone, Copy, Debug, Serialize)]
struct Drift {
    added: usize,
    removed: usize,
    changed: usize,
}

/// What is said of one round, and in the same words of all.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Findings {
    baseline: Figures,
    shard: Figures,
    pub(super) comparison: Comparison,
    pub(super) verdict: Verdict,
    guardrail_events: Vec<Event>,
    drift: Option<Drift>,
}

/// `report.json`.
#[derive(Debug, Serialize)]
pub(super) struct Report {
    experiment_id: String,
    /// The medians, beside the figures of the middle round.
    #[serde(flatten)]
    pub(super) overall: Findings,
    /// Empty if there was one round.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs: Vec<Findings>,
    /// The round with the median speedup, or the last if one was not whole.
    #[serde(skip)]
    pub(super) middle: usize,
}

impl Serialize for Verdict {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Pass => "pass",
            Self::Fail(_) => "fail",
            Self::Inconclusive(_) => "inconclusive",
        })
    }
}

impl Round {
    /// The verdict that no figures could change. After such a round, no other is run.
    pub(super) fn breakdown(&self) -> Option<Verdict> {
        let unfinished =
            |side: &str, flaw: &str| Verdict::Inconclusive(format!("the {side} run is incomplete: {flaw}"));
        let Some(shard) = &self.shard else {
            return self.baseline.flaw.as_ref().map(|flaw| unfinished("baseline", flaw));
        };
        if shard.secondary_limits() > 0 {
            Some(Verdict::Fail("the sharded run met a secondary rate limit; lower --rate or --per-host".to_owned()))
        } else if let Some(flaw) = &shard.flaw {
            Some(unfinished("sharded", flaw))
        } else {
            let lost = shard.failed.saturating_sub(self.baseline.failed);
            (lost > 0).then(|| unfinished("sharded", &format!("{lost} more URLs failed in it than in the baseline")))
        }
    }

    pub(super) fn write_to(&self, folder: &Path) -> Result<(), TrendError> {
        self.trials().try_for_each(|trial| trial.write_to(folder))
    }

    fn trials(&self) -> impl Iterator<Item = &Trial> {
        std::iter::once(&self.baseline).chain(&self.shard)
    }

    fn findings(&self, subject: &Subject) -> Findings {
        let baseline = self.baseline.figures;
        let breakdown = self.breakdown();
        let whole = self.shard.as_ref().filter(|_| breakdown.is_none());
        let calls = baseline.api_calls as f64;
        let comparison = Comparison {
            speedup_pct: whole.map(|shard| {
                percent(baseline.wall_clock_s - shard.figures.wall_clock_s, baseline.wall_clock_s.max(0.001))
            }),
            api_growth_pct: whole.map(|shard| percent(shard.figures.api_calls as f64 - calls, calls.max(1.0))),
            output_stable: self.shard.as_ref().is_some_and(|shard| shard.is_stable),
            secondary_rate_limit_regression: self.shard.as_ref().map_or(0, Trial::secondary_limits)
                > self.baseline.secondary_limits(),
        };
        Findings {
            baseline,
            shard: self.shard.as_ref().map_or_else(|| Figures::none(subject), |shard| shard.figures),
            comparison,
            verdict: breakdown.unwrap_or_else(|| comparison.verdict()),
            guardrail_events: self.trials().flat_map(|trial| trial.events.clone()).collect(),
            drift: whole.map(|shard| Drift::between(&self.baseline, shard)),
        }
    }
}

impl Drift {
    fn between(earlier: &Trial, later: &Trial) -> Self {
        let earlier = &earlier.output.items;
        let later = &later.output.items;
        let added = later.keys().filter(|name| !earlier.contains_key(*name)).count();
        let changed = later.iter().filter(|(name, now)| earlier.get(*name).is_some_and(|then| then != *now)).count();
        Self { added, removed: earlier.len() + added - later.len(), changed }
    }
}

impl Comparison {
    fn verdict(&self) -> Verdict {
        let speedup = self.speedup_pct.unwrap_or(0.0);
        let growth = self.api_growth_pct.unwrap_or(0.0);
        let criteria = [
            (speedup >= MIN_SPEEDUP_PCT, format!("it saved {speedup}% of the time, and {MIN_SPEEDUP_PCT}% are needed")),
            (growth <= MAX_GROWTH_PCT, format!("it made {growth}% more calls, and {MAX_GROWTH_PCT}% are allowed")),
            (self.output_stable, "its output is not the sequential loop's".to_owned()),
            (!self.secondary_rate_limit_regression, "it met more secondary rate limits".to_owned()),
        ];
        let missed: Vec<String> = criteria.into_iter().filter(|(is_met, _)| !is_met).map(|(_, miss)| miss).collect();
        if missed.is_empty() {
            Verdict::Pass
        } else {
            Verdict::Fail(format!("the sharded run fell short: {}", missed.join("; ")))
        }
    }
}

impl Report {
    /// `rounds` is not empty, and only its last may have broken down.
    pub(super) fn new(experiment_id: String, subject: &Subject, rounds: &[Round]) -> Self {
        let mut runs: Vec<Findings> = rounds.iter().map(|round| round.findings(subject)).collect();
        let all = || runs.iter().map(|run| run.comparison);
        let comparison = Comparison {
            speedup_pct: median(all().map(|run| run.speedup_pct)),
            api_growth_pct: median(all().map(|run| run.api_growth_pct)),
            output_stable: all().all(|run| run.output_stable),
            secondary_rate_limit_regression: all().any(|run| run.secondary_rate_limit_regression),
        };
        let mut order: Vec<usize> = (0..runs.len()).collect();
        let speedup = |at: &usize| runs[*at].comparison.speedup_pct.unwrap_or(0.0);
        order.sort_by(|a, b| speedup(a).total_cmp(&speedup(b)));
        let last = runs.len() - 1;
        let breakdown = rounds.iter().find_map(Round::breakdown);
        let middle = if breakdown.is_some() { last } else { order[last / 2] };
        let overall = Findings {
            comparison,
            verdict: breakdown.unwrap_or_else(|| comparison.verdict()),
            guardrail_events: runs.iter().flat_map(|run| run.guardrail_events.clone()).collect(),
            ..runs[middle].clone()
        };
        if runs.len() == 1 {
            runs.clear();
        }
        Self { experiment_id, overall, runs, middle }
    }
}

fn percent(part: f64, whole: f64) -> f64 {
    to_hundredths(100.0 * part / whole)
}

fn to_hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// None if any is.
fn median(numbers: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let mut numbers: Vec<f64> = numbers.collect::<Option<_>>()?;
    numbers.sort_by(f64::total_cmp);
    let upper = *numbers.get(numbers.len() / 2)?;
    Some(to_hundredths(upper.midpoint(numbers[(numbers.len() - 1) / 2])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_needs_every_criterion_and_the_bounds_themselves_are_enough() {
        let passes = |speedup, growth, output_stable, secondary_rate_limit_regression| {
            let speedup_pct = Some(speedup);
            let api_growth_pct = Some(growth);
            Comparison { speedup_pct, api_growth_pct, output_stable, secondary_rate_limit_regression }.verdict()
                == Verdict::Pass
        };
        assert!(passes(25.0, 10.0, true, false));
        assert!(!passes(24.99, 0.0, true, false) && !passes(90.0, 10.01, true, false));
        assert!(!passes(90.0, 0.0, false, false) && !passes(90.0, 0.0, true, true));
    }

    #[test]
    fn the_median_ignores_an_outlier_but_not_an_unfinished_round() {
        assert_eq!(median([Some(70.0), Some(-300.0), Some(72.0)].into_iter()), Some(70.0));
        assert_eq!(median([Some(70.0), Some(71.0)].into_iter()), Some(70.5));
        assert_eq!(median([Some(70.0), None].into_iter()), None);
    }
}
