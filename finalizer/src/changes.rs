//! Works out what changed between two runs, down to whether the text did.

use pgtrawl_export::text_digests;
use pgtrawl_store::{ChangeCounts, RunNo, Store};
use tokio::task::block_in_place;

use crate::FinalizeError;
use crate::stored_corpus::StoredCorpus;

const PAGE: usize = 500;

/// Notes how `run` differs from `base`. What is noted already is not done again.
pub async fn between(store: &Store, run: RunNo, base: Option<RunNo>) -> Result<ChangeCounts, FinalizeError> {
    let counts = store.note_changes(run, base).await?;
    let Some(base) = base.filter(|_| counts.changed > 0) else { return Ok(counts) };
    let (before, now) = tokio::try_join!(StoredCorpus::open(store, base), StoredCorpus::open(store, run))?;
    let mut after = String::new();
    loop {
        let urls = store.uncompared_changes(run, base, &after, PAGE).await?;
        let (earlier, later) = tokio::try_join!(store.documents_at(base, &urls), store.documents_at(run, &urls))?;
        // Once the base is pruned, the rest stay uncompared, and count as changed in their text.
        let Some(last) = later.last().filter(|_| earlier.len() == later.len()) else { return Ok(counts) };
        after.clone_from(&last.url);
        let (earlier, digests) = block_in_place(|| (text_digests(&before, &earlier), text_digests(&now, &later)));
        let differs = earlier?.into_iter().zip(digests?).map(|(before, now)| before != now);
        let verdicts: Vec<(&str, bool)> = later.iter().map(|document| document.url.as_str()).zip(differs).collect();
        store.note_text_changes(run, base, &verdicts).await?;
    }
}
