//! Which character encoding a body is in.
//!
//! Firefox's crates decode and guess. Declarations are read here, since the crates that do so stop at 1,024 bytes and
//! ignore XML's.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::mem::decode_latin1;
use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memchr2, memmem};

use crate::Media;

/// Browsers look at 1024 bytes first and correct themselves later; this looks further once.
const PRESCAN_BYTES: usize = 8192;
/// The detector is slow, so it sees only this much, around the first byte that is not ASCII.
const GUESS_BYTES: usize = 64 << 10;

/// The body as text.
pub fn decode<'a>(body: &'a [u8], content_type: &str) -> Cow<'a, str> {
    encoding_of(body, content_type).decode(body).0
}

/// A byte order mark wins, then the header, then a declaration in markup, then what the bytes look like.
pub fn encoding_of(body: &[u8], content_type: &str) -> &'static Encoding {
    Encoding::for_bom(body)
        .map(|(encoding, _)| encoding)
        .or_else(|| label_after(&content_type.to_ascii_lowercase(), "charset"))
        .or_else(|| declared_in_markup(body, content_type))
        .unwrap_or_else(|| if Encoding::utf8_valid_up_to(body) == body.len() { UTF_8 } else { guess(body) })
}

fn guess(body: &[u8]) -> &'static Encoding {
    let rest = &body[Encoding::ascii_valid_up_to(body).saturating_sub(GUESS_BYTES / 2)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&rest[..rest.len().min(GUESS_BYTES)], rest.len() <= GUESS_BYTES);
    detector.guess(None, Utf8Detection::Deny)
}

fn declared_in_markup(body: &[u8], content_type: &str) -> Option<&'static Encoding> {
    if !matches!(Media::of(content_type), Media::Html | Media::Xml) {
        return None;
    }
    let mut rest = &body[..body.len().min(PRESCAN_BYTES)];
    let declared = loop {
        rest = &rest[memchr(b'<', rest)? + 1..];
        if rest.starts_with(b"!--") {
            rest = &rest[memmem::find(&rest[3..], b"-->")? + 3..];
        } else if matches!(rest.first(), Some(b'm' | b'M' | b'?'))
            && let Some(declared) = declared_in_tag(&rest[..memchr2(b'<', b'>', rest).unwrap_or(rest.len())])
        {
            break declared;
        }
    };
    // Markup that could be read as ASCII is not UTF-16, whatever it says.
    Some(declared.output_encoding())
}

fn declared_in_tag(tag: &[u8]) -> Option<&'static Encoding> {
    let tag = decode_latin1(tag).to_ascii_lowercase();
    match tag.split(|c: char| c.is_ascii_whitespace() || c == '/').next()? {
        "meta" if tag.contains("content=") && !tag.contains("content-type") => None,
        "meta" => label_after(&tag, "charset"),
        "?xml" => label_after(&tag, "encoding"),
        _ => None,
    }
}

fn label_after(text: &str, name: &str) -> Option<&'static Encoding> {
    let value = text.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    Encoding::for_label_no_replacement(value.split([' ', '"', '\'', ';', '/', '?']).next()?.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strongest_declaration_wins() {
        let name = |body: &[u8], content_type| encoding_of(body, content_type).name();
        assert_eq!(name(b"\xef\xbb\xbfa", "text/html; charset=koi8-r"), "UTF-8");
        assert_eq!(name(b"<meta charset=gbk>", "text/html; Charset=\"KOI8-R\""), "KOI8-R");
        assert_eq!(name(b"<!-- <meta charset=gbk> --><META CHARSET='Shift_JIS'/>", "text/html"), "Shift_JIS");
        assert_eq!(name(b"<meta http-equiv=Content-Type content='text/html; charset=euc-kr'>", "text/html"), "EUC-KR");
        assert_eq!(name(b"<meta name=description content='charset=gbk'>", "text/html"), "UTF-8");
        assert_eq!(name(b"<?xml version='1.0' encoding='ISO-8859-2'?>", "text/xml"), "ISO-8859-2");
        assert_eq!(name(b"<meta charset=utf-16>", "text/html"), "UTF-8");
    }

    #[test]
    fn undeclared_text_is_read_as_a_browser_guesses() {
        use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
        for (encoding, text) in [
            (UTF_8, "café"),
            (WINDOWS_1252, "café"),
            (WINDOWS_1252, "# Büro\nhttps://example.org/señal\n"),
            (WINDOWS_1251, "Резервная копия создаётся каждую ночь"),
            (SHIFT_JIS, "毎晩データのバックアップを作成します"),
        ] {
            assert_eq!(decode(&encoding.encode(text).0, "text/plain"), text);
        }
    }
}
