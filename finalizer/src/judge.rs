//! Gathers what the judgement of a night needs from both runs, and stores its result.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use pgtrawl_model::{Cause, Removal, Rules, Seed, Subject};
use pgtrawl_reference::{CrawlResult, removal_of, walk};
use pgtrawl_sources::{RunContext, profile_of};
use pgtrawl_store::{Judgement, Missing, Run, Store, StoreError};

use crate::compare::Replayed;
use crate::night::{Absent, Decision, Night, SourceSize};
use crate::replay::Replay;

/// Makes the verified set the run's corpus. True if the run must be held.
pub(crate) async fn judge(store: &Store, run: &Run, replayed: Replayed, believes: bool) -> Result<bool, StoreError> {
    let Replayed { crawled, seeds, history, mut missing, mut causes, .. } = replayed;
    let rules = &run.config.rules;
    if !crawled.left_out.is_empty() {
        missing = store.missing_documents(run, &crawled.left_out).await?;
        causes.extend(crawled.left_out.iter().map(|page| (page.url.clone(), removal_of(&page.why))));
    }
    let mut night = Night {
        absent: Vec::new(),
        sources: BTreeMap::new(),
        malformed: Vec::new(),
        history: &history,
        grace_ms: rules.grace_ms,
    };
    if let Some(previous) = run.previous.filter(|_| !missing.is_empty() || !rules.skipped_lines.is_empty()) {
        let (previous, sizes) = (store.run(previous).await?, store.seed_sizes(previous).await?);
        let is_new =
            |line: &&String| !previous.config.rules.skipped_lines.contains(*line) || history.has(Subject::Line, line);
        night.malformed = rules.skipped_lines.iter().filter(is_new).map(String::as_str).collect();
        night.sources = source_sizes(&sizes, &seeds, &crawled);
        let nights = Nights {
            earlier: &sizes,
            seeds: seeds.iter().enumerate().map(|(at, seed)| (&*seed.name, (at, seed))).collect(),
        };
        let is_upgrade = previous.config.rules.predates_reader() && !rules.predates_reader();
        let decided = nights.decided(store, &previous, rules, is_upgrade, &missing).await?;
        let moved = moved_files(&crawled, &missing);
        // All that a refresh loses follows from its pages, but for what was being kept already.
        let is_refresh = !rules.refreshed.is_empty();
        let kept = BTreeSet::from_iter(if is_refresh { store.kept_documents(previous.no).await? } else { Vec::new() });
        for Missing { url, seed, repo_path } in missing {
            let (earlier, tonight) = nights.seed(seed);
            let moved = tonight.zip(repo_path).and_then(|((at, _), path)| moved.get(&(at, path)));
            // That another source stops short of it is not why it went.
            let stops_short = |seen: &Removal| matches!(seen.cause, Cause::Limit | Cause::Excluded | Cause::Unlinked);
            let seen = causes.remove(&url).filter(|seen| tonight.is_some() || !stops_short(seen));
            let removal = match (seen, moved, tonight) {
                (Some(seen), ..) => seen,
                (None, Some(to), _) => Removal { cause: Cause::Moved, evidence: format!("its file is now at {to}") },
                (None, None, tonight) => unseen(earlier, tonight.map(|(at, _)| crawled.outcomes[at].limited)),
            };
            let is_believed = profile_of(earlier).believes_removals
                || is_refresh && (rules.refreshed.contains(&url) || !kept.contains(&url));
            // Last night's answer does not name the forge, so its replay gives the uncorrected URLs.
            let corrected = (is_upgrade && moved.is_some()).then_some(Decision::Upgrade);
            let follows_from = corrected.or(decided.get(&url).copied()).or(is_believed.then_some(Decision::Source));
            night.absent.push(Absent { url, source: source_name(earlier), removal, follows_from });
        }
    }
    let mut ruling = night.judge(believes);
    ruling.clocks.extend(crawled.clocks.into_values());
    let judgement =
        Judgement { left_out: crawled.left_out, kept: ruling.kept, removals: ruling.removals, clocks: ruling.clocks };
    store.apply_judgement(run.no, believes, &judgement).await.map(|()| ruling.is_held)
}

/// The seeds of both nights.
struct Nights<'a> {
    /// By position, each with its number of documents.
    earlier: &'a [(Seed, u64)],
    /// By name, each with its position.
    seeds: HashMap<&'a str, (usize, &'a Seed)>,
}

