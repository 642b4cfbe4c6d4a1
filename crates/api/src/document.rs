//! A page, as Firecrawl's clients read it.

use pgtrawl_model::{Media, WebUrl, decode};
use pgtrawl_pipeline::CallPage;
use pgtrawl_sources::{PageHeaders, read_page};
use pgtrawl_store::PageFormat;
use serde_json::{Value, json};

/// What a page states about itself: the converter's name for each field, and Firecrawl's.
const STATED: [(&str, &str); 3] =
    [("language", "language"), ("published", "publishedTime"), ("modified", "modifiedTime")];

/// `source_url` is what the caller knows the page by.
pub(crate) fn document(page: &CallPage, source_url: &str, formats: &[PageFormat]) -> Value {
    let CallPage { document, text, body } = page;
    let mut metadata = json!({
        "sourceURL": source_url,
        "url": document.url,
        "title": text.title,
        "description": text.metadata.get("description").map_or("", String::as_str),
        // Only a successful answer becomes a document.
        "statusCode": 200,
        "contentType": document.content_type,
        "cacheState": "miss",
        "sha256": document.body.sha256,
    });
    for (name, value) in STATED.iter().filter_map(|(own, name)| Some((name, text.metadata.get(*own)?))) {
        metadata[name] = json!(value);
    }
    let mut fields = json!({"metadata": metadata});
    for format in formats {
        match format {
            PageFormat::Markdown => {
                fields["markdown"] = json!(text.markdown);
                if let Some(reason) = &text.reason {
                    fields["warning"] = json!(format!("it has no Markdown: {reason}"));
                }
            }
            PageFormat::Html => fields["html"] = json!(as_served(&document.content_type, body)),
            PageFormat::RawHtml => fields["rawHtml"] = json!(as_served(&document.content_type, body)),
            PageFormat::Links => fields["links"] = json!(links(page)),
        }
    }
    fields
}

/// Empty for what is no text, such as a PDF.
fn as_served(content_type: &str, body: &[u8]) -> String {
    match Media::of(content_type) {
        Media::Html | Media::Text | Media::Json | Media::Xml => decode(body, content_type).into_owned(),
        _ => String::new(),
    }
}

fn links(CallPage { document, body, .. }: &CallPage) -> Vec<WebUrl> {
    let read = |url| read_page(&url, &document.content_type, body, &PageHeaders::default()).links;
    WebUrl::parse(&document.url).map(read).unwrap_or_default()
}
