//! Knows code as highlighters write it: its blocks, its lines, the numbers beside them and its language.

use super::dom::kind::Kind;
use super::dom::tree::Node;
use super::names::{has_word, is_among, names, split};

/// How highlighters name a language in a class.
const LANGUAGE_PREFIXES: [&str; 5] = ["language-", "lang-", "highlight-source-", "highlight-", "src-"];

const CODE_WORDS: &[&str] =
    &["cm", "code", "codeblock", "fragment", "highlight", "hljs", "monaco", "programlisting", "syntaxhighlighter"];
const GUTTER_WORDS: &[&str] = &[
    "gutter",
    "linenodiv",
    "lineno",
    "linenos",
    "linenr",
    "linenum",
    "linenumber",
    "linenumbers",
    "ln",
    "lnt",
    "lnum",
];

/// Whether an element is a block of code, though it may be no `pre`.
pub(super) fn is_block(node: Node) -> bool {
    let holds_pre = || node.descendants().any(|inner| inner.kind() == Kind::Preformatted);
    let has_lines = || node.elements().next().is_some() && node.children().filter(|c| c.is_significant()).all(is_line);
    match node.kind() {
        Kind::Preformatted => true,
        // A row for each line.
        Kind::Table => gutter_cells(node) > 1 && !node.descendants().any(|inner| inner.name() == "th"),
        Kind::Code => {
            let has_breaks = || node.children().any(|child| child.kind() == Kind::Break);
            (has_lines() || has_breaks() || node.has_style("white-space", "pre") && is_alone(node)) && !holds_pre()
        }
        Kind::Block => {
            let is_named = || node.ancestors().take(3).chain([node]).any(|above| has_word(above, CODE_WORDS));
            let is_styled = node.has_style("white-space", "pre") && node.has_style("font-family", "mono");
            (is_styled || has_lines() && is_named()) && !holds_pre()
        }
        _ => false,
    }
}

pub(super) fn is_line(node: Node) -> bool {
    node.has("data-line")
        || node.classes().any(|class| split(class).last().is_some_and(|word| is_among(word, &["line"])))
}

/// Whether an element holds line numbers and nothing else.
pub(super) fn is_gutter(node: Node) -> bool {
    let is_numeric =
        |inner: Node| inner.text().chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || ":|.".contains(c));
    if !node.subtree().all(is_numeric) {
        return false;
    }
    let is_in_code = || node.ancestors().any(|above| matches!(above.kind(), Kind::Preformatted | Kind::Code));
    let is_named = names(node).any(|name| {
        let has = |list| split(name).any(|word| is_among(word, list));
        has(GUTTER_WORDS) || has(&["blob", "line"]) && has(&["no", "num", "number", "numbers", "nums"])
    });
    if node.kind() == Kind::Cell {
        return (is_named || counts_lines(node)) && is_beside_code(node);
    }
    let is_unselectable = || node.has_style("user-select", "none") || node.has_class(&["select-none"]);
    if is_named {
        is_in_code()
            || node.parent().is_some_and(|parent| is_line(parent) || has_word(parent, CODE_WORDS))
            || is_beside_code(node)
    } else {
        (is_unselectable() || node.has("data-nosnippet")) && is_in_code()
    }
}

/// How many of a table's rows start with line numbers.
pub(super) fn gutter_cells(table: Node) -> usize {
    let rows = table.elements().flat_map(Node::elements);
    rows.filter_map(|row| row.elements().next()).filter(|cell| is_gutter(*cell)).count()
}

/// Highlighters name the language on the block, on the `code` in it, or on a wrapper or two around it.
pub(super) fn language(block: Node<'_>) -> &str {
    let code = block.children().find(|child| child.kind() == Kind::Code);
    let wrappers = block.ancestors().filter(|above| !matches!(above.kind(), Kind::Cell | Kind::Row | Kind::RowGroup));
    let mut names = code.into_iter().chain([block]).chain(wrappers.take(3)).flat_map(|node| {
        let in_class = node.classes().filter_map(|class| LANGUAGE_PREFIXES.iter().find_map(|p| class.strip_prefix(p)));
        let stated = node.attribute("data-lang").or(node.attribute("data-language"));
        stated.into_iter().chain(in_class).filter(move |_| !matches!(node.name(), "body" | "html"))
    });
    let is_language = |name: &&str| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_.".contains(c))
            && !matches!(*name, "default" | "none" | "plaintext" | "text")
    };
    names.find(is_language).unwrap_or_default()
}

/// Whether it holds, as code, two or more numbers that count up.
fn counts_lines(cell: Node) -> bool {
    let text: String = cell.descendants().flat_map(|node| [node.text(), " "]).collect();
    let numbers: Vec<u32> = text.split_whitespace().map_while(|number| number.parse().ok()).collect();
    numbers.len() > 1
        && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
        && cell.descendants().any(|node| node.kind() == Kind::Preformatted)
}

fn is_beside_code(node: Node) -> bool {
    let is_code = |inner: Node| matches!(inner.kind(), Kind::Preformatted | Kind::Code) || has_word(inner, CODE_WORDS);
    let mut neighbours = node.following_siblings().take(4).chain(node.preceding_siblings().take(2));
    neighbours.any(|neighbour| neighbour.subtree().take(8).any(is_code))
}

fn is_alone(node: Node) -> bool {
    node.parent().and_then(Node::only_child).is_some()
}