impl<'a> Nights<'a> {
    fn seed(&self, earlier: usize) -> (&'a Seed, Option<(usize, &'a Seed)>) {
        let earlier = &self.earlier[earlier].0;
        (earlier, self.seeds.get(&*earlier.name).copied())
    }

    /// The missing documents that last night's answers do not give under tonight's rules: their loss is no outage.
    async fn decided(
        &self,
        store: &Store,
        previous: &Run,
        rules: &Rules,
        is_upgrade: bool,
        missing: &[Missing],
    ) -> Result<HashMap<String, Decision>, StoreError> {
        let mut changed = BTreeMap::new();
        for position in missing.iter().map(|document| document.seed).collect::<HashSet<_>>() {
            let (earlier, Some((_, tonight))) = self.seed(position) else { continue };
            let is_edited = !finds_the_same(earlier, tonight) || previous.config.rules.hosts != rules.hosts;
            if is_edited || is_upgrade {
                let decision = if is_edited { Decision::Source } else { Decision::Upgrade };
                changed
                    .insert(position, (Seed { reach: earlier.reach, max_stale_ms: None, ..tonight.clone() }, decision));
            }
        }
        let context =
            RunContext::new(Rules { grace_ms: 0, allow_private: previous.config.rules.allow_private, ..rules.clone() });
        let seeds: Vec<Seed> = changed.values().map(|(seed, _)| seed.clone()).collect();
        let would_be = walk(&seeds, context, &mut Replay::of_last_good(store, previous.no), |_| {}).await?;
        let decision = |document: &Missing| Some((document.url.clone(), changed.get(&document.seed)?.1));
        Ok(missing.iter().filter(|document| !would_be.has_document(&document.url)).filter_map(decision).collect())
    }
}

fn finds_the_same(earlier: &Seed, tonight: &Seed) -> bool {
    let rules = |seed: &Seed| {
        let Seed { target, depth, max_pages, include, exclude, render, pages, .. } = seed.clone();
        (target, depth, max_pages, include, exclude, render, pages)
    };
    rules(earlier) == rules(tonight)
}

/// The single pages of one host count as one source.
fn source_name(seed: &Seed) -> String {
    let profile = profile_of(seed);
    profile
        .host
        .filter(|_| profile.is_single_page)
        .map_or_else(|| seed.name.clone(), |host| format!("the listed pages of {host}"))
}

fn source_sizes(earlier: &[(Seed, u64)], tonight: &[Seed], crawled: &CrawlResult) -> BTreeMap<String, SourceSize> {
    let mut sizes = BTreeMap::<String, SourceSize>::new();
    for (seed, documents) in earlier {
        let size = sizes.entry(source_name(seed)).or_default();
        (size.host, size.earlier) = (profile_of(seed).host, size.earlier + documents);
    }
    let mut counts = vec![0; tonight.len()];
    crawled.corpus().for_each(|document| counts[document.seed] += 1);
    for (seed, documents) in tonight.iter().zip(counts) {
        sizes.entry(source_name(seed)).or_default().tonight += documents;
    }
    sizes
}

/// The URL of each file of tonight's repositories, by its seed and path.
fn moved_files<'a>(crawled: &'a CrawlResult, missing: &[Missing]) -> HashMap<(usize, String), &'a str> {
    let paths: HashSet<&String> = missing.iter().filter_map(|document| document.repo_path.as_ref()).collect();
    let file = |document: &'a pgtrawl_model::Document| {
        Some((
            (document.seed, document.metadata.get("repo_path").filter(|path| paths.contains(path))?.clone()),
            &*document.url,
        ))
    };
    crawled.corpus().filter_map(file).collect()
}

/// Why a document is missing that tonight's walk never came across. `is_limited` is None if its seed is gone.
fn unseen(seed: &Seed, is_limited: Option<bool>) -> Removal {
    let (cause, evidence) = match is_limited {
        None => (Cause::Unlisted, format!("{} is no longer among the sources", seed.name)),
        Some(true) => (Cause::Limit, "its seed reached the page limit first".to_owned()),
        Some(false) if profile_of(seed).leads_by == pgtrawl_sources::Lead::Files => {
            (Cause::Gone, format!("{} no longer has it", seed.name))
        }
        Some(false) => (Cause::Unlinked, format!("nothing of {} leads to it any more", seed.name)),
    };
    Removal { cause, evidence }
}
