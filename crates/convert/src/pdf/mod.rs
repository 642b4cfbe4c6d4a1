//! PDF to Markdown.
//!
//! A PDF says only where each glyph stands. [`read`] collects them as [`words`], [`margins`] drops what repeats on
//! every page, [`layout`] finds the tables and the order, and [`mod@write`] makes [`paragraphs`] and [`headings`].

mod canvas;
mod columns;
mod file;
mod fonts;
mod grid;
mod headings;
mod hyphens;
mod layout;
mod line;
mod margins;
mod page;
mod paragraphs;
mod read;
mod table;
#[cfg(test)]
mod tests;
mod words;
mod write;

use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use crate::text::{Conversion, Text, Unconvertible};
use headings::Headings;
use hyphens::Vocabulary;
use paragraphs::Body;
use read::Printed;

/// Raise it when the output changes, as it may with a new hayro.
pub(crate) const VERSION: &str = "pdf 3";

pub(crate) fn convert(bytes: &[u8]) -> Conversion {
    let unreadable = |reason: &str| Unconvertible::BadPdf(reason.into());
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => unreadable("it needs a password"),
        LoadPdfError::Decryption(_) => unreadable("its encryption is of an unknown kind"),
        LoadPdfError::Invalid => unreadable("it is damaged or cut short"),
    })?;
    let Printed { mut pages, scanned, has_glyphs } = read::read(&pdf);
    match (pages.is_empty(), has_glyphs, !scanned.is_empty()) {
        (false, ..) => {}
        (true, true, false) => return Err(unreadable("its fonts do not say which characters they show")),
        (true, _, true) => return Err(Unconvertible::Scanned),
        (true, false, false) => return Err(Unconvertible::Blank),
    }

    let words = pages.iter().flat_map(|page| &page.words);
    let (body, vocabulary) = (Body::of(words.clone()), Vocabulary::of(words));
    margins::clear_margins(&mut pages, body.style.size);
    let mut parts = Vec::new();
    for page in pages {
        let number = page.number;
        parts.extend(layout::parts(page).into_iter().map(|part| (number, part)));
    }
    let (markdown, anchors) = write::write(&parts, &body, &vocabulary, Headings::new(&body, &file::outline(&pdf)));
    let title = file::title(&pdf).or_else(|| crate::markdown::headings(&markdown).next()).unwrap_or_default();
    let mut metadata = file::metadata(&pdf);
    if !scanned.is_empty() {
        metadata.insert("scanned_pages".to_owned(), scanned.iter().map(u32::to_string).collect::<Vec<_>>().join(", "));
    }
    Ok(Text { title, markdown, anchors, metadata, is_plain: false })
}
