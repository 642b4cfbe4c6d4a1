//! A URL's page: what `why` says of it and, if it is a document, its text and its chunks.

use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use maud::{Markup, html};
use pgtrawl_pipeline::explain::{self, Explanation};
use pgtrawl_pipeline::humanize::{count, size};
use pgtrawl_pipeline::reader::part;
use pgtrawl_pipeline::{PipelineError, Shown, UrlArgument, published_run};

use super::markdown::{outside_link, preformatted, rendered};
use super::parameters::Parameters;
use super::{Library, Shared, api_error, as_page};
use crate::error::ApiError;
use crate::findings::crawled;
use crate::page::{frame, prose};

const PART_CHARACTERS: usize = 100_000;
const CHUNKS: u16 = 50;
/// A document's text should not wait long for its story. Where there is no text, the story is all.
const EXPLAINING_A_DOCUMENT: Duration = Duration::from_secs(3);
const EXPLAINING_AN_ABSENCE: Duration = Duration::from_secs(25);

pub(super) async fn show(State(library): Shared, Path(name): Path<String>, parameters: Parameters) -> Response {
    match page(&library, &name, &parameters).await {
        Ok((status, page)) => {
            let mut response = as_page(Ok(page));
            *response.status_mut() = status;
            response
        }
        Err(error) => as_page(Err(error)),
    }
}

async fn page(library: &Library, name: &str, parameters: &Parameters) -> Result<(StatusCode, Markup), ApiError> {
    let reader = parameters.reader(&library.store, name)?;
    let corpus = reader.corpus();
    let back = html! { a href=(parameters.corpus_address(corpus)) { "Search " (corpus) } };
    let shown = match reader.document(parameters.required("url")?).await {
        Ok(shown) => shown,
        // With a label, the story would tell of documents that lack it.
        Err(PipelineError::NoDocument { url, .. }) if !reader.has_labels() => {
            let story = story(library, corpus, &url, EXPLAINING_AN_ABSENCE).await?;
            let body = html! { section { h2 { "This is no document" } (story) } };
            return Ok((StatusCode::NOT_FOUND, frame("No document", None, back, body)));
        }
        Err(error) => return Err(api_error(error)),
    };
    let url = &shown.document.url;
    let title = crawled(shown.line["title"].as_str().filter(|title| !title.is_empty()).unwrap_or(url));
    let chunks = chunks(library, corpus, url, parameters).await?;
    let story =
        if reader.has_labels() { None } else { Some(story(library, corpus, url, EXPLAINING_A_DOCUMENT).await?) };
    let body = html! {
        section {
            h2.name { (title) }
            code { (outside_link(url)) }
            p.note {
                (crawled(&shown.document.content_type)) " · " (size(shown.document.body.bytes))
                @for (name, value) in &shown.document.labels {
                    " " span.badge { (crawled(name)) "=" (crawled(value)) }
                }
                " · " a href="#chunks" { "Chunks" }
            }
            @if let Some(story) = story { details { summary { "Why it is in the corpus" } (story) } }
        }
        (text(&shown, parameters)?)
        (chunks)
    };
    Ok((StatusCode::OK, frame(&title, None, back, body)))
}

fn text(shown: &Shown, parameters: &Parameters) -> Result<Markup, ApiError> {
    let offset = parameters.number("offset", 0..=u32::MAX, 0)?;
    Ok(html! {
        section {
            @match &shown.markdown {
                Ok(markdown) => {
                    @let (text, next) = part(markdown, offset as usize, PART_CHARACTERS);
                    article { (rendered(text)) }
                    @if let Some(next) = next { a href=(parameters.with("offset", next)) { "Read on" } }
                },
                Err(reason) => p { "It has no text: " (crawled(reason)) },
            }
        }
    })
}

async fn chunks(library: &Library, corpus: &str, url: &str, parameters: &Parameters) -> Result<Markup, ApiError> {
    let first = parameters.number("chunk", 0..=u32::MAX, 0)?;
    let chunks = library.store.published_chunks(corpus, url, first, CHUNKS + 1).await.map_err(api_error)?;
    let from = |position: u32| parameters.with("chunk", position) + "#chunks";
    Ok(html! {
        section #chunks {
            h3 { "Chunks" }
            @if first > 0 { a href=(from(first.saturating_sub(CHUNKS.into()))) { "Earlier chunks" } }
            @else if chunks.is_empty() { p.note { "It has none." } }
            @for chunk in chunks.iter().take(CHUNKS.into()) {
                details open[chunk.position == first] {
                    summary { (chunk.position) ". " (crawled(&chunk.headings.join(" › "))) " " span.note { (count(chunk.tokens.into(), "token")) } }
                    code { (outside_link(&chunk.link)) }
                    (preformatted(&chunk.text))
                }
            }
            @if let Some(next) = chunks.get(usize::from(CHUNKS)) { a href=(from(next.position)) { "Later chunks" } }
        }
    })
}

async fn story(library: &Library, corpus: &str, url: &str, patience: Duration) -> Result<Markup, ApiError> {
    let explaining = async {
        let _turn = library.explaining.lock().await;
        let run = published_run(&library.store, corpus).await?;
        let UrlArgument { text, page } = UrlArgument::new(url);
        Ok::<_, PipelineError>(Explanation::of(&library.store, &run, &text, page.ok()).await?)
    };
    Ok(match tokio::time::timeout(patience, explaining).await {
        Ok(explanation) => preformatted(&explain::lines(&explanation.map_err(api_error)?).join("\n")),
        Err(_) => html! { p { (prose("Working that out takes too long for a page. `pgtrawl why URL` tells it.")) } },
    })
}
