//! Confluence's storage format as HTML.
//!
//! It is XHTML with elements of its own for macros, links and tasks. An HTML parser would lose its CDATA sections, and
//! with them all code.

use std::collections::HashMap;

use htmlize::{escape_attribute, escape_text};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

const MAX_DEPTH: usize = 200;
/// HTML reads `</br>` as another break, and knows the others without an end.
const VOID_ELEMENTS: [&str; 4] = ["br", "col", "hr", "img"];
/// They hold a setting or a hint for the editor, and no text of the page.
const SILENT_ELEMENTS: [&str; 7] = [
    "ac:placeholder",
    "ac:task-id",
    "ac:task-uuid",
    "ac:adf-attribute",
    "ac:adf-fallback",
    "ac:adf-parameter",
    "ac:adf-mark",
];

#[derive(Debug, thiserror::Error)]
pub(super) enum BadStorage {
    #[error(transparent)]
    Xml(#[from] quick_xml::Error),
    #[error("its macros nest over {MAX_DEPTH} deep")]
    TooDeep,
}

/// One of Confluence's own elements, while it is open.
#[derive(Default)]
struct Element {
    name: String,
    /// Its attributes and those of the resource in it, and a macro's parameters. All are HTML.
    values: HashMap<String, String>,
    html: String,
}

pub(super) fn to_html(storage: &str) -> Result<String, BadStorage> {
    let mut reader = Reader::from_str(storage);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    config.expand_empty_elements = true;
    let is_own = |name: &str| name.contains(':') || name == "time";
    let mut open = Element::default();
    let mut around = Vec::new();
    loop {
        let event = reader.read_event()?;
        let closes = match &event {
            Event::End(tag) => tag.name().0 == open.name,
            other => matches!(other, Event::Eof),
        };
        match event {
            _ if closes => match around.pop() {
                Some(parent) => std::mem::replace(&mut open, parent).close_into(&mut open),
                None => return Ok(open.html),
            },
            Event::Start(_) if around.len() > MAX_DEPTH => return Err(BadStorage::TooDeep),
            Event::Start(tag) if is_own(tag.name().0) => around.push(std::mem::replace(&mut open, Element::new(&tag))),
            Event::Start(tag) => open.html += &format!("<{}{}>", tag.name().0, tag.attributes_raw()),
            Event::End(tag) if !VOID_ELEMENTS.contains(&tag.name().0) => open.html += &format!("</{}>", tag.name().0),
            Event::Text(text) => open.html += &text.xml10_content(),
            Event::GeneralRef(name) => open.html += &format!("&{};", name.xml10_content()),
            Event::CData(text) => open.html += &escape_text(text.xml10_content()),
            _ => {}
        }
    }
}

impl Element {
    fn new(tag: &BytesStart<'_>) -> Self {
        let attributes = tag.html_attributes().map_while(Result::ok);
        let escaped = |value: &str| escape_attribute(htmlize::unescape(value)).into_owned();
        let values = attributes.map(|attribute| (attribute.key.0.to_owned(), escaped(&attribute.value))).collect();
        Self { name: tag.name().0.to_owned(), values, html: String::new() }
    }

    /// The first of these that has a value.
    fn value(&self, names: &[&str]) -> &str {
        names
            .iter()
            .filter_map(|name| self.values.get(*name))
            .map(|value| value.trim())
            .find(|value| !value.is_empty())
            .unwrap_or_default()
    }

    fn close_into(self, parent: &mut Self) {
        let html = &self.html;
        parent.html += &match self.name.as_str() {
            name if SILENT_ELEMENTS.contains(&name) => return,
            "ac:parameter" => return drop(parent.values.insert(self.value(&["ac:name"]).to_owned(), html.clone())),
            "ac:plain-text-body" | "ac:task-status" => return drop(parent.values.insert(self.name, self.html)),
            "ri:user" => "@user".to_owned(),
            name if name.starts_with("ri:") => return parent.values.extend(self.values),
            "ac:structured-macro" | "ac:macro" => self.as_macro(),
            "ac:link" if html.trim().is_empty() => {
                self.value(&["ri:filename", "ri:content-title", "ri:space-key", "ac:anchor"]).to_owned()
            }
            "ac:image" => format!("{} {html}", self.value(&["ac:alt", "ac:title", "ri:filename"])),
            "ac:emoticon" => self.value(&["ac:emoji-fallback", "ac:name"]).to_owned(),
            "time" => self.value(&["datetime"]).to_owned(),
            "ac:task-list" => format!("<ul>{html}</ul>"),
            "ac:task" if self.value(&["ac:task-status"]) == "complete" => format!("<li>Done: {html}</li>"),
            "ac:task" => format!("<li>To do: {html}</li>"),
            "ac:layout-cell" | "ac:rich-text-body" | "ac:adf-content" => format!("<div>{html}</div>"),
            _ => html.clone(),
        };
    }

    fn as_macro(&self) -> String {
        let title = self.value(&["title"]);
        let heading = if title.is_empty() { String::new() } else { format!("<p><strong>{title}</strong></p>") };
        match (self.value(&["ac:name"]), self.values.get("ac:plain-text-body")) {
            (_, Some(code)) => {
                let language = self.value(&["language"]).replace('"', "");
                format!("{heading}<pre><code class=\"language-{language}\">{code}</code></pre>")
            }
            ("status", _) => format!(" {title} "),
            ("jira", _) => self.value(&["key"]).to_owned(),
            ("include" | "excerpt-include", _) => format!("<p>See {}.</p>", self.value(&["", "page"])),
            ("view-file" | "viewpdf", _) => self.value(&["name", "ri:filename"]).to_owned(),
            ("note" | "warning" | "tip" | "info", _) => format!("<blockquote>{heading}{}</blockquote>", self.html),
            _ if self.html.trim().is_empty() => String::new(),
            _ => heading + &self.html,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macros_links_and_tasks_become_html_and_code_is_kept() {
        let call =
            |name: &str, inside: &str| format!("<ac:structured-macro ac:name='{name}'>{inside}</ac:structured-macro>");
        let parameter = |name: &str, value: &str| format!("<ac:parameter ac:name='{name}'>{value}</ac:parameter>");
        let link = "<ac:link><ri:page ri:content-title='A &amp; B'/></ac:link>";
        let code = parameter("language", "sh") + "<ac:plain-text-body><![CDATA[a <b && c]]></ac:plain-text-body>";
        let panel = parameter("title", "More") + "<ac:rich-text-body><p>x</p></ac:rich-text-body>";
        let task = "<ac:task><ac:task-id>1</ac:task-id><ac:task-status>complete</ac:task-status>\
            <ac:task-body>By <time datetime='2026-03-01'/></ac:task-body></ac:task>";
        for (storage, html) in [
            (call("code", &code), "<pre><code class=\"language-sh\">a &lt;b &amp;&amp; c</code></pre>"),
            (call("expand", &panel), "<p><strong>More</strong></p><div><p>x</p></div>"),
            (call("toc", &parameter("maxLevel", "2")), ""),
            (call("include", &parameter("", link)), "<p>See A &amp; B.</p>"),
            (format!("<p>&nbsp;{link}<br/></p>"), "<p>&nbsp;A &amp; B<br></p>"),
            (task.to_owned(), "<li>Done: By 2026-03-01</li>"),
            ("<ac:layout>left open".to_owned(), "left open"),
        ] {
            assert_eq!(to_html(&storage).unwrap(), html);
        }
    }
}
