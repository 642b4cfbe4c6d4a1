//! The headings, code and comments of AsciiDoc. Its other markup reads well enough as it is.

use crate::markdown::{fenced, inert_line};

pub(super) fn to_markdown(source: &str) -> String {
    let mut markdown = String::new();
    let mut language = "";
    let mut lines = source.lines().map(str::trim_end).peekable();
    while let Some(line) = lines.next() {
        let is_delimiter = |sign: char| line.len() >= 4 && line.chars().all(|c| c == sign);
        if let Some(underline) = lines.next_if(|next| underlines(next, line)) {
            markdown.extend([if underline.starts_with('=') { "# " } else { "## " }, line, "\n"]);
            continue;
        }
        let mut block = || lines.by_ref().take_while(|inner| *inner != line).collect::<Vec<_>>().join("\n");
        let written = if is_delimiter('-') || is_delimiter('.') {
            fenced(std::mem::take(&mut language), &block())
        } else if let Some(language) = line.strip_prefix("```") {
            fenced(language, &lines.by_ref().take_while(|inner| *inner != "```").collect::<Vec<_>>().join("\n"))
        } else if is_delimiter('/') {
            block();
            continue;
        } else if line.starts_with("//") {
            continue;
        } else if let Some(attributes) = line.strip_prefix("[source") {
            language = attributes.split([',', ']']).nth(1).unwrap_or_default().trim();
            continue;
        } else if let Some((signs, title)) = line.split_once(' ')
            && (1..=6).contains(&signs.len())
            && signs.chars().all(|c| c == '=')
        {
            format!("{} {title}", "#".repeat(signs.len()))
        } else if is_delimiter('=') || is_delimiter('*') {
            String::new()
        } else {
            inert_line(line)
        };
        markdown.extend([&written, "\n"]);
    }
    markdown
}

fn underlines(rule: &str, title: &str) -> bool {
    title.starts_with(char::is_alphanumeric)
        && title.ends_with(|last: char| !matches!(last, ':' | '.'))
        && rule.len() > 1
        && rule.len().abs_diff(title.chars().count()) <= 1
        && ['=', '-'].iter().any(|sign| rule.chars().all(|own| own == *sign))
}
