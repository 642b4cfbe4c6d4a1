//! Where links and images lead, and which fragment leads to a heading or a term.

use std::iter;

use url::Url;

use super::dom::flatten::unscramble;
use super::dom::kind::Kind;
use super::dom::tree::Node;
use super::escape::destination;

/// Where lazy loaders keep an image's address while `src` holds a placeholder.
const SOURCES: [&str; 6] = ["data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "src"];
const SOURCE_SETS: [&str; 3] = ["data-srcset", "data-lazy-srcset", "srcset"];

/// Bounds the search for an anchor before a heading.
const MAX_BLANK_NODES: usize = 16;

/// The URL that a page's references are relative to.
pub(super) struct Base(Option<Url>);

impl Base {
    pub(super) fn of(page: Node, url: &str) -> Self {
        let own = Url::parse(url).ok();
        let stated = page.descendants().filter(|node| node.name() == "base").find_map(|base| base.attribute("href"));
        Self(stated.and_then(|href| Url::options().base_url(own.as_ref()).parse(href).ok()).or(own))
    }

    /// The absolute form of a reference, if it leads somewhere.
    pub(super) fn address(&self, reference: &str) -> Option<String> {
        let mail = reference.split_once("/email-protection#").and_then(|(_, digits)| unscramble(digits));
        let mailto = mail.map(|address| format!("mailto:{address}"));
        let url = Url::options().base_url(self.0.as_ref()).parse(mailto.as_deref().unwrap_or(reference)).ok()?;
        let leads_nowhere = reference == "#" || matches!(url.scheme(), "javascript" | "vbscript" | "data" | "blob");
        (!leads_nowhere).then(|| destination(url.into()))
    }

    pub(super) fn image_address(&self, image: Node) -> Option<String> {
        let alternatives = image.preceding_siblings().take(8).filter(|node| node.name() == "source");
        let sets = iter::once(image).chain(alternatives).flat_map(|node| SOURCE_SETS.map(|key| node.attribute(key)));
        let firsts = sets.map(|set| Some(set?.split_whitespace().next()?.trim_end_matches(',')));
        let references = SOURCES.into_iter().map(|key| image.attribute(key)).chain(firsts).flatten();
        references.filter(|reference| reference.contains(['.', '/'])).find_map(|reference| self.address(reference))
    }
}

/// The id of the heading, of something in it, of an empty anchor before it, or of the section that it starts.
pub(super) fn fragment<'a>(heading: Node<'a>) -> Option<&'a str> {
    let is_blank = |node: &Node| {
        node.end() - node.index() <= MAX_BLANK_NODES && node.subtree().all(|inner| inner.text().trim_start().is_empty())
    };
    let blanks_before = |node: Node<'a>| node.preceding_siblings().take(MAX_BLANK_NODES).take_while(is_blank);
    let starts_its_parent = |node: Node<'a>| node.preceding_siblings().nth(blanks_before(node).count()).is_none();
    let sections = iter::successors(Some(heading), |node| node.parent().filter(|_| starts_its_parent(*node)));
    let anchors = blanks_before(heading).filter(|node| matches!(node.name(), "a" | "span"));
    let inside = heading.subtree().filter(|node| node.kind() != Kind::Unseen && node.name() != "button");
    let is_section = |node: &Node| !matches!(node.name(), "body" | "html" | "main");
    let mut candidates = inside
        .chain(sections.clone().skip(1).take(1).filter(|node| node.name() == "section"))
        .chain(anchors)
        .chain(sections.skip(1).take(5).take_while(is_section));
    candidates.find_map(id)
}

/// The id of a term or a named link. Other elements' ids are for scripts and styles, and may change with each request.
pub(super) fn place(node: Node<'_>) -> Option<&str> {
    match node.kind() {
        Kind::Term => node.subtree().find_map(id),
        Kind::Link => {
            id(node).filter(|id| node.attribute("href").is_none_or(|href| href.strip_prefix('#') == Some(id)))
        }
        _ => None,
    }
}

fn id(node: Node<'_>) -> Option<&str> {
    node.attribute("id").or(node.attribute("name").filter(|_| node.name() == "a")).filter(|id| !id.is_empty())
}
