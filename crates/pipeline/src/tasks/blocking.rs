//! A replay computes for long, so it gets a thread of its own.

use tokio::runtime::Handle;
use tokio::task::{JoinError, spawn_blocking};

/// The work is not stopped when this future is dropped.
pub(crate) async fn on_own_thread<T: Send + 'static, Work: Future<Output = T>>(
    work: impl FnOnce() -> Work + Send + 'static,
) -> T {
    match spawn_blocking(move || Handle::current().block_on(work())).await.map_err(JoinError::try_into_panic) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this future too.
        Err(Err(_)) => std::future::pending().await,
    }
}
