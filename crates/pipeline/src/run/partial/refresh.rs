//! Opens a run for some documents.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use pgtrawl_enqueuer::locate;
use pgtrawl_model::{BodyRef, Digest, Document, Limits, Rules, RunConfig, Seed, SourceKind, TextRules, WebUrl};
use pgtrawl_sources::{Entry, Selection, dir, parse_line, profile_of, redact};
use pgtrawl_store::{AddedSeed, PartialRun, Run, Store};

use super::plan::Plan;
use super::{pages, replay, without_flags};
use crate::corpus::published_run;
use crate::error::PipelineError;
use crate::inspect::documents::find_document;
use crate::inspect::url_argument::UrlArgument;
use crate::progress::Caller;

/// A run that requests all that the documents at `urls` were made from. [`crate::retry`] takes it to its end.
pub async fn open_refresh(
    store: &Store,
    corpus: &str,
    urls: &[String],
    caller: Caller<'_>,
) -> Result<Run, PipelineError> {
    let base = published_run(store, corpus).await?;
    let seeds = store.seeds(base.no).await?;
    let Targets { wanted, typed_pages } = Targets::of(store, &base, &seeds, urls).await?;

    let RunConfig { rules, limits } = without_flags(&base);
    let mut plan = Plan::default();
    let mut reached = HashSet::new();
    let mut listings = HashMap::<String, Vec<_>>::new();
    let selection = replay(store, &base, &seeds, &rules, |visited| {
        plan.note_robots(visited, false);
        let documents = visited.step.documents.iter().map(|document| document.url.as_str());
        let asked = pages(visited).flat_map(|(request, _)| [request.url.as_str(), visited.entry.url()]);
        let met: Vec<&String> = documents.chain(asked).filter_map(|url| wanted.get(url)).collect();
        if !met.is_empty() {
            plan.request(pages(visited));
            // An item stands in because its listing failed, and would again.
            if pages(visited).any(|(request, _)| request.fallback_reason.is_some()) {
                plan.request(listings.get(&visited.seed.name).into_iter().flatten());
            }
            reached.extend(met);
        }
        if *visited.entry == Entry::SEED && !profile_of(visited.seed).gives_web_pages {
            listings.insert(visited.seed.name.clone(), pages(visited).cloned().collect());
        }
    })
    .await?;
    let mut added = Vec::<Seed>::new();
    for (url, giver) in typed_pages.iter().filter(|(url, giver)| giver.is_none() || !reached.contains(url)) {
        let giver = giver.or_else(|| Some(selection.omission_of(url)?.seed));
        let listers = listers_of(url, giver.and_then(|position| seeds.get(position)), &seeds);
        if let Some(lister) = listers.first() {
            if giver.is_none() {
                caller.notify(format_args!(
                    "{url} is no document, and is added only if a source such as {} lists it; if it is a web page, add it to \
                     your sources",
                    lister.name
                ));
            }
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
    replay(store, &base, &added, &rules, |visited| plan.request(pages(visited))).await?;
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

/// What the arguments of a refresh name.
struct Targets {
    /// With each document's aliases, and the folders above each file.
    wanted: BTreeSet<String>,
    /// Each page that was typed, with the position of the seed whose document it is.
    typed_pages: Vec<(String, Option<usize>)>,
}

impl Targets {
    async fn of(store: &Store, base: &Run, seeds: &[Seed], urls: &[String]) -> Result<Self, PipelineError> {
        let mut wanted = BTreeSet::new();
        let mut typed_pages = Vec::new();
        for typed in urls {
            let argument = UrlArgument::new(typed);
            // `share/notes.txt` could also be a page of the host `share`.
            let is_here = typed.split('/').next().is_some_and(|first| Path::new(first).exists());
            let file = if is_here { UrlArgument::new(&format!("./{typed}")).text } else { String::new() };
            let ways = [&argument.text, &file].map(|url| dir::way_to(url, seeds));
            let way = ways.into_iter().find(|way| !way.is_empty()).unwrap_or_default();
            if !way.is_empty() {
                wanted.extend(way);
            } else if let Some(Document { url, aliases, seed, .. }) = find_document(store, base, &argument).await? {
                typed_pages.push((url.clone(), Some(seed)));
                wanted.extend(aliases.into_iter().chain([url]));
            } else {
                let page = argument.page.map_err(|_| PipelineError::NoPage(redact(typed).to_string()))?;
                wanted.insert(page.to_string());
                typed_pages.push((page.to_string(), None));
            }
        }
        Ok(Self { wanted, typed_pages })
    }
}

/// The trackers or repositories that decide whether `url` is a document. Fetched as a web page, a private ticket would get
/// past them. So on their host, only a folder that a crawl has to itself holds web pages.
fn listers_of<'a>(url: &str, giver: Option<&'a Seed>, seeds: &'a [Seed]) -> Vec<&'a Seed> {
    let host = WebUrl::parse(url).ok().map(|url| url.host().to_owned());
    let on_host = || seeds.iter().filter(|seed| host.is_some() && profile_of(seed).host == host).collect();
    let candidates: Vec<&Seed> = giver.map_or_else(on_host, |giver| vec![giver]);
    let (crawls, listers): (Vec<&Seed>, Vec<&Seed>) =
        candidates.iter().partition(|seed| profile_of(seed).gives_web_pages);
    let crawls = crawls.into_iter().map(profile_of).filter(|profile| !profile.is_single_page);
    let mut folders = crawls.filter_map(|profile| WebUrl::parse(&profile.address).ok()?.join(".").ok());
    let holds_only_pages = |folder: WebUrl| {
        url.starts_with(folder.as_str())
            && folder.path() != "/"
            && !listers.iter().any(|seed| profile_of(seed).address.starts_with(folder.as_str()))
    };
    if folders.any(holds_only_pages) { Vec::new() } else { listers }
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
