//! Recognises files that come with neither a type nor a telling name.

use memchr::memmem::find;

const ODF_TYPE: &[u8] = b"mimetypeapplication/vnd.oasis.opendocument.";
/// Where the name of a zip file's first entry begins. ODF puts its type there, uncompressed.
const FIRST_ENTRY: usize = 30;

/// The usual extension of a zip or compound file that is an office document, going by the names of its parts.
pub(crate) fn office_extension(body: &[u8]) -> Option<&'static str> {
    let first = |parts: [(&str, &'static str); 3], holds: &dyn Fn(&str) -> bool| {
        parts.into_iter().find(|(name, _)| holds(name)).map(|(_, extension)| extension)
    };
    let holds = |name: &str| find(body, name.as_bytes()).is_some();
    if !body.starts_with(b"PK") {
        let holds = |name: &str| find(body, &name.bytes().flat_map(|byte| [byte, 0]).collect::<Vec<u8>>()).is_some();
        first([("PowerPoint Document", "ppt"), ("WordDocument", "doc"), ("Workbook", "xls")], &holds)
    } else if let Some(subtype) = body.get(FIRST_ENTRY..).and_then(|entry| entry.strip_prefix(ODF_TYPE)) {
        first([("text", "odt"), ("spreadsheet", "ods"), ("presentation", "odp")], &|name| {
            subtype.starts_with(name.as_bytes())
        })
    } else if holds("[Content_Types].xml") {
        first([("ppt/presentation.xml", "pptx"), ("word/document.xml", "docx"), ("xl/workbook.xml", "xlsx")], &holds)
    } else {
        None
    }
}

/// Whether it is UTF-8 with no control character but white space, and no encoded key or page description.
pub(crate) fn is_plain_text(body: &[u8]) -> bool {
    let is_encoded = body.starts_with(b"-----BEGIN") || body.starts_with(b"%!PS");
    !is_encoded && body.iter().all(|byte| *byte >= b' ' || byte.is_ascii_whitespace()) && str::from_utf8(body).is_ok()
}
