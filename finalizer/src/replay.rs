//! A run's recordings, as the sequential loop's source of answers.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use foldhash::HashSet;
use futures_util::future::BoxFuture;
use pgtrawl_model::{Answer, BodyRef, FailureKind, FetchError, Key, PackedBody, Recall, Request, Seed};
use pgtrawl_reference::{Answers, CrawlResult, Upcoming, Visited, walk};
use pgtrawl_sources::{Bodies, Entry, RunContext, Suspects};
use pgtrawl_store::{Recording, Run, Store, StoreError};

use crate::itinerary::{Itinerary, Stops};
use crate::read_ahead::ReadAhead;

/// Makes no request.
pub struct Replay<'a> {
    store: &'a Store,
    recording: Arc<Recording>,
    read_ahead: ReadAhead,
    /// The URLs that the loop asked for and the run never answered.
    pub unrecorded: BTreeSet<String>,
    /// The previous run's pages that it asked for.
    pub(crate) read: HashSet<Key>,
    /// The requests for which it took the previous run's reply in the place of the run's own.
    pub(crate) stand_ins: HashMap<Key, Request>,
    /// The only entries that it visits, and what the review of all of them found.
    shortcut: Option<(Stops, Suspects)>,
}

/// The visits that somebody wants to see.
#[derive(Clone, Copy)]
pub enum Interest<'a> {
    /// Those that had any of these URLs.
    Urls(&'a [String]),
    Failures,
}

/// What the walks of `run` start from.
pub async fn context_of(store: &Store, run: &Run) -> Result<RunContext, StoreError> {
    let context = RunContext::new(run.config.rules.clone());
    Ok(context.with_history(store.history(run.no).await?).with_erasures(store.erasures().await?))
}

impl<'a> Replay<'a> {
    pub fn new(store: &'a Store, recording: Recording) -> Self {
        let recording = Arc::new(recording);
        let read_ahead = ReadAhead::new(store.clone(), Arc::clone(&recording));
        let (unrecorded, read, stand_ins) = Default::default();
        Self { store, recording, read_ahead, unrecorded, read, stand_ins, shortcut: None }
    }

    /// The pages of a run that [`Run::is_settled`] are taken as they counted.
    pub async fn of(store: &'a Store, run: &Run) -> Result<Self, StoreError> {
        Ok(Self::new(store, if run.is_settled() { Recording::published(run.no) } else { store.recording(run).await? }))
    }

    /// One that leaves out what does not lead to the visits of `interest`, where the run's itinerary tells what does.
    pub async fn towards(store: &'a Store, run: &Run, interest: Interest<'_>) -> Result<Self, StoreError> {
        let shortcut = Itinerary::of(store, run).await?.and_then(|itinerary| {
            let stops = match interest {
                Interest::Urls(urls) => itinerary.way_to(urls)?,
                Interest::Failures => itinerary.way_to_failures(),
            };
            Some((stops, itinerary.into_suspects()))
        });
        Ok(Self { shortcut, ..Self::of(store, run).await? })
    }

    /// If not, its result says nothing of the run's set.
    pub fn is_whole(&self) -> bool {
        self.shortcut.is_none()
    }

    /// Walks `seeds` with the sequential loop. The future is boxed so that the loop is compiled once, for all callers.
    pub fn walk<'w>(
        &'w mut self,
        seeds: &'w [Seed],
        context: RunContext,
        onlooker: &'w mut (dyn FnMut(Visited<'_>) + Send),
    ) -> BoxFuture<'w, Result<CrawlResult, StoreError>> {
        let context = match &self.shortcut {
            Some((_, suspects)) => context.in_last_round(suspects.clone()),
            None => context,
        };
        Box::pin(walk(seeds, context, self, onlooker))
    }
}

impl Bodies for Replay<'_> {
    type Error = StoreError;

    async fn body(&mut self, id: BodyRef) -> Result<Vec<u8>, StoreError> {
        self.store.body(id).await
    }
}

impl Answers for Replay<'_> {
    async fn answer(&mut self, request: &Request, upcoming: &Upcoming<'_>) -> Result<Arc<Answer>, StoreError> {
        let key = request.key();
        let documents;
        let recorded = if matches!(request.recall, Some(Recall::Documents(_))) {
            documents = self.store.recorded(&self.recording, &[request]).await?;
            &documents[0]
        } else {
            self.read_ahead.get(key, request, upcoming).await?
        };
        self.read.extend(recorded.base.as_ref().filter(|_| request.recall.is_none()).map(|base| base.key));
        if request.fallback_reason.is_some() {
            self.stand_ins.entry(key).or_insert_with(|| request.clone());
        }
        Ok(recorded.answer(request, &self.recording.coverage).unwrap_or_else(|| {
            self.unrecorded.insert(request.url.clone());
            Arc::new(Answer::failed(FetchError::new(FailureKind::Skipped, "it has not been fetched")))
        }))
    }

    fn keep(&mut self, _: PackedBody) -> Result<(), StoreError> {
        Ok(())
    }

    fn is_wanted(&self, position: usize, entry: &Entry) -> bool {
        self.shortcut.as_ref().is_none_or(|(stops, _)| stops.contains(&(position, entry.id().half())))
    }
}
