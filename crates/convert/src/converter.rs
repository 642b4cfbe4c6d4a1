//! Which converter reads which type.

use std::panic;

use pgtrawl_model::{Media, decode, extension_of, sniff_content_type};

use crate::text::{Conversion, ConverterFailure, Input, Unconvertible};
use crate::{html, notebook, office, pdf, plain};

/// Names the converter of a type and its version. Kept texts and files are made anew when it changes.
pub fn converter(content_type: &str) -> &'static str {
    match Media::of(content_type) {
        Media::Html => html::VERSION,
        Media::Pdf => pdf::VERSION,
        Media::Office => office::VERSION,
        Media::Notebook => notebook::VERSION,
        Media::Text | Media::Json | Media::Xml => plain::VERSION,
        Media::Asset | Media::Unknown => "none",
    }
}

/// Whether a type is parsed, and not merely decoded or refused.
pub(crate) fn is_parsed(content_type: &str) -> bool {
    matches!(Media::of(content_type), Media::Html | Media::Pdf | Media::Office | Media::Notebook)
}

/// Converts on this thread, which contains a panic and nothing worse.
pub(crate) fn convert(input: Input) -> Conversion {
    panic::catch_unwind(|| dispatch(input)).unwrap_or(Err(ConverterFailure::Crashed.into()))
}

fn dispatch(input: Input) -> Conversion {
    let Input { url, content_type, body, .. } = input;
    let text = match Media::of(content_type) {
        Media::Html => html::convert(&decode(body, content_type), url, input.selectors)?,
        Media::Pdf => pdf::convert(body)?,
        Media::Office if office::is_office_file(body) => office::convert(body, extension_of(content_type, url))?,
        // Servers call a CSV file or an HTML table a spreadsheet, so that it opens in one.
        Media::Office => {
            let content_type = &sniff_content_type("application/octet-stream", "", body);
            return dispatch(Input { content_type, ..input });
        }
        Media::Notebook => notebook::convert(&decode(body, content_type))?,
        Media::Text | Media::Json | Media::Xml => return Ok(plain::convert(input)),
        Media::Asset | Media::Unknown => return Err(Unconvertible::OtherType),
    };
    if text.markdown.trim().is_empty() { Err(Unconvertible::Blank) } else { Ok(text) }
}
