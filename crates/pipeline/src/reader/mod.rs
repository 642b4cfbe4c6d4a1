//! Asks a published corpus: for the shell, HTTP, agents and the browser alike. Nothing here writes.

mod passage;

use std::ops::RangeInclusive;

use pgtrawl_model::{Labels, printable};
use pgtrawl_sources::{parse_line, redact};
use pgtrawl_store::{Hit, ListedDocument, Store};

pub use passage::{Span, passage, place};

use crate::corpus::published_run;
use crate::error::PipelineError;
use crate::inspect::documents::{Shown, find_document, with_text};
use crate::inspect::url_argument::UrlArgument;

pub const MAX_QUERY_CHARACTERS: usize = 1000;
/// Of one search.
pub const MAX_HITS: u16 = 1000;
/// Of one page of a listing.
pub const MAX_LISTED: u16 = 1000;
const MAX_NAMED_SOURCES: usize = 10;

/// The documents of a corpus that have all of some labels. Of the others it tells nothing, not even that they exist.
#[derive(Clone)]
pub struct Reader {
    store: Store,
    corpus: String,
    /// None once two values were asked of one label, which no document has.
    labels: Option<Labels>,
}

impl Reader {
    pub fn new(store: &Store, corpus: &str) -> Self {
        Self { store: store.clone(), corpus: printable(corpus), labels: Some(Labels::new()) }
    }

    /// Only those of its documents that have these labels too. Nothing widens a reader again.
    pub fn with_labels(mut self, labels: impl IntoIterator<Item = (String, String)>) -> Self {
        for (name, value) in labels {
            // Postgres stores no NUL, so no document has such a label.
            let is_storable = !name.contains('\0') && !value.contains('\0');
            let earlier = self.labels.as_mut().and_then(|labels| labels.insert(name, value.clone()));
            if !is_storable || earlier.is_some_and(|earlier| earlier != value) {
                self.labels = None;
            }
        }
        self
    }

    pub fn corpus(&self) -> &str {
        &self.corpus
    }

    /// The best chunks first. `with_words` is for a caller that shows a [`passage`] of each.
    pub async fn search(&self, query: &str, limit: u16, with_words: bool) -> Result<Vec<Hit>, PipelineError> {
        if query.chars().nth(MAX_QUERY_CHARACTERS).is_some() {
            let advice = format!("the query has over {MAX_QUERY_CHARACTERS} characters; ask a shorter one");
            return Err(PipelineError::BadQuestion(advice));
        }
        check_limit(limit, 1..=MAX_HITS)?;
        published_run(&self.store, &self.corpus).await?;
        let Some(labels) = &self.labels else { return Ok(Vec::new()) };
        Ok(self.store.search(&self.corpus, &printable(query), labels, limit, with_words).await?)
    }

    /// A page of documents by URL, and what to give as `after` for the next one, if there is one.
    pub async fn list(
        &self,
        seed: Option<&str>,
        after: &str,
        limit: u16,
    ) -> Result<(Vec<ListedDocument>, Option<String>), PipelineError> {
        check_limit(limit, 1..=MAX_LISTED)?;
        published_run(&self.store, &self.corpus).await?;
        let Some(labels) = &self.labels else { return Ok((Vec::new(), None)) };
        let mut page = self.store.list_documents(&self.corpus, seed, labels, &printable(after), limit + 1).await?;
        let has_more = page.len() > limit.into();
        page.truncate(limit.into());
        let next = page.last().filter(|_| has_more).map(|last| last.url.clone());
        Ok((page, next))
    }

    /// The document at a URL, or at a chunk's link.
    pub async fn document(&self, url: &str) -> Result<Shown, PipelineError> {
        let run = published_run(&self.store, &self.corpus).await?;
        let url = printable(url);
        for spelling in [url.as_str()].into_iter().chain(url.split_once('#').map(|(page, _)| page)) {
            let found = find_document(&self.store, &run, &UrlArgument::new(spelling)).await?;
            if let Some(document) = found.filter(|document| self.may_read(&document.labels)) {
                return with_text(&self.store, &run, document).await;
            }
        }
        Err(PipelineError::NoDocument { corpus: self.corpus.clone(), url: redact(&url) })
    }

