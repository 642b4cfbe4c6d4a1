//! What each source gave the published corpus, and what of that an index would be better off without.

mod near_copies;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use pgtrawl_model::{Labels, Seed};
use pgtrawl_store::{LeftOutUrl, ListedDocument, Store};
use serde::Serialize;
use tokio::task::block_in_place;
use uuid::Uuid;

pub use near_copies::NearCopies;

use crate::corpus::published_run;
use crate::error::PipelineError;
use crate::humanize::{count, size};

const PAGE: u16 = 5000;
const LARGEST: usize = 5;
const EXAMPLES: usize = 5;
/// A document outweighs its source if it has this share of all, and this many times the median's size.
const OUTWEIGHING_PERCENT: u64 = 10;
const OUTWEIGHING_FACTOR: u64 = 30;

#[derive(Debug, Serialize)]
pub struct Report {
    pub corpus: String,
    pub run_id: Uuid,
    /// Those with most documents first.
    pub sources: Vec<SourceReport>,
}

/// What comes of the documents' text is None or empty where the corpus keeps none.
#[derive(Debug, Serialize)]
pub struct SourceReport {
    /// Its line.
    pub seed: String,
    pub labels: Labels,
    pub documents: u64,
    pub chunks: Option<u64>,
    pub bytes: u64,
    pub text_bytes: Option<u64>,
    pub largest: Vec<ListedDocument>,
    pub without_text: Sample,
    /// By cause.
    pub left_out: BTreeMap<String, Sample>,
    /// How many documents declare each.
    pub languages: BTreeMap<String, u64>,
    pub near_copies: Vec<NearCopies>,
    /// The URLs of those among the largest that outweigh the rest.
    pub outweighing: Vec<String>,
    /// The source's own globs, then those that would leave out its near-copies and what outweighs it. Empty if it has
    /// neither.
    pub exclude: Vec<String>,
}

/// How many URLs there are of a kind, and the first few.
#[derive(Debug, Default, Serialize)]
pub struct Sample {
    pub count: u64,
    pub examples: Vec<String>,
}

impl Sample {
    fn add(&mut self, url: &str) {
        self.count += 1;
        if self.examples.len() < EXAMPLES {
            self.examples.push(url.to_owned());
        }
    }
}

impl Report {
    pub async fn of(store: &Store, corpus: &str) -> Result<Self, PipelineError> {
        let run = published_run(store, corpus).await?;
        let mut documents = Vec::<ListedDocument>::new();
        loop {
            let after = documents.last().map_or("", |last| &last.url);
            let page = store.list_documents(corpus, None, &Labels::new(), after, PAGE).await?;
            if page.is_empty() {
                break;
            }
            documents.extend(page);
        }
        let seeds = store.document_seeds(run.no).await?;
        let left_out = store.left_out_urls(corpus).await?;
        Ok(Self {
            corpus: run.corpus,
            run_id: run.id,
            sources: block_in_place(|| sources(&seeds, &documents, &left_out)),
        })
    }
}

fn sources(seeds: &[Seed], documents: &[ListedDocument], left_out: &[LeftOutUrl]) -> Vec<SourceReport> {
    let mut own_documents = HashMap::<&str, Vec<&ListedDocument>>::new();
    for document in documents {
        own_documents.entry(&document.seed).or_default().push(document);
    }
    let mut own_left_out = HashMap::<&str, BTreeMap<String, Sample>>::new();
    for LeftOutUrl { url, cause, seed } in left_out {
        if let Some(seed) = seed {
            own_left_out.entry(seed).or_default().entry(cause.clone()).or_default().add(url);
        }
    }
    let source = |seed: &Seed| {
        let documents = own_documents.remove(seed.name.as_str()).unwrap_or_default();
        SourceReport::new(seed, documents, own_left_out.remove(seed.name.as_str()).unwrap_or_default())
    };
    let mut sources: Vec<SourceReport> = seeds.iter().map(source).collect();
    sources.sort_by_key(|source| Reverse(source.documents));
    sources
}

