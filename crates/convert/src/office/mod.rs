//! Word, PowerPoint, Excel, OpenDocument, RTF and EPUB, all read by anydoc.
//!
//! Where anydoc would change a meaning or show what is hidden, the file's XML or RTF is rewritten first.

mod odf;
mod ooxml;
mod package;
mod rtf;
mod scripts;
mod styles;
mod symbols;

use anydoc::{ConvertError, Format};

use crate::markdown::{headings, without_data_urls};
use crate::table::tidy_sheets;
use crate::text::{Conversion, Text, Unconvertible, reason};

/// Raise it when the output changes, as it may with a new anydoc.
pub(crate) const VERSION: &str = "office 2";

/// The heading of a slide that has no title, and would otherwise read as a part of the one before.
const UNTITLED: &str = "Untitled slide";

/// Whether the bytes are of one of these formats, whatever the server called them.
pub(crate) fn is_office_file(body: &[u8]) -> bool {
    const SIGNATURES: [&[u8]; 3] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", br"{\rtf"];
    SIGNATURES.iter().any(|signature| body.starts_with(signature))
}

pub(crate) fn convert(body: &[u8], extension: &str) -> Conversion {
    let format = Format::from_bytes(body).or_else(|| Format::from_extension(extension));
    let rewritten = package::rewrite(body);
    let rtf = matches!(format, Some(Format::Rtf)).then(|| rtf::rewrite(body));
    let bytes = rewritten.as_ref().map(|file| &file.bytes).or(rtf.as_ref()).map_or(body, Vec::as_slice);
    let markdown = anydoc::to_markdown_bytes(bytes, format).map_err(|error| match error {
        ConvertError::Encrypted => Unconvertible::Malformed("it needs a password".into()),
        ConvertError::ResourceLimit { detail, .. } => Unconvertible::OverLimit(reason(detail)),
        error => Unconvertible::Malformed(reason(error)),
    })?;
    let mut markdown = without_data_urls(&markdown);
    if matches!(format, Some(Format::Excel | Format::Ods)) {
        markdown = tidy_sheets(&markdown);
    }
    for (placeholder, part) in rewritten.into_iter().flat_map(|file| file.embedded) {
        markdown = markdown.replacen(&placeholder, part.trim_end(), 1);
    }
    let title = headings(&markdown).find(|heading| heading != UNTITLED).unwrap_or_default();
    Ok(Text { title, markdown, ..Text::default() })
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    fn archive(entries: &[(&str, &str)]) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in entries {
            zip.start_file(*name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    fn docx(paragraph: &str) -> Vec<u8> {
        let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
        let xml = format!("<document xmlns='{namespace}'><body><p>{paragraph}</p></body></document>");
        archive(&[("word/document.xml", &xml)])
    }

    #[test]
    fn tracked_changes_are_accepted() {
        let changes = "<r><t>Valve-</t></r><del><r><delText>A</delText></r></del><ins><r><t>B</t></r></ins>";
        assert_eq!(convert(&docx(changes), "docx").unwrap().markdown.trim(), "Valve-B");
    }

    #[test]
    fn a_word_file_reads_as_it_is_shown() {
        let raised = |text| format!("<r><rPr><vertAlign val='superscript'/></rPr><t>{text}</t></r>");
        let checkbox = "<r><fldChar fldCharType='begin'><ffData><checkBox><checked/></checkBox></ffData></fldChar></r>\
                        <r><fldChar fldCharType='end'/></r>";
        for (paragraph, wanted) in [
            (format!("<r><t>10</t></r>{}<r><t> on the 1</t></r>{}", raised("-6"), raised("st")), "10⁻⁶ on the 1st"),
            ("<r><t>10</t><noBreakHyphen/><t>12</t></r>".into(), "10-12"),
            ("<r><t>5 </t></r><r><rPr><rFonts ascii='Symbol'/></rPr><t>m</t></r><r><t>g</t></r>".into(), "5 μg"),
            ("<r><sym font='Symbol' char='F0B3'/><sym font='Wingdings' char='F0FE'/></r>".into(), "≥☑"),
            ("<r><t>A &amp; B</t></r><r><rPr><vanish/></rPr><t>C &amp; D</t></r>".into(), "A & B"),
            (format!("{checkbox}<r><t> Done</t></r>"), "☒ Done"),
        ] {
            assert_eq!(convert(&docx(&paragraph), "docx").unwrap().markdown.trim(), wanted);
        }
    }

    #[test]
    fn a_style_hides_or_raises_text_as_a_runs_own_format_does() {
        let namespace = "xmlns='http://schemas.openxmlformats.org/wordprocessingml/2006/main'";
        let styles = format!(
            "<styles {namespace}><style styleId='Up'><rPr><vertAlign val='superscript'/></rPr></style>\
             <style styleId='Secret'><rPr><vanish/></rPr></style><style styleId='Note'><basedOn val='Secret'/></style></styles>"
        );
        let run = |style, text| format!("<r><rPr><rStyle val='{style}'/></rPr><t>{text}</t></r>");
        let document = format!(
            "<document {namespace}><body><p><pPr><pStyle val='Note'/></pPr><r><t>Draft</t></r></p>\
             <p><r><t>10</t></r>{}{}</p></body></document>",
            run("Up", "6"),
            run("Secret", "or less"),
        );
        let file = archive(&[("word/document.xml", &document), ("word/styles.xml", &styles)]);
        assert_eq!(convert(&file, "docx").unwrap().markdown.trim(), "10⁶");
    }

    #[test]
    fn a_hidden_slide_is_left_out_and_an_untitled_one_has_a_heading() {
        let spaces = [
            ("office", "office"),
            ("style", "style"),
            ("draw", "drawing"),
            ("text", "text"),
            ("presentation", "presentation"),
        ];
        let spaces =
            spaces.map(|(prefix, name)| format!("xmlns:{prefix}='urn:oasis:names:tc:opendocument:xmlns:{name}:1.0'"));
        let page = |style, text| {
            format!(
                "<draw:page draw:style-name='{style}'><draw:frame><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame></draw:page>"
            )
        };
        let content = format!(
            "<office:document-content {}><office:automatic-styles><style:style style:name='b'>\
             <style:drawing-page-properties presentation:visibility='hidden'/></style:style></office:automatic-styles>\
             <office:body><office:presentation>{}{}</office:presentation></office:body></office:document-content>",
            spaces.join(" "),
            page("a", "Shown"),
            page("b", "Draft"),
        );
        let odp =
            archive(&[("mimetype", "application/vnd.oasis.opendocument.presentation"), ("content.xml", &content)]);
        assert_eq!(convert(&odp, "odp").unwrap().markdown.trim(), "## Untitled slide\n\nShown");
    }

    #[test]
    fn cells_read_as_the_sheet_shows_them() {
        let main = "xmlns='http://schemas.openxmlformats.org/spreadsheetml/2006/main'";
        let links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        let workbook =
            format!("<workbook {main} xmlns:r='{links}'><sheets><sheet name='A' r:id='a'/></sheets></workbook>");
        let relationships = format!(
            "<Relationships xmlns='http://schemas.openxmlformats.org/package/2006/relationships'>\
             <Relationship Id='a' Type='{links}/worksheet' Target='a.xml'/>\
             <Relationship Id='b' Type='{links}/styles' Target='styles.xml'/></Relationships>"
        );
        let styles =
            format!("<styleSheet {main}><cellXfs><xf numFmtId='9'/><xf numFmtId='14'/></cellXfs></styleSheet>");
        let cells = "<c r='A1' s='0'><f>1/4</f><v>0.25</v></c><c r='B1' s='1'><v>45292</v></c>";
        let sheet = format!("<worksheet {main}><sheetData><row r='1'>{cells}</row></sheetData></worksheet>");
        let xlsx = archive(&[
            ("xl/workbook.xml", &workbook),
            ("xl/_rels/workbook.xml.rels", &relationships),
            ("xl/styles.xml", &styles),
            ("xl/a.xml", &sheet),
        ]);
        let markdown = convert(&xlsx, "xlsx").unwrap().markdown;
        assert!(markdown.contains("| 25% | 2024-01-01 |"), "{markdown}");
    }

    #[test]
    fn an_archive_that_says_it_unpacks_past_the_limit_is_refused_unread() {
        const UNPACKED_SIZE_AT: usize = 24;
        let mut file = docx("<r><t>Small</t></r>");
        let entry = file.windows(4).position(|signature| signature == b"PK\x01\x02").unwrap();
        file[entry + UNPACKED_SIZE_AT..][..4].copy_from_slice(&(129_u32 << 20).to_le_bytes());
        assert!(matches!(convert(&file, "docx"), Err(Unconvertible::OverLimit(_))));
        assert!(matches!(convert(&file[..40], "docx"), Err(Unconvertible::Malformed(_))));
    }
}
