//! Lets a source be written as straight-line code, though it can neither fetch nor wait.
//!
//! A source is an `async fn` that only ever awaits its [`Visitor`]. No runtime is involved: the driver polls it by
//! hand, and each suspension hands over one [`Need`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use pgtrawl_model::{Answer, BodyRef, Document, Failure, FetchError, Reply, Request, SourceKind, WebUrl};

use crate::{Exclusion, Note, Source, Step};

/// What a visit cannot go on without.
#[derive(Debug)]
pub enum Need {
    /// The run's answer to this request.
    Answer(Box<Request>),
    /// The bytes of a body that an answer named.
    Body(BodyRef),
}

/// What meets a [`Need`].
#[derive(Debug)]
pub enum Supply {
    /// For [`Need::Answer`].
    Answer(Arc<Answer>),
    /// For [`Need::Body`].
    Body(Vec<u8>),
}

/// Where a visit stands.
#[derive(Debug)]
pub enum Turn {
    Needs(Need),
    Done(Box<Step>),
}

#[derive(Default)]
struct Exchange {
    need: Option<Need>,
    supply: Option<Supply>,
}

#[derive(Clone, Default)]
struct Hatch(Arc<Mutex<Exchange>>);

impl Hatch {
    fn with<T>(&self, act: impl FnOnce(&mut Exchange) -> T) -> T {
        act(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// One entry being understood.
pub struct Visit {
    subject: Box<str>,
    hatch: Hatch,
    work: Pin<Box<dyn Future<Output = Step> + Send>>,
}

impl Visit {
    pub(crate) fn new<F>(source: Arc<Source>, subject: &str, work: impl FnOnce(Visitor) -> F) -> Self
    where
        F: Future<Output = Step> + Send + 'static,
    {
        let hatch = Hatch::default();
        let work = Box::pin(work(Visitor { source, step: Box::default(), hatch: hatch.clone() }));
        Self { subject: subject.into(), hatch, work }
    }

    /// Runs until the next need or the end. The first call supplies nothing; each later one meets the last need.
    ///
    /// A panic fails this entry alone.
    pub fn advance(&mut self, supply: Option<Supply>) -> Turn {
        self.hatch.with(|exchange| exchange.supply = supply);
        let polled =
            catch_unwind(AssertUnwindSafe(|| self.work.as_mut().poll(&mut Context::from_waker(Waker::noop()))));
        match (polled, self.hatch.with(|exchange| exchange.need.take())) {
            (Ok(Poll::Ready(step)), _) => Turn::Done(Box::new(step)),
            (Ok(Poll::Pending), Some(need)) => Turn::Needs(need),
            _ => {
                let reason = "pgtrawl panicked on this answer; please report it".to_owned();
                let failure = Failure { url: self.subject.to_string(), status: None, reason, stale: false };
                Turn::Done(Box::new(Step { failures: vec![failure], ..Step::default() }))
            }
        }
    }
}

/// A source's means to ask for things and to note what it finds.
pub(crate) struct Visitor {
    pub(crate) source: Arc<Source>,
    pub(crate) step: Box<Step>,
    hatch: Hatch,
}

impl Visitor {
    pub(crate) async fn answer(&self, request: Box<Request>) -> Arc<Answer> {
        match self.meet(Need::Answer(request)).await {
            Supply::Answer(answer) => answer,
            Supply::Body(_) => unreachable!("the driver supplied a body for a request"),
        }
    }

    /// The reply's bytes; none if it has no body.
    pub(crate) async fn body(&self, reply: &Reply) -> Vec<u8> {
        let Some(id) = reply.body else { return Vec::new() };
        match self.meet(Need::Body(id)).await {
            Supply::Body(bytes) => bytes,
            Supply::Answer(_) => unreachable!("the driver supplied an answer for a body"),
        }
    }

    async fn meet(&self, need: Need) -> Supply {
        self.hatch.with(|exchange| exchange.need = Some(need));
        std::future::poll_fn(|_| self.hatch.with(|exchange| exchange.supply.take()).map_or(Poll::Pending, Poll::Ready))
            .await
    }

    /// Adds what was served at `url` as a document, if it is one.
    pub(crate) fn keep(&mut self, url: &WebUrl, reply: &Reply, source: SourceKind) -> Result<(), Exclusion> {
        let content_type = reply.content_type.clone();
        match reply.body {
            Some(body) if pgtrawl_model::Media::of(&content_type).is_document() => {
                let metadata = Default::default();
                self.step.documents.push(Document { url: url.to_string(), body, content_type, source, metadata });
                Ok(())
            }
            _ => Err(self.exclude(url, Exclusion::Type(content_type))),
        }
    }

    pub(crate) fn fail(&mut self, url: &str, error: &FetchError, stale: bool) {
        let FetchError { status, reason, .. } = error.clone();
        self.step.failures.push(Failure { url: url.to_owned(), status, reason, stale });
    }

    /// Makes the first failure so far the seed's own.
    pub(crate) fn fail_seed_on_failure(&mut self) {
        if let Some(failure) = self.step.failures.first() {
            self.step.seed_failure.get_or_insert_with(|| failure.reason.clone());
        }
    }

    pub(crate) fn note(&mut self, url: &WebUrl, note: impl FnOnce() -> Note) {
        if self.source.context.traced.as_ref() == Some(url) {
            self.step.notes.push(note());
        }
    }

    pub(crate) fn exclude(&mut self, url: &WebUrl, rule: Exclusion) -> Exclusion {
        self.note(url, || Note::Excluded(rule.clone()));
        rule
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_only_its_own_entry() {
        let source = crate::dispatch::tests::source("http://a.org/");
        let mut visit = Visit::new(source, "http://a.org/odd", |_| async { panic!("a parser gave way") });
        let Turn::Done(step) = visit.advance(None) else { panic!("the visit goes on") };
        assert_eq!(step.failures[0].url, "http://a.org/odd");
    }
}
