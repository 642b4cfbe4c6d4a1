//! Works out what changed between two runs, down to whether the text did.

use pgtrawl_export::text_digests;
use pgtrawl_model::Change;
use pgtrawl_store::{ChangeCounts, RunNo, Store, StoreError};
use tokio::task::block_in_place;

use crate::FinalizeError;
use crate::stored_corpus::StoredCorpus;

const PAGE: usize = 500;

/// Notes how `run` differs from `base`. What is noted already is not done again.
pub async fn between(store: &Store, run: RunNo, base: Option<RunNo>) -> Result<ChangeCounts, FinalizeError> {
    let counts = store.note_changes(run, base).await?;
    let Some(base) = base.filter(|_| counts.changed > 0) else { return Ok(counts) };
    let texts = TextComparison::open(store, run, base).await?;
    let mut after = String::new();
    loop {
        let urls = store.uncompared_changes(run, base, &after, PAGE).await?;
        // Once the base is pruned, the rest stay uncompared, and count as changed in their text.
        let Some((last, differs)) = urls.last().zip(texts.differ(&urls).await?) else { return Ok(counts) };
        after.clone_from(last);
        store.note_text_changes(run, base, &Vec::from_iter(urls.iter().map(String::as_str).zip(differs))).await?;
    }
}

/// The same for a replica, on which nothing can be noted. They are sorted by URL.
pub(crate) async fn in_memory(store: &Store, run: RunNo, base: RunNo) -> Result<Vec<Change>, FinalizeError> {
    let texts = TextComparison::open(store, run, base).await?;
    let mut changes = store.unnoted_changes(run, base).await?;
    let mut uncompared: Vec<&mut Change> =
        changes.iter_mut().filter_map(|(change, is_uncompared)| is_uncompared.then_some(change)).collect();
    for page in uncompared.chunks_mut(PAGE) {
        let urls: Vec<String> = page.iter().map(|change| change.url.clone()).collect();
        let differs = texts.differ(&urls).await?.unwrap_or_default();
        page.iter_mut().zip(differs).for_each(|(change, differs)| change.text_changed = differs);
    }
    Ok(changes.into_iter().map(|(change, _)| change).collect())
}

struct TextComparison<'a> {
    store: &'a Store,
    earlier: (RunNo, StoredCorpus),
    later: (RunNo, StoredCorpus),
}

impl<'a> TextComparison<'a> {
    async fn open(store: &'a Store, run: RunNo, base: RunNo) -> Result<Self, StoreError> {
        let (earlier, later) = tokio::try_join!(StoredCorpus::open(store, base), StoredCorpus::open(store, run))?;
        Ok(Self { store, earlier: (base, earlier), later: (run, later) })
    }

    /// For each of these sorted URLs, whether its text differs. None if a run has been pruned.
    async fn differ(&self, urls: &[String]) -> Result<Option<Vec<bool>>, FinalizeError> {
        let mut digests = Vec::new();
        for (run, corpus) in [&self.earlier, &self.later] {
            let documents = self.store.documents_at(*run, urls).await?;
            if documents.len() != urls.len() {
                return Ok(None);
            }
            digests.push(block_in_place(|| text_digests(corpus, &documents))?);
        }
        Ok(Some(digests[0].iter().zip(&digests[1]).map(|(earlier, later)| earlier != later).collect()))
    }
}
