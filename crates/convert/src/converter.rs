//! Which converter reads which type.

use pgtrawl_model::{Media, decode, extension_of, is_mime_message, is_picture, sniff_content_type};

use crate::ocr::Recognitions;
use crate::text::{Conversion, Input, Text, Unconvertible};
use crate::{html, mail, notebook, ocr, office, pdf, plain};

/// Names the converter of a type and its version. Kept texts and files are made anew when it changes.
pub fn converter(content_type: &str) -> &'static str {
    match Media::of(content_type) {
        Media::Html => html::VERSION,
        Media::Pdf => pdf::VERSION,
        Media::Office => office::VERSION,
        Media::Notebook => notebook::VERSION,
        Media::Mail => mail::VERSION,
        Media::Text | Media::Json | Media::Xml => plain::VERSION,
        _ if is_picture(content_type) => pdf::VERSION,
        Media::Asset | Media::Unknown => "none",
    }
}

/// Converts on this thread.
pub(crate) fn convert(input: Input, recognitions: &Recognitions) -> Conversion {
    let Input { url, content_type, body, .. } = input;
    let mut text = match Media::of(content_type) {
        Media::Html => html::convert(&decode(body, content_type), url, input.selectors)?,
        Media::Pdf => pdf::convert(body, recognitions)?,
        Media::Office if office::is_office_file(body) => office::convert(body, extension_of(content_type, url))?,
        Media::Office if is_mime_message(body) => mail::convert(input, recognitions)?,
        // Servers call a CSV file or an HTML table a spreadsheet, so that it opens in one.
        Media::Office => {
            let content_type = &sniff_content_type("application/octet-stream", input.path(), body);
            if Media::of(content_type) != Media::Office {
                return convert(Input { content_type, ..input }, recognitions);
            }
            // Only RTF is known by its first word, which may follow a byte order mark or an empty line.
            office::convert(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(body).trim_ascii_start(), "rtf")?
        }
        Media::Notebook => notebook::convert(&decode(body, content_type))?,
        Media::Mail => mail::convert(input, recognitions)?,
        Media::Text | Media::Json | Media::Xml => plain::convert(input)?,
        _ if is_picture(content_type) => pdf::convert_scans(ocr::scans_of_file(body)?, recognitions),
        Media::Asset | Media::Unknown => return Err(Unconvertible::OtherType),
    };
    text.title.truncate(text.title.floor_char_boundary(Text::MAX_TITLE_BYTES));
    let is_blank = text.markdown.trim().is_empty() && text.scans.is_empty() && !text.is_plain;
    if is_blank { Err(Unconvertible::Blank) } else { Ok(text) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Selectors;

    #[test]
    fn rtf_may_begin_with_a_byte_order_mark_or_an_empty_line() {
        for start in ["", "\u{feff}", "\r\n"] {
            let file = format!(r"{start}{{\rtf1 Pump}}");
            let selectors = &Selectors::default();
            let input =
                Input { url: "file:///a.rtf", content_type: "application/rtf", body: file.as_bytes(), selectors };
            assert_eq!(convert(input, &Recognitions::new()).unwrap().markdown.trim(), "Pump");
        }
    }
}
