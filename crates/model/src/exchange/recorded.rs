//! How a run answers a request from what is stored. The planner and the replay both decide by this, so an answer that comes
//! from the previous run needs no row of its own.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use crate::{Answer, Earlier, FailureKind, FetchError, Flaw, Key, Request};

/// Which requests a run sends.
#[derive(Clone, Debug, Default)]
pub enum Coverage {
    /// All that no `lastmod` spares.
    #[default]
    Whole,
    /// These, and those for pages that the previous run does not have.
    Only(HashSet<Key>),
}

/// A page as it counted in the previous run.
#[derive(Debug)]
pub struct BasePage {
    /// The request's key, or its [`Request::other_key`].
    pub key: Key,
    pub answer: Arc<Answer>,
    pub lastmod: Option<String>,
    /// When the host last gave or confirmed the reply. None if it is too old to be trusted.
    pub current_at: Option<Timestamp>,
}

/// What is stored for one request.
#[derive(Debug, Default)]
pub struct Recorded {
    /// The run's own final answer.
    pub own: Option<Arc<Answer>>,
    pub base: Option<BasePage>,
}

impl Coverage {
    /// Whether the previous run's page might answer `request`, so that it must be looked up before anything is sent.
    pub fn may_reuse(&self, request: &Request) -> bool {
        match self {
            Self::Whole => request.lastmod_at.is_some(),
            Self::Only(keys) => !keys.contains(&request.key()),
        }
    }
}

impl Recorded {
    /// The answer that needs no request, if there is one. It beats the run's own, which another seed may have asked for, so
    /// that the result does not depend on which came first.
    pub fn reused(&self, request: &Request, coverage: &Coverage) -> Option<Arc<Answer>> {
        if !request.is_sent() {
            let reply = self.base.as_ref().and_then(|base| base.answer.reply.clone());
            let error = request.fallback_reason.as_ref().map(|reason| FetchError::new(FailureKind::Skipped, reason));
            let earlier = if reply.is_some() { Earlier::Same } else { Earlier::Unknown };
            return Some(Arc::new(Answer { reply, error, earlier, is_reused: true }));
        }
        let base = self.base.as_ref().filter(|_| coverage.may_reuse(request))?;
        (matches!(coverage, Coverage::Only(_)) || base.is_current(request)).then(|| Arc::clone(&base.answer))
    }

    /// None if the request has yet to be sent.
    pub fn answer(&self, request: &Request, coverage: &Coverage) -> Option<Arc<Answer>> {
        self.reused(request, coverage).or_else(|| self.own.clone())
    }
}

impl BasePage {
    /// A `lastmod` spares a request only if the host gave a sound reply after the moment that it names.
    fn is_current(&self, request: &Request) -> bool {
        let Answer { reply: Some(reply), error: None, .. } = &*self.answer else { return false };
        let flaw = reply.reading.as_ref().and_then(|reading| reading.flaw);
        self.lastmod == request.lastmod
            && self.current_at.zip(request.lastmod_at).is_some_and(|(current, changed)| current > changed)
            && !reply.is_outdated()
            && matches!(flaw, None | Some(Flaw::Textless | Flaw::CutShort))
    }
}
