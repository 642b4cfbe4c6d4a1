//! HTML to Markdown: [`parse`] builds a [`tree`], [`content`] picks from it, and [`render`] drives a [`writer`].
//!
//! The tree is not a browser's. That algorithm takes quadratic time on deep nesting, and text needs little of it.

mod content;
mod escape;
mod kind;
mod parse;
mod render;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod writer;

use url::Url;

use super::{Conversion, Text, Unconvertible};
use content::Content;
use kind::Kind;
use render::Renderer;
use tree::Node;

/// Raise it when the output changes.
pub(super) const VERSION: &str = "html 1";

/// Deep indentation and long base URLs multiply a page's size. No real page comes near this factor.
const MAX_GROWTH: usize = 8;
const MIN_LIMIT_BYTES: usize = 1 << 20;

pub(super) fn convert(html: &str, url: &str) -> Conversion {
    let tree = parse::parse(html).ok_or(Unconvertible::Oversized)?;
    let page = tree.root();
    let (title, base) = (title(page), base(page, url));
    let limit = MIN_LIMIT_BYTES + MAX_GROWTH * html.len();
    let render = |content| Renderer::render(&content, &title, base.as_ref(), limit).ok_or(Unconvertible::Oversized);

    let mut markdown = render(Content::main(page))?;
    // A page of nothing but navigation is about its navigation.
    if markdown.is_empty() {
        markdown = render(Content::everything(page))?;
    }
    Ok(Text { title, markdown, ..Text::default() })
}

fn title(page: Node) -> String {
    let text_of = |kind| page.descendants().find(|node| node.kind() == kind).map(content::label);
    let open_graph = || {
        let meta = page.descendants().find(|node| node.attribute("property") == Some("og:title"))?;
        meta.attribute("content").map(str::to_owned)
    };
    let stated = |title: &String| !title.trim().is_empty();
    let title = text_of(Kind::Title).filter(stated).or_else(|| text_of(Kind::Heading(1)).filter(stated));
    title.or_else(open_graph).unwrap_or_default()
}

fn base(page: Node, url: &str) -> Option<Url> {
    let own = Url::parse(url).ok();
    let stated = page.descendants().filter(|node| node.name() == "base").find_map(|base| base.attribute("href"));
    stated.and_then(|href| Url::options().base_url(own.as_ref()).parse(href).ok()).or(own)
}
