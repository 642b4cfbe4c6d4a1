//! What is derived from a document for an index: its text and its chunks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::BodyRef;

/// The operator's own marks on all documents of a seed, such as who may read them.
pub type Labels = BTreeMap<String, String>;

/// What a seed says of its documents' text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TextRules {
    /// CSS selectors of a page's content.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub select: Vec<String>,
    /// CSS selectors of what is no part of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remove: Vec<String>,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    #[serde(skip_serializing_if = "OcrRules::is_default")]
    pub ocr: OcrRules,
}

/// How a seed's scans are read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OcrRules {
    pub is_off: bool,
    /// As tesseract names it, such as `deu+eng`. English without one.
    pub language: Option<String>,
    /// Whether PNG and JPEG files are documents too.
    pub images: bool,
}

impl OcrRules {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub fn language(&self) -> &str {
        self.language.as_deref().unwrap_or("eng")
    }
}

/// What a corpus's runs derive. It keeps these until it is told otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct TextSettings {
    pub text: bool,
    /// Only with `text`.
    pub chunks: bool,
    /// A keyword index. Only with `chunks`.
    pub search: bool,
    /// The most that a chunk may have.
    pub chunk_tokens: u32,
    /// A model's `tokenizer.json`.
    pub tokenizer: Option<BodyRef>,
}

impl Default for TextSettings {
    fn default() -> Self {
        Self { text: false, chunks: false, search: false, chunk_tokens: 512, tokenizer: None }
    }
}

/// How a conversion ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TextState {
    #[default]
    Converted,
    /// The document has no text to give.
    Unconvertible,
    /// The converter crashed on it, or ran out of time.
    Failed,
    /// The converter hung or was killed, and might succeed another time.
    Interrupted,
}

/// A conversion as it is kept. No string in it holds a NUL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DocumentText {
    pub state: TextState,
    /// Why there is no text.
    pub reason: Option<String>,
    pub title: String,
    pub markdown: String,
    pub metadata: BTreeMap<String, String>,
    /// For the chunker alone.
    pub outline: String,
}
