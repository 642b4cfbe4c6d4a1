//! A file for each command.

pub(crate) mod completions;
pub(crate) mod enqueue;
pub(crate) mod experiment;
pub(crate) mod export;
pub(crate) mod finalize;
pub(crate) mod github;
pub(crate) mod ingest;
pub(crate) mod man;
pub(crate) mod sequential;
pub(crate) mod worker;
