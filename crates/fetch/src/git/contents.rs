//! Reads and compresses the files of a downloaded commit, a batch at a time, so that few are in memory as they are.

use std::collections::BTreeMap;
use std::time::Duration;

use pgtrawl_model::{Attempt, Digest, FailureKind, Limits, PackedBody};
use pgtrawl_sources::files::{Skip, is_minified};
use pgtrawl_sources::git::{CommittedFile, Layout, MKDOCS_FILES};
use tokio::task::spawn_blocking;

use super::bare_repository::BareRepository;
use super::listing::{self, Blob};
use crate::final_failure;
use crate::http::{Deadline, too_large};

const MAX_MKDOCS_BYTES: u64 = 1 << 20;
const BATCH_BYTES: u64 = 4 << 20;
/// Bounds the work on files that compress to next to nothing, as a multiple of `--max-bytes`.
const MAX_EXPANSION: u64 = 16;

/// The files of a commit that are worth reading.
pub(super) struct Selection {
    pub(super) layout: Layout,
    /// Code and documentation, which must fit within `--max-bytes` together.
    essential: Vec<Blob>,
    /// Smallest first. They have a `--max-bytes` of their own, once compressed, and those beyond it are left out.
    further: Vec<Blob>,
    skipped: Vec<(String, Skip)>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub(super) files: Vec<CommittedFile>,
    pub(super) skipped: Vec<(String, Skip)>,
    pub(super) bodies: BTreeMap<Digest, PackedBody>,
}

type Packed = (Blob, Result<(CommittedFile, PackedBody), Skip>);

impl Selection {
    pub(super) async fn of(
        repository: &BareRepository<'_>,
        commit: &str,
        tool_folders: &[String],
        max_bytes: u64,
    ) -> Result<Self, Box<Attempt>> {
        let (blobs, skipped) = listing::tree(&repository.run(&["ls-tree", "-r", "-l", "-z", commit]).await?);
        let mkdocs = MKDOCS_FILES.iter().find_map(|name| blobs.iter().find(|blob| blob.path == *name));
        let layout = match mkdocs.filter(|blob| blob.bytes <= MAX_MKDOCS_BYTES) {
            Some(blob) => Layout::new(&repository.run(&["cat-file", "blob", &blob.id]).await?),
            None => Layout::new(b""),
        };
        let mut selection = Self { layout, essential: Vec::new(), further: Vec::new(), skipped };
        for blob in blobs {
            match selection.layout.check(&blob.path, blob.bytes, tool_folders) {
                Err(skip) => selection.skipped.push((blob.path, skip)),
                Ok(()) if Layout::is_essential(&blob.path) => selection.essential.push(blob),
                Ok(()) => selection.further.push(blob),
            }
        }
        selection.further.sort_by_key(|blob| blob.bytes);
        if size(&selection.essential) > max_bytes { Err(too_large(max_bytes)) } else { Ok(selection) }
    }

    /// An upper bound on the memory that the selected files take.
    pub(super) fn bytes(&self, max_bytes: u64) -> u64 {
        size(&self.essential).saturating_add(size(&self.further).min(max_bytes))
    }

    pub(super) async fn read(self, repository: &BareRepository<'_>, limits: &Limits) -> Result<Contents, Box<Attempt>> {
        let mut contents = Contents { skipped: self.skipped, ..Contents::default() };
        for (mut blobs, mut room) in [(self.essential, u64::MAX), (self.further, limits.max_bytes)] {
            let mut unread = limits.max_bytes.saturating_mul(MAX_EXPANSION);
            while room > 0
                && let count @ 1.. = batch_length(&blobs, unread.min(limits.max_bytes))
            {
                let batch: Vec<Blob> = blobs.drain(..count).collect();
                unread -= size(&batch);
                for packed in pack(repository, &self.layout, batch, limits).await? {
                    contents.add(packed, &mut room);
                }
            }
            contents.skipped.extend(blobs.into_iter().map(|blob| (blob.path, Skip::NoRoom)));
        }
        // git orders a tree by its whole paths.
        contents.files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(contents)
    }
}

impl Contents {
    fn add(&mut self, (Blob { path, .. }, packed): Packed, room: &mut u64) {
        let fitted = packed.and_then(|(file, body)| {
            let left =
                room.checked_sub(if self.bodies.contains_key(&body.id.sha256) { 0 } else { body.zstd.len() as u64 });
            *room = left.unwrap_or(0);
            left.map(|_| (file, body)).ok_or(Skip::NoRoom)
        });
        match fitted {
            Ok((file, body)) => {
                self.files.push(file);
                self.bodies.insert(body.id.sha256, body);
            }
            Err(skip) => self.skipped.push((path, skip)),
        }
    }
}

fn size(blobs: &[Blob]) -> u64 {
    blobs.iter().fold(0, |sum, blob| sum.saturating_add(blob.bytes))
}

/// How many of the first blobs are read at once. They hold `most` bytes at most.
fn batch_length(blobs: &[Blob], most: u64) -> usize {
    let mut sum = 0_u64;
    let fits = |blob: &&Blob| {
        let has_room = sum < BATCH_BYTES;
        sum = sum.saturating_add(blob.bytes);
        has_room && sum <= most
    };
    blobs.iter().take_while(fits).count()
}

async fn pack(
    repository: &BareRepository<'_>,
    layout: &Layout,
    batch: Vec<Blob>,
    limits: &Limits,
) -> Result<Vec<Packed>, Box<Attempt>> {
    let reading = repository.read_blobs(batch.iter().map(|blob| blob.id.as_str()), size(&batch));
    let framed = Deadline::start(Duration::from_millis(limits.timeout_ms)).within(reading).await??;
    let layout = layout.clone();
    let work = move || {
        let mut rest = framed.as_slice();
        let pack_one = |blob: Blob| {
            let content = &rest[1..=blob.bytes as usize];
            rest = &rest[content.len() + 2..];
            let packed = layout.content_type(&blob.path, content).map(|content_type| {
                let body = PackedBody::new(content);
                let Blob { path, escaped_path, .. } = &blob;
                let is_minified = is_minified(path, content);
                (
                    CommittedFile {
                        path: path.clone(),
                        escaped_path: escaped_path.clone(),
                        body: body.id,
                        content_type,
                        is_minified,
                    },
                    body,
                )
            });
            (blob, packed)
        };
        batch.into_iter().map(pack_one).collect()
    };
    spawn_blocking(work).await.map_err(|error| final_failure(FailureKind::Internal, error.to_string()))
}
