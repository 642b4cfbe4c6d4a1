//! The text of a document, whatever its type.

mod cache;
mod html;
mod pdf;

use std::borrow::Cow;

use pgtrawl_model::{Document, Media, decode};
use serde::{Deserialize, Serialize};

pub use cache::text_digests;
pub(crate) use cache::texts_of;
pub use pdf::serve_pdf_extraction;

use crate::ExportError;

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
    /// No converter reads its type.
    #[error("there is no converter for its type")]
    OtherType,
    /// It holds only images or scripts, or nothing.
    #[error("it holds no text")]
    Blank,
    /// Its Markdown would be out of all proportion.
    #[error("its text would be too large")]
    Oversized,
    /// The PDF reader gave up.
    #[error("the PDF cannot be read: {0}")]
    BadPdf(String),
}

pub(crate) type Conversion = Result<Text, Unconvertible>;

/// Names the converter of a type. Raise a number when its output changes, and kept texts and files are made anew.
pub(crate) fn converter(content_type: &str) -> &'static str {
    match Media::of(content_type) {
        Media::Html => "html 1",
        Media::Pdf if pdf::is_available() => "pdf 1",
        Media::Text | Media::Json | Media::Xml => "text 1",
        Media::Pdf | Media::Office | Media::Asset | Media::Unknown => "none",
    }
}

/// Converts one body. The inner error is the document's fault, the outer one this machine's.
pub fn extract_text(url: &str, content_type: &str, body: &[u8]) -> Result<Result<Text, Unconvertible>, ExportError> {
    let unless_blank = |text: Text| if text.markdown.trim().is_empty() { Err(Unconvertible::Blank) } else { Ok(text) };
    Ok(match Media::of(content_type) {
        Media::Html => html::convert(&decode(body, content_type), url).and_then(unless_blank),
        Media::Pdf => pdf::convert(body).map_err(ExportError::PdfProcess)?.and_then(unless_blank),
        Media::Text | Media::Json | Media::Xml => {
            Ok(Text { title: String::new(), markdown: to_utf8(body, content_type).into_owned() })
        }
        Media::Office | Media::Asset | Media::Unknown => Err(Unconvertible::OtherType),
    })
}

/// The title that the source gave a document, or else its own.
pub(crate) fn title_of<'a>(document: &'a Document, text: &'a Text) -> &'a str {
    document.metadata.get("title").unwrap_or(&text.title)
}

/// Decodes a body, and corrects an XML declaration that would then be wrong.
pub(crate) fn to_utf8<'a>(body: &'a [u8], content_type: &str) -> Cow<'a, str> {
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
