//! The text of a document, whatever its type. Nothing here knows a database or a folder.
//!
//! A program that wants text from PDFs calls [`serve_pdf_extraction`] first thing in `main`.

mod html;
mod pdf;

use std::borrow::Cow;

use pgtrawl_model::{Media, decode};
use serde::{Deserialize, Serialize};

pub use pdf::serve_pdf_extraction;

/// What a document says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    /// Empty if it states none.
    pub title: String,
    /// Markdown for HTML and PDF; other text as it is.
    pub markdown: String,
}

/// Why a document gives no [`Text`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Unconvertible {
    #[error("there is no converter for its type")]
    OtherType,
    #[error("it holds no text")]
    Blank,
    #[error("its text would be too large")]
    Oversized,
    #[error("the PDF cannot be read: {0}")]
    BadPdf(String),
}

/// The process that reads a PDF could not be run.
#[derive(Debug, thiserror::Error)]
#[error("cannot run a process to read a PDF: {0}; check the limits on memory and processes, then export again")]
pub struct ProcessError(std::io::Error);

pub type Conversion = Result<Text, Unconvertible>;

/// Names the converter of a type. Raise a number when its output changes, and kept texts and files are made anew.
pub fn converter(content_type: &str) -> &'static str {
    match Media::of(content_type) {
        Media::Html => "html 1",
        Media::Pdf if pdf::is_available() => "pdf 1",
        Media::Text | Media::Json | Media::Xml => "text 1",
        Media::Pdf | Media::Office | Media::Asset | Media::Unknown => "none",
    }
}

/// Converts one body. The inner error is the document's fault, the outer one this machine's.
pub fn extract_text(url: &str, content_type: &str, body: &[u8]) -> Result<Conversion, ProcessError> {
    let unless_blank = |text: Text| if text.markdown.trim().is_empty() { Err(Unconvertible::Blank) } else { Ok(text) };
    Ok(match Media::of(content_type) {
        Media::Html => html::convert(&decode(body, content_type), url).and_then(unless_blank),
        Media::Pdf => pdf::convert(body).map_err(ProcessError)?.and_then(unless_blank),
        Media::Text | Media::Json | Media::Xml => {
            Ok(Text { title: String::new(), markdown: to_utf8(body, content_type).into_owned() })
        }
        Media::Office | Media::Asset | Media::Unknown => Err(Unconvertible::OtherType),
    })
}

/// Decodes a body, and corrects an XML declaration that would then be wrong.
pub fn to_utf8<'a>(body: &'a [u8], content_type: &str) -> Cow<'a, str> {
    let text = decode(body, content_type);
    if let Cow::Owned(recoded) = &text
        && recoded.starts_with("<?xml ")
        && let Some((declaration, rest)) = recoded.split_once("?>")
        && let Some((version, _)) = declaration.split_once("encoding")
    {
        return format!("{version}encoding=\"UTF-8\"?>{rest}").into();
    }
    text
}
