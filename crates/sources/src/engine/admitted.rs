//! The entries that a walk has let into its frontier.

use xxhash_rust::xxh3::xxh3_128;

/// Stands for an entry's URL within one process. Each link of each page gets one, so the hash is a quick one.
///
/// As a `u128` it would be aligned to 16 bytes, and pad each entry of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId([u64; 2]);

impl EntryId {
    pub fn of(url: &str) -> Self {
        let hash = xxh3_128(url.as_bytes());
        Self([hash as u64, (hash >> 64) as u64])
    }
}

#[derive(Debug, Default)]
pub struct Admitted {
    ids: foldhash::HashSet<EntryId>,
    /// A bit for each link of one overlap that is known to be among the ids. Unlike those, these stay in the CPU's cache.
    marks: Vec<u64>,
    overlap: usize,
}

impl Admitted {
    /// False if it was there.
    pub fn insert(&mut self, id: EntryId) -> bool {
        self.ids.insert(id)
    }

    pub fn contains(&self, id: EntryId) -> bool {
        self.ids.contains(&id)
    }

    pub fn count(&self) -> usize {
        self.ids.len()
    }

    /// Whether the link with this place in this overlap is admitted.
    pub(crate) fn contains_link(&mut self, overlap: usize, place: usize, id: impl FnOnce() -> EntryId) -> bool {
        if std::mem::replace(&mut self.overlap, overlap) != overlap {
            self.marks.clear();
        }
        let word = place / 64;
        let bit = 1 << (place % 64);
        if self.marks.get(word).is_some_and(|marks| marks & bit != 0) {
            return true;
        }
        let is_admitted = self.contains(id());
        // The marks never take more memory than the ids.
        if is_admitted && word < self.ids.len() {
            self.marks.resize(self.marks.len().max(word + 1), 0);
            self.marks[word] |= bit;
        }
        is_admitted
    }
}
