//! Answers questions about a corpus, and changes nothing in it.

pub(crate) mod broken_links;
pub(crate) mod documents;
pub mod explain;
pub(crate) mod probe;
pub mod status;
pub(crate) mod url_argument;
