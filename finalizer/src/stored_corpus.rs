//! One run in the database, as the exporter's threads read it.

use std::collections::HashMap;
use std::sync::Arc;

use pgtrawl_export::{Chunk, Chunking, Corpus, CorpusError, History, Recognitions, Scan, ScanCache, TextCache};
use pgtrawl_model::{BodyRef, Cause, Digest, Document, DocumentText, Key, PackedBody, Seed};
use pgtrawl_store::{RunNo, Store, StoreError};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

/// The payload of a task that reads one scanned page.
#[derive(Serialize, Deserialize)]
pub struct ScanTask {
    pub body: BodyRef,
    pub content_type: String,
    pub scan: Scan,
    pub language: String,
}

pub struct StoredCorpus {
    store: Store,
    run: RunNo,
    seeds: Arc<[Seed]>,
    /// The keys of conversions, by those of URLs. A document that is not here gets what the converter gives today.
    pub(crate) settled: HashMap<Key, Key>,
    pub(crate) chunking: Arc<Chunking>,
    pub(crate) history: Option<Box<dyn History + Send>>,
    /// On a replica, what is converted is used and not kept.
    pub(crate) is_read_only: bool,
    delegates_scans: bool,
    runtime: Handle,
}

impl StoredCorpus {
    /// For a run whose texts are still to be made.
    pub fn unsettled(store: &Store, run: RunNo, seeds: Arc<[Seed]>, chunking: Arc<Chunking>) -> Self {
        let store = store.clone();
        let runtime = Handle::current();
        Self {
            store,
            run,
            seeds,
            settled: HashMap::new(),
            chunking,
            history: None,
            is_read_only: false,
            delegates_scans: false,
            runtime,
        }
    }

    /// Leaves each scanned page to a task of its own.
    pub fn delegating_scans(self) -> Self {
        Self { delegates_scans: true, ..self }
    }

    /// With the texts that the run has, if it keeps any.
    pub async fn open(store: &Store, run: RunNo) -> Result<Self, StoreError> {
        let corpus = Self::unsettled(store, run, store.document_seeds(run).await?.into(), Arc::default());
        Ok(Self { settled: store.run_texts(run).await?, is_read_only: store.is_read_only().await?, ..corpus })
    }

    /// For reading one document, at a cost that does not grow with their number. It leaves the database as it is.
    pub async fn for_document(store: &Store, run: RunNo, url: &str) -> Result<Self, StoreError> {
        let corpus = Self::unsettled(store, run, store.document_seeds(run).await?.into(), Arc::default());
        let key = Key::of(url);
        let settled = store.run_text(run, key).await?.map(|text| (key, text)).into_iter().collect();
        Ok(Self { settled, is_read_only: true, ..corpus })
    }
}

impl Corpus for StoredCorpus {
    fn documents(&self, after: &str, limit: usize) -> Result<Vec<Document>, CorpusError> {
        Ok(self.runtime.block_on(self.store.documents(self.run, after, limit))?)
    }

    fn bodies(&self, ids: &[BodyRef]) -> Result<Vec<PackedBody>, CorpusError> {
        Ok(self.runtime.block_on(self.store.bodies(ids))?)
    }

    /// A document of another corpus, or of a run that has been pruned, is one that no source lists any more.
    fn cause_of_removal(&self, url: &str) -> Result<Cause, CorpusError> {
        Ok(self
            .runtime
            .block_on(self.store.removal_of(self.run, url))?
            .map_or(Cause::Unlisted, |removal| removal.cause))
    }

    fn seeds(&self) -> &[Seed] {
        &self.seeds
    }

    fn chunking(&self) -> &Chunking {
        &self.chunking
    }

    fn cache(&self) -> Option<&dyn TextCache> {
        Some(self)
    }

    fn history(&self) -> Option<&dyn History> {
        Some(self.history.as_deref()?)
    }
}

impl TextCache for StoredCorpus {
    fn settled(&self, url: &str) -> Option<Key> {
        self.settled.get(&Key::of(url)).copied()
    }

    fn has(&self, keys: &[Key], recipe: Option<Key>) -> Result<Vec<bool>, CorpusError> {
        Ok(self.runtime.block_on(self.store.has_texts(keys, recipe))?)
    }

    fn texts(&self, keys: &[Key]) -> Result<Vec<Option<DocumentText>>, CorpusError> {
        Ok(self.runtime.block_on(self.store.texts(keys))?)
    }

    fn keep_texts(&self, texts: &[(Key, Digest, &DocumentText)]) -> Result<(), CorpusError> {
        if !self.is_read_only {
            self.runtime.block_on(self.store.keep_texts(texts))?;
        }
        Ok(())
    }

    fn chunks(&self, keys: &[Key], recipe: Key) -> Result<Vec<Option<Vec<Chunk>>>, CorpusError> {
        Ok(self.runtime.block_on(self.store.chunks(keys, recipe))?)
    }

    fn keep_chunks(&self, chunks: &[(Key, &[Chunk])], recipe: Key) -> Result<(), CorpusError> {
        if !self.is_read_only {
            self.runtime.block_on(self.store.keep_chunks(chunks, recipe))?;
        }
        Ok(())
    }

    fn scans(&self) -> Option<&dyn ScanCache> {
        Some(self)
    }
}

impl ScanCache for StoredCorpus {
    fn recognitions(&self, pictures: &[Digest], language: &str) -> Result<Recognitions, CorpusError> {
        Ok(self.runtime.block_on(self.store.recognitions(pictures, language))?)
    }

    fn keep_recognitions(&self, body: Digest, language: &str, read: &Recognitions) -> Result<(), CorpusError> {
        if !self.is_read_only {
            self.runtime.block_on(self.store.keep_recognitions(body, language, read))?;
        }
        Ok(())
    }

    fn delegate(&self, document: &Document, language: &str, scans: &[&Scan]) -> Result<bool, CorpusError> {
        let task = |scan: &&Scan| {
            let content_type = document.content_type.clone();
            let payload =
                ScanTask { body: document.body, content_type, scan: (*scan).clone(), language: language.to_owned() };
            (format!("{} {language}", scan.picture), payload)
        };
        if self.delegates_scans {
            self.runtime.block_on(self.store.queue_scans(self.run, &Vec::from_iter(scans.iter().map(task))))?;
        }
        Ok(self.delegates_scans)
    }
}
