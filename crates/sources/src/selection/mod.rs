//! Which of the pages that the walks found are documents, and with which labels.
//!
//! It is a function of the set, so the order of links cannot change the result.

mod causes;
mod copies;
mod found;
mod labels;

use pgtrawl_model::{Document, LeftOut};

pub use causes::Causes;
pub use found::Found;
use labels::Labeller;

/// What the walks of a run's last round come to.
#[derive(Default)]
pub struct Selection {
    /// Sorted by URL, with their labels and aliases. Those that are left out are still among them.
    pub documents: Vec<Document>,
    /// Sorted by URL. Most were never requested, and so are not among the documents.
    pub left_out: Vec<LeftOut>,
    /// One for each two sources that dispute the labels of a page.
    pub warnings: Vec<String>,
    /// The hash of each document's own text, if it is a web page.
    own_texts: Vec<Option<u64>>,
    labeller: Labeller,
}

impl Selection {
    pub fn omission_of(&self, url: &str) -> Option<&LeftOut> {
        self.left_out.binary_search_by(|page| page.url.as_str().cmp(url)).ok().map(|at| &self.left_out[at])
    }

    /// Even if it is left out.
    pub fn found(&self, url: &str) -> Option<&Document> {
        place_of(&self.documents, url).map(|at| &self.documents[at])
    }

    pub fn has_document(&self, url: &str) -> bool {
        self.found(url).is_some() && self.omission_of(url).is_none()
    }

    pub fn own_text_of(&self, url: &str) -> Option<u64> {
        self.own_texts[place_of(&self.documents, url)?]
    }

    /// The document of which `url` is a copy.
    pub fn original_of(&self, url: &str) -> Option<&Document> {
        self.documents.iter().find(|document| document.aliases.iter().any(|alias| alias == url))
    }

    /// The documents that are not left out.
    pub fn corpus(&self) -> impl Iterator<Item = &Document> {
        self.documents.iter().filter(|document| self.omission_of(&document.url).is_none())
    }

    /// The labels that tonight's sources would give a document that its seed did not find tonight. None if they dispute them.
    pub fn labels_for(&self, document: &Document) -> Option<pgtrawl_model::Labels> {
        self.labeller
            .labels_for(document, &[(document.seed, document.source)])
            .ok()
            .map(|labels| labels.cloned().unwrap_or_default())
    }
}

fn place_of(documents: &[Document], url: &str) -> Option<usize> {
    documents.binary_search_by(|document| document.url.as_str().cmp(url)).ok()
}
