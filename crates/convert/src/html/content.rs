//! Which parts of a page are its content, and which are furniture.

use std::iter;
use std::ops::Range;

use super::kind::Kind;
use super::tree::Node;

const FURNITURE_ROLES: &[&str] =
    &["banner", "complementary", "contentinfo", "dialog", "menu", "menubar", "navigation", "search", "toolbar"];

/// Classes and ids that mean furniture wherever they stand.
const FURNITURE_NAMES: &[&str] = &[
    "breadcrumb",
    "breadcrumbs",
    "cookie-banner",
    "cookie-consent",
    "footer",
    "linenodiv",
    "linenos",
    "mw-editsection",
    "navbar",
    "navfooter",
    "navheader",
    "noprint",
    "screen-reader-text",
    "site-footer",
    "site-header",
    "skip-link",
    "sr-only",
    "visually-hidden",
];

/// Words in a class or an id that mean furniture if the element is mostly links.
const NAVIGATION_WORDS: &[&str] = &[
    "breadcrumb",
    "breadcrumbs",
    "footer",
    "header",
    "menu",
    "nav",
    "navbar",
    "navigation",
    "pager",
    "pagination",
    "related",
    "share",
    "sidebar",
    "social",
    "toc",
];

/// Headings above a list of a page's own sections.
const CONTENTS_HEADINGS: &[&str] = &["contents", "in this article", "index", "on this page", "table of contents"];

/// Less prose than this is no page's body, however little else there is.
const MIN_BODY_BYTES: usize = 500;

/// What a link to its own place in the page shows.
const PERMALINK_SIGNS: &[char] = &['¶', '#', '§', '🔗', '⚓', '↩', '↑', '\u{fe0e}', '\u{fe0f}', '\u{200b}'];

/// A part of a page, less the furniture in it.
pub(super) struct Content<'a> {
    pub(super) root: Node<'a>,
    /// Absent if furniture is kept.
    volumes: Option<Volumes>,
    /// The positions of a table of contents and of its heading.
    contents: Range<usize>,
}

impl<'a> Content<'a> {
    /// The part that the page marks as its main one, or else all of it.
    pub(super) fn main(page: Node<'a>) -> Self {
        let volumes = Volumes::of(page);
        let largest = |wanted: fn(Node) -> bool| {
            page.descendants().filter(|node| wanted(*node) && !is_hidden(*node)).max_by_key(|node| volumes.text(*node))
        };
        let main = largest(is_main).filter(|main| volumes.text(*main) > 0);
        // A page with several articles, or with much beside its one, is not that article.
        let is_nearly_all = |article: &Node| 10 * volumes.prose(*article) > 9 * volumes.prose(page);
        let article = || largest(|node| node.name() == "article").filter(is_nearly_all);
        let root = main.or_else(article).unwrap_or(page);
        Self { root, contents: table_of_contents(root, &volumes).unwrap_or_default(), volumes: Some(volumes) }
    }

    pub(super) fn everything(page: Node<'a>) -> Self {
        Self { root: page, volumes: None, contents: 0..0 }
    }

    pub(super) fn omits(&self, node: Node) -> bool {
        node.kind() != Kind::Text
            && (is_wordless(node) || self.volumes.as_ref().is_some_and(|volumes| self.is_furniture(node, volumes)))
    }

    /// The text below `node` as it stands, with a line break for each that a browser shows.
    pub(super) fn verbatim(&self, node: Node) -> String {
        let mut text = String::new();
        self.append_verbatim(node, &mut text);
        text
    }

    fn append_verbatim(&self, parent: Node, text: &mut String) {
        for node in parent.children().filter(|node| !self.omits(*node)) {
            text.push_str(node.text());
            self.append_verbatim(node, text);
            if node.kind() == Kind::Break || node.kind().is_block() && !text.ends_with('\n') {
                text.push('\n');
            }
        }
    }

    fn is_furniture(&self, node: Node, volumes: &Volumes) -> bool {
        let is_marked = is_hidden(node)
            || self.contents.contains(&node.index())
            || is_landmark_of_the_site(node)
            || node.attribute("role").is_some_and(|role| FURNITURE_ROLES.contains(&role))
            || names(node).any(|name| FURNITURE_NAMES.contains(&name));
        if is_marked {
            // An unclosed or misnamed wrapper must not take the page with it.
            return volumes.prose(node) < MIN_BODY_BYTES.max(volumes.prose(self.root) * 3 / 4);
        }
        node.kind().is_block()
            && volumes.prose(node) < volumes.linked(node)
            && 2 * volumes.text(node) < volumes.text(self.root) + volumes.prose(self.root)
            && names(node).flat_map(|name| name.split(['-', '_'])).any(is_navigation_word)
    }
}

