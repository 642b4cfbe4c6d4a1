//! The plain breadth-first loop. It is kept simple enough to be obviously right.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;
use pgtrawl_model::{Answer, Clock, Document, Failure, PackedBody, Request, Seed, SeedOutcome};
use pgtrawl_sources::{
    Bodies, Entry, EntryId, Found, Need, Review, RunContext, Selection, Source, Step, Supply, Suspects, Turn, Visit,
};

/// Where the loop gets its answers.
pub trait Answers: Bodies {
    /// The answer to `request`: the same one every time. `upcoming` tells what is likely to be asked for next.
    fn answer(
        &mut self,
        request: &Request,
        upcoming: &Upcoming<'_>,
    ) -> impl Future<Output = Result<Arc<Answer>, Self::Error>> + Send;

    /// Takes the body of a derived document.
    fn keep(&mut self, body: PackedBody) -> Result<(), Self::Error>;

    /// False for an entry of the seed at this position that the loop is to pass over, with all that only it leads to.
    fn is_wanted(&self, _position: usize, _entry: &Entry) -> bool {
        true
    }
}

/// The entries that the loop has queued, and then the seeds that it has yet to walk.
pub struct Upcoming<'a> {
    source: &'a Arc<Source>,
    queue: &'a VecDeque<(Entry, Option<u32>)>,
    seeds: &'a [Seed],
    context: &'a Arc<RunContext>,
}

impl Upcoming<'_> {
    /// The first request of each, from the one at `place` on.
    pub fn starting_at(&self, place: usize) -> impl Iterator<Item = Request> {
        let entries = self.queue.iter().skip(place).filter_map(|(entry, _)| self.source.first_request(entry.clone()));
        let seeds = self.seeds.iter().skip(place.saturating_sub(self.queue.len()));
        entries.chain(seeds.filter_map(|seed| Source::new(seed.clone(), self.context).first_request(Entry::SEED)))
    }
}

/// All that the loop found.
#[derive(Default)]
pub struct CrawlResult {
    pub selection: Selection,
    /// Of the pages that stand in, are suspect or are denied, by URL.
    pub clocks: BTreeMap<String, Clock>,
    /// By URL.
    pub failures: BTreeMap<String, Failure>,
    /// One for each seed.
    pub outcomes: Vec<SeedOutcome>,
    /// What the last round knew.
    pub suspects: Suspects,
}

/// A request and its answer.
pub type Exchange = (Box<Request>, Arc<Answer>);

/// One turn of the loop, for an onlooker.
#[derive(Debug)]
pub struct Visited<'a> {
    /// Only the last round counts.
    pub round: u32,
    pub seed: &'a Seed,
    /// The seed's, among all.
    pub position: usize,
    pub entry: &'a Entry,
    /// Which of this seed's visits queued the entry, counted from 0. None for the seed itself.
    pub parent: Option<u32>,
    pub step: &'a Step,
    /// What the visit asked for, in order. Nothing, if another seed's visit gave the same step.
    pub asked: &'a [Exchange],
    /// Entries still queued.
    pub queued: usize,
}

/// Walks `seeds`, which are in order of precedence, and again for as long as the review finds new suspects.
pub async fn walk<A: Answers>(
    seeds: &[Seed],
    context: RunContext,
    answers: &mut A,
    mut onlooker: impl FnMut(Visited<'_>),
) -> Result<CrawlResult, A::Error> {
    let mut context = context.noting_omissions();
    loop {
        let shared = Arc::new(context);
        let mut review = Review::default();
        let (crawled, found) = round(seeds, &shared, &mut review, answers, &mut onlooker).await?;
        match shared.next_round(&review, answers).await? {
            Some(next) => context = next,
            None => return Ok(CrawlResult { selection: found.select(answers).await?, ..crawled }),
        }
    }
}

async fn round<A: Answers>(
    seeds: &[Seed],
    context: &Arc<RunContext>,
    review: &mut Review,
    answers: &mut A,
    onlooker: &mut impl FnMut(Visited<'_>),
) -> Result<(CrawlResult, Found), A::Error> {
    let mut crawled = CrawlResult { suspects: context.suspects().clone(), ..CrawlResult::default() };
    let mut found = Found::default();
    for (position, seed) in seeds.iter().enumerate() {
        if !answers.is_wanted(position, &Entry::SEED) {
            crawled.outcomes.push(SeedOutcome::default());
            continue;
        }
        let source = Source::new(seed.clone(), context);
        let mut outcome = SeedOutcome::default();
        let mut queue = VecDeque::from([(Entry::SEED, None)]);
        let mut visits = 0;
        let mut kept = HashSet::default();
        while outcome.documents < seed.max_pages
            && let Some((entry, parent)) = queue.pop_front()
        {
            let mut asked = Vec::new();
            let mut step = match source.shared_step(position, &entry) {
                Some(step) => step,
                None => {
                    let upcoming = Upcoming { source: &source, queue: &queue, seeds: &seeds[position + 1..], context };
                    finish(source.visit(entry.clone()), &upcoming, answers, &mut asked).await?
                }
            };
            onlooker(Visited {
                round: context.round(),
                seed: source.seed(),
                position,
                entry: &entry,
                parent,
                step: &step,
                asked: &asked,
                queued: queue.len(),
            });
            review.see(&source, &mut step);
            found.see(position, &source, &entry, &mut step);
            outcome.documents += u32::from(step.is_known_document && kept.insert(entry.id()));
            let Step { documents, derived, next, failures, seed_failure, shortfall, traits, clocks, .. } = *step;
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
                    outcome.documents += u32::from(kept.insert(EntryId::of(&document.url)));
                    found.add(Document { seed: position, ..document }, traits.as_ref());
                }
            }
            let mut admitted = source.admitted();
            for entry in next {
                if admitted.count() >= source.entry_limit() {
                    outcome.limited |= !admitted.contains(entry.id());
                } else if admitted.insert(entry.id()) && answers.is_wanted(position, &entry) {
                    queue.push_back((entry, Some(visits)));
                }
            }
            visits += 1;
        }
        outcome.limited |= !queue.is_empty();
        crawled.outcomes.push(outcome);
    }
    Ok((crawled, found))
}

async fn finish<A: Answers>(
    mut visit: Visit,
    upcoming: &Upcoming<'_>,
    answers: &mut A,
    asked: &mut Vec<Exchange>,
) -> Result<Box<Step>, A::Error> {
    let mut supply = None;
    loop {
        supply = Some(match visit.advance(supply) {
            Turn::Done(step) => return Ok(step),
            Turn::Needs(Need::Body(id)) => Supply::Body(answers.body(id).await?),
            Turn::Needs(Need::Answer(request)) => {
                let answer = answers.answer(&request, upcoming).await?;
                asked.push((request, Arc::clone(&answer)));
                Supply::Answer(answer)
            }
        });
    }
}
