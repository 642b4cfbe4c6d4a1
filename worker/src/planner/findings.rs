//! What the walks of one round have passed, until it is written.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use pgtrawl_model::{Document, Key};
use pgtrawl_sources::{EntryId, Review};
use pgtrawl_store::{Admission, document_digest};

pub(super) struct Findings {
    pub(super) admission: Admission,
    pub(super) review: Review,
    /// By the key of their URL. A run starts with the previous one's, so only what differs is written.
    documents: HashMap<Key, Stored>,
    found: usize,
    /// Whether any walk has begun to visit each entry. Only a run with several seeds needs this.
    shared_entries: Option<HashMap<EntryId, bool>>,
    unvisited: usize,
}

struct Stored {
    digest: Key,
    /// The strongest claim of this round: its kind's rank, and the seed's position.
    claim: Option<(u8, u32)>,
}

impl Findings {
    pub(super) fn new(digests: Vec<(Key, Key)>, seeds: usize) -> Self {
        Self {
            admission: Admission::default(),
            review: Review::default(),
            documents: digests.into_iter().map(|(key, digest)| (key, Stored { digest, claim: None })).collect(),
            found: 0,
            shared_entries: (seeds > 1).then(HashMap::default),
            unvisited: 0,
        }
    }

    /// Where seeds contest a URL, the stronger kind of source wins, and then the earlier seed.
    pub(super) fn add_document(&mut self, (position, seed): (usize, &Arc<str>), document: Document) {
        let claim = (document.source.rank() as u8, position as u32);
        let stored =
            self.documents.entry(Key::of(&document.url)).or_insert(Stored { digest: Key([0; 16]), claim: None });
        if stored.claim.is_some_and(|strongest| strongest < claim) {
            return;
        }
        self.found += usize::from(stored.claim.replace(claim).is_none());
        let digest = document_digest(&document, seed);
        if std::mem::replace(&mut stored.digest, digest) != digest {
            self.admission.documents.push((Arc::clone(seed), document));
        }
    }

    pub(super) fn found(&self) -> usize {
        self.found
    }

    /// The documents that the run has, and that no walk of this round gave.
    pub(super) fn unfound(&self) -> Vec<Key> {
        self.documents.iter().filter(|(_, stored)| stored.claim.is_none()).map(|(key, _)| *key).collect()
    }

    pub(super) fn note_admitted(&mut self, id: EntryId) {
        if let Some(Entry::Vacant(unknown)) = self.shared_entries.as_mut().map(|entries| entries.entry(id)) {
            unknown.insert(false);
            self.unvisited += 1;
        }
    }

    pub(super) fn note_visit(&mut self, id: EntryId) {
        if let Some(is_visited) = self.shared_entries.as_mut().and_then(|entries| entries.get_mut(&id)) {
            self.unvisited -= usize::from(!std::mem::replace(is_visited, true));
        }
    }

    /// How many requests the `waiting` entries of all walks will cost. Seeds that overlap share theirs.
    pub(super) fn backlog(&self, waiting: usize) -> usize {
        if self.shared_entries.is_some() { waiting.min(self.unvisited) } else { waiting }
    }

    /// For the next round. The documents that this one wrote stay, until that one has ended without them.
    pub(super) fn forget_claims(&mut self) {
        self.documents.values_mut().for_each(|stored| stored.claim = None);
        self.found = 0;
    }
}
