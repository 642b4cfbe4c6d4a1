//! Text files. Source code, JSON and the like stay as they are, and other markup becomes Markdown.

mod asciidoc;
mod markdown_file;
mod rst;
mod xml;

use std::borrow::Cow;

use pgtrawl_model::{Media, decode, extension_of};

use crate::markdown::headings;
use crate::table;
use crate::text::{Conversion, Input, Text};

/// Raise it when the output changes.
pub(crate) const VERSION: &str = "text 3";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Markdown,
    Rst,
    AsciiDoc,
    Table,
    Xml,
    Other,
}

impl Syntax {
    fn of(input: Input) -> Self {
        let suffix = input.path().rsplit_once('.').map_or("", |(_, suffix)| suffix).to_ascii_lowercase();
        match (extension_of(input.content_type, input.url), &*suffix) {
            ("md", _) | ("txt", "markdown") => Self::Markdown,
            ("rst", _) => Self::Rst,
            ("txt", "adoc" | "asciidoc") => Self::AsciiDoc,
            ("csv" | "tsv", _) => Self::Table,
            _ if input.content_type.starts_with("text/tab-separated-values") => Self::Table,
            ("xml", _) | ("txt", "xml" | "dita" | "dbk" | "nxml") => Self::Xml,
            _ => Self::Other,
        }
    }
}

/// Whether no parser sees the document, so that it needs no process of its own.
pub(crate) fn is_only_decoded(input: Input) -> bool {
    matches!(Media::of(input.content_type), Media::Text | Media::Json) && Syntax::of(input) == Syntax::Other
}

pub(crate) fn convert(input: Input) -> Conversion {
    let source = to_utf8(input.body, input.content_type);
    Ok(match Syntax::of(input) {
        Syntax::Markdown => markdown_file::convert(&source),
        Syntax::Rst => titled(rst::to_markdown(&source)),
        Syntax::AsciiDoc => titled(asciidoc::to_markdown(&source)),
        Syntax::Table => Text { markdown: table::from_csv(&source)?, ..Text::default() },
        Syntax::Xml if let Some(html) = xml::prose_as_html(&source) => crate::html::convert_whole(&html, input.url)?,
        Syntax::Xml | Syntax::Other => Text { markdown: source.into_owned(), is_plain: true, ..Text::default() },
    })
}

fn titled(markdown: String) -> Text {
    let title = headings(&markdown).next().unwrap_or_default();
    Text { title, markdown, ..Text::default() }
}

/// A text file in its own syntax, as UTF-8 and without what a reader of it does not see.
pub fn as_written(input: Input<'_>) -> Cow<'_, str> {
    let source = to_utf8(input.body, input.content_type);
    if Syntax::of(input) == Syntax::Markdown { markdown_file::visible(&source).into() } else { source }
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
    use crate::text::{Anchor, Selectors};

    fn text(name: &str, body: &str) -> Text {
        let url = &format!("https://a.org/{name}");
        convert(Input { url, content_type: "text/plain", body: body.as_bytes(), selectors: &Selectors::default() })
            .unwrap()
    }

    #[test]
    fn markdown_has_a_title_and_anchors_and_code_has_neither() {
        let body = "---\nlayout: a\n---\n```\n# no\n```\nSet *up*!\n===\n## Set up\n";
        let Text { title, anchors, .. } = text("a.md", body);
        let anchor = |text: &str, id: &str| Anchor::Heading { text: text.into(), id: Some(id.into()) };
        assert_eq!((&*title, anchors), ("Set up!", vec![anchor("Set up!", "set-up"), anchor("Set up", "set-up-1")]));
        assert!(text("a.py", body).title.is_empty());
    }

    #[test]
    fn the_title_in_front_matter_beats_the_first_heading() {
        for front_matter in ["---\ntitle: 'Backups: daily'\ntags: [a]\n---", "+++\ntitle = \"Backups: daily\"\n+++"] {
            assert_eq!(text("a.md", &format!("{front_matter}\n\n## Restoring\n")).title, "Backups: daily");
        }
    }

    #[test]
    fn comments_and_pictures_bytes_are_no_text_but_a_comment_in_code_is() {
        let picture = "QUJD".repeat(50);
        let body = format!("A<!-- x --> `<!-- b -->`\n\n<!-- y\n\n# z -->\n![c](data:image/png;base64,{picture})\n");
        assert_eq!(text("a.md", &body).markdown, "A `<!-- b -->`\n\n\n![c](data:image/png,)\n");
    }

    #[test]
    fn restructured_text_keeps_its_headings_and_its_code() {
        let body = "====\nPump\n====\n\nRun::\n\n   # as root\n   make\n\nCare\n----\n\n.. a comment\n   goes on\n\n\
                    .. code-block:: sh\n   :linenos:\n\n   oil\n\n.. note::\n   Weekly.\n";
        let wanted =
            "# Pump\n\nRun:\n\n```\n# as root\nmake\n```\n\n## Care\n\n```sh\noil\n```\n\n.. note::\n   Weekly.\n";
        assert_eq!(text("a.rst", body).markdown, wanted);
        assert_eq!(text("a.rst", "Pins 1\n.. 8 are live.\n\n.. a comment\n").markdown, "Pins 1\n.. 8 are live.\n\n");
    }

    #[test]
    fn asciidoc_keeps_its_headings_and_its_code() {
        let body = "= Pump\n\n// a comment\n== Care\n\n[source,sh]\n----\n# as root\n----\n";
        assert_eq!(text("a.adoc", body).markdown, "# Pump\n\n## Care\n\n```sh\n# as root\n```\n");
        assert_eq!(text("a.adoc", "Pump\n====\n\nSetup\n-----\nFill it.\n").markdown, "# Pump\n\n## Setup\nFill it.\n");
    }

    #[test]
    fn xml_loses_its_tags_only_where_it_is_prose() {
        let prose = "<article><title>Pump</title><sec><title>Care</title>\
                     <p>Check the <italic>oil</italic> &amp; the seals every week, 10<sup>3</sup> hours.</p></sec></article>";
        let wanted = "# Pump\n\n## Care\n\nCheck the *oil* & the seals every week, 10^3 hours.\n";
        assert_eq!(text("a.xml", prose).markdown, wanted);
        let data = "<project><name>pump</name><version>2</version></project>";
        assert_eq!(text("pom.xml", data).markdown, data);
    }
}
