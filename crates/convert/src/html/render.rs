//! Walks the content and says what each element becomes.

use super::dom::kind::Kind;
use super::dom::tree::Node;
use super::links::{Base, fragment, place};
use super::table::Grid;
use super::view::View;
use super::writer::{Flow, Gap, Writer};
use super::{code, icon, math, typography};
use crate::text::{Anchor, Text};

/// Classes of a box that is set off from the text.
const ADMONITIONS: [&str; 6] = ["admonition", "caution", "important", "note", "tip", "warning"];

pub(super) struct Renderer<'a> {
    view: &'a View,
    base: &'a Base,
    title: &'a str,
    writer: Writer,
    anchors: Vec<Anchor>,
    has_heading: bool,
    has_title: bool,
}

impl<'a> Renderer<'a> {
    /// Markdown that is empty or has a top-level heading, and its anchors. `None` if it would be longer than `limit`.
    pub(super) fn render(roots: &[Node], view: &'a View, title: &'a str, base: &'a Base, limit: usize) -> Option<Text> {
        let mut renderer = Self {
            view,
            base,
            title,
            writer: Writer::new(limit),
            anchors: Vec::new(),
            has_heading: false,
            has_title: false,
        };
        for root in roots {
            renderer.writer.gap(Gap::Paragraph);
            renderer.node(*root);
        }
        let Self { writer, mut anchors, has_title, .. } = renderer;
        let mut markdown = writer.finish()?;
        if !has_title && !title.is_empty() && !markdown.is_empty() {
            let mut heading = Writer::new(limit);
            heading.set_flow(Flow::Heading);
            heading.text(title);
            let heading = format!("# {}\n", heading.finish()?);
            markdown.insert_str(0, &heading);
            anchors.iter_mut().filter_map(Anchor::offset_mut).for_each(|offset| *offset += heading.len());
            anchors.insert(0, Anchor::Heading { text: title.to_owned(), id: None });
        }
        Some(Text { markdown, anchors, ..Text::default() })
    }

    fn children(&mut self, parent: Node) {
        parent.children().for_each(|child| self.node(child));
    }

    fn node(&mut self, node: Node) {
        if self.writer.is_full() || self.view.omits(node) {
            return;
        }
        if node.kind() == Kind::Text {
            self.text(node.text());
        } else if typography::is_struck(node) {
            self.marked("~~", "~~".to_owned(), |this| this.element(node));
        } else {
            self.element(node);
        }
    }

    fn text(&mut self, mut text: &str) {
        while let Some(tex) = math::find_tex(text) {
            self.writer.text(&text[..tex.start]);
            self.writer.formula(&text[tex.clone()]);
            text = &text[tex.end..];
        }
        self.writer.text(text);
    }

    fn element(&mut self, node: Node) {
        if let Some(id) = place(node) {
            self.anchors.push(Anchor::Place { id: id.to_owned(), offset: self.writer.position() });
        }
        let is_code = code::is_block(node);
        let gap = if is_code || node.kind().is_block() { Gap::Paragraph } else { Gap::None };
        self.writer.gap(gap);
        match node.kind() {
            _ if is_code => self.code_block(node),
            _ if let Some(tex) = math::formula(node) => self.writer.formula(&tex),
            _ if let Some(position) = typography::position(node) => self.script(node, position),
            Kind::Break => self.writer.gap(Gap::LineBreak),
            Kind::Strong => self.styled(node, "**"),
            Kind::Emphasis => self.styled(node, "*"),
            Kind::Code if !node.descendants().any(|inner| inner.kind() == Kind::Preformatted) => self.code_span(node),
            Kind::Link => self.link(node),
            Kind::Image => self.image(node),
            kind if kind.is_block() => self.block(node),
            // Controls are boxes, which need no white space to stand apart.
            _ if matches!(node.name(), "button" | "label") => {
                self.writer.gap(Gap::Space);
                self.children(node);
                self.writer.gap(Gap::Space);
            }
            _ => self.children(node),
        }
        self.writer.gap(gap);
    }

    fn code_block(&mut self, node: Node) {
        let code = self.view.verbatim(node);
        match self.writer.flow() {
            Flow::Blocks => self.writer.code_block(code::language(node), &code),
            Flow::Cell => self.writer.code_lines(&code),
            Flow::Heading => self.writer.code_span(&code),
        }
    }

