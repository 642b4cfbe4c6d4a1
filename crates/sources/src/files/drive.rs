//! What a folder or a bucket gives beyond a repository's files: pictures of pages, and the members of ZIP files.

use pgtrawl_model::{Attempt, FailureKind, FetchError, OcrRules, Retry, is_picture, sniff_content_type};

use super::archive;
use super::choice::{check_name, content_type, suffix};
use super::skip::Skip;

/// [`check_name`] for a file of a drive.
pub fn check_drive_name(name: &str, bytes: u64) -> Result<(), Skip> {
    match check_name(name, bytes) {
        Err(Skip::Binary) if names_archive(name) || names_scan(name) || names_image(name) => Ok(()),
        verdict => verdict,
    }
}

/// Whether a source with these rules wants a file that may be a picture.
pub(crate) fn check_picture(name: &str, rules: &OcrRules) -> Result<(), Skip> {
    let is_unwanted = if names_image(name) { rules.is_off || !rules.images } else { rules.is_off && names_scan(name) };
    if is_unwanted { Err(Skip::Picture) } else { Ok(()) }
}

/// [`content_type`] for a file of a drive.
pub fn drive_content_type(path: &str, content: &[u8]) -> Result<String, Skip> {
    if !names_scan(path) && !names_image(path) {
        return content_type(path, content);
    }
    Some(sniff_content_type("application/octet-stream", path, content))
        .filter(|sniffed| is_picture(sniffed))
        .ok_or(Skip::Binary)
}

/// The answer for a ZIP file, or `None` for any other.
pub fn unpack(path: &str, content: &[u8], max_bytes: u64) -> Option<Attempt> {
    let failed = |error: archive::ArchiveError| {
        Attempt::failed(FetchError::new(FailureKind::Unreadable, error.to_string()), Retry::Never)
    };
    names_archive(path).then(|| archive::unpack(content, max_bytes).unwrap_or_else(failed))
}

pub fn names_archive(path: &str) -> bool {
    suffix(path) == "zip"
}

fn names_scan(path: &str) -> bool {
    matches!(&*suffix(path), "tif" | "tiff")
}

/// Most of these are no documents.
pub(super) fn names_image(path: &str) -> bool {
    matches!(&*suffix(path), "png" | "jpg" | "jpeg")
}
