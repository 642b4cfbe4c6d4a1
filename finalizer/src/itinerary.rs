//! The way that a run's replay took, by hashes alone.
//!
//! A visit depends only on the visits that led to it, and on what the review suspects. So with this, a replay that is to
//! explain one URL can leave out all the others.

use foldhash::HashSet;
use pgtrawl_model::PackedBody;
use pgtrawl_reference::{CrawlResult, Visited};
use pgtrawl_sources::{EntryId, Suspects, profile_of};
use pgtrawl_store::{Run, RunState, Store, StoreError};
use serde::{Deserialize, Serialize};

/// The hash of a URL, and the number of a visit.
type Pair = [u8; 12];

const NO_PARENT: u32 = u32::MAX;
/// About 200 MB. A longer way is not kept, and is then replayed whole.
const MAX_VISITS: usize = 16 << 20;

/// The entries that a replay is to visit, each with its seed's position.
pub(crate) type Stops = HashSet<(usize, u64)>;

#[derive(Default)]
pub(crate) struct Itinerary {
    head: Head,
    /// Each visit's entry, and the visit that queued it. A seed has its position in the place of a hash.
    visits: Vec<Pair>,
    /// Each further URL that a visit asked for, gave or left out, and that visit.
    mentions: Vec<Pair>,
}

#[derive(Default, Serialize, Deserialize)]
struct Head {
    suspects: Suspects,
    visits: usize,
    /// The visits that had a failure.
    failed: Vec<u32>,
}

/// Watches a replay.
#[derive(Default)]
pub(crate) struct Recorder {
    itinerary: Itinerary,
    round: u32,
    /// The number of the present seed's own visit.
    seed: u32,
    /// What the present seed has left out, and where each seed first did so.
    omitted: HashSet<u64>,
    omissions: Vec<Pair>,
}

impl Recorder {
    pub(crate) fn see(&mut self, &Visited { round, seed, position, entry, parent, step, asked, .. }: &Visited<'_>) {
        if round != self.round {
            *self = Self { round, ..Self::default() };
        }
        let Itinerary { head, visits, mentions } = &mut self.itinerary;
        if visits.len() == MAX_VISITS {
            return;
        }
        let visit = visits.len() as u32;
        match parent {
            Some(parent) => visits.push(pair(entry.id().half(), self.seed + parent)),
            None => {
                visits.push(pair(position as u64, NO_PARENT));
                mentions.extend([&seed.name, &profile_of(seed).address].map(|url| pair(hash(url), visit)));
                (self.seed, self.omitted) = (visit, HashSet::default());
            }
        }
        head.failed.extend((!step.failures.is_empty()).then_some(visit));
        let requests = asked.iter().filter(|(request, _)| !request.is_robots_txt).map(|(request, _)| &request.url);
        let documents = step.documents.iter().map(|document| &document.url);
        let urls = requests.chain(documents).chain(step.failures.iter().map(|failure| &failure.url));
        mentions.extend(urls.filter(|url| *url != entry.url()).map(|url| pair(hash(url), visit)));
        let omitted = step.omitted_urls().map(hash).filter(|url| self.omitted.insert(*url));
        self.omissions.extend(omitted.map(|url| pair(url, visit)));
    }

    /// None if the way is too long.
    pub(crate) fn finish(self, crawled: &CrawlResult) -> Option<PackedBody> {
        let Itinerary { head, mut visits, mentions } = self.itinerary;
        if visits.len() == MAX_VISITS {
            return None;
        }
        let head = Head { suspects: crawled.suspects.clone(), visits: visits.len(), ..head };
        visits.extend(mentions);
        // What one page leaves out, another may have queued in vain. Only the whole replay shows that.
        if !crawled.outcomes.iter().any(|outcome| outcome.limited) {
            visits.extend(self.omissions);
        }
        let mut bytes = visits.into_flattened();
        let head = serde_json::to_string(&head).expect("its keys are strings and numbers");
        bytes.splice(..0, head.bytes().chain([b'\n']));
        Some(PackedBody::new(&bytes))
    }
}

impl Itinerary {
    /// None for a run that may still change, or that is not its corpus's last.
    pub(crate) async fn of(store: &Store, run: &Run) -> Result<Option<Self>, StoreError> {
        if run.is_settled() || !matches!(run.state, RunState::Published | RunState::Held) {
            return Ok(None);
        }
        let Some(packed) = store.itinerary(run.no).await? else { return Ok(None) };
        let itinerary = packed.unpack().ok().and_then(|bytes| Self::parse(&bytes));
        if itinerary.is_none() {
            tracing::warn!("the run's itinerary is damaged, so all of the run is replayed; the next run replaces it");
        }
        Ok(itinerary)
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (head, pairs) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n')? + 1);
        let head: Head = serde_json::from_slice(head).ok()?;
        let (visits, mentions) = pairs.as_chunks().0.split_at_checked(head.visits)?;
        Some(Self { head, visits: visits.to_vec(), mentions: mentions.to_vec() })
    }

    pub(crate) fn into_suspects(self) -> Suspects {
        self.head.suspects
    }

    /// None if no visit had any of these URLs.
    pub(crate) fn way_to(&self, urls: &[String]) -> Option<Stops> {
        let wanted: Vec<u64> = urls.iter().map(|url| hash(url)).collect();
        let own = (0..).zip(self.visits.iter().map(parts)).map(|(visit, (url, _))| (url, visit));
        let all = own.chain(self.mentions.iter().map(parts));
        Some(self.way(all.filter(|(url, _)| wanted.contains(url)).map(|(_, visit)| visit)))
            .filter(|way| !way.is_empty())
    }

    pub(crate) fn way_to_failures(&self) -> Stops {
        self.way(self.head.failed.iter().copied())
    }

    fn way(&self, ends: impl Iterator<Item = u32>) -> Stops {
        let mut stops = Stops::default();
        for end in ends {
            let visit = |number: u32| self.visits.get(number as usize).map(parts);
            let mut entries: Vec<u64> =
                std::iter::successors(visit(end), |(_, parent)| visit(*parent)).map(|(entry, _)| entry).collect();
            let Some(position) = entries.pop() else { continue };
            stops.extend(entries.into_iter().chain([hash("")]).map(|entry| (position as usize, entry)));
        }
        stops
    }
}

fn hash(url: &str) -> u64 {
    EntryId::of(url).half()
}

fn pair(url: u64, visit: u32) -> Pair {
    let bytes = (u128::from(visit) << 64 | u128::from(url)).to_le_bytes();
    std::array::from_fn(|at| bytes[at])
}

fn parts(pair: &Pair) -> (u64, u32) {
    let whole = u128::from_le_bytes(std::array::from_fn(|at| pair.get(at).copied().unwrap_or(0)));
    (whole as u64, (whole >> 64) as u32)
}
