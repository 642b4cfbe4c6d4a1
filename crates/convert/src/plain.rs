//! Text that stays as it is: Markdown, source code, JSON and XML.

use std::borrow::Cow;
use std::collections::HashMap;

use pgtrawl_model::{decode, extension_of};

use crate::markdown::headings;
use crate::text::{Anchor, Input, Text};

/// Raise it when the output changes.
pub(crate) const VERSION: &str = "text 2";

pub(crate) fn convert(input: Input) -> Text {
    let markdown = to_utf8(input.body, input.content_type).into_owned();
    if extension_of(input.content_type, input.url) != "md" {
        return Text { markdown, is_plain: true, ..Text::default() };
    }
    let headings: Vec<String> = headings(&markdown).collect();
    let title = headings.first().cloned().unwrap_or_default();
    let mut repeats = HashMap::<String, usize>::new();
    let anchors = headings.into_iter().map(|text| {
        let slug = slug(&text);
        let id = match *repeats.entry(slug.clone()).and_modify(|count| *count += 1).or_default() {
            0 => slug,
            count => format!("{slug}-{count}"),
        };
        Anchor::Heading { text, id: Some(id).filter(|id| !id.is_empty()) }
    });
    Text { title, anchors: anchors.collect(), markdown, ..Text::default() }
}

/// The id that forges give a heading.
fn slug(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_'));
    kept.flat_map(char::to_lowercase).map(|c| if c == ' ' { '-' } else { c }).collect()
}

/// Decodes a body, and corrects an XML declaration that would then be wrong.
pub fn to_utf8<'a>(body: &'a [u8], content_type: &str) -> Cow<'a, str> {
    let text = decode(body, content_type);
    if let Cow::Owned(recoded) = &text
        && recoded.starts_with("<?xml ")
        && let Some((declaration, rest)) = recoded.split_once("?>")
        && let Some((version, _)) = declaration.split_once("encoding")
    {
        return format!("{version}encoding=\"UTF-8\"?>{rest}").into();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Selectors;

    #[test]
    fn only_markdown_has_a_title_and_anchors() {
        let body = b"---\nlayout: a\n---\n```\n# no\n```\nSet *up*!\n===\n## Set up\n";
        let text = |url| convert(Input { url, content_type: "text/plain", body, selectors: &Selectors::default() });
        let Text { title, anchors, .. } = text("https://a.org/a.md");
        let anchor = |text: &str, id: &str| Anchor::Heading { text: text.into(), id: Some(id.into()) };
        assert_eq!((&*title, anchors), ("Set up!", vec![anchor("Set up!", "set-up"), anchor("Set up", "set-up-1")]));
        assert!(text("https://a.org/a.py").title.is_empty());
    }
}