/// The words of `node` on one line.
pub(super) fn label(node: Node) -> String {
    Content::everything(node).verbatim(node).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Finds a table of contents that no class names: a heading that says so, and then only links within the page.
fn table_of_contents(root: Node, volumes: &Volumes) -> Option<Range<usize>> {
    let mut headings = root.descendants().filter(|node| matches!(node.kind(), Kind::Heading(2..)));
    let heading = headings.find(|heading| CONTENTS_HEADINGS.contains(&label(*heading).to_lowercase().as_str()))?;
    let is_entry = |node: &Node| {
        let mut links = iter::once(*node).chain(node.descendants()).filter_map(|node| node.attribute("href"));
        !matches!(node.kind(), Kind::Heading(_))
            && 4 * volumes.prose(*node) <= volumes.linked(*node)
            && links.all(|href| href.starts_with('#'))
    };
    let last = heading.following_siblings().take_while(is_entry).filter(|node| volumes.linked(*node) > 0).last()?;
    Some(heading.index()..last.end())
}

fn is_main(node: Node) -> bool {
    node.name() == "main" || node.attribute("role") == Some("main")
}

fn is_wordless(node: Node) -> bool {
    match node.kind() {
        Kind::Unseen | Kind::Title => true,
        Kind::Link => is_permalink(node),
        _ => false,
    }
}

fn is_permalink(link: Node) -> bool {
    let is_sign = |c: char| c.is_whitespace() || PERMALINK_SIGNS.contains(&c);
    link.attribute("href").is_some_and(|href| href.contains('#'))
        && link.descendants().any(|node| node.text().contains(PERMALINK_SIGNS))
        && link.descendants().all(|node| node.text().chars().all(is_sign))
}

fn is_hidden(node: Node) -> bool {
    let is_undisplayed = |style: &str| style.contains("display:none") || style.contains("display: none");
    let hidden = node.attribute("hidden").is_some_and(|until| until != "until-found")
        || node.attribute("aria-hidden") == Some("true")
        || node.attribute("style").is_some_and(is_undisplayed);
    // The other tabs are one click away.
    hidden && node.attribute("role") != Some("tabpanel")
}

fn is_landmark_of_the_site(node: Node) -> bool {
    match node.name() {
        "nav" | "dialog" => true,
        // Within the content these hold titles, notes and footnotes.
        "header" | "footer" | "aside" => {
            !node.ancestors().any(|above| is_main(above) || matches!(above.name(), "article" | "section"))
        }
        // The heading of a collapsible section often is one.
        "button" => !node.ancestors().take(2).any(|above| matches!(above.kind(), Kind::Heading(_) | Kind::Term)),
        _ => false,
    }
}

/// The classes, and the id unless that may be made from a heading such as "Footer".
fn names(node: Node<'_>) -> impl Iterator<Item = &str> {
    let is_container = matches!(node.name(), "div" | "ul" | "table" | "td");
    let id = node.attribute("id").filter(|_| is_container && !node.classes().any(|class| class == "section"));
    node.classes().chain(id)
}

fn is_navigation_word(word: &str) -> bool {
    NAVIGATION_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Running totals, in document order, of the bytes of text and of those inside links.
struct Volumes(Vec<(usize, usize)>);

impl Volumes {
    fn of(page: Node) -> Self {
        let mut totals = vec![(0, 0); 2];
        let (mut text, mut linked, mut link_end, mut unseen_end) = (0, 0, 0, 0);
        for node in page.descendants() {
            match node.kind() {
                Kind::Link if node.attribute("href").is_some() => link_end = link_end.max(node.end()),
                Kind::Unseen | Kind::Title => unseen_end = unseen_end.max(node.end()),
                Kind::Text if node.index() >= unseen_end => {
                    let bytes = node.text().trim_ascii().len();
                    text += bytes;
                    linked += if node.index() < link_end { bytes } else { 0 };
                }
                _ => {}
            }
            totals.push((text, linked));
        }
        Self(totals)
    }

    fn text(&self, node: Node) -> usize {
        self.0[node.end()].0 - self.0[node.index()].0
    }

    fn linked(&self, node: Node) -> usize {
        self.0[node.end()].1 - self.0[node.index()].1
    }

    fn prose(&self, node: Node) -> usize {
        self.text(node) - self.linked(node)
    }
}