    fn block(&mut self, node: Node) {
        match (node.kind(), self.writer.flow()) {
            // As a heading, "Note" would claim the rest of its section.
            (Kind::Heading(_) | Kind::Paragraph, _) if is_admonition_title(node) => self.styled(node, "**"),
            (Kind::Heading(level), Flow::Blocks) => self.heading(node, level),
            (Kind::Tab, _) => self.marked("**", "**".to_owned(), |this| this.writer.text(&this.view.label(node))),
            (Kind::Quote, Flow::Blocks) => self.quote(node),
            (Kind::List, Flow::Blocks) => self.list(node),
            (Kind::Item, Flow::Blocks) => self.contained("- ".to_owned(), node),
            (Kind::Term, Flow::Blocks) => self.term(node),
            (Kind::Table, Flow::Blocks) => match Grid::of(node, self.view) {
                Some(grid) if grid.columns == 1 => self.column(&grid),
                Some(grid) => self.table(&grid),
                None => self.children(node),
            },
            _ => self.children(node),
        }
    }

    fn contained(&mut self, marker: String, node: Node) {
        self.writer.open_container(marker);
        self.children(node);
        self.writer.close_container();
    }

    fn heading(&mut self, node: Node, level: u8) {
        let text = self.view.label(node);
        let is_title = level == 1 || !self.has_heading && text == self.title;
        let start = self.writer.position();
        self.writer.set_flow(Flow::Heading);
        self.contained("#".repeat(if is_title { 1 } else { level.into() }) + " ", node);
        self.writer.set_flow(Flow::Blocks);
        if self.writer.position() > start {
            self.anchors.push(Anchor::Heading { text, id: fragment(node).map(str::to_owned) });
            self.has_heading = true;
            self.has_title |= is_title;
        }
    }

    fn quote(&mut self, node: Node) {
        let is_structure = |node: Node| matches!(node.kind(), Kind::List | Kind::Table | Kind::Preformatted);
        // Generators use quotes to indent, and nobody quotes just a list, a table or code.
        let mut inner = node;
        while let Some(only) = inner.only_child().filter(|_| !is_structure(inner)) {
            inner = only;
        }
        if is_structure(inner) { self.children(node) } else { self.contained("> ".to_owned(), node) }
    }

    fn list(&mut self, list: Node) {
        let first = list.attribute("start").and_then(|start| start.trim().parse::<u16>().ok());
        let mut numbers = (list.name() == "ol").then(|| u64::from(first.unwrap_or(1))..);
        let mut item_start = None;
        for child in list.children().filter(|child| !self.view.omits(*child)) {
            if child.kind() == Kind::Item && !self.writer.is_full() {
                if let Some(numbers) = &mut numbers
                    && let Some(Ok(value)) = child.attribute("value").map(str::parse::<u16>)
                {
                    numbers.start = value.into();
                }
                let number = numbers.as_mut().and_then(Iterator::next);
                self.next_item(number.map_or_else(|| "- ".to_owned(), |number| format!("{number}. ")), &mut item_start);
                if let Some(checkbox) = icon::task_box(child) {
                    self.writer.extend_marker(checkbox);
                }
                if typography::is_struck(child) {
                    self.marked("~~", "~~".to_owned(), |this| this.item(child));
                } else {
                    self.item(child);
                }
            } else {
                // What strays between items belongs to the one before.
                self.node(child);
            }
        }
        if item_start.is_some() {
            self.writer.close_container();
        }
    }

    /// Ends the item that began at `start`, if any, and begins another. A blank line follows only a long one.
    fn next_item(&mut self, marker: String, start: &mut Option<usize>) {
        if let Some(start) = start.replace(self.writer.position()) {
            self.writer.close_container();
            self.writer.gap(Gap::Paragraph);
            self.writer.tighten_since(start);
        }
        self.writer.open_container(marker);
    }

    fn item(&mut self, item: Node) {
        let start = self.writer.position();
        for child in item.children() {
            if child.name() == "ul" && !self.view.omits(child) {
                self.writer.gap(Gap::Paragraph);
                self.writer.tighten_since(start);
                self.list(child);
                self.writer.gap(Gap::Paragraph);
            } else {
                self.node(child);
            }
        }
    }

    /// GFM has no definition lists, so a term is a line that stands out. Its definition is not indented, because
    /// chunkers look for tables and code fences at the margin.
    fn term(&mut self, term: Node) {
        // API references set signatures as code through their style sheet.
        let is_signature = term.classes().any(|class| matches!(class, "sig" | "signature"));
        self.marked(
            "**",
            "**".to_owned(),
            |this| if is_signature { this.code_span(term) } else { this.children(term) },
        );
    }

