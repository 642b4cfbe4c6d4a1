//! A call's pages with their texts, and the URLs that robots.txt kept from it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use pgtrawl_export::texts_of;
use pgtrawl_finalizer::{Replay, StoredCorpus};
use pgtrawl_model::{Document, DocumentText, Seed};
use pgtrawl_reference::Visited;
use pgtrawl_sources::{Entry, Exclusion, Note, RunContext};
use pgtrawl_store::{PageFormat, RunNo, Store, StoreError};
use tokio::task::spawn_blocking;

use crate::error::PipelineError;
use crate::tasks::blocking::on_own_thread;

#[derive(Debug)]
pub struct CallPage {
    pub document: Document,
    pub text: DocumentText,
    /// Empty unless a format needs it.
    pub body: Vec<u8>,
}

pub async fn call_pages(
    store: &Store,
    run: RunNo,
    seeds: Arc<[Seed]>,
    documents: Vec<Document>,
    formats: &[PageFormat],
) -> Result<Vec<CallPage>, PipelineError> {
    let needs_bodies = formats.iter().any(|format| *format != PageFormat::Markdown);
    let ids: Vec<_> = documents.iter().map(|document| document.body).collect();
    let mut bodies = if needs_bodies { store.bodies(&ids).await? } else { Vec::new() }.into_iter();
    let corpus = StoredCorpus::unsettled(store, run, seeds, Arc::default());
    let read = move || {
        let texts = texts_of(&corpus, &Vec::from_iter(&documents))?;
        let page = |(document, text)| {
            let body = bodies.next().map(|body| body.unpack()).transpose().map_err(StoreError::from)?;
            Ok(CallPage { document, text, body: body.unwrap_or_default() })
        };
        documents.into_iter().zip(texts.into_iter().map(|keyed| keyed.text)).map(page).collect()
    };
    spawn_blocking(read).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// Each of a batch's URLs that gave a page, in order, with that page. Several may have been redirected to one.
pub async fn batch_results(store: &Store, run: RunNo) -> Result<Vec<(String, Document)>, StoreError> {
    let own = store.clone();
    let landings = on_own_thread(move || async move { trace_landings(&own, run).await }).await?;
    let documents = store.documents(run, "", landings.len()).await?;
    let by_url: HashMap<&String, &Document> = documents.iter().map(|document| (&document.url, document)).collect();
    Ok(landings.into_iter().filter_map(|(asked, url)| Some((asked, (*by_url.get(&url)?).clone()))).collect())
}

/// The URL of each seed's document. The store knows only one seed for a document, so the run is replayed.
async fn trace_landings(store: &Store, run: RunNo) -> Result<BTreeMap<String, String>, StoreError> {
    let seeds = store.seeds(run).await?;
    let run = store.run(run).await?;
    let context = RunContext::new(run.config.rules.clone());
    let mut landings = BTreeMap::new();
    let mut onlooker = |Visited { seed, step, .. }: Visited<'_>| {
        landings.extend(step.documents.first().map(|document| (seed.name.clone(), document.url.clone())));
    };
    Replay::of(store, &run).await?.walk(&seeds, context, &mut onlooker).await?;
    Ok(landings)
}

pub async fn blocked_by_robots(store: &Store, run: RunNo) -> Result<BTreeSet<String>, StoreError> {
    let store = store.clone();
    on_own_thread(move || async move { trace_blocked(&store, run).await }).await
}

/// A walk tells why only of URLs that it was asked about. So each replay finds those that the next must trace: first
/// the ones that gave no document, and then where they redirect to.
async fn trace_blocked(store: &Store, run: RunNo) -> Result<BTreeSet<String>, StoreError> {
    let seeds = store.seeds(run).await?;
    let run = store.run(run).await?;
    let context = RunContext::new(run.config.rules.clone());
    let mut traced = HashSet::new();
    let mut blocked = BTreeSet::new();
    loop {
        let known = traced.len();
        let context = context.clone().tracing(traced.clone());
        let mut onlooker = |Visited { seed, entry, step, .. }: Visited<'_>| {
            if step.documents.is_empty() {
                traced.insert(if *entry == Entry::SEED { seed.name.clone() } else { entry.url().to_owned() });
            }
            for (url, note) in &step.notes {
                match note {
                    Note::RedirectsTo(next) => traced.insert(next.to_string()),
                    Note::Excluded(Exclusion::Robots) => blocked.insert(url.clone()),
                    _ => continue,
                };
            }
        };
        Replay::of(store, &run).await?.walk(&seeds, context, &mut onlooker).await?;
        if traced.len() == known {
            return Ok(blocked);
        }
    }
}
