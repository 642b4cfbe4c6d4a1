//! Lets a source be written as straight-line code, though it can neither fetch nor wait.
//!
//! A source is an `async fn` that only ever awaits its [`Visitor`]. No runtime is involved: the driver polls it by
//! hand, and each suspension hands over one [`Need`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use pgtrawl_model::{Answer, BodyRef, Document, Failure, FailureKind, FetchError, Reply, Request, SourceKind, WebUrl};

use crate::engine::admitted::EntryId;
use crate::engine::source::Source;
use crate::engine::step::{Entry, Exclusion, Note, Step};

const PANICKED: &str = "pgtrawl panicked on this answer; please report it";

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
struct Mailbox(Arc<Mutex<Exchange>>);

impl Mailbox {
    fn with<T>(&self, act: impl FnOnce(&mut Exchange) -> T) -> T {
        act(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// One entry being understood.
pub struct Visit {
    source: Arc<Source>,
    entry: Entry,
    understand: Understand,
    has_panicked: bool,
    /// What it waits for is a robots.txt, which a host may serve while it refuses all else.
    awaits_robots_txt: bool,
    is_served_tonight: bool,
    /// None until it begins.
    work: Option<(Mailbox, Work)>,
}

type Work = Pin<Box<dyn Future<Output = Step> + Send>>;
type Understand = fn(Visitor, Entry) -> Work;

impl Visit {
    pub(crate) fn new(source: Arc<Source>, entry: Entry, understand: Understand) -> Self {
        Self {
            source,
            entry,
            understand,
            has_panicked: false,
            awaits_robots_txt: false,
            is_served_tonight: false,
            work: None,
        }
    }

    /// Its entry, if another seed's visit has given the same step by now. See [`Source::shared_step`].
    pub fn shared_entry(&self) -> Option<Entry> {
        self.source.context.overlaps.has(&self.source.seed, &self.entry).then(|| self.entry.clone())
    }

    /// Equal for the visits of other seeds that are likely to give the same step.
    pub fn sharing_key(&self) -> Option<(usize, EntryId)> {
        self.source.context.overlaps.key(&self.source.seed, &self.entry)
    }

    /// Runs until the next need or the end. The first call supplies nothing; each later one meets the last need.
    ///
    /// After a panic the visit begins again with the previous run's replies. A second one fails this entry alone.
    pub fn advance(&mut self, supply: Option<Supply>) -> Turn {
        let (mailbox, work) = self.work.get_or_insert_with(|| {
            let mailbox = Mailbox::default();
            let visitor = Visitor::new(&self.source, self.entry == Entry::SEED, &mailbox, self.has_panicked);
            (mailbox, (self.understand)(visitor, self.entry.clone()))
        });
        if let Some(Supply::Answer(answer)) = &supply {
            self.is_served_tonight |= !answer.is_reused && answer.error.is_none() && !self.awaits_robots_txt;
        }
        mailbox.with(|exchange| exchange.supply = supply);
        let polled = catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(&mut Context::from_waker(Waker::noop()))));
        match (polled, mailbox.with(|exchange| exchange.need.take())) {
            (Ok(Poll::Ready(mut step)), _) => {
                step.is_served_tonight = self.is_served_tonight;
                self.source.context.overlaps.remember(&self.source.seed, &self.entry, &mut step);
                Turn::Done(Box::new(step))
            }
            (Ok(Poll::Pending), Some(need)) => {
                self.awaits_robots_txt = matches!(&need, Need::Answer(request) if request.is_robots_txt);
                Turn::Needs(need)
            }
            _ if !self.has_panicked => {
                self.has_panicked = true;
                self.work = None;
                self.advance(None)
            }
            _ => {
                let is_seed = self.entry == Entry::SEED;
                let url = if is_seed { &self.source.seed.name } else { self.entry.url() }.to_owned();
                let failure = Failure { url, status: None, reason: PANICKED.to_owned(), stale: false };
                let seed_failure = is_seed.then(|| PANICKED.to_owned());
                Turn::Done(Box::new(Step { failures: vec![failure], seed_failure, ..Step::default() }))
            }
        }
    }
}

/// A source's means to ask for things and to note what it finds.
pub(crate) struct Visitor {
    pub(crate) source: Arc<Source>,
    pub(crate) step: Box<Step>,
    pub(crate) is_seed: bool,
    mailbox: Mailbox,
    has_panicked: bool,
}

impl Visitor {
    fn new(source: &Arc<Source>, is_seed: bool, mailbox: &Mailbox, has_panicked: bool) -> Self {
        Self { source: Arc::clone(source), step: Box::default(), is_seed, mailbox: mailbox.clone(), has_panicked }
    }

