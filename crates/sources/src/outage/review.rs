//! Finds the outages that only several pages show together, once every walk has ended.
//!
//! If it finds any, the seeds are walked again with those suspects known, so that what stands in is crawled too. That
//! costs few requests, since a run answers each only once. The order of the sightings leaves no trace.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use pgtrawl_model::{BodyRef, Key, Media, Reply, WebUrl};

use crate::reading::pieces;

/// So many pages that were distinct must now be one.
const MIN_ALIKE: usize = 3;
/// A page with less text of its own cannot be told from a notice by its length.
pub(crate) const MIN_OWN_CHARS: u32 = 500;
/// Its text is suspect once it has shrunk to less than one part in this many.
const SHRINK_FACTOR: u32 = 5;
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
    gist: u64,
    chars: u32,
}

impl Version {
    pub(crate) fn of(reply: &Reply) -> Option<Self> {
        let (body, reading) = (reply.body?, reply.reading.as_ref()?);
        Some(Self { body, content_type: reply.content_type.as_str().into(), gist: reading.gist, chars: reading.chars })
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
pub struct Sighting {
    url: WebUrl,
    earlier: Option<Version>,
    tonight: Option<Version>,
    /// Where it newly redirects for the time being, without the query.
    detour: Option<Box<str>>,
}

impl Sighting {
    pub(crate) fn unchanged(url: &WebUrl, version: Version) -> Arc<Self> {
        Self::changed(url, Some(version.clone()), Some(version), None)
    }

    pub(crate) fn changed(
        url: &WebUrl,
        earlier: Option<Version>,
        tonight: Option<Version>,
        detour: Option<&WebUrl>,
    ) -> Arc<Self> {
        Arc::new(Self { url: url.clone(), earlier, tonight, detour: detour.map(|to| to.without_query().into()) })
    }

    /// Whether it was a document, and now says or does something else.
    pub(crate) fn is_revised(&self) -> bool {
        let is_other = |earlier: &Version| self.tonight.as_ref().is_some_and(|tonight| tonight.gist != earlier.gist);
        self.earlier.as_ref().is_some_and(|earlier| self.detour.is_some() || is_other(earlier))
    }
}

/// What earlier rounds found, each with its evidence.
#[derive(Clone, Debug, Default)]
pub(crate) struct Suspects {
    pages: HashMap<WebUrl, String>,
    texts: HashMap<u64, String>,
    detours: HashMap<Box<str>, String>,
}

impl Suspects {
    pub(crate) fn evidence(&self, url: &WebUrl, tonight: Option<&Version>, detour: Option<&WebUrl>) -> Option<String> {
        let by_detour = detour.and_then(|to| self.detours.get(to.without_query()));
        by_detour.or_else(|| self.texts.get(&tonight?.gist)).or_else(|| self.pages.get(url)).cloned()
    }

    pub(crate) fn len(&self) -> usize {
        self.pages.len() + self.texts.len() + self.detours.len()
    }
}

/// The sightings of one round.
#[derive(Default)]
pub struct Review {
    revised: BTreeMap<WebUrl, Arc<Sighting>>,
    /// For each site, the pages with the lowest keys.
    samples: HashMap<Box<str>, BTreeMap<Key, Arc<Sighting>>>,
}

/// The pieces of text that a site's pages share, on each night.
struct Template {
    earlier: HashSet<u64>,
    tonight: HashSet<u64>,
}

impl Review {
    pub fn add(&mut self, sightings: impl IntoIterator<Item = Arc<Sighting>>) {
        for sighting in sightings {
            if sighting.is_revised() {
                self.revised.entry(sighting.url.clone()).or_insert_with(|| Arc::clone(&sighting));
            }
            if [&sighting.earlier, &sighting.tonight]
                .iter()
                .all(|version| version.as_ref().is_some_and(Version::is_text))
            {
                let samples = self.samples.entry(sighting.url.site().into()).or_default();
                samples.entry(Key::of(sighting.url.as_str())).or_insert(sighting);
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
        for (gist, pages) in self.alike(|sighting| Some(sighting.tonight.as_ref()?.gist)) {
            suspects.texts.entry(gist).or_insert_with(|| format!("{pages} pages that were distinct now give one text"));
        }
        for (to, pages) in self.alike(|sighting| sighting.detour.clone()) {
            let evidence = format!("{pages} pages now redirect temporarily to {to}");
            suspects.detours.entry(to).or_insert(evidence);
        }
        let mut sample_pieces = HashMap::new();
        for Sighting { url, earlier, tonight, .. } in self.revised.values().map(Arc::as_ref) {
            let (Some(earlier), Some(tonight)) = (earlier, tonight) else { continue };
            let may_have_shrunk =
                earlier.chars.saturating_sub(tonight.chars) >= MIN_OWN_CHARS - MIN_OWN_CHARS / SHRINK_FACTOR;
            if !may_have_shrunk
                || !earlier.is_text()
                || !tonight.is_text()
                || suspects.texts.contains_key(&tonight.gist)
            {
                continue;
            }
            let template = self.template(url, earlier, &mut sample_pieces, bodies).await?;
            let (before, now) = template.own_lengths(&earlier.pieces(bodies).await?, &tonight.pieces(bodies).await?);
            if before >= MIN_OWN_CHARS && now.saturating_mul(SHRINK_FACTOR) < before {
                suspects.pages.insert(url.clone(), format!("its own text shrank from {before} to {now} characters"));
            }
        }
        Ok(())
    }

    /// What several pages that were distinct now have in common, and how many have it.
    fn alike<T: Ord>(&self, common: impl Fn(&Sighting) -> Option<T>) -> Vec<(T, usize)> {
        let mut groups = BTreeMap::<T, Vec<u64>>::new();
        for sighting in self.revised.values() {
            if let Some((shared, earlier)) = common(sighting).zip(sighting.earlier.as_ref()) {
                groups.entry(shared).or_default().push(earlier.gist);
            }
        }
        let were_distinct = |gists: &[u64]| gists.iter().collect::<HashSet<_>>().len() >= MIN_ALIKE;
        groups
            .into_iter()
            .filter(|(_, gists)| were_distinct(gists))
            .map(|(shared, gists)| (shared, gists.len()))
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
        let mut others = Vec::new();
        for sample in self.samples.get(url.site()).into_iter().flat_map(BTreeMap::values) {
            others.extend(
                sample.earlier.as_ref().zip(sample.tonight.as_ref()).filter(|(own, _)| own.gist != earlier.gist),
            );
        }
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
