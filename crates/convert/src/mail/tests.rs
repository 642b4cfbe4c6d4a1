use std::io::{Cursor, Write};

use super::*;
use crate::text::Selectors;

fn markdown(body: &[u8]) -> String {
    let input = Input { url: "file:///a", content_type: "message/rfc822", body, selectors: &Selectors::default() };
    convert(input, &Recognitions::new()).unwrap().markdown
}

#[test]
fn a_mail_gives_its_decoded_words_and_those_of_its_attachments() {
    let mail = "From: Shop <shop@example.org>\nSubject: =?utf-8?Q?T=C3=BCr?=\nDate: Mon, 4 Mar 2024 11:00:00 +0100\n\
        Content-Type: multipart/mixed; boundary=b\n\n\
        --b\nContent-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\nGr=FC=DFe\n# 1\n\
        --b\nContent-Type: image/png; name=logo.png\nContent-Transfer-Encoding: base64\n\niVBORw0KGgo=\n\
        --b\nContent-Type: text/csv\nContent-Disposition: attachment; filename=keys.csv\n\nRoom;Key\nA1;7\n\
        --b\nContent-Type: application/pdf; name=plan.pdf\n\n%PDF-1.4\n--b--\n";
    let wanted = "# Tür\n\nFrom: Shop <shop@example.org>  \nDate: 2024-03-04T10:00:00Z\n\nGrüße\n\\# 1\n\n\
        ## Attachment: keys.csv\n\n| Room | Key |\n| --- | --- |\n| A1 | 7 |\n\n\
        ## Attachment: plan.pdf\n\n(Not read: the PDF cannot be read: it is damaged or cut short.)\n";
    assert_eq!(markdown(mail.as_bytes()), wanted);
}

#[test]
fn a_web_archive_gives_its_page_alone() {
    let archive = "From: <Saved by Blink>\nSubject: Saved\nContent-Type: multipart/related; boundary=b\n\n\
        --b\nContent-Type: text/html\nContent-Location: https://a.org/x/\n\n<h1>Desks</h1><a href=y>Book</a>\n\
        --b\nContent-Type: text/css\n\np {}\n--b--\n";
    assert_eq!(markdown(archive.as_bytes()), "# Desks\n\n[Book](https://a.org/x/y)\n");
}

#[test]
fn an_outlook_file_reads_like_any_mail() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_storage("/__attach_version1.0_#00000000").unwrap();
    for (path, bytes) in [
        ("/__substg1.0_0037001F", utf16("Tür")),
        ("/__substg1.0_0C1A001E", b"Shop\0".to_vec()),
        ("/__substg1.0_1000001F", utf16("It is open.")),
        ("/__attach_version1.0_#00000000/__substg1.0_3707001F", utf16("note.md")),
        ("/__attach_version1.0_#00000000/__substg1.0_37010102", b"# Keys".to_vec()),
    ] {
        file.create_stream(path).unwrap().write_all(&bytes).unwrap();
    }
    let wanted = "# Tür\n\nFrom: Shop\n\nIt is open.\n\n## Attachment: note.md\n\n### Keys\n";
    assert_eq!(markdown(&file.into_inner().into_inner()), wanted);
}

fn mixed(parts: &[&[u8]]) -> Vec<u8> {
    let parts = parts.iter().flat_map(|part| [b"--b\n", *part, b"\n"].concat());
    b"Content-Type: multipart/mixed; boundary=b\n\n".iter().copied().chain(parts).chain(*b"--b--\n").collect()
}

#[test]
fn an_attachment_whose_name_says_that_it_holds_secrets_is_left_out() {
    let mail = mixed(&[b"\nHere it is.", b"Content-Disposition: attachment; filename=prod.env\n\nPASSWORD=zebra"]);
    assert_eq!(markdown(&mail), "Here it is.\n");
}

#[test]
fn text_that_declares_no_charset_is_read_as_a_file_would_be() {
    let greeting = b"\nViele Gr\xfc\xdfe aus K\xf6ln";
    let note = b"Content-Disposition: attachment; filename=a.txt\nContent-Transfer-Encoding: base64\n\n//5UAPwAcgA=";
    let text = markdown(&mixed(&[greeting, note]));
    assert!(text.starts_with("Viele Grüße aus Köln") && text.contains("Tür"), "{text}");
}

#[test]
fn the_plain_text_counts_where_the_html_has_no_words() {
    let mail = "Content-Type: multipart/alternative; boundary=b\n\n--b\n\nWe have moved.\n\
        --b\nContent-Type: text/html\n\n<img src=a.png>\n--b--\n";
    assert_eq!(markdown(mail.as_bytes()), "We have moved.\n");
}

#[test]
fn a_scan_in_a_forwarded_mail_is_found_again_for_ocr() {
    // One page of one pixel.
    let fax = "SUkqAAgAAAACAAABAwABAAAAAQAAAAEBAwABAAAAAQAAAAAAAAA=";
    let inner = format!(
        "Content-Type: message/rfc822\n\nSubject: Fax\nContent-Type: multipart/mixed; boundary=c\n\n--c\n\nSee the fax.\n\
         --c\nContent-Type: image/tiff; name=fax.tif\nContent-Transfer-Encoding: base64\n\n{fax}\n--c--"
    );
    let body = &mixed(&[b"\nForwarded.", inner.as_bytes()]);
    let input = Input { url: "file:///a", content_type: "message/rfc822", body, selectors: &Selectors::default() };
    assert_eq!(convert(input, &Recognitions::new()).unwrap().scans[0].attachments, [0, 0]);
    assert_eq!(attachment(&attachment(body, 0).unwrap().body, 0).unwrap().content_type, "image/tiff");
}
