//! Markdown as a tree of blocks, each with its place in the text.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

/// What lies deeper counts as its ancestor's prose.
const MAX_DEPTH: usize = 16;
/// Less base64 is an example in a manual, and no picture.
const MIN_DATA_BYTES: usize = 64;

#[derive(Debug)]
pub(crate) struct Block {
    pub kind: BlockKind,
    /// From the start of its first line.
    pub range: Range<usize>,
    pub children: Vec<Block>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    /// `text` has no markup.
    Heading {
        level: usize,
        text: String,
    },
    Fence,
    Table,
    FrontMatter,
    /// Indented code or HTML.
    Lines,
    /// A paragraph, a list, an item or a quotation.
    Prose,
}

pub(crate) fn parser(markdown: &str) -> Parser<'_> {
    let mut options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, markdown.starts_with("---"));
    options.set(Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS, markdown.starts_with("+++"));
    Parser::new_ext(markdown, options)
}

pub(crate) fn blocks(markdown: &str) -> Vec<Block> {
    let mut top = Vec::new();
    // A `None` for each open tag that makes no block.
    let mut open: Vec<Option<Block>> = Vec::new();
    let mut line_start = 0;
    let mut searched = 0;
    for (event, range) in parser(markdown).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                let kind = kind_of(&tag).filter(|_| open.len() < MAX_DEPTH);
                if kind.is_some() && range.start > searched {
                    line_start = markdown[searched..range.start].rfind('\n').map_or(line_start, |at| searched + at + 1);
                    searched = range.start;
                }
                open.push(kind.map(|kind| Block { kind, range: line_start..range.end, children: Vec::new() }));
            }
            Event::End(_) => {
                if let Some(block) = open.pop().flatten() {
                    innermost(&mut open).map_or(&mut top, |parent| &mut parent.children).push(block);
                }
            }
            Event::Text(words) | Event::Code(words) => add_to_heading(&mut open, &words),
            Event::SoftBreak | Event::HardBreak => add_to_heading(&mut open, " "),
            _ => {}
        }
    }
    top
}

/// The text of each heading outside lists and quotations.
pub(crate) fn headings(markdown: &str) -> impl Iterator<Item = String> {
    blocks(markdown).into_iter().filter_map(|block| match block.kind {
        BlockKind::Heading { text, .. } => Some(text.trim().to_owned()),
        _ => None,
    })
}

/// A block of code, behind a fence that nothing in it can close.
pub(crate) fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end())
}

/// Drops the bytes that images and links carry in their addresses.
pub(crate) fn without_data_urls(markdown: &str) -> String {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=' | '%');
    let mut parts = markdown.split(";base64,");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |kept, part| match part.trim_start_matches(is_base64) {
        rest if part.len() - rest.len() >= MIN_DATA_BYTES => kept + "," + rest,
        _ => kept + ";base64," + part,
    })
}

/// Drops HTML comments, which no reader sees. One in code is shown, and stays.
pub(crate) fn without_comments(markdown: &str) -> String {
    if !markdown.contains("<!--") {
        return markdown.to_owned();
    }
    let mut kept = String::with_capacity(markdown.len());
    let mut from = 0;
    for (event, range) in parser(markdown).into_offset_iter() {
        while matches!(event, Event::Html(_) | Event::InlineHtml(_))
            && let start = range.start.max(from)
            && let Some(at) = markdown.get(start..range.end).and_then(|html| html.find("<!--"))
        {
            let opening = start + at;
            // One that is never closed would take the rest of the text with it.
            let Some(length) = markdown[opening + 2..].find("-->") else { return kept + &markdown[from..] };
            kept.push_str(&markdown[from..opening]);
            from = opening + 2 + length + "-->".len();
        }
    }
    kept + &markdown[from..]
}

/// A line of other text, in which nothing starts a heading or a fence.
pub(crate) fn inert_line(line: &str) -> String {
    let words = line.trim_start_matches(' ');
    let indent = &line[..line.len() - words.len()];
    let underlines =
        ['=', '-'].iter().any(|sign| words.starts_with(*sign) && words.trim_end().chars().all(|c| c == *sign));
    let is_syntax = underlines || ["#", "```", "~~~"].iter().any(|start| words.starts_with(start));
    if is_syntax && indent.len() < 4 { format!("{indent}\\{words}") } else { line.to_owned() }
}

fn kind_of(tag: &Tag) -> Option<BlockKind> {
    Some(match tag {
        Tag::Heading { level, .. } => BlockKind::Heading { level: *level as usize, text: String::new() },
        Tag::CodeBlock(CodeBlockKind::Fenced(_)) => BlockKind::Fence,
        Tag::Table(_) => BlockKind::Table,
        Tag::MetadataBlock(_) => BlockKind::FrontMatter,
        Tag::CodeBlock(CodeBlockKind::Indented) | Tag::HtmlBlock => BlockKind::Lines,
        Tag::Paragraph | Tag::List(_) | Tag::Item | Tag::BlockQuote(_) | Tag::FootnoteDefinition(_) => BlockKind::Prose,
        _ => return None,
    })
}

fn innermost(open: &mut [Option<Block>]) -> Option<&mut Block> {
    open.iter_mut().take(MAX_DEPTH).flatten().last()
}

fn add_to_heading(open: &mut [Option<Block>], words: &str) {
    if let Some(Block { kind: BlockKind::Heading { text, .. }, .. }) = innermost(open) {
        text.push_str(words);
    }
}
