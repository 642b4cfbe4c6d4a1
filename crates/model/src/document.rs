//! Documents, manifests, and how two sets of them differ.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{BodyRef, Cause, Digest, FetchError, Labels};

/// Where a document came from: the values of the `source` column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    /// A file of a git repository.
    Git,
    /// A file of a folder.
    Dir,
    /// An Indico event, talk or attachment.
    Indico,
    /// An ELOG entry or attachment.
    Elog,
    /// A Redmine issue, wiki page or attachment.
    Redmine,
    /// A Jira issue or attachment.
    Jira,
    /// A Confluence page, blog post or attachment.
    Confluence,
    /// A forge's issue or pull request, or an attachment of one.
    Issues,
    /// An object of a bucket.
    S3,
    /// A record of a JSON API.
    Json,
    /// A page behind single sign-on.
    Sso,
    /// A page after its scripts have run.
    Rendered,
    /// A page of a crawl or a sitemap.
    Web,
    /// A result of the GitHub crawl.
    Github,
}

impl SourceKind {
    /// When seeds give one URL different content, the lowest rank wins, and then the earliest seed.
    pub fn rank(self) -> u32 {
        match self {
            Self::Git | Self::Dir | Self::S3 => 0,
            Self::Elog | Self::Indico | Self::Redmine | Self::Jira | Self::Confluence | Self::Issues | Self::Json => 1,
            Self::Sso => 2,
            Self::Rendered => 3,
            Self::Web => 4,
            Self::Github => 5,
        }
    }
}

/// One member of a corpus.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    /// Its identity: the final URL.
    pub url: String,
    pub body: BodyRef,
    pub content_type: String,
    /// The kind of source that gave it.
    pub source: SourceKind,
    /// What the source knows beyond the bytes: `title`; git's `parent`, `repo_path` and `ref`; ELOG's attributes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
    /// The URLs of its copies, in order. They are known once the run's set is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Who may read it, in the operator's words. A source sets only what an item says of itself; the labels of seeds are
    /// added once the run's set is known.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// The position of the seed that gave it. A source leaves this at 0 for its driver to set.
    #[serde(default)]
    pub seed: usize,
}

impl Document {
    /// The metadata of a document that its tracker or wiki shows only to some have this key.
    pub const RESTRICTED: &str = "restricted";

    /// One without metadata.
    pub fn new(url: String, body: BodyRef, content_type: String, source: SourceKind) -> Self {
        Self {
            url,
            body,
            content_type,
            source,
            metadata: BTreeMap::new(),
            aliases: Vec::new(),
            labels: Labels::new(),
            seed: 0,
        }
    }
}

/// A URL that gave no fresh answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub url: String,
    /// The HTTP status, if there was one.
    pub status: Option<u16>,
    /// Printable text for a person.
    pub reason: String,
    /// Whether an earlier run's answer stands in.
    pub stale: bool,
}

impl Failure {
    pub fn of(url: &str, error: &FetchError, stale: bool) -> Self {
        Self { url: url.to_owned(), status: error.status, reason: error.reason.clone(), stale }
    }
}

/// A line of `manifest.jsonl`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ManifestRow {
    pub url: String,
    /// The hash of the file at `path`.
    pub sha256: Digest,
    pub bytes: u64,
    pub content_type: String,
    /// Relative to the manifest's folder.
    pub path: String,
    /// The hash of the served bytes, where the file holds something else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_sha256: Option<Digest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

impl ManifestRow {
    /// The hash of the bytes that were served, in any format.
    pub fn served_sha256(&self) -> Digest {
        self.source_sha256.unwrap_or(self.sha256)
    }
}

/// What happened to a document between two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

/// A line of `changes.jsonl`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub url: String,
    pub change: ChangeKind,
    /// False when only page furniture changed, so that embedding it again would be wasted.
    pub text_changed: bool,
    /// Of a removal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

/// How a run departs from the sequential manifest at one URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    /// Only the sequential manifest has it.
    Missing,
    /// Only the run has it.
    Extra,
    /// Both have it, and disagree.
    OtherContent,
}

/// One finding of verification.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub url: String,
    pub kind: DifferenceKind,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            DifferenceKind::Missing => "missing",
            DifferenceKind::Extra => "extra",
            DifferenceKind::OtherContent => "other content",
        };
        write!(f, "{kind}: {}", crate::printable(&self.url))
    }
}
