//! From the parts of the pages to Markdown.

use super::headings::Headings;
use super::hyphens::Vocabulary;
use super::layout::Part;
use super::line::{Line, text_of};
use super::paragraphs::{Body, Style, ends_sentence};
use super::setting::Setting;
use super::table::Table;
use crate::markdown::fenced;
use crate::text::Anchor;

/// Footnotes, captions and tables that may stand between the two halves of a paragraph.
const MAX_INTERRUPTIONS: usize = 12;
const MIN_PROSE_BYTES: usize = 40;
const MAX_SPACES: f32 = 100.0;
/// In ems. A last line that ends further from the margin ends its paragraph.
const MAX_RAG: f32 = 8.0;

struct Element<'a> {
    page: u32,
    /// Which [`Part`] it comes from.
    part: usize,
    content: Content<'a>,
}

enum Content<'a> {
    Paragraph(&'a [Line]),
    Table(&'a Table),
}

struct Block {
    markdown: String,
    /// Each page that it stands on, with the byte at which that begins.
    pages: Vec<(u32, usize)>,
    role: Role,
}

#[derive(Clone, Copy)]
enum Role {
    Heading,
    /// `broken_off` is the part at whose end it stops in the middle of a sentence.
    Prose {
        style: Style,
        broken_off: Option<usize>,
    },
    Other,
}

/// The Markdown, and where each page starts in it.
///
/// A paragraph that runs on is kept whole, so a page starts a second time if its footnotes follow that paragraph.
pub(super) fn write(
    parts: &[(u32, Part)],
    body: &Body,
    vocabulary: &Vocabulary,
    mut headings: Headings,
) -> (String, Vec<Anchor>) {
    let elements = elements(parts, body);
    let mut blocks: Vec<Block> = Vec::new();
    for (at, element) in elements.iter().enumerate() {
        let block = |role, markdown| Block { markdown, pages: vec![(element.page, 0)], role };
        let lines = match element.content {
            Content::Paragraph(lines) => lines,
            Content::Table(table) => {
                blocks.push(block(Role::Other, table_markdown(table, vocabulary)));
                continue;
            }
        };
        let text = prose(lines, vocabulary);
        let has_text = elements[at + 1..].iter().take(3).any(Element::is_substantial);
        let paragraph = |at: Option<usize>| match at.and_then(|at| elements.get(at)) {
            Some(&Element { page, content: Content::Paragraph(lines), .. }) if page == element.page => lines,
            _ => &[],
        };
        let setting = Setting { before: paragraph(at.checked_sub(1)), lines, after: paragraph(Some(at + 1)), has_text };
        if let Some(level) = headings.level(setting, &text) {
            blocks.push(block(Role::Heading, format!("{} {text}", "#".repeat(level))));
        } else if lines.iter().all(|line| body.is_code(line)) {
            blocks.push(block(Role::Other, code(lines)));
        } else {
            let style = Style::of(lines.iter().flat_map(|line| &line.words));
            let broken_off = (ends_at_margin(lines) && !ends_sentence(&text)).then_some(element.part);
            let role = if element.is_substantial() { Role::Prose { style, broken_off } } else { Role::Other };
            match first_half(&mut blocks, element.part, style, &text).filter(|_| !lines[0].starts_with_bullet()) {
                Some(first) => {
                    vocabulary.append(&mut first.markdown, &text);
                    first.pages.push((element.page, first.markdown.len() - text.len()));
                    first.role = role;
                }
                None => blocks.push(block(role, opening_escaped(text, &lines[0]))),
            }
        }
    }

    let mut markdown = String::new();
    let mut anchors = Vec::new();
    let mut page = 0;
    for block in blocks {
        markdown.push_str(if markdown.is_empty() { "" } else { "\n" });
        let turned = block.pages.into_iter().filter(|(number, _)| std::mem::replace(&mut page, *number) != *number);
        anchors.extend(turned.map(|(number, at)| Anchor::Page { number, offset: markdown.len() + at }));
        markdown.extend([&block.markdown, "\n"]);
    }
    (markdown, anchors)
}

fn elements<'a>(parts: &'a [(u32, Part)], body: &Body) -> Vec<Element<'a>> {
    let mut elements = Vec::new();
    for (at, (page, part)) in parts.iter().enumerate() {
        let contents = match part {
            Part::Table(table) => vec![Content::Table(table)],
            Part::Prose(lines) => body.paragraphs(lines).into_iter().map(Content::Paragraph).collect(),
        };
        elements.extend(contents.into_iter().map(|content| Element { page: *page, part: at, content }));
    }
    elements
}

impl Element<'_> {
    /// Whether it is more than a label.
    fn is_substantial(&self) -> bool {
        let Content::Paragraph(lines) = self.content else { return true };
        lines.iter().flat_map(|line| &line.words).map(|word| word.text.len()).sum::<usize>() >= MIN_PROSE_BYTES
    }
}

fn ends_at_margin(lines: &[Line]) -> bool {
    lines.last().is_some_and(|last| lines.iter().all(|line| line.right - last.right < MAX_RAG * last.size))
}

/// The paragraph that the end of a column or a page broke off, if `text` is its rest.
fn first_half<'a>(blocks: &'a mut [Block], part: usize, style: Style, text: &str) -> Option<&'a mut Block> {
    let reach = if text.starts_with(char::is_lowercase) { MAX_INTERRUPTIONS } else { 1 };
    let before = blocks.iter_mut().rev().take(reach).find(|block| match block.role {
        Role::Heading => true,
        Role::Prose { style: own, .. } => own.has_size_of(style),
        Role::Other => false,
    });
    before.filter(|block| matches!(block.role, Role::Prose { broken_off: Some(own), .. } if own != part))
}

fn prose(lines: &[Line], vocabulary: &Vocabulary) -> String {
    let first = text_of(&lines[0].words[usize::from(lines[0].starts_with_bullet())..]);
    escaped(&vocabulary.join([first].into_iter().chain(lines[1..].iter().map(Line::text))))
}

fn code(lines: &[Line]) -> String {
    let margin = lines.iter().map(|line| line.left).fold(f32::MAX, f32::min);
    let mut code = String::new();
    for line in lines {
        let pitch = line.pitch().unwrap_or(line.size);
        let mut end = margin;
        for (at, word) in line.words.iter().enumerate() {
            let spaces = ((word.left - end) / pitch).round().clamp(f32::from(at > 0), MAX_SPACES);
            code.extend([&" ".repeat(spaces as usize), &word.text].map(String::as_str));
            end = word.right;
        }
        code.push('\n');
    }
    fenced("", &code)
}

fn table_markdown(table: &Table, vocabulary: &Vocabulary) -> String {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let cell = |lines: &Vec<String>| escaped(&vocabulary.join(lines)).replace('|', "\\|");
    let mut rows: Vec<String> = table.iter().map(|cells| row(cells.iter().map(cell).collect())).collect();
    rows.insert(1, row(vec!["---".into(); table[0].len()]));
    rows.join("\n")
}

/// Only what would hide text from a reader of the Markdown.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let opens_tag =
            c == '<' && text[at + 1..].starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next));
        if opens_tag || c == '`' || c == '*' {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn opening_escaped(text: String, first: &Line) -> String {
    let text = if text.starts_with(['#', '>', '~']) { format!("\\{text}") } else { text };
    if first.starts_with_bullet() { format!("- {text}") } else { text }
}
