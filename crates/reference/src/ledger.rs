//! What one process has left of its budget, and when it may next ask each host.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use pgtrawl_fetch::{Charge, Meter, Payment};

/// Shared between the loop and the fetch that it is waiting for.
pub(crate) struct Ledger(Mutex<Entries>);

struct Entries {
    budget: Option<u64>,
    /// By host or lane.
    not_before: HashMap<String, Instant>,
}

impl Ledger {
    pub(crate) fn new(budget: Option<u64>) -> Self {
        Self(Mutex::new(Entries { budget, not_before: HashMap::new() }))
    }

    /// False if the budget falls short.
    pub(crate) fn spend(&self, requests: u32) -> bool {
        let Some(left) = &mut self.entries().budget else { return true };
        let rest = left.checked_sub(requests.into());
        *left = rest.unwrap_or(0);
        rest.is_some()
    }

    pub(crate) fn opens_at(&self, throttle: &str) -> Instant {
        self.entries().not_before.get(throttle).copied().unwrap_or_else(Instant::now)
    }

    pub(crate) fn close_until(&self, throttle: &str, until: Instant) {
        let until = until.max(self.opens_at(throttle));
        self.entries().not_before.insert(throttle.to_owned(), until);
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Meter for Ledger {
    fn pay<'a>(&'a self, charge: Charge<'a>) -> Payment<'a> {
        self.close_until(charge.host, self.opens_at(charge.host).max(Instant::now()) + charge.delay);
        Box::pin(std::future::ready(self.spend(charge.requests)))
    }
}
