//! Corrects or adds a few pages now, without a whole night's requests.

use pgtrawl_enqueuer::locate;
use pgtrawl_model::{Limits, PageRules, Reach, Rules, RunConfig, Seed, TextRules, WebUrl};
use pgtrawl_sources::{dir, parse_line, profile_of, redact};
use pgtrawl_store::{AddedSeed, Run, Store};

use crate::corpus::published_run;
use crate::error::PipelineError;
use crate::inspect::documents::find_document;
use crate::inspect::url_argument::UrlArgument;

/// A run that has the published one's answers but for `urls`. [`crate::retry`] takes it to its end.
pub async fn open_refresh(store: &Store, corpus: &str, urls: &[String]) -> Result<Run, PipelineError> {
    let published = published_run(store, corpus).await?;
    let (seeds, mut wanted, mut new_seeds) = (store.seeds(published.no).await?, Vec::new(), Vec::<Seed>::new());
    for typed in urls {
        let asked = UrlArgument::new(typed);
        let way = dir::way_to(&asked.text, &seeds);
        if !way.is_empty() {
            wanted.extend(way);
            continue;
        } else if let Some(document) = find_document(store, &published, &asked).await? {
            wanted.push(document.url);
            continue;
        }
        let unusable = || PipelineError::NoPage(redact(typed).to_string());
        let url = asked.page.ok().ok_or_else(unusable)?;
        let seed = seed_for(&url, &seeds).ok_or_else(unusable)?;
        if !seeds.iter().chain(&new_seeds).any(|known| known.name == seed.name) {
            new_seeds.push(seed);
        }
        wanted.push(url.to_string());
    }
    locate(&mut new_seeds).await;
    let add = |(position, seed)| AddedSeed { position, host: profile_of(&seed).host, seed };
    let added: Vec<AddedSeed> = (seeds.len()..).zip(new_seeds).map(add).collect();

    let RunConfig { rules, limits } = published.config;
    let rules = Rules { refreshed: wanted.iter().cloned().collect(), reader: Rules::READER, ..rules };
    // The page may have changed behind validators that have not.
    let limits = Limits { refresh: true, budget: None, deadline_ms: None, ..limits };
    let run = store.refresh_run(published.no, &wanted, &added, &RunConfig { rules, limits }).await?;
    run.ok_or(PipelineError::Unsettled(published.corpus))
}

/// A seed of one page. It is fetched, converted and labelled like the source on its host whose address is most like its own.
fn seed_for(url: &WebUrl, seeds: &[Seed]) -> Option<Seed> {
    let likeness = |seed: &&Seed| {
        let address = seed.name.find("http").map_or("", |start| &seed.name[start..]);
        address.bytes().zip(url.as_str().bytes()).take_while(|(a, b)| a == b).count()
    };
    let neighbours = seeds.iter().filter(|seed| profile_of(seed).host.as_deref() == Some(url.host()));
    let nearest = neighbours.rev().max_by_key(likeness);
    let prefix = if nearest.is_some_and(|seed| seed.name.starts_with("sso-")) { "sso-" } else { "" };
    let line = parse_line(&format!("{prefix}{url},1")).ok()??;
    let page = Seed {
        name: line.name,
        target: line.target,
        depth: 1,
        max_pages: 1,
        include: [].into(),
        exclude: [].into(),
        render: false,
        reach: Reach::default(),
        pages: PageRules::default(),
        max_stale_ms: None,
        text: TextRules::default(),
    };
    Some(match nearest {
        Some(seed) => Seed { render: seed.render, text: seed.text.clone(), ..page },
        None => page,
    })
}
