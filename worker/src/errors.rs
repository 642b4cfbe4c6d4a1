//! How the failures of a session's concurrent parts become the one that ends it.

use pgtrawl_store::StoreError;
use tokio::task::JoinError;

/// The first error is reported by whoever called the worker. Later ones mostly follow from it.
pub(crate) fn keep_first(first: StoreError, later: StoreError) -> StoreError {
    tracing::info!("while the session was ending: {}", later.cause());
    first
}

/// No part is aborted while it is awaited, so one that did not return has panicked.
pub(crate) fn unless_panicked<T>(joined: Result<T, JoinError>) -> T {
    joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
