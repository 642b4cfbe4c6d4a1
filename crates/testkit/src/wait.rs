//! Waiting for an event.

use std::time::{Duration, Instant};

/// How long anything may take before its test fails. It is generous, since no test is about speed.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Waits for `condition`, which `what` describes.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
