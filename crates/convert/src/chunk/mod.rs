//! From a [`Text`] to the chunks that an index embeds.
//!
//! Headings divide a text into [`sections`], and a section that has too many [`tokens`] is [`cut`] further.

mod cut;
mod index;
mod links;
mod sections;
mod span;
mod spoken;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::HashMap;

use pgtrawl_model::Digest;
use serde::{Deserialize, Serialize};

use crate::markdown::blocks;
use crate::text::Text;
use cut::Cutter;
use links::Places;
use sections::{Section, sections};
use spoken::Spoken;
use tokens::TokenCounter;
pub use tokens::TokenizerError;

/// Hexadecimal digits, as many as a UUID has.
const ID_LENGTH: usize = 32;
/// Each section repeats the title, its headings and the URL. A text in which that would take more is cut as plain text.
const MAX_REPEATED_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    /// Stays while the URL, the headings and the text do. Identical chunks of one document are numbered.
    pub id: String,
    /// From 0.
    pub position: u32,
    pub text: String,
    /// Of `embed_text`.
    pub tokens: u32,
    /// Outermost first.
    pub headings: Vec<String>,
    /// The URL, with the nearest anchor or the page on which the chunk starts.
    pub link: String,
    /// Its document's.
    pub title: String,
    /// The title and the headings, then the text without the targets of its links.
    pub embed_text: String,
    pub embed_sha256: Digest,
}

/// Cuts texts to one bound. Reading a tokenizer takes a while, so make one and share it.
#[derive(Debug)]
pub struct Chunker {
    max_tokens: usize,
    counter: TokenCounter,
}

impl Chunker {
    /// Raise it when the output changes.
    pub const VERSION: &str = "chunks 2";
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
        if text.may_be_index && index::is_index(&text.markdown) {
            return Ok(Vec::new());
        }
        let spoken = &Spoken::of(text);
        let places = &Places::of(&text.anchors);
        let blocks = if text.is_plain { Vec::new() } else { blocks(&text.markdown) };
        let mut divided = sections(text, &blocks, spoken);
        let repeated = |section: &Section| {
            let headings: usize = section.headings.iter().map(|heading| heading.len()).sum();
            headings + section.fragment.map_or(0, |(_, id)| id.len()) + text.title.len() + url.len()
        };
        if divided.iter().map(repeated).sum::<usize>() > MAX_REPEATED_BYTES {
            divided = sections(text, &[], spoken);
        }

        let mut ordinals = HashMap::<Digest, u32>::new();
        let mut chunks = Vec::new();
        for Section { headings, fragment, spans } in divided {
            let context = &self.context(&text.title, &headings)?;
            let Self { counter, max_tokens } = self;
            let cutter = Cutter { source: &text.markdown, spoken, places, counter, max_tokens: *max_tokens, context };
            for piece in cutter.cut(&spans)? {
                let content = Digest::of(format!("{url}\0{}\0{}", headings.join("\n"), piece.text).as_bytes());
                let ordinal = ordinals.entry(content).and_modify(|ordinal| *ordinal += 1).or_default();
                let mut id = Digest::of(format!("{content}{ordinal}").as_bytes()).to_string();
                id.truncate(ID_LENGTH);
                chunks.push(Chunk {
                    id,
                    position: chunks.len() as u32,
                    text: piece.text,
                    tokens: piece.tokens as u32,
                    headings: headings.iter().map(|heading| (*heading).to_owned()).collect(),
                    link: places.link(url, piece.start, fragment),
                    title: text.title.clone(),
                    embed_sha256: Digest::of(piece.embed_text.as_bytes()),
                    embed_text: piece.embed_text,
                });
            }
        }
        Ok(chunks)
    }

    /// What a section's chunks are about, in a third of the bound at most. The outer headings give way first.
    fn context(&self, title: &str, headings: &[&str]) -> Result<String, TokenizerError> {
        let repeats_title = headings.first().is_some_and(|first| title.contains(first));
        let mut parts: Vec<&str> = [title].into_iter().filter(|title| !title.is_empty()).collect();
        parts.extend(&headings[usize::from(repeats_title)..]);
        while !parts.is_empty() {
            let context = parts.join(" > ") + "\n\n";
            if self.counter.count_up_to(&context, self.max_tokens / 3)?.is_some() {
                return Ok(context);
            }
            if parts.len() > 2 {
                parts.remove(1);
            } else if let Some(longest) = parts.iter_mut().max_by_key(|part| part.len()) {
                *longest = &longest[..longest.floor_char_boundary(longest.len() * 3 / 4)];
            }
            parts.retain(|part| !part.is_empty());
        }
        Ok(String::new())
    }
}
