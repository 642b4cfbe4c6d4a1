//! Gathers what the walks of one round find, each URL once.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry as Place;

use foldhash::{HashMap, HashSet};
use pgtrawl_model::{Cause, Document, LeftOut, SourceKind};

use super::labels::{Dispute, Labeller};
use super::{Selection, copies, place_of};
use crate::{Bodies, Entry, EntryId, Exclusion, Source, Step, Traits};

#[derive(Default)]
pub struct Found {
    documents: Vec<Document>,
    /// Those of each document.
    traits: Vec<Traits>,
    places: HashMap<EntryId, u32>,
    /// For each document that several seeds gave, the labelled ones among them that lost it to another.
    rivals: HashMap<EntryId, Vec<(usize, SourceKind)>>,
    labeller: Labeller,
    /// The entries that were visited, and gave no document at their own URL.
    fruitless: HashSet<EntryId>,
    omitted: HashMap<EntryId, (String, Exclusion, usize)>,
}

impl Found {
    /// Takes what a step of the seed at `position` left out, and what that seed claims.
    pub fn see(&mut self, position: usize, source: &Source, entry: &Entry, step: &mut Step) {
        if *entry == Entry::SEED {
            self.labeller.add_source(position, source, step.landing.as_ref());
        }
        if !step.is_known_document && step.documents.first().is_none_or(|document| document.url != entry.url()) {
            self.fruitless.insert(entry.id());
        }
        for (url, rule) in step.omitted.drain(..) {
            match self.omitted.entry(EntryId::of(&url)) {
                // What a visit to the page showed says more than what kept one link from being followed.
                Place::Occupied(mut known) if known.get().1.is_of_a_link() && !rule.is_of_a_link() => {
                    known.insert((url, rule, position));
                }
                Place::Occupied(_) => {}
                Place::Vacant(place) => drop(place.insert((url, rule, position))),
            }
        }
    }

    /// Where seeds contest a URL, the stronger kind of source wins, and then the earlier seed.
    pub fn add(&mut self, mut document: Document, traits: Option<&Traits>) {
        let listed = Traits { is_listed: true, ..Traits::default() };
        let traits = traits.unwrap_or(&listed);
        let id = EntryId::of(&document.url);
        let place = *self.places.entry(id).or_insert(self.documents.len() as u32);
        let Some((known, known_traits)) =
            self.documents.get_mut(place as usize).zip(self.traits.get_mut(place as usize))
        else {
            self.traits.push(traits.clone());
            return self.documents.push(document);
        };
        if document.source.rank() < known.source.rank() && known.seed != document.seed {
            std::mem::swap(known, &mut document);
            let weaker = std::mem::replace(known_traits, traits.clone());
            known_traits.join(&weaker);
        } else {
            known_traits.join(traits);
        }
        if known.seed != document.seed && self.labeller.is_labelled(document.seed) {
            self.rivals.entry(id).or_default().push((document.seed, document.source));
        }
    }

