//! A replay computes for long, so it gets a thread of its own.

use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

/// The work is not stopped when this future is dropped.
pub(crate) async fn on_own_thread<T: Send + 'static, Work: Future<Output = T>>(
    work: impl FnOnce() -> Work + Send + 'static,
) -> T {
    let done = spawn_blocking(move || Handle::current().block_on(work())).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
