//! Finds the outages that only several pages show together, once every walk has ended.
//!
//! If it finds any, the seeds are walked again with those suspects known, so that what stands in is crawled too. That
//! costs few requests, since a run answers each only once. The order of the pairs leaves no trace.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use pgtrawl_model::{BodyRef, Key, Media, Reading, Reply, WebUrl};
use serde::{Deserialize, Serialize};

use crate::engine::source::Source;
use crate::engine::step::Step;
use crate::outage::denial::{Extent, Tallies};
use crate::outage::evidence::Evidence;
use crate::reading::pieces;

/// So many pages that were distinct must now be one.
const MIN_ALIKE: usize = 3;
/// A page with less text of its own cannot be told from a notice by its length.
pub(crate) const MIN_OWN_CHARS: u32 = 500;
/// Its text is suspect once it has shrunk to less than one part in this many.
const SHRINK_FACTOR: u32 = 5;
/// So many pages of a site that shrink and keep their titles were redacted. More are an outage within the site's theme.
const MAX_REDACTED: usize = 2;
/// Pages of each site from which its template is learnt.
const SAMPLES: usize = 5;
/// Each round can uncover one more level of outages, under the pages that stood in.
pub(crate) const MAX_ROUNDS: u32 = 16;

/// Where a review gets the bodies that it compares.
pub trait Bodies {
    type Error;

    /// The bytes of a body that an answer named.
    fn body(&mut self, id: BodyRef) -> impl Future<Output = Result<Vec<u8>, Self::Error>> + Send;
}

/// A page as it was on one night.
#[derive(Clone, Debug)]
pub(crate) struct Version {
    body: BodyRef,
    content_type: Box<str>,
    content_hash: u64,
    wording: u64,
    titles: [u32; 2],
    chars: u32,
}

impl Version {
    pub(crate) fn of(reply: &Reply) -> Option<Self> {
        let &Reading { content_hash, wording, titles, chars, .. } = reply.reading.as_ref()?;
        Some(Self {
            body: reply.body?,
            content_type: reply.content_type.as_str().into(),
            content_hash,
            wording,
            titles,
            chars,
        })
    }

    /// A notice is the same on every page, word for word or apart from what it says of each.
    fn hashes(&self) -> [Option<u64>; 2] {
        [Some(self.content_hash), Some(self.wording).filter(|wording| *wording != 0)]
    }

    fn is_text(&self) -> bool {
        matches!(Media::of(&self.content_type), Media::Html | Media::Text)
    }

    async fn pieces<B: Bodies>(&self, bodies: &mut B) -> Result<Vec<(u64, u32)>, B::Error> {
        Ok(pieces(&self.content_type, &bodies.body(self.body).await?))
    }
}

/// A page on both nights.
#[derive(Clone, Debug)]
pub(crate) struct PagePair {
    url: WebUrl,
    earlier: Version,
    tonight: Option<Version>,
    /// Where it newly redirects.
    destination: Option<Box<str>>,
}

impl PagePair {
    pub(crate) fn unchanged(url: &WebUrl, version: Version) -> Arc<Self> {
        Self::changed(url, version.clone(), Some(version), None)
    }

    pub(crate) fn changed(
        url: &WebUrl,
        earlier: Version,
        tonight: Option<Version>,
        destination: Option<&str>,
    ) -> Arc<Self> {
        Arc::new(Self { url: url.clone(), earlier, tonight, destination: destination.map(Into::into) })
    }

    /// Whether it now says or does something else.
    pub(crate) fn is_revised(&self) -> bool {
        let is_other = |tonight: &Version| tonight.content_hash != self.earlier.content_hash;
        self.destination.is_some() || self.tonight.as_ref().is_some_and(is_other)
    }
}

/// What earlier rounds found, each with its evidence.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Suspects {
    pages: BTreeMap<WebUrl, Evidence>,
    texts: BTreeMap<u64, Evidence>,
    destinations: BTreeMap<Box<str>, Evidence>,
    pub(crate) refusals: BTreeMap<String, Extent>,
}

