//! Pages that are only pictures. Each is named by a hash, so that tesseract reads it once, on any worker.

mod tesseract;
mod tiff;

use std::collections::BTreeMap;

use pgtrawl_model::Digest;
use serde::{Deserialize, Serialize};

use crate::text::{Input, Unconvertible, reason};
use crate::{mail, pdf};
pub use tesseract::{TesseractError, check_tesseract};

/// A1 at 300 dpi has 70 million.
pub(crate) const MAX_PIXELS: u64 = 80_000_000;

/// A page that only OCR can read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scan {
    /// The same wherever the same page is found.
    pub picture: Digest,
    /// From 1.
    pub page: u32,
    /// In a mail, the attachments that lead to this page, the outermost first.
    pub attachments: Vec<usize>,
}

/// What came of reading a [`Scan`], and would come again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recognition {
    /// Tesseract's table of words and their boxes.
    Words(String),
    /// Why it cannot be read.
    Refused(String),
}

/// By [`Scan::picture`].
pub type Recognitions = BTreeMap<Digest, Recognition>;

/// The pages of a TIFF, PNG or JPEG file.
pub(crate) fn scans_of_file(file: &[u8]) -> Result<Vec<Scan>, Unconvertible> {
    let pixels = match tiff::pixels_of_pages(file) {
        Some(pages) => pages,
        None => {
            let size = imagesize::blob_size(file).map_err(|error| Unconvertible::Malformed(reason(error)))?;
            vec![size.width as u64 * size.height as u64]
        }
    };
    if pixels.iter().any(|pixels| *pixels > MAX_PIXELS) {
        return Err(Unconvertible::HugePicture);
    }
    let whole = Digest::of(file);
    let scan = |page| Scan { picture: Digest::of(format!("{whole} {page}").as_bytes()), page, attachments: Vec::new() };
    Ok((1..=pixels.len() as u32).map(scan).collect())
}

/// Tesseract's table of words for one page of a document.
pub(crate) fn read(input: Input, scan: &Scan, language: &str) -> Result<String, Unconvertible> {
    let mut attachment: Option<mail::Attachment> = None;
    for index in &scan.attachments {
        attachment = Some(mail::attachment(attachment.as_ref().map_or(input.body, |outer| &outer.body), *index)?);
    }
    let file = attachment.as_ref().map_or(input.body, |attachment| &attachment.body);
    let content_type = attachment.as_ref().map_or(input.content_type, |attachment| &attachment.content_type);
    if !pgtrawl_model::is_picture(content_type) {
        return tesseract::read(&pdf::picture(file, scan.page)?, 1, language);
    }
    // Tesseract takes anything that is no picture for a list of files and URLs to open.
    scans_of_file(file)?;
    tesseract::read(file, scan.page, language)
}
