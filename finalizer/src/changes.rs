//! Works out what changed between two runs, down to whether the text did.

use pgtrawl_export::text_digests;
use pgtrawl_model::Document;
use pgtrawl_store::{ChangeCounts, RunNo, Store};
use tokio::task::block_in_place;

use crate::FinalizeError;
use crate::stored_corpus::StoredCorpus;

const PAGE: usize = 500;

/// Notes how `run` differs from `base`. What is noted already is not done again.
pub(crate) async fn between(store: &Store, run: RunNo, base: Option<RunNo>) -> Result<ChangeCounts, FinalizeError> {
    let counts = store.note_changes(run, base).await?;
    let Some(base) = base.filter(|_| counts.changed > 0) else { return Ok(counts) };
    let (corpus, mut after) = (StoredCorpus::new(store, run, Some(base)), String::new());
    loop {
        let (earlier, later): (Vec<Document>, Vec<Document>) =
            store.uncompared_changes(run, base, &after, PAGE).await?.into_iter().unzip();
        let Some(last) = later.last() else { return Ok(counts) };
        after.clone_from(&last.url);
        let (before, now) = block_in_place(|| (text_digests(&corpus, &earlier), text_digests(&corpus, &later)));
        let differs = before?.into_iter().zip(now?).map(|(before, now)| before != now);
        let verdicts: Vec<(&str, bool)> = later.iter().map(|document| document.url.as_str()).zip(differs).collect();
        store.note_text_changes(run, base, &verdicts).await?;
    }
}