    fn table(&mut self, grid: &Grid) {
        grid.captions.iter().for_each(|caption| self.node(*caption));
        self.writer.gap(Gap::Paragraph);
        let mut rows = grid.rows();
        let header = if grid.has_header { rows.next() } else { None };
        self.row(header.into_iter().flatten(), grid.columns);
        self.writer.gap(Gap::Line);
        self.writer.syntax(&("| --- ".repeat(grid.columns) + "|"));
        for row in rows {
            self.writer.gap(Gap::Line);
            self.row(row, grid.columns);
        }
    }

    /// A table of one column is a list, whose items can hold paragraphs and code.
    fn column(&mut self, grid: &Grid) {
        grid.captions.iter().for_each(|caption| self.node(*caption));
        for cell in grid.rows().flatten().flatten() {
            self.writer.gap(Gap::Paragraph);
            if cell.name() == "th" { self.styled(cell, "**") } else { self.contained("- ".to_owned(), cell) }
        }
    }

    fn row<'n>(&mut self, mut cells: impl Iterator<Item = Option<Node<'n>>>, columns: usize) {
        self.writer.syntax("|");
        self.writer.set_flow(Flow::Cell);
        for _ in 0..if self.writer.is_full() { 0 } else { columns } {
            self.writer.gap(Gap::Space);
            if let Some(Some(cell)) = cells.next() {
                self.cell(cell);
            }
            self.writer.gap(Gap::Space);
            self.writer.syntax("|");
        }
        self.writer.set_flow(Flow::Blocks);
    }

    fn cell(&mut self, cell: Node) {
        let start = self.writer.position();
        if cell.parent().is_some_and(typography::is_struck) {
            self.marked("~~", "~~".to_owned(), |this| this.node(cell));
        } else {
            self.node(cell);
        }
        if self.writer.position() == start && !self.view.omits(cell) {
            self.writer.text(icon::meaning(cell).unwrap_or_default());
        }
    }

    fn styled(&mut self, node: Node, sign: &'static str) {
        // A heading is set off enough, and so is code.
        let is_redundant = self.writer.flow() == Flow::Heading && sign == "**"
            || sign == "*" && node.only_child().is_some_and(|only| only.kind() == Kind::Code);
        if is_redundant { self.children(node) } else { self.marked(sign, sign.to_owned(), |this| this.children(node)) }
    }

    fn marked(&mut self, opener: &'static str, closer: String, inside: impl FnOnce(&mut Self)) {
        let opened = self.writer.open_mark(opener, closer);
        inside(self);
        if opened {
            self.writer.close_mark();
        }
    }

    fn script(&mut self, node: Node, position: Kind) {
        let (opener, closer) = typography::signs(node, position, &self.view.label(node), self.writer.last_char());
        self.writer.sign(opener);
        self.children(node);
        self.writer.sign(closer);
    }

    fn code_span(&mut self, node: Node) {
        let code = self.view.verbatim(node);
        match node.only_child().and_then(|only| self.base.address(only.attribute("href")?)) {
            Some(url) => self.marked("[", format!("]({url})"), |this| this.writer.code_span(&code)),
            None => self.writer.code_span(&code),
        }
    }

    fn link(&mut self, node: Node) {
        // A heading links to itself, and a footnote back to its mention.
        let is_label = self.writer.flow() == Flow::Heading || node.attribute("role") == Some("doc-backlink");
        match node
            .attribute("href")
            .filter(|href| !(is_label && href.starts_with('#')))
            .and_then(|href| self.base.address(href))
        {
            Some(url) if node.only_child().is_some_and(|only| only.text() == url) => self.writer.autolink(&url),
            Some(url) => self.marked("[", format!("]({url})"), |this| this.children(node)),
            None => self.children(node),
        }
    }

    /// An image without a description says nothing in text.
    fn image(&mut self, node: Node) {
        let description = node.attribute("alt").unwrap_or_default();
        let is_emoji = node.has_class(&["emoji", "smilie", "twemoji", "wp-smiley"]);
        match self.base.image_address(node).filter(|_| !is_emoji) {
            Some(url) => self.marked("![", format!("]({url})"), |this| this.writer.text(description)),
            None => self.writer.text(description),
        }
    }
}

fn is_admonition_title(node: Node) -> bool {
    let mut box_classes = node.ancestors().take(1).flat_map(Node::classes);
    node.classes().any(|class| matches!(class, "title" | "admonition-title"))
        && box_classes.any(|class| ADMONITIONS.contains(&class))
}
