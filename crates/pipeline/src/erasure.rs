//! Works out all that goes with a document that is to be erased.

use std::collections::BTreeSet;

use pgtrawl_model::{Media, SourceKind, WebUrl};
use pgtrawl_sources::{Entry, PageHeaders, read_page, redact};
use pgtrawl_store::{ErasedVersion, NewErasure, Store};

use crate::error::PipelineError;
use crate::inspect::url_argument::UrlArgument;
use crate::run::partial::{pages, replay};

/// An erasure that is ready, with what it will remove.
pub struct ErasurePlan {
    pub erasure: NewErasure,
    /// Each corpus with a URL that it has or had. Calls of the API are not among them.
    pub documents: BTreeSet<(String, String)>,
}

/// For the document at `typed`, or with that alias, in every corpus. None if it is erased already.
pub async fn plan_erasure(store: &Store, typed: &str) -> Result<Option<ErasurePlan>, PipelineError> {
    let erased = store.erasures().await?;
    for url in spellings(typed) {
        let versions = store.erasure_scope(&url).await?;
        if !versions.is_empty() {
            return plan(store, url, versions).await.map(Some);
        } else if erased.has_url(&url) {
            return Ok(None);
        }
    }
    Err(PipelineError::NothingToErase(redact(typed).to_string()))
}

pub async fn undo_erasure(store: &Store, typed: &str) -> Result<(), PipelineError> {
    for url in spellings(typed) {
        if store.undo_erasure(&url).await? {
            return Ok(());
        }
    }
    Err(PipelineError::NotErased(redact(typed).to_string()))
}

fn spellings(typed: &str) -> Vec<String> {
    let UrlArgument { text, page } = UrlArgument::new(typed);
    [text].into_iter().chain(page.map(|page| page.to_string())).collect()
}

async fn plan(store: &Store, url: String, versions: Vec<ErasedVersion>) -> Result<ErasurePlan, PipelineError> {
    let mut erasure = NewErasure { url, ..NewErasure::default() };
    let mut documents = BTreeSet::new();
    let mut made_by_calls = BTreeSet::new();
    for version in versions {
        let urls = version.aliases.iter().chain([&version.url]);
        if !version.is_call {
            documents.extend(urls.clone().map(|url| (version.corpus.clone(), url.clone())));
        }
        if version.is_named {
            erasure.urls.extend(urls.cloned());
        }
        if version.is_judged && erasure.bodies.insert(version.body.sha256) {
            erasure.texts.extend(texts_of(store, &version).await?);
        }
        let is_served = matches!(
            version.source,
            SourceKind::Web | SourceKind::Rendered | SourceKind::Sso | SourceKind::Dir | SourceKind::Git
        );
        made_by_calls.extend((!is_served).then(|| version.corpus.clone()));
        erasure.corpora.insert(version.corpus);
    }
    for corpus in made_by_calls {
        erasure.urls.extend(own_requests(store, &corpus, &erasure.urls).await?);
    }
    Ok(ErasurePlan { erasure, documents })
}

/// The hashes by which a web page's text is known again. An empty text is nobody's.
async fn texts_of(store: &Store, version: &ErasedVersion) -> Result<Vec<u64>, PipelineError> {
    let page = WebUrl::parse("http://erased.invalid/").ok().filter(|_| Media::of(&version.content_type) == Media::Html);
    let Some(page) = page else { return Ok(Vec::new()) };
    let reading =
        read_page(&page, &version.content_type, &store.body(version.body).await?, &PageHeaders::default()).reading;
    Ok(if reading.chars > 0 { vec![reading.text, reading.own_text] } else { Vec::new() })
}

/// The calls whose answers gave only these documents, and so hold their text too.
async fn own_requests(store: &Store, corpus: &str, urls: &BTreeSet<String>) -> Result<Vec<String>, PipelineError> {
    let Some(run) = store.published_run(corpus).await? else { return Ok(Vec::new()) };
    let mut own = BTreeSet::new();
    let mut shared = BTreeSet::new();
    replay(store, &run, &store.seeds(run.no).await?, &run.config.rules, |visited| {
        let documents = &visited.step.documents;
        let is_own = *visited.entry != Entry::SEED
            && !documents.is_empty()
            && documents.iter().all(|document| urls.contains(&document.url));
        let requests = if is_own { &mut own } else { &mut shared };
        requests.extend(pages(visited).map(|(request, _)| request.url.clone()));
    })
    .await?;
    Ok(own.difference(&shared).cloned().collect())
}
