//! Which content types are documents, and what their files are called.

use std::borrow::Cow;

use crate::content::signature::{is_plain_text, office_extension};

/// Content types with the extensions that fit them, the usual one first.
const OFFICE_TYPES: &[(&str, &str)] = &[
    ("application/msword", "doc"),
    ("application/vnd.ms-excel", "xls"),
    ("application/vnd.ms-powerpoint", "ppt"),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx"),
    ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx"),
    ("application/vnd.openxmlformats-officedocument.presentationml.presentation", "pptx"),
    ("application/vnd.oasis.opendocument.text", "odt"),
    ("application/vnd.oasis.opendocument.spreadsheet", "ods"),
    ("application/vnd.oasis.opendocument.presentation", "odp"),
    ("application/rtf", "rtf"),
    ("text/rtf", "rtf"),
    ("application/epub+zip", "epub"),
    ("application/vnd.ms-word.document.macroenabled.12", "docm"),
    ("application/vnd.ms-excel.sheet.macroenabled.12", "xlsm"),
    ("application/vnd.ms-excel.sheet.binary.macroenabled.12", "xlsb"),
    ("application/vnd.ms-powerpoint.presentation.macroenabled.12", "pptm"),
    ("application/vnd.openxmlformats-officedocument.presentationml.slideshow", "ppsx"),
];

const NOTEBOOK_TYPE: &str = "application/x-ipynb+json";

const MAIL_TYPES: &[(&str, &str)] = &[
    ("message/rfc822", "eml"),
    ("application/vnd.ms-outlook", "msg"),
    ("multipart/related", "mht"),
    ("application/x-mimearchive", "mhtml"),
];

/// Those that OCR can read.
const PICTURE_TYPES: &[(&str, &str)] = &[("image/tiff", "tif"), ("image/png", "png"), ("image/jpeg", "jpg")];

/// Extensions of plain text that a stored file may keep.
const TEXT_EXTENSIONS: &[&str] = &[
    "txt", "md", "rst", "csv", "tsv", "log", "yaml", "yml", "toml", "py", "js", "ts", "tsx", "jsx", "java", "go", "rs",
    "c", "cpp", "h", "hpp", "sh", "sql", "php",
];

const ASSET_EXTENSIONS: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "bmp", "svg", "svgz", "ico", "webp", "avif", "tif", "tiff", "heic", "eps", "mp3",
    "mp4", "m4a", "m4v", "mov", "avi", "mkv", "webm", "ogg", "ogv", "wav", "flac", "mpg", "mpeg", "wmv", "woff",
    "woff2", "ttf", "otf", "eot", "css", "js", "mjs", "wasm", "zip", "gz", "tgz", "bz2", "xz", "zst", "tar", "rar",
    "7z", "jar", "deb", "rpm", "dmg", "iso", "exe", "msi", "whl", "apk",
];

/// The family of a content type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Media {
    Html,
    Pdf,
    /// Plain text of any kind.
    Text,
    Json,
    Xml,
    /// A word processor, spreadsheet or presentation file, or an e-book.
    Office,
    /// Jupyter's.
    Notebook,
    /// A saved e-mail, or a web page that is packed like one.
    Mail,
    /// An image, media, a font, a style sheet or a script: known to be no document without reading it.
    Asset,
    /// Anything else. Only its bytes can tell whether it is a document.
    Unknown,
}

impl Media {
    /// Classifies a `Content-Type` value.
    pub fn of(content_type: &str) -> Self {
        let essence = essence(content_type);
        let (family, subtype) = essence.split_once('/').unwrap_or_default();
        match (family, subtype) {
            ("image" | "audio" | "video" | "font", _) | ("text", "css") => Self::Asset,
            _ if subtype.ends_with("javascript") || subtype.ends_with("ecmascript") => Self::Asset,
            ("text", "html") | ("application", "xhtml+xml") => Self::Html,
            ("application", "pdf" | "x-pdf") => Self::Pdf,
            _ if OFFICE_TYPES.iter().any(|(name, _)| *name == essence) => Self::Office,
            _ if essence == NOTEBOOK_TYPE => Self::Notebook,
            _ if MAIL_TYPES.iter().any(|(name, _)| *name == essence) => Self::Mail,
            _ if subtype == "json" || subtype.ends_with("+json") => Self::Json,
            _ if subtype == "xml" || subtype.ends_with("+xml") => Self::Xml,
            ("text", _) | ("application", "yaml" | "x-yaml" | "toml") => Self::Text,
            _ => Self::Unknown,
        }
    }

    /// Whether answers of this type belong in a corpus.
    pub fn is_document(self) -> bool {
        !matches!(self, Self::Asset | Self::Unknown)
    }
}

/// Whether OCR can read files of this type.
pub fn is_picture(content_type: &str) -> bool {
    PICTURE_TYPES.iter().any(|(name, _)| *name == essence(content_type))
}

