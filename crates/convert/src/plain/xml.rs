//! XML that is prose, such as JATS, DocBook, DITA and TEI, renamed to HTML.

use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

const SECTIONS: [&str; 12] =
    ["appendix", "chapter", "div", "div1", "div2", "part", "refsect1", "sec", "sect1", "sect2", "sect3", "section"];
/// Their titles are captions.
const FIGURES: [&str; 7] = ["caption", "example", "fig", "figure", "note", "table", "table-wrap"];

struct Open {
    name: String,
    html: String,
}

/// `None` unless it is well formed, and a third of its text is in paragraphs.
pub(super) fn prose_as_html(xml: &str) -> Option<String> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut html = String::new();
    let mut open: Vec<Open> = Vec::new();
    let mut has_title = false;
    let mut all_text = 0;
    let mut prose = 0;
    loop {
        let text = match reader.read_event().ok()? {
            Event::Start(element) => {
                let name = element.local_name().into_inner().to_owned();
                let html_name = html_name(&name, &open, has_title);
                has_title |= html_name == "h1";
                html.push_str(&format!("<{html_name}{}>", href(&element).unwrap_or_default()));
                open.push(Open { name, html: html_name });
                continue;
            }
            Event::End(_) => {
                html.push_str(&format!("</{}>", open.pop()?.html));
                continue;
            }
            Event::Text(text) => text.into_inner(),
            Event::CData(text) => escape(text.into_inner()),
            Event::GeneralRef(name) => format!("&{};", &*name).into(),
            Event::Eof => return (prose > 0 && 3 * prose >= all_text).then_some(html),
            _ => continue,
        };
        all_text += text.trim().len();
        if open.iter().any(|outer| outer.html == "p") {
            prose += text.trim().len();
        }
        html.push_str(&text);
    }
}

fn html_name(name: &str, open: &[Open], has_title: bool) -> String {
    let parent = open.last().map_or("", |parent| &parent.name);
    let is_in_text = open
        .last()
        .is_some_and(|parent| !matches!(&*parent.html, "div" | "ul" | "ol" | "table" | "tr" | "tbody" | "thead"));
    let html = match name {
        "title" | "head" | "article-title" if !FIGURES.contains(&parent) && !is_in_text => {
            let depth = open.iter().filter(|outer| SECTIONS.contains(&&*outer.name)).count();
            return if has_title && depth == 0 && name == "article-title" {
                "div".to_owned()
            } else {
                format!("h{}", (depth + 1).min(6))
            };
        }
        "p" | "para" | "simpara" | "shortdesc" | "cmd" => "p",
        "programlisting" | "screen" | "codeblock" | "preformat" | "literallayout" => "pre",
        "itemizedlist" | "list" => "ul",
        "orderedlist" | "procedure" | "steps" => "ol",
        "listitem" | "list-item" | "item" | "step" => "li",
        "row" => "tr",
        "entry" | "cell" => "td",
        "emphasis" | "italic" | "hi" => "em",
        "bold" => "b",
        "literal" | "command" | "filename" | "monospace" | "codeph" => "code",
        "superscript" => "sup",
        "subscript" => "sub",
        "ulink" | "ext-link" | "link" => "a",
        "surname" | "given-names" | "year" | "volume" | "source" | "lb" | "break" => "label",
        "ul" | "ol" | "li" | "table" | "thead" | "tbody" | "tr" | "td" | "th" | "pre" | "sup" | "sub" | "b" | "i"
        | "code" => name,
        _ if is_in_text || name.ends_with("citation") => "span",
        _ => "div",
    };
    html.to_owned()
}

fn href(element: &BytesStart) -> Option<String> {
    let mut attributes = element.attributes().flatten();
    let target = attributes.find(|attribute| matches!(attribute.key.local_name().into_inner(), "href" | "url"))?;
    Some(format!(" href=\"{}\"", target.value.replace('"', "&quot;")))
}
