//! Adds sources to a stored schedule, and removes them.

use std::collections::BTreeSet;
use std::sync::Arc;

use pgtrawl_model::{InputFile, RunConfig, Seed};
use pgtrawl_sources::{RunContext, Source, profile_of, sole_git_host};
use pgtrawl_store::{Schedule, ScheduledSources, Store};

use super::{schedule_of, unscheduled};
use crate::error::PipelineError;

pub async fn sources_of(store: &Store, corpus: &str) -> Result<ScheduledSources, PipelineError> {
    match store.scheduled_sources(corpus).await? {
        Some(scheduled) => Ok(scheduled),
        None => Err(unscheduled(corpus, store.corpus_activity().await?)),
    }
}

/// A seed replaces the scheduled one of its name. Of `config`, only its lists and the sections of hosts that are
/// new are taken.
pub async fn add_sources(
    store: &Store,
    corpus: &str,
    mut scheduled: ScheduledSources,
    seeds: Vec<Seed>,
    config: RunConfig,
) -> Result<Schedule, PipelineError> {
    // The sort is stable, so the new seed comes first and stays.
    scheduled.seeds.splice(..0, seeds);
    scheduled.seeds.sort_by(|a, b| a.name.cmp(&b.name));
    scheduled.seeds.dedup_by(|later, earlier| later.name == earlier.name);
    for list in config.rules.input_files {
        let InputFile::List(path, _) = &list else { continue };
        let stored = &mut scheduled.config.rules.input_files;
        stored.retain(|known| !matches!(known, InputFile::List(known, _) if known == path));
        stored.push(list);
    }
    for (host, rules) in config.rules.hosts {
        scheduled.config.rules.hosts.entry(host).or_insert(rules);
    }
    for (host, limits) in config.limits.hosts {
        scheduled.config.limits.hosts.entry(host).or_insert(limits);
    }
    replace(store, corpus, scheduled).await?;
    schedule_of(store, corpus).await
}

pub async fn remove_sources(store: &Store, corpus: &str, names: &BTreeSet<String>) -> Result<(), PipelineError> {
    let mut scheduled = sources_of(store, corpus).await?;
    let known: BTreeSet<&String> = scheduled.seeds.iter().map(|seed| &seed.name).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(PipelineError::NotScheduled { corpus: corpus.to_owned(), name: name.clone() });
    }
    let removed: Vec<Seed> = scheduled.seeds.extract_if(.., |seed| names.contains(&seed.name)).collect();
    let context = Arc::new(RunContext::new(scheduled.config.rules.clone()));
    for seed in removed.iter().filter(|seed| !seed.text.labels.is_empty()) {
        let would_relabel = |other: &&Seed| {
            other.text.labels != seed.text.labels && Source::new((*other).clone(), &context).may_find(&profile_of(seed))
        };
        if let Some(heir) = scheduled.seeds.iter().find(would_relabel) {
            return Err(PipelineError::WouldRelabel { removed: seed.name.clone(), heir: heir.name.clone() });
        }
    }
    if scheduled.seeds.is_empty() {
        return Err(PipelineError::LastSource(corpus.to_owned()));
    }
    replace(store, corpus, scheduled).await
}

/// Stores the edited sources, with the rules that follow from them. Those decide where secrets may be sent.
async fn replace(store: &Store, corpus: &str, mut scheduled: ScheduledSources) -> Result<(), PipelineError> {
    let rules = &mut scheduled.config.rules;
    rules.sole_git_host = sole_git_host(&scheduled.seeds);
    rules.plain_http_hosts = scheduled.seeds.iter().filter_map(|seed| profile_of(seed).plain_http_host()).collect();
    let is_stored = store.replace_scheduled_sources(corpus, &scheduled).await?;
    if is_stored { Ok(()) } else { Err(PipelineError::ScheduleChanged(corpus.to_owned())) }
}
