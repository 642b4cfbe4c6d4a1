//! Gathers what the judgement of a night needs from both runs, and stores its result.

use std::collections::{BTreeMap, HashSet};

use pgtrawl_model::{Clock, Document, History, Key, Seed, Subject, WebUrl};
use pgtrawl_sources::{Lead, Profile, Selection, profile_of, source_name};
use pgtrawl_store::{Judgement, Run, Store, StoreError};

use crate::absences::Nights;
use crate::compare::Replayed;
use crate::night::{Folder, Night, Ruling, SourceSize};

/// Makes the verified set the run's corpus. True if the run must be held.
pub(crate) async fn judge(store: &Store, run: &Run, replayed: Replayed, believes: bool) -> Result<bool, StoreError> {
    let Replayed { crawled, seeds, causes, revised, read, stand_ins, itinerary, .. } = replayed;
    let selection = &crawled.selection;
    let rules = &run.config.rules;
    let history = store.history(run.no).await?;
    let withheld = selection.left_out.iter().map(|page| page.url.as_str()).filter(|url| selection.found(url).is_some());
    let missing = store.missing_documents(run, &Vec::from_iter(withheld)).await?;
    let mut night = Night {
        absent: Vec::new(),
        sources: BTreeMap::new(),
        folders: BTreeMap::new(),
        malformed: Vec::new(),
        history: &history,
        grace_ms: rules.grace_ms(),
        is_refresh: !rules.refreshed.is_empty(),
    };
    let mut nights = None;
    if let Some(previous) = run.previous.filter(|_| !missing.is_empty() || !rules.skipped_lines.is_empty()) {
        let nights = nights.insert(Nights::load(store, run, previous, &seeds).await?);
        let was_malformed = |line: &str| nights.previous.config.rules.skipped_lines.contains(line);
        let is_new = |line: &&str| !was_malformed(line) || history.get(Subject::Line, line).is_some();
        night.malformed = rules.skipped_lines.iter().map(String::as_str).filter(is_new).collect();
        night.sources = source_sizes(&nights.earlier, &seeds, selection);
        night.folders = folders(&seeds, selection);
        night.absent = nights.absences(store, missing, &crawled, &causes, &history).await?;
    }
    let Ruling { is_held, kept, removals, mut clocks } = night.judge(believes);
    let relabelled = match &nights {
        Some(nights) => nights.relabel(store, &kept, selection).await?,
        None => Vec::new(),
    };
    clocks.extend(page_clocks(&crawled.clocks, &history, selection, rules.grace_ms()));

    let is_kept: HashSet<&str> = kept.iter().map(String::as_str).collect();
    let revised =
        revised.into_iter().map(|at| &selection.documents[at]).filter(|document| !is_kept.contains(&*document.url));
    let revised = revised.map(|document| (document, selection.omission_of(&document.url).is_some()));
    let mut unread: Vec<Key> = match run.previous {
        Some(previous) => store.page_keys(previous).await?,
        None => Vec::new(),
    };
    unread.retain(|key| !read.contains(key));
    let judgement = Judgement {
        seeds: &seeds,
        documents: (selection.corpus().count() + kept.len()) as u64,
        revised: revised.chain(relabelled.iter().map(|document: &Document| (document, false))).collect(),
        left_out: &selection.left_out,
        kept: &kept,
        removals: &removals,
        clocks: &clocks,
        stand_ins: stand_ins.values().collect(),
        unread: &unread,
    };
    if let Some(itinerary) = itinerary {
        store.keep_itinerary(run.no, &itinerary).await?;
    }
    store.apply_judgement(run.no, believes, &judgement).await.map(|()| is_held)
}

/// Tonight's, and those of denied pages that no walk came to, whose old copies must not come back.
fn page_clocks(
    tonight: &BTreeMap<String, Clock>,
    history: &History,
    selection: &Selection,
    grace_ms: u64,
) -> Vec<Clock> {
    let unseen = history.all(Subject::Denied).filter(|clock| !tonight.contains_key(&clock.name));
    let unseen = unseen.map(|clock| history.suspicion(Subject::Denied, &clock.name, &clock.evidence, grace_ms));
    let is_served = |clock: &Clock| clock.subject == Subject::Denied && selection.found(&clock.name).is_some();
    tonight.values().cloned().chain(unseen).filter(|clock| !is_served(clock)).collect()
}

fn source_sizes(earlier: &[(Seed, u64)], tonight: &[Seed], selection: &Selection) -> BTreeMap<String, SourceSize> {
    let mut sizes = BTreeMap::<String, SourceSize>::new();
    for (seed, documents) in earlier {
        let size = sizes.entry(source_name(seed)).or_default();
        size.host = profile_of(seed).host;
        size.earlier += documents;
    }
    let mut counts = vec![0; tonight.len()];
    selection.corpus().for_each(|document| counts[document.seed] += 1);
    for (seed, documents) in tonight.iter().zip(counts) {
        sizes.entry(source_name(seed)).or_default().tonight += documents;
    }
    sizes
}

/// The folder of each crawl's first page, and the one that this page may be itself, since `/manual` often leads to `/manual/`.
fn folders(seeds: &[Seed], selection: &Selection) -> BTreeMap<String, Folder> {
    let corpus: Vec<&str> = selection.corpus().map(|document| document.url.as_str()).collect();
    let mut folders = BTreeMap::new();
    for seed in seeds {
        let Profile { address, host, gives_web_pages: true, leads_by: Lead::Links, is_single_page: false, .. } =
            profile_of(seed)
        else {
            continue;
        };
        let above = WebUrl::parse(&address).and_then(|url| url.join(".")).map(|url| url.to_string());
        for url in above.into_iter().chain([address + "/"]) {
            let from_there = &corpus[corpus.partition_point(|page| *page < url.as_str())..];
            let tonight = from_there.partition_point(|page| page.starts_with(&url)) as u64;
            folders.entry(url).or_insert_with(|| Folder { source: source_name(seed), host: host.clone(), tonight });
        }
    }
    folders
}
