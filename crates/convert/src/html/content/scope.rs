//! The part of a page that is still taken for content, which each step narrows.

use super::volume::{Volume, Volumes, share};
use crate::html::dom::kind::Kind;
use crate::html::dom::tree::Node;
use crate::html::view::View;

/// Less prose than this does not stand by itself.
const MIN_TEXT_BYTES: u32 = 400;

pub(super) struct Scope<'a> {
    pub(super) page: Node<'a>,
    pub(super) root: Node<'a>,
    pub(super) view: View,
    /// As of the last call of [`Self::omit`].
    volumes: Volumes,
    /// The heading that is the page's title.
    pub(super) headline: Option<Node<'a>>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(page: Node<'a>, view: View, title: &str) -> Self {
        let mut scope = Self { page, root: page, volumes: Volumes::default(), view, headline: None };
        scope.volumes.measure(page, &scope.view);
        scope.root = scope.main_part().unwrap_or(page);
        scope.headline = scope.find_headline(&title.to_lowercase());
        scope
    }

    pub(super) fn volume(&self, node: Node) -> Volume {
        self.volumes.between(node.index(), node.end())
    }

    /// How much of the content is in `node`. Prose counts most, and links least.
    pub(super) fn weight(&self, node: Node) -> f32 {
        let worth = |volume: Volume| volume.prose + volume.unlinked() / 4 + volume.linked / 16;
        share(worth(self.volume(node)), worth(self.volume(self.root)))
    }

    pub(super) fn prose_before(&self, node: Node) -> u32 {
        self.volumes.between(self.root.index(), node.index()).prose
    }

    pub(super) fn follows_a_text(&self, node: Node) -> bool {
        self.prose_before(node) >= MIN_TEXT_BYTES
    }

    pub(super) fn holds(&self, node: Node, wanted: impl Fn(Node) -> bool) -> bool {
        self.view.nodes(node).any(wanted)
    }

    pub(super) fn holds_headline(&self, node: Node) -> bool {
        self.headline.is_some_and(|headline| node.contains(headline))
    }

    /// The outermost elements that are `wanted`. Code is taken as it is, so none is looked for there.
    pub(super) fn find(&self, mut wanted: impl FnMut(Node<'a>) -> bool) -> Vec<Node<'a>> {
        let mut found = Vec::new();
        self.root.walk(|node| {
            if !node.is_element() || self.view.omits(node) || matches!(node.kind(), Kind::Code | Kind::Preformatted) {
                return false;
            }
            let is_wanted = !matches!(node.name(), "body" | "html") && wanted(node);
            found.extend(is_wanted.then_some(node));
            !is_wanted
        });
        found
    }

    pub(super) fn omit(&mut self, nodes: Vec<Node>) {
        if !nodes.is_empty() {
            nodes.into_iter().for_each(|node| self.view.omit(node));
            self.volumes.measure(self.page, &self.view);
        }
    }

    /// The part that the page marks as its main one, unless the text is elsewhere.
    fn main_part(&self) -> Option<Node<'a>> {
        let main =
            self.view.nodes(self.page).filter(|node| is_main(*node)).max_by_key(|node| self.volume(*node).text)?;
        let inside = self.volume(main);
        let all = self.volume(self.page);
        let has_title = |part| self.holds(part, |node| node.kind() == Kind::Heading(1) && self.volume(node).text > 0);
        let holds_the_text = inside.prose >= all.prose / 8;
        (inside.text > 0
            && (holds_the_text || has_title(main) || inside.text >= all.prose / 8 && !has_title(self.page)))
        .then_some(main)
    }

    fn find_headline(&self, title: &str) -> Option<Node<'a>> {
        let headings = self.view.nodes(self.root).filter(|node| matches!(node.kind(), Kind::Heading(..=3)));
        let rank = |heading: Node| {
            let label = self.view.label(heading).to_lowercase();
            let echo = if 3 * label.len() > title.len() && title.contains(&label) { label.len() } else { 0 };
            (echo, heading.kind() == Kind::Heading(1) && !label.is_empty(), usize::MAX - heading.index())
        };
        let ranked =
            headings.map(|heading| (rank(heading), heading)).filter(|((echo, is_top, _), _)| *echo > 0 || *is_top);
        ranked.max_by_key(|(rank, _)| *rank).map(|(_, heading)| heading)
    }
}

pub(super) fn is_main(node: Node) -> bool {
    node.name() == "main" || node.role() == "main"
}
