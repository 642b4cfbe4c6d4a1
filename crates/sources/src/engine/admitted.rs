//! The entries that a walk has let into its frontier.

use xxhash_rust::xxh3::xxh3_128;

/// Stands for an entry's URL. Each link of each page gets one, so the hash is a quick one.
///
/// As a `u128` it would be aligned to 16 bytes, and pad each entry of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId([u64; 2]);

impl EntryId {
    pub fn of(url: &str) -> Self {
        let hash = xxh3_128(url.as_bytes());
        Self([hash as u64, (hash >> 64) as u64])
    }

    /// For a use in which two URLs with one hash cost only time.
    pub fn half(self) -> u64 {
        self.0[0]
    }
}

#[derive(Debug, Default)]
pub struct Admitted {
    ids: foldhash::HashSet<EntryId>,
    /// A bit for each link of one overlap that the walk has been offered. Unlike the ids, these stay in the CPU's cache.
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

    /// Whether the link with this place in this overlap may be new. The caller offers it to the walk if so.
    pub(crate) fn meets_link(&mut self, overlap: usize, place: usize, id: impl FnOnce() -> EntryId) -> bool {
        if std::mem::replace(&mut self.overlap, overlap) != overlap {
            self.marks.clear();
        }
        let word = place / 64;
        let bit = 1 << (place % 64);
        // The marks never take more memory than the ids.
        if word >= self.marks.len() && word < self.ids.len() {
            self.marks.resize(word + 1, 0);
        }
        match self.marks.get_mut(word) {
            Some(marks) => std::mem::replace(marks, *marks | bit) & bit == 0,
            None => !self.contains(id()),
        }
    }
}
