//! From a [`Text`] to the chunks that an index embeds.
//!
//! Headings divide a text into [`sections`], and a section that has too many [`tokens`] is [`cut`] further.

mod cut;
mod sections;
mod span;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::HashMap;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pgtrawl_model::Digest;
use serde::{Deserialize, Serialize};

use crate::markdown::blocks;
use crate::text::{Anchor, Text};
use sections::{Section, sections};
use tokens::TokenCounter;
pub use tokens::TokenizerError;

/// What would end a link in Markdown or in a sentence.
const FRAGMENT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'#').add(b'%');
/// Hexadecimal digits, as many as a UUID has.
const ID_LENGTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    /// Stays while the URL, the headings and the text do, and its ordinal among chunks that share all three.
    pub id: String,
    /// From 0.
    pub position: u32,
    pub text: String,
    pub tokens: u32,
    /// Outermost first.
    pub headings: Vec<String>,
    /// The URL, with the section's anchor or the page on which the chunk starts.
    pub link: String,
}

/// Cuts texts to one bound. Reading a tokenizer takes a while, so make one and share it.
#[derive(Debug)]
pub struct Chunker {
    max_tokens: usize,
    counter: TokenCounter,
}

impl Chunker {
    /// Raise it when the output changes.
    pub const VERSION: &str = "chunks 1";
    pub const DEFAULT_TOKENS: u32 = 512;
    /// A lower bound counts as this one, since it would leave no room beside a reopened fence.
    pub const MIN_TOKENS: u32 = 16;

    /// `tokenizer` is a model's `tokenizer.json`. Without one, tokens are estimated.
    pub fn new(max_tokens: u32, tokenizer: Option<&[u8]>) -> Result<Self, TokenizerError> {
        let counter = tokenizer.map_or(Ok(TokenCounter::Estimate), TokenCounter::from_json)?;
        Ok(Self { max_tokens: max_tokens.max(Self::MIN_TOKENS) as usize, counter })
    }

    /// A pure function of its arguments. Only a model's tokenizer can fail.
    pub fn chunks(&self, text: &Text, url: &str) -> Result<Vec<Chunk>, TokenizerError> {
        let blocks = if text.is_plain { Vec::new() } else { blocks(&text.markdown) };
        let pages: Vec<(usize, u32)> = text.anchors.iter().filter_map(page_start).collect();
        let mut ordinals = HashMap::<Digest, u32>::new();
        let mut chunks = Vec::new();
        for Section { headings, fragment, spans } in sections(text, &blocks) {
            for piece in cut::cut(&text.markdown, &spans, &self.counter, self.max_tokens)? {
                let content = Digest::of(format!("{url}\0{}\0{}", headings.join("\n"), piece.text).as_bytes());
                let ordinal = ordinals.entry(content).and_modify(|ordinal| *ordinal += 1).or_default();
                let mut id = Digest::of(format!("{content}{ordinal}").as_bytes()).to_string();
                id.truncate(ID_LENGTH);
                let page = pages[..pages.partition_point(|(offset, _)| *offset <= piece.start)].last();
                chunks.push(Chunk {
                    id,
                    position: chunks.len() as u32,
                    text: piece.text,
                    tokens: piece.tokens as u32,
                    headings: headings.clone(),
                    link: link(url, page.map(|(_, number)| format!("page={number}")).as_deref().or(fragment)),
                });
            }
        }
        Ok(chunks)
    }
}

fn page_start(anchor: &Anchor) -> Option<(usize, u32)> {
    match *anchor {
        Anchor::Page { number, offset } => Some((offset, number)),
        Anchor::Heading { .. } => None,
    }
}

fn link(url: &str, fragment: Option<&str>) -> String {
    match fragment {
        Some(fragment) if !url.contains('#') => format!("{url}#{}", utf8_percent_encode(fragment, FRAGMENT)),
        _ => url.to_owned(),
    }
}
