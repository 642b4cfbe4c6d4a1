//! The documents that the walks have found, each URL once.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use pgtrawl_model::{Document, Key, LeftOut};
use pgtrawl_sources::Traits;

use crate::left_out::left_out;

/// For each two seeds that gave one URL, the winner's position first: such a URL.
pub(crate) type Contests = BTreeMap<(usize, usize), String>;

#[derive(Default)]
pub(crate) struct Found {
    documents: Vec<Document>,
    /// In the same order.
    traits: Vec<Traits>,
    places: HashMap<Key, u32>,
    contests: HashMap<(usize, usize), String>,
}

impl Found {
    /// Where seeds contest a URL, the stronger kind of source wins, and then the earlier seed.
    pub(crate) fn add(&mut self, key: Key, mut document: Document, traits: Option<&Traits>) {
        let listed = Traits { is_listed: true, ..Traits::default() };
        let traits = traits.unwrap_or(&listed);
        let place = match self.places.entry(key) {
            Entry::Occupied(place) => *place.get() as usize,
            Entry::Vacant(place) => {
                place.insert(self.documents.len() as u32);
                self.traits.push(traits.clone());
                return self.documents.push(document);
            }
        };
        self.traits[place].join(traits);
        let known = &mut self.documents[place];
        if known.seed != document.seed {
            if document.source.rank() < known.source.rank() {
                std::mem::swap(known, &mut document);
            }
            self.contests.entry((known.seed, document.seed)).or_insert(document.url);
        }
    }

    /// Both lists are sorted by URL.
    pub(crate) fn finish(self) -> (Vec<Document>, Vec<LeftOut>, Contests) {
        let Self { mut documents, traits, places, contests } = self;
        documents.sort_unstable_by(|a, b| a.url.cmp(&b.url));
        let traits: Vec<&Traits> =
            documents.iter().map(|document| &traits[places[&Key::of(&document.url)] as usize]).collect();
        drop(places);
        let left_out = left_out(&documents, &traits);
        (documents, left_out, contests.into_iter().collect())
    }
}
