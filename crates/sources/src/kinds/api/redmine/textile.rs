//! Redmine's Textile as Markdown. What is not recognised stays as it was typed, so no word is lost.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A block's alignment, class or style, before its dot.
const ATTRIBUTES: &str = r"(?:[<>=^~]|\([^)\n]*\)|\{[^}\n]*\}|[\\/][0-9]+)*";

static CODE_BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?s)<pre[^>]*>[ \n]*<code(?: class="(?:language-)?(?<language>[A-Za-z0-9+#_-]*)")?[^>]*>(?<marked>.*?)"#,
        r"(?:(?:</code>[ \n]*)?</pre>|\z)|<pre(?: [^>]*)?>(?<bare>.*?)(?:</pre>|\z)|(?m:^)bc\. (?<short>.*?)(?:\n\n|\z)",
    ))
});
static BLOCK: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^(h[1-6]|bq|p){ATTRIBUTES}\. +(.*)")));
static CELL: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^_?{ATTRIBUTES}\. ?")));
static LIST_ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([*#]+) +(.*)"));
static MACRO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\{\{[<>]?(?:toc|child_pages[^}]*)\}\}|\{\{collapse(?:\((.*)\))?|\}\})$"));
static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    let between = |mark: &str, name: &str| {
        format!(r"(?-u:\B)[{mark}](?<{name}>[^{mark} ](?:[^{mark}]*[^{mark} ])?)[{mark}](?-u:\B)")
    };
    let phrases = [
        &between("@", "code"),
        r"<code[^>]*>(?<element>.*?)</code>",
        r"<notextile>(?<verbatim>.*?)</notextile>",
        r#""(?<label>[^"]+)":(?<target>(?:https?://|mailto:|/)[^ <]*[^ <.,;:!?)])"#,
        r"(?<address>https?://[^ ]+)",
        r"(?-u:\B)![<>=]?(?:\{[^}]*\})?(?<image>[^ !(]+\.[A-Za-z]{3,4})(?:\((?<alt>[^)]*)\))?!",
        r"\[\[(?:[^\]|]*\|)?(?<page>[^\]]+)\]\]",
        r"%\{[^}]*\}(?<styled>[^%]*)%",
        &between("*", "strong"),
    ];
    pattern(&phrases.join("|"))
});
static TEXTILE_SIGN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^(?:h[1-6]|bq|bc)\. |<pre[ >]|":https?://|\|_\."#));
static MARKDOWN_SIGN: LazyLock<Regex> = LazyLock::new(|| pattern(r"`|~~~|\]\(|\*\*[^ *]|(?:\A|\n\r?\n)#{2,6} "));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Whether it has markup that only Markdown has, and none that only Textile has.
pub(super) fn is_markdown(text: &str) -> bool {
    MARKDOWN_SIGN.is_match(text) && !TEXTILE_SIGN.is_match(text)
}