    pub async fn select<B: Bodies>(self, bodies: &mut B) -> Result<Selection, B::Error> {
        let Self { mut documents, mut traits, places, mut rivals, labeller, fruitless, omitted } = self;
        drop(places);
        sort_by_url(&mut documents, &mut traits);
        let mut withheld = BTreeMap::<usize, (Cause, String)>::new();
        let mut disputes = BTreeMap::new();
        for (at, (document, traits)) in documents.iter_mut().zip(&traits).enumerate() {
            let mut reachers = rivals.remove(&EntryId::of(&document.url)).unwrap_or_default();
            reachers.push((document.seed, document.source));
            match labeller.labels_for(document, &reachers) {
                // What an item says of itself beats what is said of all its source.
                Ok(labels) => {
                    let own = std::mem::replace(&mut document.labels, labels.cloned().unwrap_or_default());
                    document.labels.extend(own);
                }
                Err(Dispute(one, other)) => {
                    let detail =
                        format!("the sources {one} and {other} have different labels, and an equal claim to it");
                    withheld.insert(at, (Cause::Excluded, detail));
                    disputes.entry((one, other)).or_insert((document.url.clone(), 0)).1 += 1;
                }
            }
            withheld.extend(by_its_tags(traits).map(|(cause, detail)| (at, (cause, detail.to_owned()))));
        }
        for (copy, original) in copies::find(&documents, &traits, |at| !withheld.contains_key(&at), bodies).await? {
            withheld.insert(copy, (Cause::Duplicate, format!("it is a copy of {}", documents[original].url)));
            let alias = documents[copy].url.clone();
            documents[original].aliases.push(alias);
        }

        let withheld = withheld.into_iter().map(|(at, (cause, detail))| {
            let Document { url, seed, .. } = &documents[at];
            LeftOut { url: url.clone(), cause, detail, seed: *seed }
        });
        let unfound = omitted.into_iter().filter(|(id, (url, rule, _))| {
            !(rule.is_of_a_link() && fruitless.contains(id)) && place_of(&documents, url).is_none()
        });
        let unfound = unfound.map(|(_, (url, rule, seed))| {
            // Only a page that was compared is a duplicate, and one that is linked is not unlinked.
            let cause = Some(rule.cause()).filter(|cause| !matches!(cause, Cause::Duplicate | Cause::Unlinked));
            LeftOut { url, cause: cause.unwrap_or(Cause::Excluded), detail: rule.to_string(), seed }
        });
        let mut left_out: Vec<LeftOut> = withheld.chain(unfound).collect();
        left_out.sort_unstable_by(|a, b| a.url.cmp(&b.url));
        let warnings =
            disputes.into_iter().map(|((one, other), (url, pages))| warning(one, other, &url, pages)).collect();
        let own_texts = traits.iter().map(|traits| traits.own_text).collect();
        Ok(Selection { documents, left_out, warnings, own_texts, labeller })
    }
}

/// In place, since a copy of a million documents would double what a run needs.
fn sort_by_url(documents: &mut [Document], traits: &mut [Traits]) {
    let mut sources: Vec<usize> = (0..documents.len()).collect();
    sources.sort_unstable_by_key(|at| &documents[*at].url);
    for start in 0..sources.len() {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start {
                break;
            }
            documents.swap(at, source);
            traits.swap(at, source);
            at = source;
        }
    }
}

fn by_its_tags(traits: &Traits) -> Option<(Cause, &'static str)> {
    if traits.is_listed {
        None
    } else if traits.is_index {
        Some((Cause::Excluded, "it is a wiki's own list of pages"))
    } else {
        traits.noindex.then_some((Cause::Noindex, "it says noindex"))
    }
}

fn warning(one: &str, other: &str, url: &str, pages: usize) -> String {
    let more = if pages > 1 { format!(" and {} more", pages - 1) } else { String::new() };
    format!(
        "left out {url}{more}: the sources {one} and {other} have different labels, and an equal claim to such pages; \
         `exclude` them in the section of the source that should not label them"
    )
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::{BodyRef, Digest};

    use super::*;

    #[test]
    fn sorting_keeps_each_document_with_its_traits() {
        let mut numbers: Vec<u32> = (100..400).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut numbers);
        let body = BodyRef { sha256: Digest([0; 32]), bytes: 0 };
        let page = |n: u32| {
            (
                Document::new(n.to_string(), body, String::new(), SourceKind::Web),
                Traits { chars: n, ..Traits::default() },
            )
        };
        let (mut documents, mut traits): (Vec<_>, Vec<_>) = numbers.into_iter().map(page).unzip();
        sort_by_url(&mut documents, &mut traits);
        let pairs = documents.into_iter().zip(traits).map(|(document, traits)| (document.url, traits.chars));
        assert!(pairs.eq((100..400).map(|n| (n.to_string(), n))));
    }
}
