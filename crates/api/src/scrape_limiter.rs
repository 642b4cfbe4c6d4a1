//! Lets scrapes into the queue in the order in which they came, and only about as fast as their hosts can serve them.
//!
//! An open run costs the database a planner's polls, and one that waits here costs it nothing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::error::{ApiError, Code};

const MAX_CALLERS: usize = 512;
const MAX_OPEN: usize = 64;

pub(crate) struct ScrapeLimiter {
    callers: Arc<Semaphore>,
    open: Arc<Semaphore>,
    hosts: Mutex<HashMap<String, Weak<Semaphore>>>,
}

pub(crate) struct ScrapePermit {
    _permits: [OwnedSemaphorePermit; 3],
}

impl Default for ScrapeLimiter {
    fn default() -> Self {
        let semaphore = |permits| Arc::new(Semaphore::new(permits));
        Self { callers: semaphore(MAX_CALLERS), open: semaphore(MAX_OPEN), hosts: Mutex::default() }
    }
}

impl ScrapeLimiter {
    pub(crate) async fn wait(&self, host: &str, cap: u32) -> Result<ScrapePermit, ApiError> {
        let busy =
            |_| ApiError::new(Code::Busy, format!("{MAX_CALLERS} scrapes and maps are under way; try again soon"));
        let caller = Arc::clone(&self.callers).try_acquire_owned().map_err(busy)?;
        let at_host = self.queue_of(host, cap).acquire_owned().await.map_err(ApiError::internal)?;
        let open = Arc::clone(&self.open).acquire_owned().await.map_err(ApiError::internal)?;
        Ok(ScrapePermit { _permits: [caller, at_host, open] })
    }

    /// A host's queue lets in twice its cap, so that a freed slot finds the next job ready.
    fn queue_of(&self, host: &str, cap: u32) -> Arc<Semaphore> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        hosts.retain(|_, line| line.strong_count() > 0);
        hosts.get(host).and_then(Weak::upgrade).unwrap_or_else(|| {
            let line = Arc::new(Semaphore::new((2 * cap as usize).min(MAX_OPEN / 2)));
            hosts.insert(host.to_owned(), Arc::downgrade(&line));
            line
        })
    }
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Poll, Waker};

    use super::*;

    #[test]
    fn a_full_host_holds_up_only_its_own_callers_and_one_too_many_is_refused_at_once() {
        let limiter = ScrapeLimiter::default();
        let mut context = Context::from_waker(Waker::noop());
        let mut waits: Vec<_> = (1..MAX_CALLERS).map(|_| Box::pin(limiter.wait("slow.org", 4))).collect();
        waits.extend(["other.org", "third.org"].map(|host| Box::pin(limiter.wait(host, 4))));
        let polled: Vec<_> = waits.iter_mut().map(|wait| wait.as_mut().poll(&mut context)).collect();
        assert_eq!(polled.iter().filter(|turn| matches!(turn, Poll::Ready(Ok(_)))).count(), 8 + 1);
        assert!(matches!(polled[MAX_CALLERS - 1..], [Poll::Ready(Ok(_)), Poll::Ready(Err(_))]));
    }
}
