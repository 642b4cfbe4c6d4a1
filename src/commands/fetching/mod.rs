//! Commands that fetch, or that take a run to its end.

pub(crate) mod enqueue;
pub(crate) mod experiment;
pub(crate) mod finalize;
pub(crate) mod github;
pub(crate) mod ingest;
pub(crate) mod probe;
pub(crate) mod refresh;
pub(crate) mod retry;
pub(crate) mod sequential;
pub(crate) mod worker;
