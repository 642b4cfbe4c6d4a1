//! HTML to Markdown.

pub(super) fn convert(_html: &str, _url: &str) -> super::Text {
    super::Text::default()
}
