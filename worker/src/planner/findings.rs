//! What the walks of one round have passed, until it is written.

use foldhash::HashMap;
use pgtrawl_model::{Document, Key};
use pgtrawl_sources::Review;
use pgtrawl_store::Admission;

#[derive(Default)]
pub(super) struct Findings {
    pub(super) admission: Admission,
    pub(super) review: Review,
    /// For each document that seeds share, the strongest claim so far: its kind's rank, and the seed's position.
    claims: HashMap<Key, (u32, usize)>,
}

impl Findings {
    /// The database would refuse a weaker claim too, but only after a row for each seed.
    pub(super) fn add_document(&mut self, key: Key, seed: usize, document: Document, is_shared: bool) {
        let claim = (document.source.rank(), seed);
        if is_shared {
            let strongest = self.claims.entry(key).or_insert(claim);
            if *strongest < claim {
                return;
            }
            *strongest = claim;
        }
        self.admission.documents.push((seed, document));
    }

    /// Ends the round, whose admission has been written.
    pub(super) fn take_review(&mut self) -> Review {
        self.claims.clear();
        std::mem::take(&mut self.review)
    }
}
