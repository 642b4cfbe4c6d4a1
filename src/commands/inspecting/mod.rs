//! Commands that tell how a run went.

pub(crate) mod broken_links;
pub(crate) mod report;
pub(crate) mod serve;
pub(crate) mod sql;
pub(crate) mod status;
pub(crate) mod why;
