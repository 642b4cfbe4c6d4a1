//! A file for each command.

pub(crate) mod broken_links;
pub(crate) mod cancel;
pub(crate) mod cap;
pub(crate) mod completions;
pub(crate) mod enqueue;
pub(crate) mod experiment;
pub(crate) mod export;
pub(crate) mod finalize;
pub(crate) mod github;
pub(crate) mod ingest;
pub(crate) mod man;
pub(crate) mod pause;
pub(crate) mod probe;
pub(crate) mod resume;
pub(crate) mod retry;
pub(crate) mod sequential;
pub(crate) mod serve;
pub(crate) mod sql;
pub(crate) mod status;
pub(crate) mod unpause;
pub(crate) mod why;
pub(crate) mod worker;
