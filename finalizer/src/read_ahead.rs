//! Reads a run's recordings in batches. Postgres reads the next batch while the sequential loop works through this one.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pgtrawl_model::{Key, Recorded, Request};
use pgtrawl_reference::Upcoming;
use pgtrawl_store::{Recording, Store, StoreError};
use tokio::task::JoinHandle;

const BATCH: usize = 256;
const MAX_AT_HAND: usize = 8 * BATCH;

type Batch = Vec<(Key, Recorded)>;

pub(crate) struct ReadAhead {
    store: Store,
    recording: Arc<Recording>,
    /// Gaps are remembered too, since an unfinished run has many.
    at_hand: HashMap<Key, Recorded>,
    next: Option<JoinHandle<Result<Batch, StoreError>>>,
    next_keys: HashSet<Key>,
}

impl ReadAhead {
    pub(crate) fn new(store: Store, recording: Arc<Recording>) -> Self {
        Self { store, recording, at_hand: HashMap::default(), next: None, next_keys: HashSet::default() }
    }

    /// `key` is that of `request`.
    pub(crate) async fn get(
        &mut self,
        key: Key,
        request: &Request,
        upcoming: &Upcoming<'_>,
    ) -> Result<&Recorded, StoreError> {
        if !self.at_hand.contains_key(&key) {
            let batch = match self.next.take_if(|_| self.next_keys.contains(&key)) {
                Some(next) => {
                    self.next_keys.clear();
                    next.await.map_err(|error| StoreError::Disconnected(error.to_string()))??
                }
                None => {
                    self.read([(key, request.clone())].into_iter().chain(self.unread(upcoming, 0)).collect()).await?
                }
            };
            if self.at_hand.len() > MAX_AT_HAND {
                self.at_hand.clear();
            }
            let ahead = batch.len() - 1;
            self.at_hand.extend(batch);
            // A redirect is read alone, and leaves the next batch as it is.
            if ahead > 0 {
                let requests = self.unread(upcoming, ahead);
                self.next_keys = requests.iter().map(|(key, _)| *key).collect();
                self.next = (!requests.is_empty()).then(|| tokio::spawn(self.read(requests)));
            }
        }
        Ok(&self.at_hand[&key])
    }

    /// Up to the first that is known, after which there is no point in looking further.
    fn unread(&self, upcoming: &Upcoming<'_>, place: usize) -> Vec<(Key, Request)> {
        let requests = upcoming.starting_at(place).take(BATCH).map(|request| (request.key(), request));
        requests
            .take_while(|(key, _)| !self.at_hand.contains_key(key) && !self.next_keys.contains(key))
            .filter(|(_, request)| request.recall.is_none())
            .collect()
    }

    fn read(&self, wanted: Vec<(Key, Request)>) -> impl Future<Output = Result<Batch, StoreError>> + use<> {
        let store = self.store.clone();
        let recording = Arc::clone(&self.recording);
        async move {
            let (keys, requests): (Vec<Key>, Vec<Request>) = wanted.into_iter().unzip();
            let found = store.recorded(&recording, &Vec::from_iter(&requests)).await?;
            Ok(keys.into_iter().zip(found).collect())
        }
    }
}
