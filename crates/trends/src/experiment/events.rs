//! What the guardrails did to a run.

use jiff::Timestamp;
use pgtrawl_model::FailureKind;
use pgtrawl_pipeline::humanize::count;
use pgtrawl_store::{Calls, Pause, Run, RunState};
use serde::Serialize;
use serde_json::{Value, json};

use crate::crawl::stamp;
use crate::pool::Overrun;

/// The shard of an event that binds every shard and comes from none.
const ALL_SHARDS: &str = "all";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    WallClockBudget,
    WorkRedistributed,
    ApiBudgetCap,
    RateLimitBackoff,
    SecondaryRateLimit,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Event {
    pub(super) kind: Kind,
    shard: String,
    message: String,
    at: String,
    details: Value,
}

/// In order of time. `run` has just ended.
pub(super) fn events_of(run: &Run, calls: &Calls, overruns: &[Overrun]) -> Vec<Event> {
    let mut events = Vec::new();
    let mut note = |kind, shard: &str, at: Timestamp, message: String, details| {
        events.push((at, Event { kind, shard: shard.to_owned(), message, at: stamp(at), details }));
    };
    for Pause { at_ms, worker, failure, message, wait_ms } in &calls.pauses {
        let kind = if *failure == Some(FailureKind::SecondaryRateLimit) {
            Kind::SecondaryRateLimit
        } else {
            Kind::RateLimitBackoff
        };
        let shard = worker.as_deref().unwrap_or(ALL_SHARDS);
        let at = Timestamp::from_millisecond(*at_ms).unwrap_or_default();
        note(kind, shard, at, message.clone(), json!({"delay_seconds": *wait_ms as f64 / 1000.0}));
    }
    for Overrun { shard, at, time_limit, jobs_left } in overruns {
        let seconds = time_limit.as_secs_f64();
        let message = format!("{shard} used up its {seconds} s (--wall-clock-budget)");
        note(Kind::WallClockBudget, shard, *at, message, json!({"budget_seconds": seconds}));
        if *jobs_left > 0 {
            let message = format!("{shard} left {} on the queue for other shards", count(*jobs_left, "job"));
            note(Kind::WorkRedistributed, shard, *at, message, json!({"repo_count": jobs_left}));
        }
    }
    if let Some(cap) = run.config.limits.budget.filter(|_| run.state == RunState::Stopped && calls.is_budget_spent) {
        let message = format!("the budget of {} is spent (--api-budget-multiplier)", count(cap, "call"));
        let details = json!({"api_calls_used": calls.sent, "api_hard_cap": cap});
        note(Kind::ApiBudgetCap, ALL_SHARDS, Timestamp::now(), message, details);
    }
    events.sort_by_key(|(at, _)| *at);
    events.into_iter().map(|(_, event)| event).collect()
}
