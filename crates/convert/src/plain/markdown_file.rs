//! A Markdown file, with its title and the anchors that a forge gives it.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::markdown::{headings, without_comments, without_data_urls};
use crate::text::{Anchor, Text};

static NAMED_LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"<a (?:name|id)=["']([^"'\s<>]+)"#).expect("the pattern is valid"));

#[derive(Deserialize)]
struct FrontMatter {
    title: String,
}

pub(super) fn visible(source: &str) -> String {
    without_data_urls(&without_comments(source))
}

pub(super) fn convert(source: &str) -> Text {
    let markdown = visible(source);
    let headings: Vec<String> = headings(&markdown).collect();
    let title = stated_title(&markdown).or_else(|| headings.first().cloned()).unwrap_or_default();
    let mut repeats = HashMap::<String, usize>::new();
    let headings = headings.into_iter().map(|text| {
        let slug = slug(&text);
        let id = match *repeats.entry(slug.clone()).and_modify(|count| *count += 1).or_default() {
            0 => slug,
            count => format!("{slug}-{count}"),
        };
        Anchor::Heading { text, id: Some(id).filter(|id| !id.is_empty()) }
    });
    let named_links = NAMED_LINK.captures_iter(&markdown);
    let places = named_links.map(|link| Anchor::Place { id: link[1].to_owned(), offset: link.get_match().start() });
    let anchors = headings.chain(places).collect();
    Text { title, anchors, markdown, ..Text::default() }
}

/// Front matter is YAML between dashes, or TOML between plus signs. If it is broken, it states nothing.
fn stated_title(markdown: &str) -> Option<String> {
    let mut lines = markdown.lines().map(str::trim_end);
    let fence = lines.next()?;
    let lines = lines.take_while(|line| *line != fence && *line != "...");
    let title = match fence {
        "---" => serde_saphyr::from_str::<FrontMatter>(&lines.collect::<Vec<_>>().join("\n")).ok()?.title,
        "+++" => {
            let mut pairs = lines.filter_map(|line| line.split_once('='));
            pairs.find(|(key, _)| key.trim() == "title")?.1.trim().trim_matches(['"', '\'']).to_owned()
        }
        _ => return None,
    };
    Some(title.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|title| !title.is_empty())
}

/// The id that forges give a heading.
fn slug(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_'));
    kept.flat_map(char::to_lowercase).map(|c| if c == ' ' { '-' } else { c }).collect()
}
