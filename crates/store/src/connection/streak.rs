//! Tells an error that lasts from one that passes.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Longer than a failover usually takes.
const LASTING: Duration = Duration::from_secs(60);
/// Workers try again within two seconds, so after this long the error had gone.
const GAP: Duration = Duration::from_secs(15);

/// When the error was first and last met.
#[derive(Default)]
pub(super) struct Streak(Mutex<Option<(Instant, Instant)>>);

impl Streak {
    /// Notes that it was met again.
    pub(super) fn lasts(&self) -> bool {
        self.lasts_at(Instant::now())
    }

    fn lasts_at(&self, now: Instant) -> bool {
        let mut span = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let first = span.filter(|(_, last)| now - *last < GAP).map_or(now, |(first, _)| first);
        *span = Some((first, now));
        now - first >= LASTING
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_lasts_once_it_has_come_for_a_minute_without_a_gap() {
        let streak = Streak::default();
        let start = Instant::now();
        let at = |second| streak.lasts_at(start + Duration::from_secs(second));
        assert!(!(0..60).any(at) && at(60));
        assert!(!(100..160).any(at) && at(160));
    }
}
