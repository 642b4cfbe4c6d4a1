//! The headings, code and comments of reStructuredText. Its other markup reads well enough as it is.

use crate::markdown::{fenced, inert_line};

const CODE_DIRECTIVES: [&str; 3] = ["code", "code-block", "sourcecode"];

pub(super) fn to_markdown(source: &str) -> String {
    let lines: Vec<&str> = source.lines().map(str::trim_end).collect();
    // A heading's level is the place of its adornment among those that have come so far.
    let mut adornments = Vec::new();
    let mut markdown = String::new();
    let mut rest = &lines[..];
    while let [line, after @ ..] = rest {
        let follows_gap = markdown.is_empty() || markdown.ends_with("\n\n");
        let previous = lines[..lines.len() - rest.len()].last().filter(|_| !follows_gap);
        let explicit = explicit_markup(line).filter(|_| !previous.is_some_and(|previous| continues(previous, line)));
        let directive = explicit.and_then(|markup| markup.split_once("::"));
        let (written, length) = if let Some((title, adornment, length)) = heading(rest).filter(|_| follows_gap) {
            if !adornments.contains(&adornment) {
                adornments.push(adornment);
            }
            let level = adornments.iter().take_while(|known| **known != adornment).count() + 1;
            (format!("{} {title}\n\n", "#".repeat(level.min(6))), length)
        } else if let Some((_, language)) = directive.filter(|(name, _)| CODE_DIRECTIVES.contains(&name.trim())) {
            let block = indented(line, after);
            let options = block.iter().take_while(|line| line.trim_start().starts_with(':')).count();
            (code(language.trim(), &block[options..]), 1 + block.len())
        } else if explicit.is_some_and(|markup| directive.is_none() && !markup.starts_with(['_', '[', '|'])) {
            (String::new(), 1 + indented(line, after).len())
        } else if let Some(lead) = line.strip_suffix("::").filter(|_| explicit.is_none() && after.first() == Some(&""))
        {
            let block = indented(line, after);
            (format!("{}:\n\n{}", inert_line(lead), code("", block)), 1 + block.len())
        } else if line.is_empty() && follows_gap {
            (String::new(), 1)
        } else {
            (inert_line(line) + "\n", 1)
        };
        markdown.push_str(&written);
        rest = &rest[length..];
    }
    markdown
}

fn explicit_markup(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix(".. ")
}

/// Whether `line` goes on with a paragraph, in which two dots are only text.
fn continues(previous: &str, line: &str) -> bool {
    explicit_markup(previous).is_none() && indentation(previous) == indentation(line)
}

/// The title, the sign under it with whether it is above it too, and how many lines they take.
fn heading<'a>(lines: &[&'a str]) -> Option<(&'a str, (char, bool), usize)> {
    let sign = |rule: &str, title: &str| {
        let sign = rule.chars().next().filter(char::is_ascii_punctuation)?;
        let is_long = rule.len() >= title.chars().count().min(4);
        (is_long && title.contains(char::is_alphanumeric) && rule.chars().all(|c| c == sign)).then_some(sign)
    };
    match *lines {
        [above, title, below, ..]
            if above == below
                && let Some(sign) = sign(below, title) =>
        {
            Some((title.trim(), (sign, true), 3))
        }
        [title, below, ..] if !title.starts_with(' ') => Some((title, (sign(below, title)?, false), 2)),
        _ => None,
    }
}

/// The lines after `opener` that are blank or indented further.
fn indented<'a>(opener: &str, after: &'a [&'a str]) -> &'a [&'a str] {
    // The text of a list's item starts after its bullet.
    let margin = opener.len() - opener.trim_start_matches([' ', '\t', '-', '*']).len();
    &after[..after.iter().take_while(|line| line.is_empty() || indentation(line) > margin).count()]
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn code(language: &str, block: &[&str]) -> String {
    let Some(margin) = block.iter().filter(|line| !line.is_empty()).map(|line| indentation(line)).min() else {
        return String::new();
    };
    let lines: Vec<&str> =
        block.iter().skip_while(|line| line.is_empty()).map(|line| line.get(margin..).unwrap_or("")).collect();
    fenced(language, &lines.join("\n")) + "\n\n"
}
