//! Visits one item of a collection, or one of its files.

use std::sync::Arc;

use pgtrawl_model::{FailureKind, FetchError};

use super::api::Answers;
use super::{Api, Collection, Configured, Content, Fault, File, Listed, Outcome};
use crate::engine::visit::Visitor;
use crate::outage::denial::{self, Access};
use crate::outage::evidence::Refusal;
use crate::{Entry, Exclusion};

pub(super) struct Task<C: Collection> {
    work: Work<C>,
    /// Why what led to it comes from the last good answers. It then does too.
    stale_because: Option<Arc<FetchError>>,
}

pub(super) enum Work<C: Collection> {
    Item {
        server: Arc<C::Server>,
        listed: Listed<C::Item>,
        was_document: bool,
        /// The whole source may be refused, which looks like an outage and not like one item's restriction.
        refuses_all: bool,
    },
    File {
        file: Box<File>,
        is_restricted: bool,
    },
}

impl<C: Collection> Task<C> {
    pub(super) fn new(work: Work<C>, stale_because: Option<&Arc<FetchError>>) -> Self {
        Self { work, stale_because: stale_because.cloned() }
    }

    pub(super) fn queue(self, visit: &mut Visitor) {
        visit.step.next.push(Entry::named(self.url().to_owned(), self));
    }

    pub(super) async fn visit(&self, collection: &Configured<C>, visit: &mut Visitor) {
        if visit.source.context.erasures.has_url(self.url()) {
            return visit.leave_out(self.url(), &Exclusion::Erased);
        }
        let is_withheld = |content: &Content| content.is_restricted && collection.restricted_labels().is_none();
        let mut content = self.no_content();
        if is_withheld(&content) {
            return self.withdraw(collection, visit).await;
        }
        let outcome = match &self.stale_because {
            Some(error) => Err(Fault::Outage(FetchError::clone(error))),
            None => self.read_tonight(collection, visit, &mut content).await,
        };
        let refuses_all = matches!(self.work, Work::Item { refuses_all: true, .. });
        let has_vanished = matches!(&self.work, Work::Item { listed, .. } if listed.has_vanished);
        let is_refused = matches!(outcome, Err(Fault::Denied(_)));
        match outcome {
            _ if is_withheld(&content) => self.withdraw(collection, visit).await,
            Ok(()) => content.keep(collection, visit, None).await,
            Err(Fault::Excluded(rule)) => visit.exclude_file(self.url(), rule),
            Err(Fault::Denied(_)) if !refuses_all && has_vanished => self.withdraw(collection, visit).await,
            Err(Fault::Gone(error) | Fault::Denied(error)) if has_vanished => {
                visit.exclude_file(self.url(), Exclusion::Gone(error.reason));
            }
            Err(Fault::Outage(error)) if error.kind == FailureKind::Erased => visit.fail(self.url(), &error, false),
            // The server lists what it does not give, which the operator should know.
            Err(Fault::Gone(error)) => visit.fail(self.url(), &error, false),
            Err(Fault::Denied(error) | Fault::Outage(error)) => {
                // What is listed and yet refused is judged as a web page that refuses our credential.
                let refusal = is_refused.then_some(Refusal::Doubtful);
                if denial::access(visit, self.url(), &error, refusal) == Access::Denied {
                    denial::deny(visit, self.url(), &error);
                } else {
                    self.stand_in(collection, visit, error, content.is_restricted).await;
                }
            }
        }
    }

    /// A token may expire in the middle of a run, so a refusal counts only if the server still knows the account.
    async fn read_tonight(&self, collection: &Configured<C>, visit: &Visitor, content: &mut Content) -> Outcome {
        let outcome = self.read(collection, visit, Answers::Tonight, content).await;
        if matches!(outcome, Err(Fault::Gone(_) | Fault::Denied(_))) {
            Api::new(visit, collection.kind.endpoint(), Answers::Tonight).prove_identity(self.url()).await?;
        }
        outcome
    }

    async fn stand_in(&self, collection: &Configured<C>, visit: &mut Visitor, error: FetchError, is_restricted: bool) {
        let mut content = Content::new(is_restricted);
        let outcome = self.read(collection, visit, Answers::StandIn(&error.reason), &mut content).await;
        match outcome {
            Ok(()) => {
                visit.fail(self.url(), &error, true);
                content.keep(collection, visit, Some(&Arc::new(error))).await;
            }
            Err(Fault::Excluded(rule)) if self.stale_because.is_some() => visit.exclude_file(self.url(), rule),
            Err(_) => visit.fail(self.url(), &error, false),
        }
    }

    /// Says that it is restricted, and so is all that it gave before. Nothing then waits for a grace to end.
    async fn withdraw(&self, collection: &Configured<C>, visit: &mut Visitor) {
        let mut earlier = Content::default();
        if matches!(self.work, Work::Item { was_document: true, .. }) {
            // What this misses goes too, as documents that nothing leads to.
            let _ = self.read(collection, visit, Answers::Earlier, &mut earlier).await;
        }
        for url in earlier.urls().map(String::as_str).chain([self.url()]) {
            visit.exclude_file(url, Exclusion::Restricted);
        }
    }

    async fn read(
        &self,
        collection: &Configured<C>,
        visit: &Visitor,
        answers: Answers<'_>,
        content: &mut Content,
    ) -> Outcome {
        let mut api = Api::new(visit, collection.kind.endpoint(), answers);
        match &self.work {
            Work::Item { server, listed, .. } => {
                api.version.clone_from(&listed.version);
                collection.kind.read(&mut api, server, listed, content).await
            }
            Work::File { file, .. } => {
                api.version.clone_from(&file.version);
                content.add_served(&file.url, api.download(&file.download, &file.name).await?, file.metadata.clone());
                Ok(())
            }
        }
    }

    fn no_content(&self) -> Content {
        let is_restricted = match &self.work {
            Work::Item { listed, .. } => listed.is_restricted,
            Work::File { is_restricted, .. } => *is_restricted,
        };
        Content::new(is_restricted)
    }

    fn url(&self) -> &str {
        match &self.work {
            Work::Item { listed, .. } => &listed.url,
            Work::File { file, .. } => &file.url,
        }
    }
}
