//! The names that anydoc needs of its PDF reader in order to compile. Both functions refuse every file.
//!
//! pgtrawl reads PDFs with hayro, and gives anydoc none.

pub enum PdfError {
    Encrypted,
    Io(std::io::Error),
    NotAPdf(String),
    InvalidStructure,
    Parse(String),
}

pub struct Pdf {
    pub pages_needing_ocr: Vec<u32>,
    pub page_count: u32,
    pub has_encoding_issues: bool,
    pub markdown: Option<String>,
    pub pdf_type: (),
}

pub fn process_pdf_mem(_: &[u8]) -> Result<Pdf, PdfError> {
    Err(PdfError::Parse("this build of anydoc reads no PDF".to_owned()))
}

pub fn extract_pages_markdown_mem(bytes: &[u8], _: Option<&[u32]>) -> Result<Pdf, PdfError> {
    process_pdf_mem(bytes)
}
