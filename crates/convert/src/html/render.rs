//! Walks the content and says what each element becomes.

use url::Url;

use super::content::{Content, label};
use super::escape::destination;
use super::kind::Kind;
use super::table::Grid;
use super::tree::Node;
use super::writer::{Flow, Gap, Writer};

/// How highlighters name a language in a class.
const LANGUAGE_PREFIXES: [&str; 5] = ["language-", "lang-", "highlight-source-", "highlight-", "src-"];

/// Classes of a box that is set off from the text.
const ADMONITIONS: [&str; 6] = ["admonition", "caution", "important", "note", "tip", "warning"];

pub(super) struct Renderer<'a> {
    content: &'a Content<'a>,
    base: Option<&'a Url>,
    title: &'a str,
    writer: Writer,
    has_heading: bool,
    has_title: bool,
}

impl<'a> Renderer<'a> {
    /// Markdown that is empty or has a top-level heading. `None` if it would be longer than `limit`.
    pub(super) fn render(content: &'a Content, title: &'a str, base: Option<&'a Url>, limit: usize) -> Option<String> {
        let writer = Writer::new(limit);
        let mut renderer = Self { content, base, title, writer, has_heading: false, has_title: false };
        renderer.children(content.root);
        let body = renderer.writer.finish()?;
        if renderer.has_title || title.is_empty() || body.is_empty() {
            return Some(body);
        }
        let mut heading = Writer::new(limit);
        heading.set_flow(Flow::Heading);
        heading.text(title);
        Some(format!("# {}\n{body}", heading.finish()?))
    }

    fn children(&mut self, parent: Node) {
        parent.children().for_each(|child| self.node(child));
    }

    fn node(&mut self, node: Node) {
        if self.writer.is_full() || self.content.omits(node) {
            return;
        }
        match node.kind() {
            Kind::Text => self.writer.text(node.text()),
            Kind::Break => self.writer.gap(Gap::LineBreak),
            Kind::Strong => self.styled(node, "**"),
            Kind::Emphasis => self.styled(node, "*"),
            Kind::Struck => self.styled(node, "~~"),
            Kind::Superscript => self.superscript(node),
            Kind::Code if !node.descendants().any(|inner| inner.kind() == Kind::Preformatted) => self.code_span(node),
            Kind::Link => self.link(node),
            Kind::Image => self.image(node),
            kind if kind.is_block() => {
                self.writer.gap(Gap::Paragraph);
                self.block(node);
                self.writer.gap(Gap::Paragraph);
            }
            _ => self.children(node),
        }
    }

