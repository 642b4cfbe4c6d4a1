//! PDF to Markdown.
//!
//! A PDF says only where each glyph stands. [`read`] collects them as words, and OCR gives those that are
//! [`recognized`] in scans. [`margins`] drops what repeats on every page,
//! [`layout`] finds the tables and the [`order`], and [`mod@write`] makes [`paragraphs`] and [`headings`].

mod columns;
mod file;
mod grid;
mod headings;
mod hyphens;
mod layout;
mod line;
mod margins;
mod order;
mod page;
mod paragraphs;
mod read;
mod recognized;
mod rows;
mod setting;
mod table;
#[cfg(test)]
mod tests;
mod write;

use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use crate::ocr::{Recognition, Recognitions, Scan};
use crate::text::{Conversion, Text, Unconvertible};
use file::Bookmark;
use headings::Headings;
use hyphens::Vocabulary;
use page::Page;
use paragraphs::Body;
use read::Printed;

/// Raise it when the output changes, as it may with a new hayro.
pub(crate) const VERSION: &str = "pdf 4";

/// In points, for a file that has only scans.
const SCANNED_BODY_SIZE: f32 = 10.0;

pub(crate) fn convert(bytes: &[u8], recognitions: &Recognitions) -> Conversion {
    let pdf = open(bytes)?;
    let Printed { pages, scans, has_glyphs } = read::read(&pdf, bytes);
    if pages.is_empty() && scans.is_empty() {
        let unreadable = Unconvertible::BadPdf("its fonts do not say which characters they show".to_owned());
        return Err(if has_glyphs { unreadable } else { Unconvertible::Blank });
    }
    let text = compose(pages, scans, recognitions, &file::outline(&pdf));
    Ok(Text { title: file::title(&pdf).unwrap_or(text.title), metadata: file::metadata(&pdf), ..text })
}

/// For a picture file, whose pages are laid out as those of a PDF are.
pub(crate) fn convert_scans(scans: Vec<Scan>, recognitions: &Recognitions) -> Text {
    compose(Vec::new(), scans, recognitions, &[])
}

/// A page as a picture file, for OCR.
pub(crate) fn picture(bytes: &[u8], page: u32) -> Result<Vec<u8>, Unconvertible> {
    read::paint(&open(bytes)?, page)
}

fn open(bytes: &[u8]) -> Result<Pdf, Unconvertible> {
    let reason = |error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => "it needs a password",
        LoadPdfError::Decryption(_) => "its encryption is of an unknown kind",
        LoadPdfError::Invalid => "it is damaged or cut short",
    };
    Pdf::new(bytes.to_vec()).map_err(|error| Unconvertible::BadPdf(reason(error).to_owned()))
}

fn compose(typed: Vec<Page>, scans: Vec<Scan>, recognitions: &Recognitions, outline: &[Bookmark]) -> Text {
    // A stamp on a scan says nothing of the size of the body.
    let unscanned = typed.iter().filter(|page| scans.binary_search_by_key(&page.number, |scan| scan.page).is_err());
    let typed_size =
        line::typical(unscanned.flat_map(|page| &page.words).filter(|_| !scans.is_empty()), |word| word.size);
    let body_size = if typed_size > 0.0 { typed_size } else { SCANNED_BODY_SIZE };
    let recognized = scans.iter().filter_map(|scan| match recognitions.get(&scan.picture)? {
        Recognition::Words(table) => Some(recognized::page(table, scan.page, body_size)),
        Recognition::Refused(_) => None,
    });
    let mut pages: Vec<Page> = recognized.filter(|page| !page.words.is_empty()).chain(typed).collect();
    pages.sort_by_key(|page| page.number);

    let words = pages.iter().flat_map(|page| &page.words);
    let body = Body::of(words.clone());
    let vocabulary = Vocabulary::of(words);
    margins::clear_margins(&mut pages, body.style.size);
    let mut parts = Vec::new();
    for page in pages {
        let number = page.number;
        parts.extend(layout::parts(page, &body).into_iter().map(|part| (number, part)));
    }
    let (markdown, anchors) = write::write(&parts, &body, &vocabulary, Headings::new(&body, outline));
    let title = crate::markdown::headings(&markdown).next().unwrap_or_default();
    Text { title, markdown, anchors, scans, ..Text::default() }
}
