//! How much text each part of a page holds.

use crate::html::dom::kind::Kind;
use crate::html::dom::tree::Node;
use crate::html::view::View;

/// Text between two block boundaries is prose from this length on. Labels, dates and menus are shorter.
const MIN_PROSE_BYTES: u32 = 80;

/// A running total for each node would take more than half as much memory as the tree.
const NODES_PER_TOTAL: usize = 8;

/// A node's own volume is its length, which no page is long enough to carry into these bits.
const LINKED: u32 = 1 << 31;
const PROSE: u32 = 1 << 30;

/// In bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Volume {
    pub(super) text: u32,
    /// Of the text, what is in links.
    pub(super) linked: u32,
    /// Of the rest, what is in sentences or code.
    pub(super) prose: u32,
}

impl Volume {
    pub(super) fn unlinked(self) -> u32 {
        self.text - self.linked
    }

    pub(super) fn link_share(self) -> f32 {
        share(self.linked, self.text)
    }

    fn plus(self, own: &u32) -> Self {
        let bytes = own & !(LINKED | PROSE);
        Self {
            text: self.text + bytes,
            linked: self.linked + if own & LINKED != 0 { bytes } else { 0 },
            prose: self.prose + if own & (LINKED | PROSE) == PROSE { bytes } else { 0 },
        }
    }
}

pub(super) fn share(part: u32, whole: u32) -> f32 {
    part as f32 / whole.max(1) as f32
}

/// Running totals in document order, so that any subtree's volume is one subtraction.
#[derive(Default)]
pub(super) struct Volumes {
    own: Vec<u32>,
    totals: Vec<Volume>,
}

impl Volumes {
    pub(super) fn measure(&mut self, page: Node, view: &View) {
        self.own.clear();
        self.own.resize(page.end(), 0);
        let mut run = Run::default();
        self.measure_children(page, view, Context::default(), &mut run);
        self.end_run(&mut run, page.end(), false);

        let mut total = Volume::default();
        self.totals.clear();
        self.totals.push(total);
        for chunk in self.own.chunks(NODES_PER_TOTAL) {
            total = chunk.iter().fold(total, Volume::plus);
            self.totals.push(total);
        }
    }

    pub(super) fn between(&self, start: usize, end: usize) -> Volume {
        let start = self.before(start);
        let end = self.before(end);
        Volume { text: end.text - start.text, linked: end.linked - start.linked, prose: end.prose - start.prose }
    }

    fn before(&self, index: usize) -> Volume {
        let chunk = index / NODES_PER_TOTAL;
        self.own[chunk * NODES_PER_TOTAL..index].iter().fold(self.totals[chunk], Volume::plus)
    }

    fn measure_children(&mut self, parent: Node, view: &View, context: Context, run: &mut Run) {
        for node in parent.children().filter(|node| !view.omits(*node)) {
            let kind = node.kind();
            if kind == Kind::Text {
                let bytes = node.text().trim().len() as u32;
                self.own[node.index()] = if context.in_link { bytes | LINKED } else { bytes };
                run.unlinked += if context.in_link { 0 } else { bytes };
                continue;
            }
            // A link without a target is an anchor, and a heading's link to itself leads nowhere.
            let is_self_link = |href: &str| href.starts_with('#') && parent.kind().is_heading();
            let is_link = kind == Kind::Link && node.attribute("href").is_some_and(|href| !is_self_link(href));
            let inner = Context {
                in_link: (context.in_link || is_link) && !context.in_code,
                in_code: context.in_code || kind == Kind::Preformatted,
            };
            if kind.is_block() {
                self.end_run(run, node.index(), context.in_code);
            }
            self.measure_children(node, view, inner, run);
            if kind.is_block() {
                self.end_run(run, node.end(), inner.in_code);
            }
        }
    }

    fn end_run(&mut self, run: &mut Run, end: usize, is_code: bool) {
        if is_code || run.unlinked >= MIN_PROSE_BYTES {
            self.own[run.start..end].iter_mut().for_each(|own| *own |= PROSE);
        }
        *run = Run { start: end, unlinked: 0 };
    }
}

#[derive(Clone, Copy, Default)]
struct Context {
    in_link: bool,
    in_code: bool,
}

/// The text since the last block boundary.
#[derive(Default)]
struct Run {
    start: usize,
    unlinked: u32,
}