pub(super) fn to_markdown(textile: &str) -> String {
    let textile = textile.replace("\r\n", "\n");
    let mut parts = Vec::new();
    let mut done = 0;
    for block in CODE_BLOCK.captures_iter(&textile) {
        let place = block.get_match();
        let code = ["marked", "bare", "short"].map(|name| group(&block, name)).concat();
        let fence = backticks(&code, 3);
        parts.push(prose(&textile[done..place.start()]));
        parts.push(format!("{fence}{}\n{}\n{fence}", group(&block, "language"), code.trim_matches('\n')));
        done = place.end();
    }
    parts.push(prose(&textile[done..]));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn prose(textile: &str) -> String {
    let mut lines = Vec::new();
    let mut is_in_table = false;
    for line in textile.lines().map(str::trim_end) {
        let row = line.strip_prefix('|').and_then(|row| row.strip_suffix('|'));
        if row.is_some() != is_in_table
            && !line.is_empty()
            && lines.last().is_some_and(|last: &String| !last.is_empty())
        {
            lines.push(String::new());
        }
        match row {
            Some(row) => {
                let row = phrases(row);
                let cells: Vec<String> = row.split('|').map(|cell| CELL.replace(cell, "").trim().to_owned()).collect();
                lines.push(format!("| {} |", cells.join(" | ")));
                lines.extend((!is_in_table).then(|| format!("|{}", "---|".repeat(cells.len()))));
            }
            None => lines.push(block(line)),
        }
        is_in_table = row.is_some();
    }
    lines.join("\n").trim().to_owned()
}

fn block(line: &str) -> String {
    if let Some(block) = BLOCK.captures(line) {
        let mark = match block[1].as_bytes() {
            [b'h', level] => "#".repeat(usize::from(level - b'0')) + " ",
            b"bq" => "> ".to_owned(),
            _ => String::new(),
        };
        mark + &phrases(&block[2])
    } else if let Some(item) = LIST_ITEM.captures(line) {
        let (above, own) = item[1].split_at(item[1].len() - 1);
        let indent: String = above.chars().map(|mark| if mark == '#' { "   " } else { "  " }).collect();
        format!("{indent}{} {}", if own == "#" { "1." } else { "-" }, phrases(&item[2]))
    } else if let Some(call) = MACRO.captures(line) {
        call.get(1).map(|title| title.as_str().to_owned()).unwrap_or_default()
    } else {
        phrases(line)
    }
}

fn phrases(line: &str) -> String {
    let rewrite = |phrase: &Captures<'_>| {
        let part = |name: &str| phrase.name(name).map(|part| part.as_str());
        if let Some(code) = part("code").or(part("element")) {
            let mark = backticks(code, 1);
            let padding = if mark.len() > 1 { " " } else { "" };
            format!("{mark}{padding}{code}{padding}{mark}")
        } else if let Some(target) = part("target") {
            format!("[{}]({target})", group(phrase, "label"))
        } else if let Some(image) = part("image") {
            format!("![{}]({image})", group(phrase, "alt"))
        } else if let Some(strong) = part("strong") {
            format!("**{}**", phrases(strong))
        } else {
            ["verbatim", "address", "page", "styled"].map(|name| group(phrase, name)).concat()
        }
    };
    PHRASE.replace_all(line, rewrite).into_owned()
}

fn group<'a>(captures: &Captures<'a>, name: &str) -> &'a str {
    captures.name(name).map_or("", |part| part.as_str())
}

/// More than `code` has in a row.
fn backticks(code: &str, least: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn textile_becomes_markdown_and_code_stays_as_it_is() {
        for (textile, markdown) in [
            ("{{toc}}\r\n\r\nh2{color:red}. Set *up*", "## Set **up**"),
            ("Run<pre><code class=\"bash\">\n# a *b*\n</code></pre>then", "Run\n\n```bash\n# a *b*\n```\n\nthen"),
            ("<pre>\n```\n@a@", "````\n```\n@a@\n````"),
            ("bc. ls *\n\nbq. Said", "```\nls *\n```\n\n> Said"),
            ("# One\n## Two\n#* Three", "1. One\n   1. Two\n   - Three"),
            ("Use @--mem=*8G*@, or ask a@b.org and c@d.org.", "Use `--mem=*8G*`, or ask a@b.org and c@d.org."),
            ("See \"this\":https://a.org/x_y. And [[Quota|limits]]", "See [this](https://a.org/x_y). And limits"),
            ("!plot.png(Load)! 2*3*4, #12 %{color:red}now%", "![Load](plot.png) 2*3*4, #12 now"),
            ("A:\n|_. Name|_.Size|\n|[[Home|home]]|>. 5|\nB", "A:\n\n| Name | Size |\n|---|---|\n| home | 5 |\n\nB"),
        ] {
            assert_eq!(to_markdown(textile), markdown);
        }
    }

    #[test]
    fn a_text_is_markdown_only_by_markup_of_its_own() {
        assert!(is_markdown("## Steps\n\n1. Run") && is_markdown("Use `ls`."));
        assert!(!is_markdown("# One\n## Two") && !is_markdown("<pre>a=`ls`</pre>"));
    }
}
