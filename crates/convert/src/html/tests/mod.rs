mod code;
mod content;
mod markdown;
mod metadata;
mod selectors;
mod widgets;

use super::*;
use crate::text::Anchor;

const URL: &str = "https://example.org/docs/page.html";

fn text(html: &str) -> Text {
    convert(html, URL, &Selectors::default()).unwrap()
}

fn markdown(html: &str) -> String {
    text(html).markdown.trim_end().to_owned()
}