impl Suspects {
    pub(crate) fn evidence(
        &self,
        url: &WebUrl,
        tonight: Option<&Version>,
        destination: Option<&str>,
    ) -> Option<Evidence> {
        let by_destination = destination.and_then(|to| self.destinations.get(to));
        by_destination.or_else(|| self.by_text(tonight?)).or_else(|| self.pages.get(url)).cloned()
    }

    pub(crate) fn len(&self) -> usize {
        self.pages.len() + self.texts.len() + self.destinations.len() + self.refusals.len()
    }

    fn by_text(&self, tonight: &Version) -> Option<&Evidence> {
        tonight.hashes().into_iter().find_map(|hash| self.texts.get(&hash?))
    }
}

/// What one round has seen.
#[derive(Default)]
pub struct Review {
    revised: BTreeMap<WebUrl, Arc<PagePair>>,
    /// For each site, the pages with the lowest keys.
    samples: HashMap<Box<str>, BTreeMap<Key, Arc<PagePair>>>,
    tallies: Tallies,
}

/// The pieces of text that a site's pages share, on each night.
struct Template {
    earlier: HashSet<u64>,
    tonight: HashSet<u64>,
}

impl Review {
    /// Takes what it needs out of a step that `source`'s walk has passed.
    pub fn see(&mut self, source: &Source, step: &mut Step) {
        self.tallies.add(&source.group, step);
        for pair in step.pairs.drain(..) {
            if pair.is_revised() {
                self.revised.entry(pair.url.clone()).or_insert_with(|| Arc::clone(&pair));
            }
            if pair.earlier.is_text() && pair.tonight.as_ref().is_some_and(Version::is_text) {
                let samples = self.samples.entry(pair.url.site().into()).or_default();
                samples.entry(Key::of(pair.url.as_str())).or_insert(pair);
                if samples.len() > SAMPLES {
                    samples.pop_last();
                }
            }
        }
    }

    pub(crate) async fn find_suspects<B: Bodies>(
        &self,
        suspects: &mut Suspects,
        bodies: &mut B,
    ) -> Result<(), B::Error> {
        for (url, extent) in self.tallies.rulings() {
            suspects.refusals.entry(url.to_owned()).or_insert(extent);
        }
        for measure in 0..2 {
            let hash = |version: &Version| version.hashes()[measure];
            for (text, pages) in self.alike(|pair| hash(pair.tonight.as_ref()?), hash) {
                suspects.texts.entry(text).or_insert(Evidence::OneText(pages));
            }
        }
        for (to, pages) in self.alike(|pair| pair.destination.clone(), |version| Some(version.content_hash)) {
            suspects.destinations.entry(to.clone()).or_insert(Evidence::OneDestination(pages, to.into()));
        }
        let shrunk = self.shrunk(suspects, bodies).await?;
        let mut per_site = HashMap::<&str, usize>::new();
        shrunk.iter().for_each(|(pair, _)| *per_site.entry(pair.url.site()).or_default() += 1);
        for (pair, evidence) in shrunk {
            if per_site[pair.url.site()] > MAX_REDACTED || !self.keeps_its_title(pair) {
                suspects.pages.insert(pair.url.clone(), evidence);
            }
        }
        Ok(())
    }

    /// The pages that have lost most of their own text.
    async fn shrunk<B: Bodies>(
        &self,
        suspects: &Suspects,
        bodies: &mut B,
    ) -> Result<Vec<(&PagePair, Evidence)>, B::Error> {
        let mut sample_pieces = HashMap::new();
        let mut shrunk = Vec::new();
        for pair in self.revised.values().map(Arc::as_ref) {
            let (earlier, Some(tonight)) = (&pair.earlier, &pair.tonight) else { continue };
            let may_have_shrunk =
                earlier.chars.saturating_sub(tonight.chars) >= MIN_OWN_CHARS - MIN_OWN_CHARS / SHRINK_FACTOR;
            if !may_have_shrunk || !earlier.is_text() || !tonight.is_text() || suspects.by_text(tonight).is_some() {
                continue;
            }
            let template = self.template(&pair.url, earlier, &mut sample_pieces, bodies).await?;
            let (before, now) = template.own_lengths(&earlier.pieces(bodies).await?, &tonight.pieces(bodies).await?);
            if before >= MIN_OWN_CHARS && now.saturating_mul(SHRINK_FACTOR) < before {
                shrunk.push((pair, Evidence::Shrank(before, now)));
            }
        }
        Ok(shrunk)
    }

