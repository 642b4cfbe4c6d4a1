//! Keeps the bodies of a sequential run on disk, in a file that has no name and so leaves nothing behind.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use pgtrawl_model::{BodyRef, CorruptBody, Digest, PackedBody};

/// Bodies by hash.
pub struct Spool {
    file: File,
    length: u64,
    places: HashMap<Digest, (u64, usize)>,
}

impl Spool {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, length: 0, places: HashMap::new() })
    }

    pub(crate) fn add(&mut self, body: &PackedBody) -> io::Result<()> {
        if !self.places.contains_key(&body.id.sha256) {
            self.file.write_all_at(&body.zstd, self.length)?;
            self.places.insert(body.id.sha256, (self.length, body.zstd.len()));
            self.length += body.zstd.len() as u64;
        }
        Ok(())
    }

    /// Reads one back.
    pub fn get(&self, id: BodyRef) -> io::Result<PackedBody> {
        let &(offset, length) = self.places.get(&id.sha256).ok_or_else(|| io::Error::other(CorruptBody(id.sha256)))?;
        let mut zstd = vec![0; length];
        self.file.read_exact_at(&mut zstd, offset)?;
        Ok(PackedBody { id, zstd })
    }
}
