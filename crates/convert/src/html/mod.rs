//! HTML to Markdown: [`dom`] builds a tree in reading order; [`visibility`] and [`content`] narrow a [`view`] of it;
//! [`render`] drives a [`writer`].

mod code;
mod content;
mod dom;
mod escape;
mod icon;
mod links;
mod math;
mod metadata;
mod names;
mod render;
mod table;
#[cfg(test)]
mod tests;
mod typography;
mod view;
mod visibility;
mod writer;

use crate::text::{Conversion, Selectors, Text, Unconvertible};
use content::Genre;
use dom::kind::Kind;
use dom::selector::{Marks, REMOVED, SELECTED, marked};
pub use dom::selector::{SelectorError, validate_selector};
use dom::tree::{Node, Tree};
use dom::{arrange, flatten, parse};
use links::Base;
use metadata::Statements;
use render::Renderer;
use view::View;

/// Raise it when the output changes.
pub(super) const VERSION: &str = "html 3";

/// Deep indentation and long base URLs multiply a page's size. No real page comes near this factor.
const MAX_GROWTH: usize = 8;
const MIN_LIMIT_BYTES: usize = 1 << 20;
/// Keeps every offset of the tree within a `u32`.
const MAX_PAGE_BYTES: usize = 1 << 28;

pub(super) fn convert(html: &str, url: &str, selectors: &Selectors) -> Conversion {
    let tree = arrange::arrange(tree(html, selectors)?);
    let page = tree.root();
    let statements = Statements::of(page);

    let mut everything = View::new(page);
    visibility::omit_wordless(&mut everything, page);
    let title = title(page, &everything, &statements);
    let base = Base::of(page, url);
    marked(page, REMOVED).into_iter().for_each(|node| everything.omit(node));
    let limit = MIN_LIMIT_BYTES + MAX_GROWTH * html.len();
    let render = |roots: &[Node], view: &View| {
        Renderer::render(roots, view, &title, &base, limit).ok_or(Unconvertible::Oversized)
    };

    let selected = marked(page, SELECTED);
    let mut view = everything.clone();
    let text = if selected.is_empty() {
        visibility::omit_hidden(&mut view, page, &[page]);
        let (root, view) = content::find(page, view, &title, Genre::of(&statements));
        // A page of nothing but navigation is about its navigation.
        let text = render(&[root], &view)?;
        if text.markdown.is_empty() { render(&[page], &everything)? } else { text }
    } else {
        visibility::omit_hidden(&mut view, page, &selected);
        render(&selected, &view)?
    };
    Ok(Text { title, metadata: statements.metadata(), may_be_index: selected.is_empty(), ..text })
}

/// For HTML that is a part of another document, and so has no furniture.
pub(crate) fn convert_whole(html: &str, url: &str) -> Conversion {
    convert(html, url, &Selectors { select: vec!["body".to_owned()], remove: Vec::new() })
}

fn tree(html: &str, selectors: &Selectors) -> Result<Tree, Unconvertible> {
    if html.len() > MAX_PAGE_BYTES {
        return Err(Unconvertible::Oversized);
    }
    let mut copier = flatten::Copier::new();
    let mut outcome = Ok(());
    parse::parse(html, &mut |part| outcome = Marks::new(&part.page, selectors).map(|marks| copier.copy(&part, &marks)));
    outcome.map(|()| copier.finish()).map_err(|error| Unconvertible::BadSelector(error.to_string()))
}

fn title(page: Node, view: &View, statements: &Statements) -> String {
    let first = |kind| page.descendants().find(|node| node.kind() == kind);
    let head = first(Kind::Title).map(|title| View::new(page).label(title));
    let stated = |title: &String| !title.is_empty();
    let title =
        head.filter(stated).or_else(|| first(Kind::Heading(1)).map(|heading| view.label(heading)).filter(stated));
    title.or_else(|| statements.get("og:title").map(str::to_owned)).unwrap_or_default()
}
