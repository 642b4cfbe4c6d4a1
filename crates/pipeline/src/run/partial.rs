//! `retry` and `refresh`: runs that request a few pages, and take all others from the published run.
//!
//! What to request comes from a replay of that run, which shows what each document and each failure was made from.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use pgtrawl_enqueuer::locate;
use pgtrawl_finalizer::Replay;
use pgtrawl_model::{BodyRef, Digest, Document, Key, Limits, Rules, RunConfig, Seed, SourceKind, TextRules, WebUrl};
use pgtrawl_reference::{Exchange, Visited};
use pgtrawl_sources::{Entry, RunContext, Selection, dir, parse_line, profile_of, redact};
use pgtrawl_store::{AddedSeed, PartialRun, Recording, Run, RunState, Store, StoreError};

use crate::corpus::{latest_run, published_run};
use crate::error::PipelineError;
use crate::inspect::documents::find_document;
use crate::inspect::url_argument::UrlArgument;
use crate::progress::Caller;

/// A run that requests what failed in the latest one, or the published run if that left nothing to retry.
pub async fn open_retry(
    store: &Store,
    corpus: &str,
    adjust: impl FnOnce(Limits) -> Limits,
    caller: Caller<'_>,
) -> Result<Run, PipelineError> {
    let latest = latest_run(store, corpus).await?;
    let busy = || PipelineError::Busy(corpus.to_owned());
    let is_unfinished = matches!(latest.state, RunState::Open | RunState::Stopped);
    if is_unfinished || !latest.is_partial && latest.state != RunState::Published {
        if latest.state == RunState::Cancelled {
            caller.notify(format_args!("retrying the cancelled run {}, with its sources and their rules", latest.id));
        }
        let RunConfig { rules, limits } = without_flags(&latest);
        return store.retry_run(latest.no, &RunConfig { rules, limits: adjust(limits) }).await?.ok_or_else(busy);
    } else if latest.state == RunState::Published && store.progress(latest.id).await?.failed == 0 {
        caller.notify("no page failed in the latest run, so nothing is requested");
        return Ok(latest);
    }
    let base = published_run(store, corpus).await?;
    let RunConfig { rules, limits } = without_flags(&base);
    let mut plan = Plan::default();
    // The replay of a listing stops at its first page that stood in, which may be before the one that failed.
    let mut unreached: HashSet<Key> = store.failed_page_keys(base.no).await?.into_iter().collect();
    replay(store, &base, &rules, |visited| {
        plan.note_robots(visited, true);
        for (request, _) in visited.asked.iter().filter(|(_, answer)| answer.error.is_some()) {
            unreached.remove(&request.key());
        }
        if !visited.step.failures.is_empty() {
            // A listing of many pages may have failed in only one of them.
            let has_error = pages(visited).any(|(_, answer)| answer.error.is_some());
            plan.request(pages(visited).filter(|(_, answer)| answer.error.is_some() || !has_error));
        }
    })
    .await?;
    plan.keys.extend(unreached);
    let new = PartialRun {
        base: base.no,
        requested: plan.into_keys(store, &base).await?,
        added: Vec::new(),
        config: RunConfig { rules, limits: adjust(limits) },
        event: ("retry", format!("it retries the run {}", base.id)),
    };
    store.open_partial_run(&new).await?.ok_or_else(busy)
}

