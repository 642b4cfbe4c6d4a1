//! The type of a file that its server offers as a download.

use pgtrawl_model::{Media, WebUrl, sniff_content_type};

use crate::http::Exchange;

/// The content type that the body really has. The name in `Content-Disposition` says more than the URL's.
pub(crate) fn of(declared: &str, url: &WebUrl, exchange: &Exchange) -> String {
    let disposition =
        exchange.headers.get("content-disposition").map(|value| String::from_utf8_lossy(value.as_bytes()));
    let Some(name) = disposition.as_deref().and_then(file_name) else {
        return sniff_content_type(declared, url.path(), &exchange.body);
    };
    let sniffed = sniff_content_type(declared, name, &exchange.body);
    // Later readers see only the URL, so the type must carry what the name said.
    let is_guessed = sniffed == "text/plain" && Media::of(declared) == Media::Unknown;
    match name.to_ascii_lowercase().rsplit('.').next() {
        Some("md") if is_guessed => "text/markdown".to_owned(),
        Some("csv") if is_guessed => "text/csv".to_owned(),
        _ => sniffed,
    }
}

/// The file name in a `Content-Disposition`, if it has an extension. Only the extension is used, so escapes stay.
fn file_name(disposition: &str) -> Option<&str> {
    let start = disposition.to_ascii_lowercase().find("filename")?;
    let value = disposition[start..].split_once('=')?.1.trim_start();
    let name = match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next()?,
        None => value.split(';').next()?.trim_end(),
    };
    name.contains('.').then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_is_read_in_every_spelling() {
        for disposition in [
            "attachment; filename=notes.md",
            "attachment;FileName = \"a; b.md\"; size=3",
            "inline; filename*=UTF-8''r%C3%A9sum%C3%A9.md ; x=y",
        ] {
            assert!(file_name(disposition).unwrap().ends_with(".md"), "{disposition}");
        }
        assert_eq!(["attachment", "attachment; filename=download"].map(file_name), [None; 2]);
    }
}
