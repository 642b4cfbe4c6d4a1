//! PDFs are read by a second process of the same program, so these tests need a `main` of their own.

use pgtrawl_convert::{Text, Unconvertible, extract_text, serve_pdf_extraction};

fn main() {
    assert_eq!(convert(&pdf("")), Err(Unconvertible::OtherType), "no PDF is read before the program offers to");
    serve_pdf_extraction();
    a_pdf_gives_its_title_and_its_words_unhyphenated();
    a_pdf_without_text_is_blank();
    a_pdf_that_breaks_the_reader_is_only_reported();
}

fn a_pdf_gives_its_title_and_its_words_unhyphenated() {
    let text = convert(&pdf("BT /F 12 Tf 72 700 Td (Hello   hyphen-) Tj 0 -14 Td (ated world) Tj ET"));
    assert_eq!(text, Ok(Text { title: "Greeting".into(), markdown: "Hello hyphenated world\n".into() }));
}

fn a_pdf_without_text_is_blank() {
    assert_eq!(convert(&pdf("")), Err(Unconvertible::Blank));
}

fn a_pdf_that_breaks_the_reader_is_only_reported() {
    let reason = |pdf: &str| convert(pdf).expect_err("it has no text").to_string();
    assert!(reason("%PDF-1.4 and no more").starts_with("the PDF cannot be read: "));
    assert_eq!(reason(&pdf("BT /Missing 12 Tf (a) Tj ET")), "the PDF cannot be read: it is malformed or unusual");
    assert_eq!(reason(&pdf("/Itself Do")), "the PDF cannot be read: it needs too much time, memory or stack");
}

fn convert(pdf: &str) -> Result<Text, Unconvertible> {
    extract_text("https://a.org/a.pdf", "application/pdf", pdf.as_bytes()).expect("the reader runs")
}

/// One page, drawn by `content`.
fn pdf(content: &str) -> String {
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R \
            /Resources << /Font << /F 5 0 R >> /XObject << /Itself 4 0 R >> >> >>",
        &format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        "<< /Title (Greeting) >>",
    ];
    let (mut pdf, mut offsets) = ("%PDF-1.4\n".to_owned(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        offsets += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<< /Size 7 /Root 1 0 R /Info 6 0 R >>\nstartxref\n{}\n%%EOF\n", pdf.len());
    format!("{pdf}xref\n0 7\n0000000000 65535 f \n{offsets}{trailer}")
}
