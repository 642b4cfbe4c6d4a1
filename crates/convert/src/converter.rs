//! Which converter reads which type.

use std::borrow::Cow;
use std::panic;

use pgtrawl_model::{Media, decode};

use crate::text::{Conversion, ConverterFailure, Input, Text, Unconvertible};
use crate::{html, pdf};

/// Names the converter of a type and its version. Kept texts and files are made anew when it changes.
pub fn converter(content_type: &str) -> &'static str {
    match Media::of(content_type) {
        Media::Html => html::VERSION,
        Media::Pdf => pdf::VERSION,
        Media::Text | Media::Json | Media::Xml => "text 1",
        Media::Office | Media::Asset | Media::Unknown => "none",
    }
}

/// Whether a type is parsed, and not merely decoded or refused.
pub(crate) fn is_parsed(content_type: &str) -> bool {
    matches!(Media::of(content_type), Media::Html | Media::Pdf)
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
        Media::Text | Media::Json | Media::Xml => {
            return Ok(Text { markdown: to_utf8(body, content_type).into_owned(), ..Text::default() });
        }
        Media::Office | Media::Asset | Media::Unknown => return Err(Unconvertible::OtherType),
    };
    if text.markdown.trim().is_empty() { Err(Unconvertible::Blank) } else { Ok(text) }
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
