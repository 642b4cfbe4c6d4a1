//! What a worker records of a folder and of a file in it.

use pgtrawl_model::Reply;
use serde::{Deserialize, Serialize};

use crate::files::Skip;

const SKIP_HEADER: &str = "skipped";
/// Marks the reply for a file that [`crate::files::is_minified`].
pub const MINIFIED_HEADER: &str = "minified";

/// The body of a folder's reply is an array of these, in the order of their names.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    /// As in a URL.
    pub name: String,
    pub item: Item,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Item {
    /// With the nanoseconds from 1970 to its last change.
    File(i64),
    Folder,
    Skipped(Skip),
}

/// The reply for a file whose bytes show that it is no document.
pub fn skipped_reply(skip: Skip) -> Reply {
    Reply {
        status: 200,
        headers: vec![(SKIP_HEADER.to_owned(), serde_json::json!(skip).to_string())],
        ..Reply::default()
    }
}

pub(crate) fn skip_in(reply: &Reply) -> Option<Skip> {
    serde_json::from_str(reply.header(SKIP_HEADER)?).ok()
}
