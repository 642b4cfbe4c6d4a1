//! Text from PDFs.

use pgtrawl_model::printable;

use crate::text::{Conversion, Text, Unconvertible, reason};

pub(crate) const VERSION: &str = "pdf 1";

pub(crate) fn convert(pdf: &[u8]) -> Conversion {
    let mut document = pdf_extract::Document::load_mem(pdf).map_err(bad_pdf)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| bad_pdf("it needs a password"))?;
    }
    let mut text = String::new();
    pdf_extract::output_doc(&document, &mut pdf_extract::PlainTextOutput::new(&mut text)).map_err(bad_pdf)?;
    Ok(Text { title: title(&document).unwrap_or_default(), markdown: tidy(&text), ..Text::default() })
}

fn title(document: &pdf_extract::Document) -> Option<String> {
    let info = document.trailer.get_deref(b"Info", document).ok()?.as_dict().ok()?;
    let title = pdf_extract::decode_text_string(info.get_deref(b"Title", document).ok()?).ok()?;
    Some(printable(title.trim()))
}

/// Undoes typesetting that would hide words from a search: ligatures, hyphenation and runs of white space.
fn tidy(text: &str) -> String {
    const LIGATURES: [(char, &str); 5] = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];
    let text = LIGATURES.into_iter().fold(text.to_owned(), |text, (ligature, letters)| text.replace(ligature, letters));
    let is_space = |c: char| c.is_whitespace() || c.is_control();
    let words = |line: &str| line.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let mut lines: Vec<String> = text.lines().map(words).collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    let mut tidy = String::new();
    for line in lines.iter().skip_while(|line| line.is_empty()) {
        let is_hyphenated = tidy.strip_suffix("-\n").is_some_and(|start| start.ends_with(char::is_lowercase));
        if is_hyphenated && line.starts_with(char::is_lowercase) {
            tidy.truncate(tidy.len() - "-\n".len());
        }
        tidy.extend([line, "\n"]);
    }
    tidy
}

fn bad_pdf(error: impl ToString) -> Unconvertible {
    Unconvertible::BadPdf(reason(error))
}
