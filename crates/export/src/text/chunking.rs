//! A chunker, with the name under which its chunks are kept.

use pgtrawl_convert::{Chunker, TokenizerError};
use pgtrawl_model::{Digest, Key};

#[derive(Debug)]
pub struct Chunking {
    /// A hash of all that shapes the chunks of a text.
    pub recipe: Key,
    pub(crate) chunker: Chunker,
}

impl Chunking {
    /// `tokenizer` is a model's `tokenizer.json`.
    pub fn new(max_tokens: u32, tokenizer: Option<&[u8]>) -> Result<Self, TokenizerError> {
        let counter = tokenizer.map_or(String::new(), |file| Digest::of(file).to_string());
        let recipe = Key::of(&format!("{}\n{max_tokens}\n{counter}", Chunker::VERSION));
        Ok(Self { recipe, chunker: Chunker::new(max_tokens, tokenizer)? })
    }
}

impl Default for Chunking {
    fn default() -> Self {
        Self::new(Chunker::DEFAULT_TOKENS, None).expect("only a tokenizer can be unreadable")
    }
}