/// A run that requests all that the documents at `urls` were made from. [`crate::retry`] takes it to its end.
pub async fn open_refresh(store: &Store, corpus: &str, urls: &[String]) -> Result<Run, PipelineError> {
    let base = published_run(store, corpus).await?;
    let seeds = store.seeds(base.no).await?;
    let mut wanted = BTreeSet::new();
    // Each page that was typed, with the position of the seed whose document it is.
    let mut typed_pages = Vec::new();
    for typed in urls {
        let argument = UrlArgument::new(typed);
        // `share/notes.txt` could also be a page of the host `share`.
        let is_here = typed.split('/').next().is_some_and(|first| Path::new(first).exists());
        let file = if is_here { UrlArgument::new(&format!("./{typed}")).text } else { String::new() };
        let ways = [&argument.text, &file].map(|url| dir::way_to(url, &seeds));
        let way = ways.into_iter().find(|way| !way.is_empty()).unwrap_or_default();
        if !way.is_empty() {
            wanted.extend(way);
        } else if let Some(Document { url, aliases, seed, .. }) = find_document(store, &base, &argument).await? {
            typed_pages.push((url.clone(), Some(seed)));
            wanted.extend(aliases.into_iter().chain([url]));
        } else {
            let page = argument.page.map_err(|_| PipelineError::NoPage(redact(typed).to_string()))?;
            wanted.insert(page.to_string());
            typed_pages.push((page.to_string(), None));
        }
    }

    let RunConfig { rules, limits } = without_flags(&base);
    let mut plan = Plan::default();
    let mut reached = HashSet::new();
    let mut listings = HashMap::new();
    let selection = replay(store, &base, &rules, |visited| {
        plan.note_robots(visited, false);
        let documents = visited.step.documents.iter().map(|document| document.url.as_str());
        let asked = pages(visited).flat_map(|(request, _)| [request.url.as_str(), visited.entry.url()]);
        let met: Vec<&String> = documents.chain(asked).filter_map(|url| wanted.get(url)).collect();
        if !met.is_empty() {
            plan.request(pages(visited));
            reached.extend(met);
        }
        if *visited.entry == Entry::SEED && !profile_of(visited.seed).gives_web_pages {
            listings.insert(visited.seed.name.clone(), pages(visited).cloned().collect::<Vec<_>>());
        }
    })
    .await?;
    let mut added = Vec::<Seed>::new();
    for (url, giver) in typed_pages.iter().filter(|(url, giver)| giver.is_none() || !reached.contains(url)) {
        let giver = giver.or_else(|| Some(selection.omission_of(url)?.seed));
        let listers = listers_of(url, giver.and_then(|position| seeds.get(position)), &seeds);
        if !listers.is_empty() {
            plan.request(listers.iter().filter_map(|seed| listings.get(&seed.name)).flatten());
        } else if let Ok(page) = WebUrl::parse(url) {
            let seed = seed_for(&page, &seeds, &selection)?;
            if !seeds.iter().chain(&added).any(|known| known.name == seed.name) {
                plan.hosts.insert(page.host().to_owned());
                added.push(seed);
            }
        }
    }
    locate(&mut added).await;
    // The published run may still hold the page of a document that it only kept.
    let mut onlooker = |visited: Visited<'_>| plan.request(pages(&visited));
    Replay::new(store, Recording::published(base.no))
        .walk(&added, RunContext::new(rules.clone()), &mut onlooker)
        .await?;
    let add = |(position, seed): (usize, Seed)| AddedSeed {
        position,
        name: seed.name.clone(),
        host: profile_of(&seed).host,
        seed,
    };
    let new = PartialRun {
        base: base.no,
        requested: plan.into_keys(store, &base).await?,
        added: (seeds.len()..).zip(added).map(add).collect(),
        event: ("refresh", format!("it requests {} again", Vec::from_iter(wanted.iter().cloned()).join(", "))),
        // The page may have changed behind validators that have not.
        config: RunConfig { rules: Rules { refreshed: wanted, ..rules }, limits: Limits { refresh: true, ..limits } },
    };
    store.open_partial_run(&new).await?.ok_or(PipelineError::Unsettled(base.corpus))
}

/// A run's settings without what held for its own command only.
fn without_flags(run: &Run) -> RunConfig {
    let RunConfig { rules, limits } = run.config.clone();
    RunConfig {
        rules: Rules { refreshed: BTreeSet::new(), believes_removals: false, ..rules },
        limits: Limits { refresh: false, budget: None, deadline_ms: None, ..limits },
    }
}

pub(crate) async fn replay(
    store: &Store,
    base: &Run,
    rules: &Rules,
    mut onlooker: impl FnMut(&Visited<'_>) + Send,
) -> Result<Selection, StoreError> {
    let seeds = store.seeds(base.no).await?;
    let context = RunContext::new(rules.clone()).with_erasures(store.erasures().await?);
    let mut replay = Replay::new(store, Recording::published(base.no));
    Ok(replay.walk(&seeds, context, &mut |visited| onlooker(&visited)).await?.selection)
}

/// What a visit asked for, beside robots.txt.
pub(crate) fn pages<'a>(visited: &Visited<'a>) -> impl Iterator<Item = &'a Exchange> + use<'a> {
    visited.asked.iter().filter(|(request, _)| !request.is_robots_txt && request.recall.is_none())
}