impl SourceReport {
    fn new(seed: &Seed, mut documents: Vec<&ListedDocument>, left_out: BTreeMap<String, Sample>) -> Self {
        let mut without_text = Sample::default();
        let mut languages = BTreeMap::<String, u64>::new();
        for document in &documents {
            if document.text_bytes == Some(0) {
                without_text.add(&document.url);
            }
            if let Some(language) = &document.language {
                *languages.entry(language.to_lowercase()).or_default() += 1;
            }
        }
        let (near_copies, originals) = near_copies::find(&seed.name, &documents);
        // A source's own URL cannot be excluded.
        let outweighing: Vec<String> = outweighing(originals).filter(|url| *url != seed.name).collect();
        let copies = near_copies.iter().flat_map(|group| group.exclude.iter().cloned());
        let mut exclude: Vec<String> = copies.chain(outweighing.iter().map(|url| literal(url))).collect();
        if !exclude.is_empty() {
            exclude.splice(..0, seed.exclude.iter().cloned());
        }
        documents.sort_by_key(|document| Reverse(weight(document)));
        let total =
            |part: fn(&ListedDocument) -> Option<u64>| documents.iter().filter_map(|it| part(it)).reduce(|a, b| a + b);
        Self {
            seed: seed.name.clone(),
            labels: seed.text.labels.clone(),
            documents: documents.len() as u64,
            chunks: total(|document| document.chunks),
            bytes: documents.iter().map(|document| document.bytes).sum(),
            text_bytes: total(|document| document.text_bytes),
            largest: documents.iter().take(LARGEST).map(|document| (*document).clone()).collect(),
            without_text,
            left_out,
            languages,
            near_copies,
            outweighing,
            exclude,
        }
    }

    /// Such as "120 documents, 940 chunks, 1.2 MiB of text".
    pub fn totals(&self) -> String {
        let amount = amount(self.chunks, self.text_bytes, self.bytes);
        format!("{}, {amount}", count(self.documents, "document"))
    }

    /// Such as "en 100, de 20".
    pub fn language_counts(&self) -> String {
        let mut counts: Vec<(&str, u64)> = self.languages.iter().map(|(name, count)| (name.as_str(), *count)).collect();
        counts.sort_by_key(|(_, count)| Reverse(*count));
        let undeclared = self.documents - self.languages.values().sum::<u64>();
        counts.extend((undeclared > 0).then_some(("not declared", undeclared)));
        counts.iter().map(|(name, count)| format!("{name} {count}")).collect::<Vec<_>>().join(", ")
    }

    /// One of the largest, such as "12 chunks, 14.0 KiB of text, 31% of all".
    pub fn share_of(&self, document: &ListedDocument) -> String {
        let amount = amount(document.chunks, document.text_bytes, document.bytes);
        if !self.outweighing.contains(&document.url) {
            return amount;
        }
        format!("{amount}, {}% of all", 100 * weight(document) / self.text_bytes.unwrap_or(self.bytes).max(1))
    }

    /// The lines of `pgtrawl.toml` that set [`Self::exclude`].
    pub fn settings(&self) -> Vec<String> {
        // JSON's strings are TOML's too.
        let quoted = |text: &String| serde_json::json!(text).to_string();
        let globs: Vec<String> = self.exclude.iter().map(quoted).collect();
        vec![format!("[sources.{}]", quoted(&self.seed)), format!("exclude = [{}]", globs.join(", "))]
    }
}

fn amount(chunks: Option<u64>, text_bytes: Option<u64>, bytes: u64) -> String {
    let size = text_bytes.map_or_else(|| size(bytes), |bytes| format!("{} of text", size(bytes)));
    chunks.map(|chunks| format!("{}, ", count(chunks, "chunk"))).unwrap_or_default() + &size
}

/// What a document costs an index.
fn weight(document: &ListedDocument) -> u64 {
    if document.chunks == Some(0) { 0 } else { document.text_bytes.unwrap_or(document.bytes) }
}

/// Such documents are mostly change logs, dumps of data, or a whole manual once more on one page.
fn outweighing(mut documents: Vec<&ListedDocument>) -> impl Iterator<Item = String> {
    documents.sort_by_key(|document| Reverse(weight(document)));
    let total: u64 = documents.iter().map(|document| weight(document)).sum();
    let median = documents.get(documents.len() / 2).map_or(0, |document| weight(document));
    let least = (total * OUTWEIGHING_PERCENT / 100).max(median * OUTWEIGHING_FACTOR);
    // The size of a PDF's file says little of how much text it has.
    let outweighs =
        move |document: &&ListedDocument| document.text_bytes.is_some() && median > 0 && weight(document) > least;
    documents.into_iter().take(LARGEST).filter(outweighs).map(|document| document.url.clone())
}

/// The glob that matches just this text.
fn literal(text: &str) -> String {
    text.chars().flat_map(|c| "\\*?[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
