//! What goes into a conversion, and what comes out.

use std::collections::BTreeMap;

use pgtrawl_model::printable;
use serde::{Deserialize, Serialize};

use crate::ocr::Scan;

const MAX_REASON_CHARS: usize = 200;

/// One document, as it was served.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub url: &'a str,
    pub content_type: &'a str,
    pub body: &'a [u8],
    pub selectors: &'a Selectors,
}

impl<'a> Input<'a> {
    /// The URL without its query.
    pub(crate) fn path(&self) -> &'a str {
        self.url.split('?').next().unwrap_or(self.url)
    }
}

/// CSS selectors that override what counts as a page's content. Other types ignore them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selectors {
    pub select: Vec<String>,
    pub remove: Vec<String>,
}

pub type Conversion = Result<Text, Unconvertible>;

/// What a document says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Text {
    /// Empty if it states none.
    pub title: String,
    pub markdown: String,
    /// Whether `markdown` is source code, JSON or other text as it was served, in which a `#` starts no heading.
    pub is_plain: bool,
    /// Those of `language`, `description`, `published` and `modified` that it states.
    pub metadata: BTreeMap<String, String>,
    /// In the order of the text.
    pub anchors: Vec<Anchor>,
    /// Whether it is a page that gives no chunks if it has only links. One whose content was selected gives them anyway.
    pub may_be_index: bool,
    /// The pages that only OCR can read, whether or not it has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scans: Vec<Scan>,
}

impl Text {
    /// Every chunk repeats the title, and a page without one has its first heading for it, however long.
    pub const MAX_TITLE_BYTES: usize = 500;
}

/// A place in a [`Text`] that a link can lead to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Anchor {
    /// A heading of the Markdown. `text` has no markup, and `id` is the fragment without its `#`, not percent-encoded.
    Heading { text: String, id: Option<String> },
    /// A PDF's page, counted from 1, starts at this byte of the Markdown.
    Page { number: u32, offset: usize },
    /// A term or a named link stands at this byte, or after the white space that starts there.
    Place { id: String, offset: usize },
}

impl Anchor {
    pub(crate) fn offset_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Page { offset, .. } | Self::Place { offset, .. } => Some(offset),
            Self::Heading { .. } => None,
        }
    }
}

/// Why a document gives no [`Text`]. All but [`Self::Failed`] follow from its bytes, and would come again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Unconvertible {
    #[error("there is no converter for its type")]
    OtherType,
    #[error("it holds no text")]
    Blank,
    #[error("{0}")]
    BadSelector(String),
    #[error("its text would be too large")]
    Oversized,
    #[error("the PDF cannot be read: {0}")]
    BadPdf(String),
    #[error("it is a scan that OCR has not read: {0}")]
    Scanned(String),
    #[error("its picture has more than {} million pixels", crate::ocr::MAX_PIXELS / 1_000_000)]
    HugePicture,
    #[error("the file cannot be read: {0}")]
    Malformed(String),
    #[error("it unpacks past the limit: {0}")]
    OverLimit(String),
    /// The document may well have text, so an earlier text of it is worth keeping.
    #[error(transparent)]
    Failed(#[from] ConverterFailure),
}

/// How a converter came to give no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ConverterFailure {
    #[error("its converter crashed, or needed too much memory")]
    Crashed,
    #[error("its converter needed too much time")]
    TimedOut,
    #[error("its converter stopped responding")]
    Hung,
    #[error("its converter was killed, perhaps for lack of memory")]
    Killed,
}

impl ConverterFailure {
    /// Whether the cause may lie outside the document, so that another attempt could succeed.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::Hung | Self::Killed)
    }
}

/// A library's message, which may quote the document, made fit to print.
pub(crate) fn reason(error: impl ToString) -> String {
    printable(&error.to_string()).chars().take(MAX_REASON_CHARS).collect()
}
