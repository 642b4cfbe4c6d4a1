//! How much text each part of a page holds.

use crate::html::kind::Kind;
use crate::html::tree::Node;
use crate::html::view::View;

/// Text between two block boundaries is prose from this length on. Labels, dates and menus are shorter.
const MIN_PROSE_BYTES: u32 = 80;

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
}

pub(super) fn share(part: u32, whole: u32) -> f32 {
    part as f32 / whole.max(1) as f32
}

/// Running totals in document order, so that any subtree's volume is one subtraction.
pub(super) struct Volumes(Vec<Volume>);

impl Volumes {
    pub(super) fn of(page: Node, view: &View) -> Self {
        let mut volumes = Self(vec![Volume::default(); page.end() + 1]);
        volumes.measure_again(page, view);
        volumes
    }

    pub(super) fn measure_again(&mut self, page: Node, view: &View) {
        self.0.fill(Volume::default());
        let mut run = Run::default();
        self.measure(page, view, Context::default(), &mut run);
        self.end_run(&mut run, page.end(), false);
        let mut total = Volume::default();
        for volume in &mut self.0 {
            let own = std::mem::replace(volume, total);
            total = Volume {
                text: total.text + own.text,
                linked: total.linked + own.linked,
                prose: total.prose + own.prose,
            };
        }
    }

    pub(super) fn get(&self, node: Node) -> Volume {
        self.between(node.index(), node.end())
    }

    pub(super) fn between(&self, start: usize, end: usize) -> Volume {
        let (start, end) = (self.0[start], self.0[end]);
        Volume { text: end.text - start.text, linked: end.linked - start.linked, prose: end.prose - start.prose }
    }

    fn measure(&mut self, parent: Node, view: &View, context: Context, run: &mut Run) {
        for node in parent.children().filter(|node| !view.omits(*node)) {
            let kind = node.kind();
            if kind == Kind::Text {
                let text = node.text().trim().len() as u32;
                let linked = if context.in_link { text } else { 0 };
                self.0[node.index()] = Volume { text, linked, prose: 0 };
                run.unlinked += text - linked;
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
            self.measure(node, view, inner, run);
            if kind.is_block() {
                self.end_run(run, node.end(), inner.in_code);
            }
        }
    }

    fn end_run(&mut self, run: &mut Run, end: usize, is_code: bool) {
        if is_code || run.unlinked >= MIN_PROSE_BYTES {
            self.0[run.start..end].iter_mut().for_each(|volume| volume.prose = volume.unlinked());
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
