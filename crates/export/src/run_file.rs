//! `run.json`, which says what a folder holds.

use std::fs;
use std::path::Path;

use pgtrawl_model::Digest;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::layout::RUN;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublishedRun {
    pub corpus: String,
    pub run_id: String,
    pub previous_run_id: Option<String>,
    pub published_at: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RunFile {
    #[serde(flatten)]
    pub(crate) run: PublishedRun,
    pub(crate) digest: Digest,
}

impl RunFile {
    /// Without a readable one, the manifest alone tells what the folder holds.
    pub(crate) fn read(root: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(root.join(RUN)).ok()?).ok()
    }
}

/// What an earlier export left in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    /// Version 0.1 and `sequential` name none.
    pub run: Option<PublishedRun>,
    pub digest: Digest,
}

/// The hash of a set of documents, which are added by URL. It is the same in every format.
#[derive(Default)]
pub struct SetDigest(Sha256);

impl SetDigest {
    pub fn add(&mut self, url: &str, served: Digest) {
        self.0.update(format!("{served} {url}\n"));
    }

    pub fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}
