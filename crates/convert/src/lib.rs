//! The text of a document, whatever its type, and its chunks. Nothing here knows a database or a folder.
//!
//! [`extract_text`] is the way in, and a [`Chunker`] cuts what it gives. A text lists its [`Scan`]s; [`recognize`] reads
//! each, and [`extract_text_with`] puts their words in place.
//! A program that converts calls [`serve_conversions`] first thing in `main`.

mod chunk;
mod converter;
mod html;
mod isolation;
mod mail;
mod markdown;
mod notebook;
mod ocr;
mod office;
mod pdf;
mod plain;
mod redaction;
mod table;
mod text;

pub use chunk::{Chunk, Chunker, TokenizerError};
pub use converter::converter;
pub use html::{SelectorError, validate_selector};
pub use isolation::{ConverterPool, ProcessError, extract_text, extract_text_with, recognize, serve_conversions};
pub use ocr::{Recognition, Recognitions, Scan, TesseractError, check_tesseract};
pub use plain::{as_written, to_utf8};
pub use text::{Anchor, Conversion, ConverterFailure, Input, Selectors, Text, Unconvertible};
