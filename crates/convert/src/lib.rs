//! The text of a document, whatever its type. Nothing here knows a database or a folder.
//!
//! [`extract_text`] is the way in. A program that calls it calls [`serve_conversions`] first thing in `main`.

mod converter;
mod html;
mod isolation;
mod pdf;
mod text;

pub use converter::{converter, to_utf8};
pub use html::{SelectorError, validate_selector};
pub use isolation::{ConverterPool, ProcessError, extract_text, serve_conversions};
pub use text::{Anchor, Conversion, ConverterFailure, Input, Selectors, Text, Unconvertible};