/// Whether the bytes start with the headers of a mail or a web archive.
pub fn is_mime_message(body: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&body[..body.len().min(64 << 10)]).to_ascii_lowercase();
    let lines = head.trim_start_matches(['\u{feff}', '\r', '\n']).lines().skip_while(|line| line.starts_with("from "));
    let names = lines.filter(|line| !line.starts_with([' ', '\t'])).map_while(|line| Some(line.split_once(':')?.0));
    let is_telling = |name: &str| matches!(name, "from" | "subject" | "mime-version" | "content-type");
    names.take_while(|name| !name.contains([' ', '<'])).any(is_telling)
}

/// Whether a URL's path plainly names an image, media, a font, a style sheet, a script or an archive.
pub fn names_an_asset(path: &str) -> bool {
    let own = path_extension(path);
    // Most links need no search.
    !matches!(&*own, "" | "html") && ASSET_EXTENSIONS.contains(&&*own)
}

/// Whether a path's extension is that of a format which has a converter, unlike plain text.
pub fn names_a_convertible(path: &str) -> bool {
    let own = path_extension(path);
    ["pdf", "ipynb", "html", "htm"].contains(&&*own)
        || OFFICE_TYPES.iter().chain(MAIL_TYPES).any(|(_, extension)| *extension == own)
}

/// The extension, without a dot, for a file that holds the document at `url`.
pub fn extension_of(content_type: &str, url: &str) -> &'static str {
    let essence = essence(content_type);
    match Media::of(content_type) {
        Media::Html => "html",
        Media::Pdf => "pdf",
        Media::Json => "json",
        Media::Notebook => "ipynb",
        Media::Xml => "xml",
        Media::Text if essence == "text/markdown" => "md",
        Media::Text if essence == "text/csv" => "csv",
        Media::Text => {
            let own = path_extension(url.split('?').next().unwrap_or(url));
            TEXT_EXTENSIONS.iter().find(|known| **known == own).unwrap_or(&"txt")
        }
        _ => {
            let mut known = OFFICE_TYPES.iter().chain(MAIL_TYPES).chain(PICTURE_TYPES);
            known.find(|(name, _)| *name == essence).map_or("bin", |(_, extension)| extension)
        }
    }
}

/// The content type that a body really has. The declared one stands unless it says nothing or the bytes refute it.
pub fn sniff_content_type(declared: &str, path: &str, body: &[u8]) -> String {
    let media = Media::of(declared);
    let vague = media == Media::Unknown && !essence(declared).contains("zip");
    let sniffed = if body.starts_with(b"%PDF-") {
        (media != Media::Pdf).then_some("application/pdf")
    } else if let Some(binary) = binary_type(path, body) {
        (!matches!(media, Media::Office | Media::Mail)).then_some(binary)
    } else if media != Media::Html && path_extension(path) == "ipynb" && body.trim_ascii_start().starts_with(b"{") {
        Some(NOTEBOOK_TYPE)
    } else if (vague || media == Media::Text) && names_a_message(path) && is_mime_message(body) {
        Some(if path_extension(path) == "eml" { "message/rfc822" } else { "multipart/related" })
    } else if vague || media == Media::Pdf {
        text_type(declared, path, body)
    } else {
        None
    };
    sniffed.unwrap_or(if declared.is_empty() { "application/octet-stream" } else { declared }).to_owned()
}

/// Confluence calls its web archives Word files.
fn names_a_message(path: &str) -> bool {
    matches!(&*path_extension(path), "eml" | "mht" | "mhtml" | "doc")
}

fn binary_type(path: &str, body: &[u8]) -> Option<&'static str> {
    let office = || {
        let named = |own: &str| OFFICE_TYPES.iter().find(|(_, extension)| *extension == own).map(|(name, _)| *name);
        named(&path_extension(path)).or_else(|| named(office_extension(body).filter(|_| !names_an_asset(path))?))
    };
    match body {
        [0x1f, 0x8b, ..] => Some("application/gzip"),
        [b'P', b'K', 3, 4, ..] => office().or(Some("application/zip")),
        [0xd0, 0xcf, 0x11, 0xe0, ..] if path_extension(path) == "msg" => Some("application/vnd.ms-outlook"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => office(),
        [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => Some("image/tiff"),
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        _ => None,
    }
}

fn text_type(declared: &str, path: &str, body: &[u8]) -> Option<&'static str> {
    let head = &body[..body.len().min(1024)];
    let start = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start().to_ascii_lowercase();
    let opens_with = |tags: &[&str]| tags.iter().any(|tag| start.starts_with(tag.as_bytes()));
    let own = path_extension(path);
    if opens_with(&["<!doctype html", "<html", "<head", "<body", "<title"]) {
        Some("text/html")
    } else if head.is_empty() || head.contains(&0) || Media::of(declared) == Media::Pdf {
        None
    } else if opens_with(&["{\\rtf"]) {
        Some("application/rtf")
    } else if matches!(&*own, "html" | "htm") {
        Some("text/html")
    } else if own == "xml" || opens_with(&["<?xml"]) {
        Some("application/xml")
    } else if own == "json" {
        Some("application/json")
    } else {
        let is_named = TEXT_EXTENSIONS.contains(&&*own) && !names_an_asset(path);
        let is_unlabelled = essence(declared).ends_with("/octet-stream") && !names_an_asset(path);
        (declared.is_empty() || is_named || (is_unlabelled && is_plain_text(body))).then_some("text/plain")
    }
}

