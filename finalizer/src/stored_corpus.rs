//! One run in the database, as the exporter's threads read it.

use pgtrawl_export::{Corpus, CorpusError, TextKey};
use pgtrawl_model::{BodyRef, Change, Document, PackedBody};
use pgtrawl_store::{RunNo, Store};
use tokio::runtime::Handle;

pub(crate) struct StoredCorpus<'a> {
    store: &'a Store,
    run: RunNo,
    /// What its changes are against.
    base: Option<RunNo>,
    runtime: Handle,
}

impl<'a> StoredCorpus<'a> {
    pub(crate) fn new(store: &'a Store, run: RunNo, base: Option<RunNo>) -> Self {
        Self { store, run, base, runtime: Handle::current() }
    }
}

impl Corpus for StoredCorpus<'_> {
    fn documents(&self, after: &str, limit: usize) -> Result<Vec<Document>, CorpusError> {
        Ok(self.runtime.block_on(self.store.documents(self.run, after, limit))?)
    }

    fn changes(&self, after: &str, limit: usize) -> Result<Vec<Change>, CorpusError> {
        Ok(self.runtime.block_on(self.store.changes(self.run, self.base, after, limit))?)
    }

    fn bodies(&self, ids: &[BodyRef]) -> Result<Vec<PackedBody>, CorpusError> {
        Ok(self.runtime.block_on(self.store.bodies(ids))?)
    }

    fn texts(&self, keys: &[TextKey]) -> Result<Vec<Option<PackedBody>>, CorpusError> {
        let keys: Vec<_> = keys.iter().map(|key| (key.body, key.variant)).collect();
        Ok(self.runtime.block_on(self.store.texts(&keys))?)
    }

    fn keep_texts(&self, texts: &[(TextKey, PackedBody)]) -> Result<(), CorpusError> {
        let texts: Vec<_> = texts.iter().map(|(key, text)| ((key.body, key.variant), text)).collect();
        Ok(self.runtime.block_on(self.store.keep_texts(&texts))?)
    }
}