    /// The name of the source that a typed line means.
    pub async fn source_named(&self, typed: &str) -> Result<String, PipelineError> {
        let Self { store, corpus, .. } = self;
        let seeds = store.document_seeds(published_run(store, corpus).await?.no).await?;
        let normal = parse_line(typed).ok().flatten().map(|line| line.name);
        let spellings = [Some(typed), normal.as_deref()].map(|name| name.map(|name| name.trim_end_matches('/')));
        let meant = seeds.iter().find(|seed| seed.name == typed);
        let meant =
            meant.or_else(|| seeds.iter().find(|seed| spellings.contains(&Some(seed.name.trim_end_matches('/')))));
        match meant {
            Some(seed) => Ok(seed.name.clone()),
            // It then lists nothing, just as a source without these labels does.
            None if self.has_labels() => Ok(printable(typed)),
            None => {
                let names: Vec<&str> = seeds.iter().take(MAX_NAMED_SOURCES).map(|seed| seed.name.as_str()).collect();
                let more = if seeds.len() > names.len() { ", and others that `pgtrawl report` lists" } else { "" };
                Err(PipelineError::BadQuestion(format!(
                    "'{}' is no source of the corpus '{corpus}'; choose from {}{more}",
                    redact(typed),
                    names.join(", ")
                )))
            }
        }
    }

    /// Whether it sees only a part of the corpus.
    pub fn has_labels(&self) -> bool {
        self.labels.as_ref().is_none_or(|labels| !labels.is_empty())
    }

    fn may_read(&self, own: &Labels) -> bool {
        let has = |(name, value): (&String, &String)| own.get(name) == Some(value);
        self.labels.as_ref().is_some_and(|labels| labels.iter().all(has))
    }
}

/// Reads `NAME=VALUE`.
pub fn label(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    let pair = pair.ok_or("a label is a name and a value, such as access=public")?;
    Ok((pair.0.trim().to_owned(), pair.1.trim().to_owned()))
}

/// Up to `length` characters of a text from the character `offset` on, and the offset of what follows, if anything does.
/// A part ends with a paragraph, or else a line, if one ends in its second half.
pub fn part(text: &str, offset: usize, length: usize) -> (&str, Option<usize>) {
    let byte_of = |text: &str, character| text.char_indices().nth(character).map(|(at, _)| at);
    let rest = &text[byte_of(text, offset).unwrap_or(text.len())..];
    let Some(most) = byte_of(rest, length) else { return (rest, None) };
    let after = |mark: &str| rest[..most].rfind(mark).map(|at| at + mark.len()).filter(|end| *end > most / 2);
    let part = &rest[..after("\n\n").or_else(|| after("\n")).unwrap_or(most)];
    (part, Some(offset + part.chars().count()))
}

fn check_limit(limit: u16, allowed: RangeInclusive<u16>) -> Result<(), PipelineError> {
    let advice = || format!("the limit is {limit}; give one from {} to {}", allowed.start(), allowed.end());
    allowed.contains(&limit).then_some(()).ok_or_else(|| PipelineError::BadQuestion(advice()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_text_join_up_to_it_and_end_with_paragraphs() {
        let text = "Größe über\n\nzwei\nZeilen und ein sehr langes Ende";
        assert_eq!(part(text, 0, 18), ("Größe über\n\n", Some(12)));
        assert_eq!(part(text, 900, 18), ("", None));
        for length in 1..60 {
            let mut joined = String::new();
            let mut next = Some(0);
            while let Some(offset) = next {
                let (piece, after) = part(text, offset, length);
                assert!(piece.chars().count() <= length);
                joined += piece;
                next = after;
            }
            assert_eq!(joined, text);
        }
    }
}