/// The requests that a partial run will send.
#[derive(Default)]
struct Plan {
    keys: HashSet<Key>,
    hosts: HashSet<String>,
    /// Each request for a robots.txt, with a host whose rules it leads to, and whether it was unreachable.
    robots: HashMap<(Key, String), bool>,
}

impl Plan {
    fn request<'a>(&mut self, exchanges: impl Iterator<Item = &'a Exchange>) {
        for (request, _) in exchanges {
            self.keys.insert(request.key());
            self.hosts.insert(request.host.clone());
        }
    }

    fn note_robots(&mut self, visited: &Visited<'_>, retries: bool) {
        let mut redirected_from = None;
        for (request, answer) in visited.asked.iter().filter(|(request, _)| request.is_robots_txt) {
            let host = redirected_from.unwrap_or(request.host.as_str());
            redirected_from = answer.reply.as_ref().and_then(|reply| reply.location.as_ref()).map(|_| host);
            let is_unreachable = answer
                .error
                .as_ref()
                .is_some_and(|error| error.status.is_none_or(|status| status >= 500 || status == 429));
            self.robots.insert((request.key(), host.to_owned()), is_unreachable);
            self.keys.extend((retries && is_unreachable).then(|| request.key()));
        }
    }

    /// A robots.txt is trusted for a day (RFC 9309, section 2.4), and matters only where something is requested.
    async fn into_keys(self, store: &Store, base: &Run) -> Result<Vec<Key>, StoreError> {
        let has_lapsed = store.is_older_than_a_day(base.no).await?;
        let is_due = |((_, host), is_unreachable): &((Key, String), bool)| {
            self.hosts.contains(host) && (has_lapsed || *is_unreachable)
        };
        Ok(self
            .robots
            .into_iter()
            .filter(is_due)
            .map(|((key, _), _)| key)
            .chain(self.keys)
            .collect::<HashSet<_>>()
            .into_iter()
            .collect())
    }
}

/// The trackers or repositories that decide whether `url` is a document. Fetched as a web page, a private ticket would get
/// past them.
fn listers_of<'a>(url: &str, giver: Option<&'a Seed>, seeds: &'a [Seed]) -> Vec<&'a Seed> {
    let host = WebUrl::parse(url).ok().map(|url| url.host().to_owned());
    let on_host = || seeds.iter().filter(|seed| host.is_some() && profile_of(seed).host == host).collect();
    let candidates: Vec<&Seed> = giver.map_or_else(on_host, |giver| vec![giver]);
    if candidates.iter().any(|seed| profile_of(seed).gives_web_pages) { Vec::new() } else { candidates }
}

/// A seed of one page. It is fetched and converted like the source on its host whose address is most like its own, and
/// labelled by whichever source claims that address.
fn seed_for(url: &WebUrl, seeds: &[Seed], selection: &Selection) -> Result<Seed, PipelineError> {
    let likeness =
        |seed: &&Seed| profile_of(seed).address.bytes().zip(url.as_str().bytes()).take_while(|(a, b)| a == b).count();
    let neighbours: Vec<&Seed> =
        seeds.iter().filter(|seed| profile_of(seed).host.as_deref() == Some(url.host())).collect();
    let nearest = neighbours.iter().copied().rev().max_by_key(likeness);
    let signs_in = nearest.is_some_and(|seed| profile_of(seed).is_signed_in);
    let source = if signs_in { SourceKind::Sso } else { SourceKind::Web };
    let page = Document {
        seed: seeds.len(),
        ..Document::new(url.to_string(), BodyRef { sha256: Digest([0; 32]), bytes: 0 }, String::new(), source)
    };
    if neighbours.iter().any(|seed| !seed.text.labels.is_empty())
        && selection.labels_for(&page).is_none_or(|labels| labels.is_empty())
    {
        return Err(PipelineError::Unclaimed(url.to_string()));
    }
    let line = parse_line(&format!("{}{url},1", if signs_in { "sso-" } else { "" })).ok().flatten();
    let line = line.ok_or_else(|| PipelineError::NoPage(url.to_string()))?;
    let page = Seed::page(line.name, line.target);
    Ok(match nearest {
        Some(seed) => {
            Seed { render: seed.render, text: TextRules { labels: Default::default(), ..seed.text.clone() }, ..page }
        }
        None => page,
    })
}
