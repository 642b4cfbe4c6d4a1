//! A run's recordings, as the sequential loop's source of answers.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use pgtrawl_model::{Answer, BodyRef, FailureKind, FetchError, Key, PackedBody, Request};
use pgtrawl_reference::Answers;
use pgtrawl_store::{RunNo, Store, StoreError};

/// Answers read in one round trip.
const READ_AHEAD: usize = 512;

/// Makes no request.
pub struct Replay<'a> {
    store: &'a Store,
    run: RunNo,
    /// Gaps are remembered too, since an unfinished run has many.
    at_hand: HashMap<Key, Option<Arc<Answer>>>,
    /// The URLs that the loop asked for and the run never answered.
    pub unrecorded: BTreeSet<String>,
}

impl<'a> Replay<'a> {
    pub fn new(store: &'a Store, run: RunNo) -> Self {
        Self { store, run, at_hand: HashMap::new(), unrecorded: BTreeSet::new() }
    }
}

impl Answers for Replay<'_> {
    type Error = StoreError;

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
            let keys: Vec<Key> = std::iter::once(key).chain(ahead).collect();
            let found = self.store.answers_to(self.run, &keys).await?;
            self.at_hand.extend(keys.into_iter().map(|key| (key, None)));
            self.at_hand.extend(found.into_iter().map(|logged| (logged.key, Some(Arc::new(logged.answer)))));
        }
        Ok(self.at_hand.get(&key).cloned().flatten().unwrap_or_else(|| {
            self.unrecorded.insert(request.url.clone());
            Arc::new(Answer::failed(FetchError::new(FailureKind::Skipped, "it has not been fetched")))
        }))
    }

    async fn body(&mut self, id: BodyRef) -> Result<Vec<u8>, StoreError> {
        self.store.body(id).await
    }

    fn keep(&mut self, _: PackedBody) -> Result<(), StoreError> {
        Ok(())
    }
}
