//! What a worker records of a commit.

use pgtrawl_model::BodyRef;
use serde::{Deserialize, Serialize};

use super::forge::Forge;
use super::layout::Layout;
use crate::files::Skip;

/// The body of a git reply.
#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    /// The branch or tag, by its short name.
    pub reference: String,
    #[serde(default)]
    pub is_tag: bool,
    /// None if the server was not asked, or could not say.
    #[serde(default)]
    pub forge: Option<Forge>,
    pub layout: Layout,
    /// The files that are documents, in the tree's order.
    pub files: Vec<CommittedFile>,
    /// The paths of the others.
    #[serde(default)]
    pub skipped: Vec<(String, Skip)>,
}

impl Snapshot {
    /// Raise it with any change to the choice of files, so that an unchanged commit is read again.
    pub const READER: u32 = 2;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CommittedFile {
    /// From the repository's root.
    pub path: String,
    /// As in a URL, for a name that `path` cannot hold as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub escaped_path: Option<String>,
    pub body: BodyRef,
    /// Empty in the oldest snapshots.
    #[serde(default)]
    pub content_type: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_minified: bool,
}
