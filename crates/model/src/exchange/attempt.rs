//! One try at a request, and what must follow from it.

use std::time::Duration;

use crate::{Answer, FailureKind, FetchError, PackedBody, Request};

/// The result of one try. The fleet and the sequential loop act on it alike.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub answer: Answer,
    /// The bodies that the answer names and that may not be stored yet.
    pub bodies: Vec<PackedBody>,
    /// Whether another try could do better.
    pub retry: Retry,
    /// What the answer means for other requests.
    pub backoff: Option<Backoff>,
    /// Whether the host turned the request away or did not answer. Many in a row suggest a ban.
    pub refused: bool,
    /// Whether the host said that the previous run's reply still holds.
    pub unchanged: bool,
    /// Whether the host sent the previous run's body again, so that the reply has neither links nor a body of its own.
    pub has_known_body: bool,
    /// Requests that were sent.
    pub requests: u32,
}

/// Whether to try again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// The answer is final.
    Never,
    /// After a backoff, if attempts remain.
    Counted,
    /// Once a quota is back. This spends no attempt.
    Uncounted,
}

/// A limit that an answer puts on all requests through a throttle: a host, or a lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backoff {
    /// Send nothing for a while.
    Pause {
        throttle: String,
        wait: Duration,
        /// Whether the cap is halved too.
        halves_cap: bool,
        /// For the event log.
        reason: String,
    },
    /// Send nothing more in this run.
    Close {
        throttle: String,
        /// Becomes the answer of every remaining job.
        reason: String,
    },
    /// Pause the throttle and stop the run, so that a person decides when it goes on.
    Stop {
        throttle: String,
        /// How long the pause lasts.
        wait: Duration,
        kind: FailureKind,
        reason: String,
    },
}

impl Attempt {
    /// A final answer to one request.
    pub fn new(answer: Answer, bodies: Vec<PackedBody>) -> Self {
        Self {
            answer,
            bodies,
            retry: Retry::Never,
            backoff: None,
            refused: false,
            unchanged: false,
            has_known_body: false,
            requests: 1,
        }
    }

    pub fn failed(error: FetchError, retry: Retry) -> Self {
        Self { retry, ..Self::new(Answer::failed(error), Vec::new()) }
    }

    /// A final failure before anything was sent.
    pub fn unsent(error: FetchError) -> Self {
        Self { requests: 0, ..Self::failed(error, Retry::Never) }
    }

    /// Whether `request` is tried again, when it had spent `spent` attempts before this one.
    pub fn is_retried(&self, request: &Request, spent: u8) -> bool {
        match self.retry {
            Retry::Never => false,
            Retry::Counted => spent.saturating_add(1) < request.attempts,
            Retry::Uncounted => true,
        }
    }
}