    fn block(&mut self, node: Node) {
        match (node.kind(), self.writer.flow()) {
            // As a heading, "Note" would claim the rest of its section.
            (Kind::Heading(_) | Kind::Paragraph, _) if is_admonition_title(node) => self.styled(node, "**"),
            (Kind::Heading(level), Flow::Blocks) => self.heading(node, level),
            (Kind::Preformatted, Flow::Blocks) => self.writer.code_block(language(node), &self.content.verbatim(node)),
            (Kind::Preformatted, _) => self.code_span(node),
            (Kind::Quote, Flow::Blocks) => self.quote(node),
            (Kind::List, Flow::Blocks) => self.list(node),
            (Kind::Item, Flow::Blocks) => self.contained("- ".to_owned(), node),
            (Kind::Term, Flow::Blocks) => self.term(node),
            (Kind::Table, Flow::Blocks) => match Grid::of(node, self.content) {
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
        let is_title = level == 1 || !self.has_heading && label(node) == self.title;
        let start = self.writer.position();
        self.writer.set_flow(Flow::Heading);
        self.contained("#".repeat(if is_title { 1 } else { level.into() }) + " ", node);
        self.writer.set_flow(Flow::Blocks);
        if self.writer.position() > start {
            self.has_heading = true;
            self.has_title |= is_title;
        }
    }

    fn quote(&mut self, node: Node) {
        let is_structure = |node: Node| matches!(node.kind(), Kind::List | Kind::Table | Kind::Preformatted);
        // Generators use quotes to indent, and nobody quotes just a list, a table or code.
        let mut inner = node;
        while let Some(only) = only_child(inner).filter(|_| !is_structure(inner)) {
            inner = only;
        }
        if is_structure(inner) { self.children(node) } else { self.contained("> ".to_owned(), node) }
    }

    fn list(&mut self, list: Node) {
        let first = list.attribute("start").and_then(|start| start.trim().parse::<u16>().ok());
        let mut numbers = (list.name() == "ol").then(|| u64::from(first.unwrap_or(1))..);
        let mut item_start = None;
        for child in list.children().filter(|child| !self.content.omits(*child)) {
            if child.kind() == Kind::Item && !self.writer.is_full() {
                let number = numbers.as_mut().and_then(Iterator::next);
                self.next_item(number.map_or_else(|| "- ".to_owned(), |number| format!("{number}. ")), &mut item_start);
                self.item(child);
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
            if child.name() == "ul" && !self.content.omits(child) {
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
        let mut rows = grid.rows.iter();
        let header = if grid.has_header { rows.next() } else { None };
        self.row(header.map_or(&[], Vec::as_slice), grid.columns);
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
        for cell in grid.rows.iter().flatten().flatten() {
            self.writer.gap(Gap::Paragraph);
            if cell.name() == "th" { self.styled(*cell, "**") } else { self.contained("- ".to_owned(), *cell) }
        }
    }

    fn row(&mut self, cells: &[Option<Node>], columns: usize) {
        self.writer.syntax("|");
        self.writer.set_flow(Flow::Cell);
        for column in 0..if self.writer.is_full() { 0 } else { columns } {
            self.writer.gap(Gap::Space);
            if let Some(Some(cell)) = cells.get(column) {
                self.children(*cell);
            }
            self.writer.gap(Gap::Space);
            self.writer.syntax("|");
        }
        self.writer.set_flow(Flow::Blocks);
    }

    fn styled(&mut self, node: Node, sign: &'static str) {
        // A heading is set off enough, and so is code.
        let is_redundant = self.writer.flow() == Flow::Heading && sign == "**"
            || sign == "*" && only_child(node).is_some_and(|only| only.kind() == Kind::Code);
        if is_redundant { self.children(node) } else { self.marked(sign, sign.to_owned(), |this| this.children(node)) }
    }

    fn marked(&mut self, opener: &'static str, closer: String, inside: impl FnOnce(&mut Self)) {
        let opened = self.writer.open_mark(opener, closer);
        inside(self);
        if opened {
            self.writer.close_mark();
        }
    }

    /// Without a sign, 2³² would read as 232.
    fn superscript(&mut self, node: Node) {
        let text = only_child(node).map_or("", Node::text);
        let is_exponent = text.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '-' | '−'))
            && !matches!(text, "st" | "nd" | "rd" | "th");
        if is_exponent {
            self.writer.text("^");
        }
        self.children(node);
    }

    fn code_span(&mut self, node: Node) {
        let code = self.content.verbatim(node);
        match only_child(node).and_then(|only| self.address(only.attribute("href")?)) {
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
            .and_then(|href| self.address(href))
        {
            Some(url) if only_child(node).is_some_and(|only| only.text() == url) => self.writer.autolink(&url),
            Some(url) => self.marked("[", format!("]({url})"), |this| this.children(node)),
            None => self.children(node),
        }
    }

    /// An image without a description says nothing in text.
    fn image(&mut self, node: Node) {
        let description = node.attribute("alt").unwrap_or_default();
        match node.attribute("src").and_then(|src| self.address(src)) {
            Some(url) => self.marked("![", format!("]({url})"), |this| this.writer.text(description)),
            None => self.writer.text(description),
        }
    }

    /// The absolute form of a reference, if it leads somewhere.
    fn address(&self, reference: &str) -> Option<String> {
        let url = Url::options().base_url(self.base).parse(reference).ok()?;
        let leads_nowhere = reference == "#" || matches!(url.scheme(), "javascript" | "vbscript" | "data" | "blob");
        (!leads_nowhere).then(|| destination(url.into()))
    }
}

fn is_admonition_title(node: Node) -> bool {
    let mut box_classes = node.ancestors().take(1).flat_map(Node::classes);
    node.classes().any(|class| matches!(class, "title" | "admonition-title"))
        && box_classes.any(|class| ADMONITIONS.contains(&class))
}

/// The one child that is not white space.
fn only_child(parent: Node<'_>) -> Option<Node<'_>> {
    let mut children = parent.children().filter(|child| child.kind() != Kind::Text || !child.text().trim().is_empty());
    children.next().filter(|_| children.next().is_none())
}

/// Highlighters name the language on the block, on the `code` in it, or on a wrapper or two around it.
fn language(block: Node<'_>) -> &str {
    let code = block.children().find(|child| child.kind() == Kind::Code);
    let mut names = code.into_iter().chain([block]).chain(block.ancestors().take(2)).flat_map(|node| {
        let in_class = node.classes().filter_map(|class| LANGUAGE_PREFIXES.iter().find_map(|p| class.strip_prefix(p)));
        node.attribute("data-lang").or(node.attribute("data-language")).into_iter().chain(in_class)
    });
    let is_language = |name: &&str| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_.".contains(c))
            && !matches!(*name, "default" | "none" | "plaintext" | "text")
    };
    names.find(is_language).unwrap_or_default()
}
