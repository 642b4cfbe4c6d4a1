//! A run's recordings, as the sequential loop's source of answers.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use pgtrawl_model::{Answer, BodyRef, FailureKind, FetchError, Key, PackedBody, Request};
use pgtrawl_reference::Answers;
use pgtrawl_sources::Bodies;
use pgtrawl_store::{RunNo, Store, StoreError};

/// Answers read in one round trip.
const READ_AHEAD: usize = 512;

/// Makes no request.
pub struct Replay<'a> {
    store: &'a Store,
    run: RunNo,
    /// Whether each request gets the reply that counted in that run, as if the host gave it now.
    takes_last_good: bool,
    /// Gaps are remembered too, since an unfinished run has many.
    at_hand: HashMap<Key, Option<Arc<Answer>>>,
    /// The URLs that the loop asked for and the run never answered.
    pub unrecorded: BTreeSet<String>,
}

impl<'a> Replay<'a> {
    pub fn new(store: &'a Store, run: RunNo) -> Self {
        Self { store, run, takes_last_good: false, at_hand: HashMap::new(), unrecorded: BTreeSet::new() }
    }

    /// For asking what other seeds or rules would have made of a run's night.
    pub(crate) fn of_last_good(store: &'a Store, run: RunNo) -> Self {
        Self { takes_last_good: true, ..Self::new(store, run) }
    }

    async fn load(&mut self, keys: Vec<Key>) -> Result<(), StoreError> {
        let found = self.store.answers_to(self.run, &keys).await?;
        self.at_hand.extend(keys.iter().map(|key| (*key, None)));
        self.at_hand.extend(found.into_iter().map(|logged| (logged.key, Some(Arc::new(logged.answer)))));
        if self.takes_last_good {
            let own: HashMap<Key, Key> = keys.into_iter().map(|key| (key.fallback(), key)).collect();
            for logged in self.store.answers_to(self.run, &Vec::from_iter(own.keys().copied())).await? {
                self.at_hand.extend(logged.answer.reply.map(|reply| (own[&logged.key], Some(Arc::new(reply.into())))));
            }
        }
        Ok(())
    }
}

impl Bodies for Replay<'_> {
    type Error = StoreError;

    async fn body(&mut self, id: BodyRef) -> Result<Vec<u8>, StoreError> {
        self.store.body(id).await
    }
}

impl Answers for Replay<'_> {
    async fn answer(
        &mut self,
        request: &Request,
        upcoming: impl Iterator<Item = Request> + Send,
    ) -> Result<Arc<Answer>, StoreError> {
        let key = request.key();
        if !self.at_hand.contains_key(&key) {
            if self.at_hand.len() > 4 * READ_AHEAD {
                self.at_hand.clear();
            }
            // A redirect misses while the rest is at hand, and then there is no point in looking further.
            let ahead = upcoming
                .take(READ_AHEAD)
                .map(|request| request.key())
                .take_while(|key| !self.at_hand.contains_key(key));
            self.load(std::iter::once(key).chain(ahead).collect()).await?;
        }
        Ok(self.at_hand.get(&key).cloned().flatten().unwrap_or_else(|| {
            self.unrecorded.insert(request.url.clone());
            Arc::new(Answer::failed(FetchError::new(FailureKind::Skipped, "it has not been fetched")))
        }))
    }

    fn keep(&mut self, _: PackedBody) -> Result<(), StoreError> {
        Ok(())
    }
}
