//! What speaks for an element's being content, whatever it is called and wherever it stands.

use crate::html::dom::kind::Kind;
use crate::html::dom::tree::Node;
use crate::html::names::{has_word, is_among};

const NOTE_WORDS: &[&str] = &[
    "admonition",
    "callout",
    "caution",
    "danger",
    "footnote",
    "footnotes",
    "infobox",
    "note",
    "seealso",
    "tip",
    "warning",
];

const DOCUMENT_EXTENSIONS: &[&str] = &["doc", "docx", "odt", "pdf", "pptx", "xls", "xlsx", "zip"];

/// A box that is set off from the text, and is part of it.
pub(super) fn is_note(node: Node) -> bool {
    matches!(node.role(), "note" | "doc-footnote" | "doc-endnotes") || has_word(node, NOTE_WORDS)
}

pub(super) fn is_code(node: Node) -> bool {
    node.kind() == Kind::Preformatted
}

/// Code, a formula, a table of data or a note.
pub(super) fn is_structured(node: Node) -> bool {
    is_code(node) || node.kind() == Kind::Formula || node.name() == "th" || node.kind().is_block() && is_note(node)
}

/// A link to a document. A list of them may be what the page is for.
pub(super) fn is_download(node: Node) -> bool {
    let extension = node.attribute("href").and_then(|href| href.split(['?', '#']).next()?.rsplit_once('.'));
    extension.is_some_and(|(_, extension)| is_among(extension, DOCUMENT_EXTENSIONS))
}