fn essence(content_type: &str) -> String {
    content_type.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// In lower case. This runs for each link of each page, so it allocates only for capitals.
fn path_extension(path: &str) -> Cow<'_, str> {
    let tail = path.bytes().rposition(|byte| matches!(byte, b'.' | b'/')).map(|at| &path[at..]);
    let own = tail.and_then(|tail| tail.strip_prefix('.')).unwrap_or_default();
    if own.bytes().any(|byte| byte.is_ascii_uppercase()) { own.to_ascii_lowercase().into() } else { own.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_correct_a_missing_or_refuted_content_type() {
        let cases: [(&str, &str, &[u8], &str); 16] = [
            ("application/octet-stream", "/job.sh", b"srun a.out", "text/plain"),
            ("binary/octet-stream", "/INSTALL", b"Run make.\n", "text/plain"),
            ("application/octet-stream", "/a.css", b"a {}", "application/octet-stream"),
            ("application/octet-stream", "/get", b"{\\rtf1 a}", "application/rtf"),
            ("application/octet-stream", "/get", b"PK\x03\x04 [Content_Types].xml xl/workbook.xml", OFFICE_TYPES[4].0),
            ("application/octet-stream", "/get", b"PK\x03\x04 notes.txt", "application/zip"),
            ("text/html", "/a", b"%PDF-1.4", "application/pdf"),
            ("application/pdf", "/a.pdf", b"<!DOCTYPE html>", "text/html"),
            ("application/octet-stream", "/a", b"\n<html>", "text/html"),
            ("application/octet-stream", "/a.md", b"# A", "text/plain"),
            ("application/octet-stream", "/a.docx", b"PK\x03\x04", OFFICE_TYPES[3].0),
            ("application/octet-stream", "/a", b"\0\x01", "application/octet-stream"),
            ("text/html", "/a", b"\x89PNG\r\n", "image/png"),
            ("text/plain", "/a", b"<html>", "text/plain"),
            ("", "/a", b"words", "text/plain"),
            ("text/html; charset=gbk", "/a", b"words", "text/html; charset=gbk"),
        ];
        for (declared, path, body, wanted) in cases {
            assert_eq!(sniff_content_type(declared, path, body), wanted, "{declared} {path}");
        }
    }

    #[test]
    fn scripts_styles_and_images_are_no_documents() {
        for content_type in ["text/css", "text/javascript", "image/svg+xml", "application/zip", ""] {
            assert!(!Media::of(content_type).is_document(), "{content_type}");
        }
        assert!(names_an_asset("/a/logo.PNG") && !names_an_asset("/node.js/"));
    }

    #[test]
    fn a_notebook_or_an_ebook_is_known_by_its_name_and_first_bytes() {
        let media = |declared, path, body: &[u8]| Media::of(&sniff_content_type(declared, path, body));
        assert_eq!(media("text/plain", "/a.ipynb", b"{}"), Media::Notebook);
        assert_eq!(media("text/html", "/blob/a.ipynb", b"<html>"), Media::Html);
        assert_eq!(media("application/octet-stream", "/a.epub", b"PK\x03\x04"), Media::Office);
    }

    #[test]
    fn a_mail_is_known_by_its_name_and_headers() {
        let media = |path, body: &[u8]| Media::of(&sniff_content_type("application/octet-stream", path, body));
        assert_eq!(media("/a.eml", b"Received: by a\r\n b\r\nFrom: c\r\n\r\n"), Media::Mail);
        assert_eq!(media("/a.doc", b"Date: today\nMIME-Version: 1.0\n\n"), Media::Mail);
        assert_eq!(media("/a.MSG", b"\xd0\xcf\x11\xe0"), Media::Mail);
        assert_eq!(media("/README.doc", b"Notes\n\nSubject: none\n"), Media::Text);
    }

    #[test]
    fn an_extension_fits_the_type_whatever_the_url_says() {
        assert_eq!(extension_of("TEXT/HTML; charset=utf-8", "http://a/b.php"), "html");
        assert_eq!(extension_of("text/plain", "http://a/main.rs?x=y.md"), "rs");
        assert_eq!(extension_of("text/plain", "http://a/setup.exe"), "txt");
    }
}
