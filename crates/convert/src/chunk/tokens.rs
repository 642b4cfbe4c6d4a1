//! How many tokens a text has.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use tokenizers::{ModelWrapper, NormalizerWrapper, PreTokenizerWrapper, Tokenizer};

use crate::text::reason;

/// Common words are one token and rare ones several; this is about their mean in technical English.
const LETTERS_PER_TOKEN: usize = 6;
const SPACES_PER_TOKEN: usize = 8;
/// Most models add one token before a text and one after it.
const SPECIAL_TOKENS: usize = 2;
const MAX_REMEMBERED_WORDS: usize = 200_000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenizerError {
    #[error("it is no tokenizer.json ({0}); use the file of that name from the model's repository")]
    Unreadable(String),
    #[error("the tokenizer cannot encode this text: {0}")]
    Encoding(String),
}

#[derive(Debug)]
pub(super) enum TokenCounter {
    Estimate,
    Model(Box<Tokenizer>),
    Bert(Box<WordCounter>),
}

/// BERT and its many descendants encode each word alone, so a word's count can be remembered. That is many times faster.
#[derive(Debug)]
pub(super) struct WordCounter {
    tokenizer: Tokenizer,
    /// Such as `[SEP]`, which are one token in spite of their punctuation.
    added: Vec<String>,
    counts: Mutex<HashMap<String, usize>>,
}

impl TokenCounter {
    /// A text that is longer for its bound does not fit, and need not be counted. Prose has about 5.
    pub(super) const MAX_BYTES_PER_TOKEN: usize = 8;

    pub(super) fn from_json(json: &[u8]) -> Result<Self, TokenizerError> {
        let unreadable = |error| TokenizerError::Unreadable(reason(error));
        let mut tokenizer =
            Tokenizer::from_bytes(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json)).map_err(unreadable)?;
        // Many files ask for both, which would give every text the same count.
        tokenizer.with_padding(None).with_truncation(None).map_err(unreadable)?;
        let is_bert = matches!(tokenizer.get_normalizer(), None | Some(NormalizerWrapper::BertNormalizer(_)))
            && matches!(tokenizer.get_pre_tokenizer(), Some(PreTokenizerWrapper::BertPreTokenizer(_)))
            && matches!(tokenizer.get_model(), ModelWrapper::WordPiece(_));
        let added: Vec<_> = tokenizer.get_added_tokens_decoder().into_values().collect();
        if !is_bert || added.iter().any(|token| token.normalized) {
            return Ok(Self::Model(Box::new(tokenizer)));
        }
        let added = added.into_iter().map(|token| token.content).collect();
        Ok(Self::Bert(Box::new(WordCounter { tokenizer, added, counts: Mutex::default() })))
    }

    /// With the tokens that the model puts around a text. `None` if there are more than `limit`.
    pub(super) fn count_up_to(&self, text: &str, limit: usize) -> Result<Option<usize>, TokenizerError> {
        let count = match self {
            Self::Estimate => estimate(text),
            Self::Model(tokenizer) => encoded_length(tokenizer, text, true)?,
            Self::Bert(counter) => counter.count(text)?,
        };
        Ok((count <= limit).then_some(count))
    }
}

impl WordCounter {
    fn count(&self, text: &str) -> Result<usize, TokenizerError> {
        if self.added.iter().any(|token| text.contains(token)) {
            return encoded_length(&self.tokenizer, text, true);
        }
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        if counts.len() > MAX_REMEMBERED_WORDS {
            counts.clear();
        }
        let mut total =
            encoded_length(&self.tokenizer, "", true)? + text.bytes().filter(u8::is_ascii_punctuation).count();
        let words = text.split(|c: char| c.is_ascii_punctuation() || matches!(c, ' ' | '\t' | '\n' | '\r'));
        for word in words.filter(|word| !word.is_empty()) {
            total += match counts.get(word) {
                Some(count) => *count,
                None => *counts.entry(word.into()).or_insert(encoded_length(&self.tokenizer, word, false)?),
            };
        }
        Ok(total)
    }
}

fn encoded_length(tokenizer: &Tokenizer, text: &str, with_special_tokens: bool) -> Result<usize, TokenizerError> {
    let encoding = tokenizer.encode_fast(text, with_special_tokens);
    encoding.map(|encoding| encoding.len()).map_err(|error| TokenizerError::Encoding(reason(error)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letter,
    Digit,
    Space,
    /// A letter of another alphabet.
    Foreign,
    /// Punctuation, or a character of Chinese, Japanese or Korean.
    Single,
}

fn estimate(text: &str) -> usize {
    let mut tokens = SPECIAL_TOKENS;
    let mut class_before = Class::Single;
    let mut run = 0;
    for c in text.chars() {
        let (class, per_token) = match c {
            'a'..='z' | 'A'..='Z' => (Class::Letter, LETTERS_PER_TOKEN),
            '0'..='9' => (Class::Digit, 2),
            ' ' | '\t' | '\n' | '\r' => (Class::Space, SPACES_PER_TOKEN),
            '\u{c0}'..'\u{2000}' => (Class::Foreign, 2),
            _ => (Class::Single, 1),
        };
        run = if class == class_before && run + 1 < per_token { run + 1 } else { 0 };
        // One space goes with the next word.
        tokens += usize::from(run == usize::from(class == Class::Space));
        class_before = class;
    }
    tokens
}
