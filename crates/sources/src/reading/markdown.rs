//! The links of a Markdown text.

use pulldown_cmark::{Event, LinkType, Parser, Tag};

/// Their destinations as written, in order. Images, and what only looks like a link within code, are left out.
pub fn markdown_links(text: &str) -> Vec<String> {
    let destination = |event| match event {
        Event::Start(Tag::Link { link_type, dest_url, .. }) if link_type != LinkType::Email => {
            Some(dest_url.into_string())
        }
        _ => None,
    };
    Parser::new(text).filter_map(destination).collect()
}
