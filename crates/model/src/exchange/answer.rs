//! What a run records for a request.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::exchange::body::{compress_links, decompress};
use crate::{BodyRef, Digest, FetchError, Reading, WebUrl};

/// The recorded outcome of a request. With both a reply and an error, the reply is an earlier run's, as a fallback.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// What there is to read.
    pub reply: Option<Reply>,
    /// Why this run has no reply of its own.
    pub error: Option<FetchError>,
    pub earlier: Earlier,
    /// It is the previous run's, and this run sent no request for it.
    pub is_reused: bool,
}

/// What the previous run had for the same page.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Earlier {
    /// No good reply.
    #[default]
    Unknown,
    /// The same bytes, or the same redirect.
    Same,
    Other(Box<Reply>),
}

impl Answer {
    /// An answer with nothing to read.
    pub fn failed(error: FetchError) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

impl Earlier {
    /// How tonight's reply relates to the one that counted in the previous run.
    pub fn of(tonight: Option<&Reply>, earlier: Option<&Reply>) -> Self {
        let (Some(tonight), Some(earlier)) = (tonight, earlier) else { return Self::Unknown };
        if (tonight.status, tonight.body, &tonight.location) == (earlier.status, earlier.body, &earlier.location) {
            Self::Same
        } else {
            Self::Other(Box::new(earlier.clone()))
        }
    }
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Self { reply: Some(reply), ..Self::default() }
    }
}

/// The reply that counted in the previous run, without its links.
#[derive(Debug, Deserialize)]
pub struct LastGood {
    pub reply: Reply,
    /// It is recent enough to be confirmed instead of downloaded again.
    pub is_trusted: bool,
}

/// A 2xx answer or a redirect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// As served, unless the bytes showed otherwise.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub content_type: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<WebUrl>,
    /// Whether the redirect came with a cookie, which its later hops may need.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sets_cookie: bool,
    /// The validator for `If-None-Match`; for git, the commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
    /// The validator for `If-Modified-Since`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_modified: Option<String>,
    /// Further headers that a source reads, by lower-case name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(String, String)>,
    /// Absent where nobody could use it, as for an image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<BodyRef>,
    /// More bodies that `body` names, such as the files of a commit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Digest>,
    #[serde(skip)]
    pub links: Links,
    /// Of a web page's body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
    /// The answer to [`crate::Recall::Documents`]: each URL, and whether its document is restricted.
    #[serde(skip)]
    pub listed: BTreeMap<String, bool>,
}

impl Reply {
    /// For a web page: whether its body was read by an older reader, whose findings may be wrong or missing.
    pub fn is_outdated(&self) -> bool {
        self.body.is_some() && self.reading.as_ref().is_none_or(|reading| reading.version != Reading::VERSION)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

/// A page's distinct links in document order, compressed. A value of this type always unpacks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Links(Vec<u8>);

/// Stored bytes that are no [`Links`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("its links do not unpack")]
pub struct CorruptLinks;

impl Links {
    pub fn pack(urls: &[WebUrl]) -> Self {
        let lines: Vec<&str> = urls.iter().map(WebUrl::as_str).collect();
        Self(if lines.is_empty() { Vec::new() } else { compress_links(lines.join("\n").as_bytes()) })
    }

    /// Takes back what [`Links::as_bytes`] gave. Reading damage as no links would remove all that they led to.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, CorruptLinks> {
        lines_of(&bytes).map(|_| Self(bytes))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn unpack(&self) -> Vec<WebUrl> {
        self.unpack_where(|_| true).into_iter().map(|(_, link)| link).collect()
    }

    /// Each with its place among all.
    pub fn unpack_where(&self, mut is_wanted: impl FnMut(&str) -> bool) -> Vec<(u32, WebUrl)> {
        let lines = self.lines();
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', lines.as_bytes()).chain((!lines.is_empty()).then_some(lines.len()));
        let links = (0..).zip(ends.map(|end| &lines[std::mem::replace(&mut start, end + 1)..end]));
        links.filter(|(_, link)| is_wanted(link)).map(|(place, link)| (place, WebUrl::recorded(link))).collect()
    }

    /// One URL on each line.
    pub fn lines(&self) -> String {
        lines_of(&self.0).expect("links are checked when they are read")
    }
}

fn lines_of(packed: &[u8]) -> Result<String, CorruptLinks> {
    if packed.is_empty() {
        return Ok(String::new());
    }
    String::from_utf8(decompress(packed).ok_or(CorruptLinks)?).map_err(|_| CorruptLinks)
}
