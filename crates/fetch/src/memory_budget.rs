//! Bounds the memory that all bodies of one process take together.
//!
//! Each download may hold a little for free. To hold more it reserves, once, all that it could come to need. Nobody
//! waits while holding a reservation, so downloads cannot deadlock.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const SHARED_KIB: u32 = 128 << 10;
const FREE_BYTES_IN_ALL: usize = 64 << 20;

pub(crate) struct MemoryBudget {
    shared: Arc<Semaphore>,
    pub(crate) free_bytes: usize,
}

/// A share of the process's memory for bodies, given back when dropped.
#[derive(Debug, Default)]
pub struct Reservation(Option<OwnedSemaphorePermit>);

impl MemoryBudget {
    pub(crate) fn new(concurrency: usize) -> Self {
        let free_bytes = (FREE_BYTES_IN_ALL / concurrency.max(1)).clamp(64 << 10, 2 << 20);
        Self { shared: Arc::new(Semaphore::new(SHARED_KIB as usize)), free_bytes }
    }

    /// Waits for room. A body larger than the whole allowance waits to be alone.
    pub(crate) async fn reserve(&self, bytes: u64) -> Reservation {
        let kib = u32::try_from(bytes >> 10).map_or(SHARED_KIB, |kib| kib.min(SHARED_KIB));
        Reservation(Arc::clone(&self.shared).acquire_many_owned(kib).await.ok())
    }
}

impl Reservation {
    pub(crate) fn is_held(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn shrink_to(&mut self, bytes: usize) {
        if let Some(permit) = &mut self.0 {
            drop(permit.split(permit.num_permits().saturating_sub(bytes >> 10)));
        }
    }
}
