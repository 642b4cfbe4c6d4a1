//! What a fetch gives.

use std::panic::AssertUnwindSafe;

use pgtrawl_model::{Attempt, FailureKind, FetchError, Retry};

use crate::memory_budget::Reservation;

/// About half a millisecond of hashing, parsing and compressing.
const LIGHT_BYTES: usize = 64 << 10;

/// A finished exchange. The host is free again, and the work on its bytes is still to do.
pub struct Fetched {
    work: Box<dyn FnOnce() -> Attempt + Send>,
    /// How many bytes the work reads.
    bytes: usize,
    is_routine: bool,
    reservation: Reservation,
}

impl Fetched {
    /// For an ordinary reply whose bytes still need hashing, parsing and compressing.
    pub(crate) fn deferred(
        bytes: usize,
        reservation: Reservation,
        work: impl FnOnce() -> Attempt + Send + 'static,
    ) -> Self {
        Self { work: Box::new(work), bytes, is_routine: true, reservation }
    }

    pub(crate) fn routine_if(self, is_routine: bool) -> Self {
        Self { is_routine, ..self }
    }

    /// For a job that sent some other number of requests than one.
    pub(crate) fn after_requests(self, requests: u32) -> Self {
        self.map(move |attempt| Attempt { requests, ..attempt })
    }

    pub(crate) fn map(self, change: impl FnOnce(Attempt) -> Attempt + Send + 'static) -> Self {
        let work = self.work;
        Self { work: Box::new(move || change(work())), ..self }
    }

    /// False if the attempt is a refusal or restrains other requests, which must then wait until it is recorded.
    pub fn is_routine(&self) -> bool {
        self.is_routine
    }

    /// Whether [`Fetched::digest`] takes so little that handing it to another thread would not pay.
    pub fn is_light(&self) -> bool {
        self.bytes <= LIGHT_BYTES
    }

    /// Does the CPU-bound part. Keep the reservation until the bodies are stored.
    pub fn digest(self) -> (Attempt, Reservation) {
        (std::panic::catch_unwind(AssertUnwindSafe(self.work)).unwrap_or_else(|_| panicked()), self.reservation)
    }
}

impl From<Attempt> for Fetched {
    fn from(attempt: Attempt) -> Self {
        let is_routine = !attempt.refused && attempt.backoff.is_none();
        Self::deferred(0, Reservation::default(), || attempt).routine_if(is_routine)
    }
}

/// A failure that another try would only repeat.
pub(crate) fn final_failure(kind: FailureKind, reason: impl AsRef<str>) -> Box<Attempt> {
    Box::new(Attempt::failed(FetchError::new(kind, reason), Retry::Never))
}

/// A failure that may pass.
pub(crate) fn transient_failure(kind: FailureKind, reason: impl AsRef<str>) -> Box<Attempt> {
    Box::new(Attempt::failed(FetchError::new(kind, reason), Retry::Counted))
}

pub(crate) fn panicked() -> Attempt {
    Attempt::failed(
        FetchError::new(FailureKind::Internal, "pgtrawl panicked on this page; please report it"),
        Retry::Never,
    )
}
