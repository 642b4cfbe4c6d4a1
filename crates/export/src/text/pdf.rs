//! Text from PDFs.

/// Call this first in `main`.
pub fn serve_pdf_extraction() {}

pub(super) fn is_available() -> bool {
    false
}

pub(super) fn convert(_pdf: &[u8]) -> std::io::Result<super::Conversion> {
    Ok(Err(super::Unconvertible::OtherType))
}
