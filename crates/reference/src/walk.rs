//! The plain breadth-first loop. It is kept simple enough to be obviously right.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use pgtrawl_model::{Answer, BodyRef, Document, Failure, Key, PackedBody, Request, Seed, SeedOutcome};
use pgtrawl_sources::{Entry, Need, RunContext, Source, Step, Supply, Turn};

/// Where the loop gets its answers.
pub trait Answers {
    /// Why it cannot go on.
    type Error;

    /// The answer to `request`: the same one every time. `upcoming` are likely to be asked for next.
    fn answer(
        &mut self,
        request: &Request,
        upcoming: impl Iterator<Item = Request> + Send,
    ) -> impl Future<Output = Result<Arc<Answer>, Self::Error>> + Send;

    /// The bytes of a body that an answer named.
    fn body(&mut self, id: BodyRef) -> impl Future<Output = Result<Vec<u8>, Self::Error>> + Send;

    /// Takes the body of a derived document.
    fn keep(&mut self, body: PackedBody) -> Result<(), Self::Error>;
}

/// All that the loop found.
#[derive(Debug, Default)]
pub struct CrawlResult {
    /// Sorted by URL.
    pub documents: Vec<Document>,
    /// By URL.
    pub failures: BTreeMap<String, Failure>,
    /// One for each seed.
    pub outcomes: Vec<SeedOutcome>,
}

/// One turn of the loop, for an onlooker.
#[derive(Debug)]
pub struct Visited<'a> {
    pub seed: &'a Seed,
    pub entry: &'a Entry,
    pub step: &'a Step,
    /// Entries still queued.
    pub queued: usize,
}

/// Walks `seeds`, which are in order of precedence.
pub async fn walk<A: Answers>(
    seeds: Vec<Seed>,
    context: &Arc<RunContext>,
    answers: &mut A,
    mut onlooker: impl FnMut(Visited<'_>),
) -> Result<CrawlResult, A::Error> {
    let sources: Vec<Arc<Source>> = seeds.into_iter().map(|seed| Source::new(seed, context)).collect();
    let (mut crawled, mut places) = (CrawlResult::default(), HashMap::new());
    for (position, source) in sources.iter().enumerate() {
        let (seed, mut outcome) = (source.seed(), SeedOutcome::default());
        let (mut queue, mut admitted, mut kept) = (VecDeque::from([Entry::SEED]), HashSet::new(), HashSet::new());
        while outcome.documents < seed.max_pages
            && let Some(entry) = queue.pop_front()
        {
            let step = visit(&sources[position..], entry.clone(), &queue, answers).await?;
            onlooker(Visited { seed, entry: &entry, step: &step, queued: queue.len() });
            let Step { documents, derived, next, failures, seed_failure, .. } = *step;
            outcome.failure = outcome.failure.or(seed_failure);
            for failure in failures {
                crawled.failures.entry(failure.url.clone()).or_insert(failure);
            }
            derived.into_iter().try_for_each(|body| answers.keep(body))?;
            for document in documents {
                if outcome.documents == seed.max_pages {
                    outcome.limited = true;
                } else if kept.insert(Key::of(&document.url)) {
                    outcome.documents += 1;
                    unite(&mut crawled.documents, &mut places, document);
                }
            }
            for entry in next {
                if admitted.len() >= source.entry_limit() {
                    outcome.limited |= !admitted.contains(&entry.key());
                } else if admitted.insert(entry.key()) {
                    queue.push_back(entry);
                }
            }
        }
        outcome.limited |= !queue.is_empty();
        crawled.outcomes.push(outcome);
    }
    crawled.documents.sort_unstable_by(|a, b| a.url.cmp(&b.url));
    Ok(crawled)
}

/// Visits an entry of the first of `sources`.
async fn visit<A: Answers>(
    sources: &[Arc<Source>],
    entry: Entry,
    queue: &VecDeque<Entry>,
    answers: &mut A,
) -> Result<Box<Step>, A::Error> {
    let (mut visit, mut supply) = (sources[0].visit(entry), None);
    loop {
        supply = Some(match visit.advance(supply) {
            Turn::Done(step) => return Ok(step),
            Turn::Needs(Need::Body(id)) => Supply::Body(answers.body(id).await?),
            Turn::Needs(Need::Answer(request)) => {
                Supply::Answer(answers.answer(&request, upcoming(sources, queue)).await?)
            }
        });
    }
}

fn upcoming(sources: &[Arc<Source>], queue: &VecDeque<Entry>) -> impl Iterator<Item = Request> + Send {
    let queued = queue.iter().filter_map(|entry| sources[0].first_request(entry.clone()));
    queued.chain(sources[1..].iter().filter_map(|source| source.first_request(Entry::SEED)))
}

/// Where seeds contest a URL, the stronger kind of source wins, and then the earlier seed.
fn unite(documents: &mut Vec<Document>, places: &mut HashMap<Key, usize>, document: Document) {
    let place = *places.entry(Key::of(&document.url)).or_insert(documents.len());
    match documents.get_mut(place) {
        None => documents.push(document),
        Some(known) if document.source.rank() < known.source.rank() => *known = document,
        Some(_) => {}
    }
}
