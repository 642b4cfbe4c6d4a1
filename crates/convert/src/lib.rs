//! The text of a document, whatever its type, and its chunks. Nothing here knows a database or a folder.
//!
//! [`extract_text`] is the way in, and a [`Chunker`] cuts what it gives.
//! A program that converts calls [`serve_conversions`] first thing in `main`.

mod chunk;
mod converter;
mod html;
mod isolation;
mod markdown;
mod notebook;
mod office;
mod pdf;
mod plain;
mod text;

pub use chunk::{Chunk, Chunker, TokenizerError};
pub use converter::converter;
pub use html::{SelectorError, validate_selector};
pub use isolation::{ConverterPool, ProcessError, extract_text, serve_conversions};
pub use plain::to_utf8;
pub use text::{Anchor, Conversion, ConverterFailure, Input, Selectors, Text, Unconvertible};