    /// A title that other pages have too is the site's, and then the first heading must be kept as well.
    fn keeps_its_title(&self, pair: &PagePair) -> bool {
        let (earlier, Some(tonight)) = (&pair.earlier, &pair.tonight) else { return false };
        let [title, heading] = earlier.titles;
        let mut others = self
            .samples
            .get(pair.url.site())
            .into_iter()
            .flat_map(BTreeMap::values)
            .filter(|other| other.url != pair.url);
        let is_own = title != 0 && !others.any(|other| other.earlier.titles[0] == title);
        tonight.titles[0] == title && (is_own || heading != 0 && tonight.titles[1] == heading)
    }

    /// What several pages now have in `common` that were distinct by their `identity`, and how many have it.
    fn alike<T: Ord>(
        &self,
        common: impl Fn(&PagePair) -> Option<T>,
        identity: impl Fn(&Version) -> Option<u64>,
    ) -> Vec<(T, usize)> {
        let mut groups = BTreeMap::<T, Vec<Option<u64>>>::new();
        for pair in self.revised.values() {
            if let Some(shared) = common(pair) {
                groups.entry(shared).or_default().push(identity(&pair.earlier));
            }
        }
        let were_distinct = |pages: &[Option<u64>]| pages.iter().collect::<HashSet<_>>().len() >= MIN_ALIKE;
        groups
            .into_iter()
            .filter(|(_, pages)| were_distinct(pages))
            .map(|(shared, pages)| (shared, pages.len()))
            .collect()
    }

    /// Learnt from other pages than the one at `url` and its copies.
    async fn template<B: Bodies>(
        &self,
        url: &WebUrl,
        earlier: &Version,
        known: &mut HashMap<BodyRef, HashSet<u64>>,
        bodies: &mut B,
    ) -> Result<Template, B::Error> {
        let samples = self.samples.get(url.site()).into_iter().flat_map(BTreeMap::values);
        let others: Vec<(&Version, &Version)> = samples
            .filter(|sample| sample.earlier.content_hash != earlier.content_hash)
            .filter_map(|sample| Some((&sample.earlier, sample.tonight.as_ref()?)))
            .collect();
        for &(earlier, tonight) in &others {
            for version in [earlier, tonight] {
                if let Entry::Vacant(unknown) = known.entry(version.body) {
                    unknown.insert(version.pieces(bodies).await?.into_iter().map(|(hash, _)| hash).collect());
                }
            }
        }
        let shared = |pages: Vec<&HashSet<u64>>| {
            let is_shared =
                |piece: &u64| pages.iter().filter(|page| page.contains(piece)).count() >= pages.len().min(2);
            pages.iter().flat_map(|page| page.iter().copied()).filter(is_shared).collect()
        };
        let (earlier, tonight) =
            others.iter().map(|(earlier, tonight)| (&known[&earlier.body], &known[&tonight.body])).unzip();
        Ok(Template { earlier: shared(earlier), tonight: shared(tonight) })
    }
}

impl Template {
    /// A page's length on both nights without the template. What it lost and the other pages kept was its own.
    fn own_lengths(&self, earlier: &[(u64, u32)], tonight: &[(u64, u32)]) -> (u32, u32) {
        let kept: HashSet<u64> = tonight.iter().map(|(hash, _)| *hash).collect();
        let was_template =
            |hash: &u64| self.earlier.contains(hash) && (kept.contains(hash) || !self.tonight.contains(hash));
        let is_template = |hash: &u64| self.earlier.contains(hash) || self.tonight.contains(hash);
        (
            earlier.iter().filter(|(hash, _)| !was_template(hash)).map(|(_, chars)| chars).sum(),
            tonight.iter().filter(|(hash, _)| !is_template(hash)).map(|(_, chars)| chars).sum(),
        )
    }
}
