//! The plain breadth-first loop. It is kept simple enough to be obviously right.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;
use pgtrawl_model::{Answer, Clock, Document, Failure, Key, LeftOut, Omission, PackedBody, Request, Seed, SeedOutcome};
use pgtrawl_sources::{Admitted, Bodies, Entry, Need, Review, RunContext, Source, Step, Supply, Turn, Visit};

use crate::found::{Contests, Found};

/// Where the loop gets its answers.
pub trait Answers: Bodies {
    /// The answer to `request`: the same one every time. `upcoming` are likely to be asked for next.
    fn answer(
        &mut self,
        request: &Request,
        upcoming: impl Iterator<Item = Request> + Send,
    ) -> impl Future<Output = Result<Arc<Answer>, Self::Error>> + Send;

    /// Takes the body of a derived document.
    fn keep(&mut self, body: PackedBody) -> Result<(), Self::Error>;
}

/// All that the loop found.
#[derive(Debug, Default)]
pub struct CrawlResult {
    /// Sorted by URL. Those that are left out are still among them.
    pub documents: Vec<Document>,
    /// Sorted by URL.
    pub left_out: Vec<LeftOut>,
    /// Of the pages that stand in or are suspect, by URL.
    pub clocks: BTreeMap<String, Clock>,
    /// By URL.
    pub failures: BTreeMap<String, Failure>,
    /// One for each seed.
    pub outcomes: Vec<SeedOutcome>,
    contests: Contests,
}

impl CrawlResult {
    /// A warning for each two seeds that share a document and differ in their labels.
    pub fn label_conflicts(&self, seeds: &[Seed]) -> Vec<String> {
        let conflict = |(&(winner, loser), url): (&(usize, usize), &String)| {
            let (winner, loser) = (&seeds[winner], &seeds[loser]);
            (winner.text.labels != loser.text.labels).then(|| {
                format!(
                    "the sources {0} and {1} have different labels, and both lead to pages such as {url}, which get \
                     those of {0}; if that is wrong, `exclude` the pages in that source's section",
                    winner.name, loser.name
                )
            })
        };
        self.contests.iter().filter_map(conflict).collect()
    }

    pub fn omission_of(&self, url: &str) -> Option<&Omission> {
        self.left_out.binary_search_by(|page| page.url.as_str().cmp(url)).ok().map(|at| &self.left_out[at].why)
    }

    pub fn has_found(&self, url: &str) -> bool {
        self.documents.binary_search_by(|document| document.url.as_str().cmp(url)).is_ok()
    }

    pub fn has_document(&self, url: &str) -> bool {
        self.has_found(url) && self.omission_of(url).is_none()
    }

    /// The documents that are not left out.
    pub fn corpus(&self) -> impl Iterator<Item = &Document> {
        self.documents.iter().filter(|document| self.omission_of(&document.url).is_none())
    }

    /// The same, with their aliases.
    pub fn into_corpus(self) -> Vec<Document> {
        let mut documents: Vec<Document> = self.corpus().cloned().collect();
        for LeftOut { url, why } in self.left_out {
            if let Omission::Duplicate(survivor) = why
                && let Ok(at) = documents.binary_search_by(|document| document.url.cmp(&survivor))
            {
                documents[at].aliases.push(url);
            }
        }
        documents
    }
}

/// One turn of the loop, for an onlooker.
#[derive(Debug)]
pub struct Visited<'a> {
    /// Only the last round counts.
    pub round: u32,
    pub seed: &'a Seed,
    pub entry: &'a Entry,
    pub step: &'a Step,
    /// Entries still queued.
    pub queued: usize,
}

/// Walks `seeds`, which are in order of precedence, and again for as long as the review finds new suspects.
pub async fn walk<A: Answers>(
    seeds: &[Seed],
    mut context: RunContext,
    answers: &mut A,
    mut onlooker: impl FnMut(Visited<'_>),
) -> Result<CrawlResult, A::Error> {
    loop {
        let (shared, mut review) = (Arc::new(context), Review::default());
        let crawled = round(seeds, &shared, &mut review, answers, &mut onlooker).await?;
        match shared.next_round(&review, answers).await? {
            Some(next) => context = next,
            None => return Ok(crawled),
        }
    }
}

async fn round<A: Answers>(
    seeds: &[Seed],
    context: &Arc<RunContext>,
    review: &mut Review,
    answers: &mut A,
    onlooker: &mut impl FnMut(Visited<'_>),
) -> Result<CrawlResult, A::Error> {
    let (mut crawled, mut found) = (CrawlResult::default(), Found::default());
    for (position, seed) in seeds.iter().enumerate() {
        let (source, mut outcome) = (Source::new(seed.clone(), context), SeedOutcome::default());
        let (mut queue, mut admitted, mut kept) =
            (VecDeque::from([Entry::SEED]), Admitted::default(), HashSet::default());
        while outcome.documents < seed.max_pages
            && let Some(entry) = queue.pop_front()
        {
            let visit = source.visit(entry.clone());
            let step = match visit.shared_step(&mut admitted) {
                Some(step) => step,
                None => finish(visit, || upcoming(&source, &queue, &seeds[position + 1..], context), answers).await?,
            };
            onlooker(Visited {
                round: context.round(),
                seed: source.seed(),
                entry: &entry,
                step: &step,
                queued: queue.len(),
            });
            let Step { documents, derived, next, failures, seed_failure, shortfall, traits, sightings, clocks, .. } =
                *step;
            review.add(sightings);
            for clock in clocks {
                crawled.clocks.entry(clock.name.clone()).or_insert(clock);
            }
            outcome.failure = outcome.failure.or(seed_failure);
            outcome.shortfall = outcome.shortfall.or(shortfall);
            for failure in failures {
                crawled.failures.entry(failure.url.clone()).or_insert(failure);
            }
            derived.into_iter().try_for_each(|body| answers.keep(body))?;
            for document in documents {
                if outcome.documents == seed.max_pages {
                    outcome.limited = true;
                } else {
                    let key = Key::of(&document.url);
                    outcome.documents += u32::from(kept.insert(key));
                    found.add(key, Document { seed: position, ..document }, traits.as_ref());
                }
            }
            for entry in next {
                if admitted.count() >= source.entry_limit() {
                    outcome.limited |= !admitted.contains(entry.id());
                } else if admitted.insert(entry.id()) {
                    queue.push_back(entry);
                }
            }
        }
        outcome.limited |= !queue.is_empty();
        crawled.outcomes.push(outcome);
    }
    (crawled.documents, crawled.left_out, crawled.contests) = found.finish();
    Ok(crawled)
}

async fn finish<A: Answers, I: Iterator<Item = Request> + Send>(
    mut visit: Visit,
    upcoming: impl Fn() -> I,
    answers: &mut A,
) -> Result<Box<Step>, A::Error> {
    let mut supply = None;
    loop {
        supply = Some(match visit.advance(supply) {
            Turn::Done(step) => return Ok(step),
            Turn::Needs(Need::Body(id)) => Supply::Body(answers.body(id).await?),
            Turn::Needs(Need::Answer(request)) => Supply::Answer(answers.answer(&request, upcoming()).await?),
        });
    }
}

fn upcoming(
    source: &Arc<Source>,
    queue: &VecDeque<Entry>,
    later_seeds: &[Seed],
    context: &Arc<RunContext>,
) -> impl Iterator<Item = Request> + Send {
    let queued = queue.iter().filter_map(|entry| source.first_request(entry.clone()));
    queued.chain(later_seeds.iter().filter_map(|seed| Source::new(seed.clone(), context).first_request(Entry::SEED)))
}
