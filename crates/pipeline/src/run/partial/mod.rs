//! `retry` and `refresh`: runs that request a few pages, and take all others from the published run.
//!
//! What to request comes from a replay of that run, which shows what each document and each failure was made from.

mod plan;
mod refresh;
mod retry;

use std::collections::BTreeSet;

use pgtrawl_finalizer::Replay;
use pgtrawl_model::{Limits, Rules, RunConfig, Seed};
use pgtrawl_reference::{Exchange, Visited};
use pgtrawl_sources::{RunContext, Selection};
use pgtrawl_store::{Recording, Run, Store, StoreError};

pub use refresh::open_refresh;
pub use retry::open_retry;

/// A run's settings without what held for its own command only.
fn without_flags(run: &Run) -> RunConfig {
    let RunConfig { rules, limits } = run.config.clone();
    RunConfig {
        rules: Rules { refreshed: BTreeSet::new(), believes_removals: false, ..rules },
        limits: Limits { refresh: false, budget: None, deadline_ms: None, ..limits },
    }
}

/// Walks `seeds` over the pages of a published run.
pub(crate) async fn replay(
    store: &Store,
    base: &Run,
    seeds: &[Seed],
    rules: &Rules,
    mut onlooker: impl FnMut(&Visited<'_>) + Send,
) -> Result<Selection, StoreError> {
    let context = RunContext::new(rules.clone()).with_erasures(store.erasures().await?);
    let mut replay = Replay::new(store, Recording::published(base.no));
    Ok(replay.walk(seeds, context, &mut |visited| onlooker(&visited)).await?.selection)
}

/// What a visit asked for, beside robots.txt.
pub(crate) fn pages<'a>(visited: &Visited<'a>) -> impl Iterator<Item = &'a Exchange> + use<'a> {
    visited.asked.iter().filter(|(request, _)| !request.is_robots_txt && request.recall.is_none())
}
