//! A job's first request is paid for when the job is handed out. This is how it pays for any more.

use std::pin::Pin;
use std::time::Duration;

/// Whether a [`Charge`] was paid.
pub type Payment<'a> = Pin<Box<dyn Future<Output = bool> + Send + 'a>>;

/// Requests that a job is about to send beyond its first: for a page's scripts, a login, or git.
#[derive(Clone, Copy, Debug)]
pub struct Charge<'a> {
    pub host: &'a str,
    pub requests: u32,
    /// How much later the host's next job must start, so that its rate holds.
    pub delay: Duration,
}

/// The driver's budget and pace.
pub trait Meter: Sync {
    /// False if the budget does not cover the charge. What is left of it is then forfeited, so that the run stops.
    fn pay<'a>(&'a self, charge: Charge<'a>) -> Payment<'a>;
}
