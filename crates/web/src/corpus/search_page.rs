//! A corpus's page: a search box, and under it the hits, a source's documents, or the report on all sources.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use pgtrawl_model::printable;
use pgtrawl_pipeline::humanize::size;
use pgtrawl_pipeline::reader::{MAX_QUERY_CHARACTERS, Reader, passage, place};
use pgtrawl_pipeline::report::{Report, Sample, SourceReport};
use pgtrawl_pipeline::status::freshness;
use pgtrawl_store::Hit;

use super::markdown::outside_link;
use super::parameters::Parameters;
use super::{Library, Shared, address, api_error, as_page, escaped};
use crate::error::ApiError;
use crate::findings::crawled;
use crate::page::frame;
use crate::snapshots::Recent;

const HITS: u16 = 10;
const MAX_HITS: u16 = 100;
const DOCUMENTS: u16 = 200;
const SOURCES: usize = 50;

pub(super) async fn show(State(library): Shared, Path(name): Path<String>, parameters: Parameters) -> Response {
    as_page(page(&library, &name, &parameters).await)
}

async fn page(library: &Library, name: &str, parameters: &Parameters) -> Result<Markup, ApiError> {
    let reader = parameters.reader(&library.store, name)?;
    let corpus = reader.corpus();
    let content = match (parameters.get("q"), parameters.get("source")) {
        (Some(query), _) => hits(&reader, query, parameters).await?,
        (None, Some(source)) => documents(&reader, source, parameters).await?,
        // The report tells of every document.
        (None, None) if reader.has_labels() => html! {},
        (None, None) => sources(&*report(library, corpus).await?, parameters)?,
    };
    let corpora = library.store.corpus_activity().await.map_err(api_error)?;
    let labels = html! { @for label in parameters.all("label") { input type="hidden" name="label" value=(label); } };
    let body = html! {
        section {
            h2 { a href=(parameters.corpus_address(corpus)) { (corpus) } }
            @for activity in corpora.iter().filter(|activity| activity.corpus == corpus) {
                p.note {
                    "Published " (freshness::last_published(activity)) " · "
                    @match &activity.schedule {
                        Some(schedule) => { "Runs " (schedule.description) "; the next run is " (freshness::next_run(schedule)) },
                        None => "No schedule",
                    }
                }
                @for problem in freshness::problems(activity) { p.bad { (printable(&problem)) } }
            }
            form role="search" action=(address(corpus)) {
                input type="search" name="q" value=[parameters.get("q").map(printable)] maxlength=(MAX_QUERY_CHARACTERS)
                    aria-label="Words to search for" placeholder="A question, or some words";
                (labels)
                button { "Search" }
            }
        }
        (content)
        section {
            h3 { "Why is a page in, or out?" }
            form action={ (address(corpus)) "/document" } {
                input name="url" required aria-label="A page's URL" placeholder="https://";
                (labels)
                button { "Look it up" }
            }
        }
    };
    Ok(frame(corpus, None, html! {}, body))
}

async fn hits(reader: &Reader, query: &str, parameters: &Parameters) -> Result<Markup, ApiError> {
    let limit = parameters.number("limit", 1..=MAX_HITS, HITS)?;
    let hits = reader.search(query, limit, true).await.map_err(api_error)?;
    let entry = |hit: &Hit| {
        let chunk = &hit.chunk;
        html! {
            li {
                a.title href={ (parameters.document_address(reader.corpus(), &chunk.url)) "&chunk=" (chunk.position) "#chunks" } { (crawled(&place(hit))) }
                code { (outside_link(&chunk.link)) }
                p { @for span in passage(&chunk.text, &hit.words) { @if span.is_marked { mark { (span.text) } } @else { (span.text) } } }
            }
        }
    };
    Ok(html! {
        section {
            @if hits.is_empty() { p { "No document " @if reader.has_labels() { "with these labels " } "has any of these words. The commonest, such as “the”, are not searched for." } }
            ol.hits { @for hit in &hits { (entry(hit)) } }
            @if hits.len() == usize::from(limit) && limit < MAX_HITS { a href=(parameters.with("limit", MAX_HITS.min(3 * limit))) { "More" } }
        }
    })
}

async fn documents(reader: &Reader, source: &str, parameters: &Parameters) -> Result<Markup, ApiError> {
    let seed = reader.source_named(source).await.map_err(api_error)?;
    let after = parameters.get("after").unwrap_or_default();
    let (documents, next) = reader.list(Some(&seed), after, DOCUMENTS).await.map_err(api_error)?;
    Ok(html! {
        section {
            h3.name { (crawled(&seed)) }
            table {
                tr { th { "Document" } th.number { "Chunks" } th.number.wide { "Size" } }
                @for document in &documents {
                    tr {
                        td.name { @if let Some(title) = &document.title { (crawled(title)) } (link(parameters, reader.corpus(), &document.url)) }
                        td.number { @if let Some(chunks) = document.chunks { (chunks) } }
                        td.number.wide { (size(document.bytes)) }
                    }
                }
            }
            @if let Some(after) = next { a href=(parameters.with("after", after)) { "More" } }
        }
    })
}

async fn report(library: &Library, corpus: &str) -> Result<Arc<Report>, ApiError> {
    let mut last = library.report.lock().await;
    if let Some(recent) = last.as_ref().filter(|recent| recent.is_fresh() && recent.value.corpus == corpus) {
        return Ok(Arc::clone(&recent.value));
    }
    let began = Instant::now();
    let report = Report::of(&library.store, corpus).await.map_err(api_error)?;
    Ok(Arc::clone(&last.insert(Recent::new(report, began)).value))
}

fn sources(report: &Report, parameters: &Parameters) -> Result<Markup, ApiError> {
    let offset = parameters.number("offset", 0..=report.sources.len(), 0)?;
    Ok(html! {
        @for each in report.sources.iter().skip(offset).take(SOURCES) { (source(parameters, &report.corpus, each)) }
        @if report.sources.len() > offset + SOURCES { a href=(parameters.with("offset", offset + SOURCES)) { "More sources" } }
    })
}

fn source(parameters: &Parameters, corpus: &str, source: &SourceReport) -> Markup {
    let sample = |heading: &str, Sample { count, examples }: &Sample| {
        html! { @if *count > 0 { dt { (heading) } dd { (count) @for url in examples { (link(parameters, corpus, url)) } } } }
    };
    html! {
        section {
            h3.name {
                a href={ (address(corpus)) "?source=" (escaped(&source.seed)) } { (crawled(&source.seed)) }
                @for (name, value) in &source.labels { " " span.badge { (crawled(name)) "=" (crawled(value)) } }
            }
            p.note { (source.totals()) }
            dl.facts.stacks {
                @if !source.languages.is_empty() { dt { "Languages" } dd { (crawled(&source.language_counts())) } }
                @if !source.largest.is_empty() {
                    dt { "Largest" }
                    dd { @for document in &source.largest { .pair { (link(parameters, corpus, &document.url)) span.note { (source.share_of(document)) } } } }
                }
                (sample("Without text", &source.without_text))
                @for (cause, urls) in &source.left_out { (sample(&format!("Left out as {cause}"), urls)) }
                @for group in &source.near_copies { dt { "Near-copies" } dd { (crawled(&group.describe())) } }
                @if !source.exclude.is_empty() {
                    dt { "To do without them" } dd { pre { @for line in source.settings() { (printable(&line)) "\n" } } }
                }
            }
        }
    }
}

fn link(parameters: &Parameters, corpus: &str, url: &str) -> Markup {
    html! { code { a href=(parameters.document_address(corpus, url)) { (crawled(url)) } } }
}
