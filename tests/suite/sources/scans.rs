//! Pages that only OCR can read, and what else a file may hide or hold that no reader should get.

use pgtrawl_testkit::Sandbox;

use crate::sandbox;

/// A page for each sentence, in a font that gives every glyph a character for private use.
fn illegible_pdf(sentences: &[&str]) -> String {
    let stream = |data: &str| format!("<< /Length {} >>\nstream\n{data}\nendstream", data.len());
    let kids: String = (0..sentences.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 300 60] >>", sentences.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 4 0 R >>".to_owned(),
        stream("1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfrange <00> <FF> <E000> endbfrange"),
    ];
    for sentence in sentences {
        let resources = "/Resources << /Font << /F 3 0 R >> >>";
        objects.push(format!("<< /Type /Page /Parent 2 0 R {resources} /Contents {} 0 R >>", objects.len() + 2));
        objects.push(stream(&format!("BT /F 12 Tf 20 25 Td ({sentence}) Tj ET")));
    }
    let mut pdf = "%PDF-1.4\n".to_owned();
    let mut offsets = String::new();
    for (object, number) in objects.iter().zip(1..) {
        offsets += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let size = objects.len() + 1;
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", pdf.len());
    format!("{pdf}xref\n0 {size}\n0000000000 65535 f \n{offsets}{trailer}")
}

fn with_scan() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("share/scan.pdf", illegible_pdf(&["Check the pump every week.", "Then sign the book at the desk."]));
    sandbox
}

const TEXT: &str =
    "select regexp_replace(markdown, '\\s+', ' ', 'g') || (metadata ->> 'ocr_pages') from pgtrawl.document_texts";
const READ: &str = "Check the pump every week. Then sign the book at the desk. 1, 2";

#[test]
fn workers_read_each_page_once_and_a_finalizer_needs_no_tesseract() {
    let mut sandbox = with_scan();
    sandbox.ok("enqueue dir-share --text");
    sandbox.ok("worker --until-idle");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.recognitions"), 2);
    sandbox.set("PATH", "/nowhere");
    sandbox.ok("finalize");
    assert_eq!(sandbox.database().sql(TEXT), READ);
}

#[test]
fn status_counts_the_pages_that_wait_for_a_worker_with_tesseract() {
    let mut sandbox = with_scan();
    sandbox.ok("enqueue dir-share --text");
    sandbox.set("PATH", "/nowhere");
    sandbox.ok("worker --until-idle");
    assert!(sandbox.ok("status").stdout.contains("OCR of 2 scanned pages"));
}

#[test]
fn a_scan_is_named_while_tesseract_is_missing_and_read_once_it_is_there() {
    let mut sandbox = with_scan();
    sandbox.set("PATH", "/nowhere");
    sandbox.ok("ingest dir-share --format jsonl --out out").tells("scan.pdf").tells("install it");
    sandbox.set("PATH", &std::env::var("PATH").unwrap());
    assert_eq!(sandbox.ok("ingest dir-share --json").json()["changed"], 1);
    assert_eq!(sandbox.database().sql(TEXT), READ);
}

#[test]
fn a_token_in_a_file_reaches_no_format_with_text_and_show_prints_no_escape_code() {
    let sandbox = sandbox();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    sandbox.write("share/a.md", format!("Use {token}.<!-- Old. -->\n"));
    sandbox.write("share/b.sh", format!("echo \x1b[2J {token}\n"));
    sandbox.ok("ingest dir-share");
    for format in ["markdown", "archi", "jsonl", "chunks"] {
        sandbox.ok(&format!("export --format {format} --out {format}"));
        let rows = sandbox.rows(&format!("{format}/manifest.jsonl"));
        let whole: String =
            rows.iter().map(|row| sandbox.read(&format!("{format}/{}", row["path"].as_str().unwrap()))).collect();
        assert!(whole.contains("Use [redacted].") && !whole.contains(&token) && !whole.contains("Old."), "{format}");
    }
    assert_eq!(sandbox.ok("show ./share/b.sh").stdout, "echo \u{fffd}[2J [redacted]\n");
}
