//! How many tokens a text has.

use tokenizers::Tokenizer;

use crate::text::reason;

/// Common words are one token and rare ones several; this is about their mean in technical English.
const LETTERS_PER_TOKEN: usize = 6;
const SPACES_PER_TOKEN: usize = 8;
/// Most models add one token before a text and one after it.
const SPECIAL_TOKENS: usize = 2;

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
        Ok(Self::Model(Box::new(tokenizer)))
    }

    /// With the tokens that the model puts around a text. `None` if there are more than `limit`.
    pub(super) fn count_up_to(&self, text: &str, limit: usize) -> Result<Option<usize>, TokenizerError> {
        let count = match self {
            Self::Estimate => estimate(text),
            Self::Model(tokenizer) => {
                tokenizer.encode_fast(text, true).map_err(|error| TokenizerError::Encoding(reason(error)))?.len()
            }
        };
        Ok((count <= limit).then_some(count))
    }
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
    let (mut tokens, mut class_before, mut run) = (SPECIAL_TOKENS, Class::Single, 0);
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