    pub(crate) async fn answer(&self, mut request: Box<Request>) -> Arc<Answer> {
        // What robots.txt says is shared by all visits.
        if self.has_panicked && request.recall.is_none() && !request.is_robots_txt {
            request.fallback_reason = Some(PANICKED.to_owned());
        }
        let erasures = Some(&self.source.context.erasures).filter(|_| !request.is_robots_txt);
        let erased = || Arc::new(Answer::failed(FetchError::new(FailureKind::Erased, "it is erased")));
        if erasures.is_some_and(|erasures| erasures.has_url(&request.url)) {
            return erased();
        }
        match self.meet(Need::Answer(request)).await {
            Supply::Answer(answer)
                if erasures.zip(answer.reply.as_ref()).is_some_and(|(all, reply)| all.has_content(reply)) =>
            {
                erased()
            }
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
        self.mailbox.with(|exchange| exchange.need = Some(need));
        std::future::poll_fn(|_| {
            self.mailbox.with(|exchange| exchange.supply.take()).map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Adds what was served at `url` as a document, if it is one.
    pub(crate) fn keep(&mut self, url: &WebUrl, reply: &Reply, source: SourceKind) -> Result<(), Exclusion> {
        let content_type = reply.content_type.clone();
        match reply.body {
            Some(body) if pgtrawl_model::Media::of(&content_type).is_document() => {
                self.step.documents.push(Document::new(url.to_string(), body, content_type, source));
                Ok(())
            }
            _ => Err(self.exclude(url, Exclusion::Type(content_type))),
        }
    }

    pub(crate) fn fail(&mut self, url: &str, error: &FetchError, stale: bool) {
        if error.kind == FailureKind::Erased {
            self.leave_out(url, &Exclusion::Erased);
        } else {
            self.step.failures.push(Failure::of(url, error, stale));
        }
    }

    /// Drops the erased ones among documents that were made from an answer, such as the files of a commit.
    pub(crate) fn drop_erased(&mut self) {
        let erasures = Arc::clone(&self.source.context.erasures);
        let is_erased = |document: &mut Document| erasures.has_url(&document.url) || erasures.has_body(document.body);
        for document in Vec::from_iter(self.step.documents.extract_if(.., is_erased)) {
            self.step.derived.retain(|body| body.id != document.body);
            self.leave_out(&document.url, &Exclusion::Erased);
        }
    }

    /// Makes the first failure so far the seed's own.
    pub(crate) fn fail_seed_on_failure(&mut self) {
        if let Some(failure) = self.step.failures.first() {
            self.step.seed_failure.get_or_insert_with(|| failure.reason.clone());
        }
    }

    pub(crate) fn note(&mut self, url: &WebUrl, note: impl FnOnce() -> Note) {
        if self.source.context.traces(url.as_str()) {
            self.step.notes.push((url.to_string(), note()));
        }
    }

    pub(crate) fn is_tracing(&self) -> bool {
        self.source.context.is_tracing()
    }

    /// Whether anybody wants to know what the rules leave out.
    pub(crate) fn is_watched(&self) -> bool {
        self.is_tracing() || self.source.context.notes_omissions
    }

    pub(crate) fn exclude(&mut self, url: &WebUrl, rule: Exclusion) -> Exclusion {
        self.leave_out(url.as_str(), &rule);
        rule
    }

    /// Has `url` counted among what is left out, and tells whoever traces it.
    pub(crate) fn leave_out(&mut self, url: &str, rule: &Exclusion) {
        if self.source.context.traces(url) {
            self.step.notes.push((url.to_owned(), Note::Excluded(rule.clone())));
        }
        // The database must not hold an erased URL.
        if self.source.context.notes_omissions && !self.source.context.erasures.has_url(url) {
            self.step.omitted.push((url.to_owned(), rule.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_panic_the_previous_reply_is_asked_for_and_a_second_one_fails_only_its_entry() {
        let understand: Understand = |visit, entry| {
            Box::pin(async move {
                visit.answer(visit.source.request(&entry.url.unwrap(), pgtrawl_model::FetchKind::Anonymous)).await;
                panic!("a parser gave way")
            })
        };
        let entry = Entry::own(WebUrl::parse("http://a.org/odd").unwrap(), ());
        let mut visit = Visit::new(crate::engine::dispatch::tests::source("http://a.org/"), entry, understand);
        for (supply, falls_back) in [(None, false), (Some(Supply::Answer(Arc::default())), true)] {
            let Turn::Needs(Need::Answer(request)) = visit.advance(supply) else { panic!("nothing is asked") };
            assert_eq!(request.fallback_reason.is_some(), falls_back);
        }
        let Turn::Done(step) = visit.advance(Some(Supply::Answer(Arc::default()))) else { panic!("it goes on") };
        assert_eq!(step.failures[0].url, "http://a.org/odd");
    }
}
