mod headings;
mod order;
mod tables;

use super::*;
use crate::text::Anchor;

const SHEET: &str = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID a EI Q ";
const PROSE: &str = "The pump is checked every week by the crew on duty, who sign the log.";

/// Fonts: `F` is Helvetica, `B` its bold, `T` Courier, `M` maps `a` to `c` to Hebrew, and `C` is Chinese.
fn pdf_with(pages: &[&str], catalog: &str, page: &str) -> Vec<u8> {
    let font = |name: &str, more: &str| format!("<< /Type /Font /Subtype /Type1 /BaseFont /{name} {more} >>");
    let hebrew = "/Encoding << /Differences [97 /afii57664 /afii57665 /afii57666] >> /FirstChar 97 /LastChar 99 /Widths [500 500 500]";
    let chinese = "<< /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts \
        [<< /Subtype /CIDFontType0 /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>] >>";
    let regular = font("Helvetica", "");
    let bold = font("Helvetica-Bold", "");
    let typed = font("Courier", "");
    let fonts = format!("/F {regular} /B {bold} /T {typed} /M {} /C {chinese}", font("Hebrew", hebrew));
    let kids: String = (0..pages.len()).map(|at| format!("{} 0 R ", 4 + 2 * at)).collect();
    let mut objects = vec![
        format!("<< /Type /Catalog /Pages 2 0 R {catalog} >>"),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 612 792] >>", pages.len()),
        "<< /Subject (Care \\204 weekly) /CreationDate (D:20240115103000Z) >>".to_owned(),
    ];
    for content in pages {
        let resources = format!("/Resources << /Font << {fonts} >> /ExtGState << /Clear << /ca 0 >> >> >>");
        objects.push(format!("<< /Type /Page /Parent 2 0 R {resources} /Contents {} 0 R {page} >>", objects.len() + 2));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let mut pdf = "%PDF-1.4\n".to_owned();
    let mut offsets = String::new();
    for (object, number) in objects.iter().zip(1..) {
        offsets += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let size = objects.len() + 1;
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R /Info 3 0 R >>\nstartxref\n{}\n%%EOF\n", pdf.len());
    format!("{pdf}xref\n0 {size}\n0000000000 65535 f \n{offsets}{trailer}").into_bytes()
}

fn convert(bytes: &[u8]) -> Conversion {
    super::convert(bytes, &Recognitions::new())
}

fn markdown(content: &str) -> String {
    convert(&pdf_with(&[content], "", "")).unwrap().markdown.trim_end().to_owned()
}

/// Lines of 10 points, the first at this place.
fn lines(font: &str, x: usize, y: usize, lines: &[&str]) -> String {
    let shown: String = lines.iter().map(|line| format!("({line}) Tj T* ")).collect();
    format!("BT /{font} 10 Tf 12 TL {x} {y} Td {shown} ET ")
}

/// One line in any size.
fn line(font: &str, size: usize, x: usize, y: usize, text: &str) -> String {
    format!("BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET ")
}

#[test]
fn words_are_read_as_they_look() {
    for (shown, wanted) in [
        ("[(gaps) -250 (div) 20 (ide) -250 (w) -60 (ords)] TJ", "gaps divide words"),
        ("2 Tc (SPACED OUT) Tj", "SPACED OUT"),
        ("200 Tz [(wide) -250 (words)] TJ", "wide words"),
        ("(\\256lter) Tj", "filter"),
        ("[(caf\\302) 440 (e)] TJ", "café"),
        ("(10) Tj /F 7 Tf 4 Ts (6) Tj", "10⁶"),
        ("/F 40 Tf -24 Ts (T) Tj /F 10 Tf 0 Ts (he pump) Tj 25 -12 Td (is old) Tj", "The pump is old"),
        ("(Bold) Tj 0.3 0 Td (Bold) Tj", "Bold"),
        ("(5 ) Tj /Span << /ActualText <FEFF00B5> >> BDC (u) Tj EMC (m) Tj", "5 µm"),
        ("(to ) Tj /Span << /ActualText <FEFF00AD> >> BDC ( ) Tj EMC (form) Tj", "to form"),
        ("/M 10 Tf [(cba) -300 (ab)] TJ", "בא אבג"),
        ("/C 10 Tf <59074efd> Tj", "备份"),
        ("0 1 -1 0 300 100 Tm (Turned a quarter) Tj 0 -12 Td (and on) Tj", "Turned a quarter and on"),
        ("3 Tr (The layer of a scan) Tj", "The layer of a scan"),
        ("(# <b> *) Tj", "\\# \\<b> \\*"),
    ] {
        assert_eq!(markdown(&format!("BT /F 10 Tf 72 700 Td {shown} ET")), wanted);
    }
}

#[test]
fn a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs_to_the_word() {
    let text =
        lines("F", 72, 700, &["an e-mail to the commit-", "tee, or else just an e-", "mail to some Anglo-", "Saxon"]);
    assert_eq!(markdown(&text), "an e-mail to the committee, or else just an e-mail to some Anglo-Saxon");
}

#[test]
fn headings_lists_and_code_are_told_from_prose() {
    let page = [
        lines("F", 72, 620, &[PROSE, "\\267 Oil", "\\267 Seals"]),
        lines("T", 72, 570, &["if low:", "  refill()"]),
        "BT /F 18 Tf 72 740 Td (Pumps) Tj ET".into(),
        lines("F", 72, 710, &[PROSE]),
        lines("B", 72, 690, &["Weekly care"]),
    ];
    let wanted =
        format!("# Pumps\n\n{PROSE}\n\n## Weekly care\n\n{PROSE}\n\n- Oil\n\n- Seals\n\n```\nif low:\n  refill()\n```");
    assert_eq!(markdown(&page.join(" ")), wanted);
}

#[test]
fn a_sentence_runs_on_past_page_numbers_and_running_heads() {
    let page = |number: usize| {
        let text = [
            ["and on, as far as the line will go, and then it goes on and on and on"; 40].as_slice(),
            &["and on and on, as far as the line will go, up to the margin and"],
        ]
        .concat();
        lines("F", 72, 760, &["Pump manual"])
            + &lines("F", 72, 720, &text)
            + &lines("F", 300, 40, &[&(number + 4).to_string()])
    };
    let last = lines("F", 72, 720, &["so to its end."]) + &lines("F", 72, 690, &["Index"]);
    let text = convert(&pdf_with(&[&page(1), &page(2), &page(3), &last], "", "")).unwrap();
    let paragraphs: Vec<&str> = text.markdown.split("\n\n").collect();
    assert!(
        matches!(paragraphs[..], ["Pump manual", one, "Index\n"] if !one.contains(char::is_numeric)),
        "{paragraphs:?}"
    );
    let starts = text.anchors.iter().map(|anchor| match *anchor {
        Anchor::Page { number, offset } => (number, &text.markdown[offset..offset + 6]),
        Anchor::Heading { .. } | Anchor::Place { .. } => panic!("a PDF's headings have no ids"),
    });
    assert_eq!(starts.collect::<Vec<_>>(), [(1, "Pump m"), (2, "and on"), (3, "and on"), (4, "so to ")]);
}

#[test]
fn what_was_typed_into_a_form_stands_beside_its_label() {
    let field = "/Annots [<< /Subtype /Widget /FT /Tx /V (Ada) /Rect [120 695 200 712] >> \
        << /Subtype /Widget /FT /Btn /AS /Off /Rect [55 657 67 669] >>]";
    let form = lines("F", 72, 700, &["Name:"]) + &lines("F", 72, 660, &["Urgent"]);
    assert_eq!(convert(&pdf_with(&[&form], "", field)).unwrap().markdown, "Name: Ada\n\n☐ Urgent\n");
}

#[test]
fn what_a_file_states_about_itself_is_its_metadata() {
    let metadata = convert(&pdf_with(&[&lines("F", 72, 700, &[PROSE])], "/Lang (en-GB)", "")).unwrap().metadata;
    let wanted = [("description", "Care — weekly"), ("language", "en-GB"), ("published", "2024-01-15")];
    assert_eq!(metadata, wanted.map(|(key, value)| (key.into(), value.into())).into());
}

#[test]
fn a_scan_an_empty_page_and_a_damaged_file_are_told_apart() {
    assert_eq!(convert(&pdf_with(&[SHEET], "", "")).unwrap().scans.len(), 1);
    assert_eq!(convert(&pdf_with(&[""], "", "")), Err(Unconvertible::Blank));
    assert!(matches!(convert(b"%PDF-1.4 and no more"), Err(Unconvertible::BadPdf(_))));
}

#[test]
fn scans_among_pages_of_text_are_named() {
    let logo = "q 50 0 0 50 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID a EI Q ";
    let text = lines("F", 72, 700, &["A typed line."]);
    let layer = format!("{SHEET} 3 Tr {text}");
    let pdf = pdf_with(&[&text, SHEET, "", &format!("{logo}{text}"), &format!("{SHEET}{text}"), &layer], "", "");
    let scans = convert(&pdf).unwrap().scans;
    assert_eq!(Vec::from_iter(scans.iter().map(|scan| scan.page)), [2, 5]);
    assert_eq!(scans[0].picture, scans[1].picture);
}

#[test]
fn the_words_of_a_turned_scan_are_read_in_order() {
    let pdf = pdf_with(&[SHEET], "", "");
    let mut table = String::new();
    for (line, words) in ["The pump is checked every", "week by the night crew."].into_iter().enumerate() {
        for (at, word) in words.split(' ').enumerate() {
            table +=
                &format!("5\t1\t1\t1\t{line}\t{at}\t{}\t{}\t28\t90\t95\t{word}\n", 100 + 48 * line, 900 - 105 * at);
        }
    }
    let recognitions = [(convert(&pdf).unwrap().scans[0].picture, Recognition::Words(table))].into();
    assert_eq!(
        super::convert(&pdf, &recognitions).unwrap().markdown,
        "The pump is checked every week by the night crew.\n"
    );
}

#[test]
fn the_numbers_of_a_manuscripts_lines_are_dropped() {
    let prose = ["and the pump is checked every week by the crew"; 6];
    let content = lines("F", 40, 700, &["1", "2", "3", "4", "5", "6"]) + &lines("F", 72, 700, &prose);
    assert_eq!(markdown(&content), prose.join(" "));
}

#[test]
fn no_arrangement_of_text_and_lines_loses_a_word() {
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let words: Vec<String> = (0..random.usize(1..40)).map(|n| format!("{}{n}7", ["w", "W", "1."][n % 3])).collect();
        let mut content = String::new();
        for word in &words {
            let x = 50 * random.usize(1..6);
            let y = 12 * random.usize(40..56);
            content += &lines(["F", "B", "T"][random.usize(..3)], x, y, &[word]);
            content += &format!("{} {} {} {} re S ", x - 4, y - 3, 50 * random.usize(..3), 12 * random.usize(..3));
        }
        let markdown = markdown(&content);
        assert!(words.iter().all(|word| markdown.contains(word)), "seed {seed}: {markdown}");
    }
}
