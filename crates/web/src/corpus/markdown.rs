//! A document's Markdown as HTML that can load and run nothing.
//!
//! Every tag that is written here is a constant. The document's own HTML is shown as text, an image as its description,
//! and a link only leads to a web address, when it is clicked.

use maud::{Markup, PreEscaped, Render, html};
use pgtrawl_model::printable;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use crate::findings::crawled;

pub(super) fn rendered(markdown: &str) -> Markup {
    let mut html = String::new();
    let mut open = Vec::<Option<&str>>::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) if let Some(url) = web_address(&dest_url) => {
                html += &format!("<a rel=\"noreferrer\" href=\"{}\">", url.render().0);
                open.push(Some("a"));
            }
            Event::Start(Tag::List(Some(first))) => {
                html += &format!("<ol start=\"{first}\">");
                open.push(Some("ol"));
            }
            Event::Start(tag) => {
                let name = element(&tag);
                html.extend(name.map(|name| format!("<{name}>")));
                open.push(name);
            }
            Event::End(_) => html.extend(open.pop().flatten().map(|name| format!("</{name}>"))),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => lines(&text).render_to(&mut html),
            Event::Code(text) => html! { kbd { (printable(&text)) } }.render_to(&mut html),
            Event::HardBreak => html += "<br>",
            Event::Rule => html += "<hr>",
            _ => html.push(' '),
        }
    }
    PreEscaped(html)
}

fn element(tag: &Tag) -> Option<&'static str> {
    Some(match tag {
        Tag::Paragraph => "p",
        // The page has the first two levels.
        Tag::Heading { level: HeadingLevel::H1, .. } => "h3",
        Tag::Heading { level: HeadingLevel::H2, .. } => "h4",
        Tag::Heading { .. } => "h5",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::List(_) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis | Tag::Image { .. } => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "s",
        _ => return None,
    })
}

pub(super) fn preformatted(text: &str) -> Markup {
    html! { pre { (lines(text)) } }
}

/// A URL as a link to where it is served, if a browser can go there.
pub(super) fn outside_link(url: &str) -> Markup {
    html! { @if let Some(address) = web_address(url) { a rel="noreferrer" href=(address) { (crawled(url)) } } @else { (crawled(url)) } }
}

fn web_address(url: &str) -> Option<String> {
    let is_web = url.starts_with("http://") || url.starts_with("https://");
    is_web.then(|| printable(url))
}

fn lines(text: &str) -> String {
    text.split('\n').map(|line| printable(&line.replace('\t', "    "))).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_links_to_the_web_survive_and_html_and_images_become_text() {
        let markdown =
            "# A\n\n[b](https://a.org/?\"x) [c](javascript:d) ![e](https://a.org/e.png) <img src=f>\n\n<iframe>";
        assert_eq!(
            super::rendered(markdown).0,
            "<h3>A</h3><p><a rel=\"noreferrer\" href=\"https://a.org/?&quot;x\">b</a> c <em>e</em> &lt;img src=f&gt;</p>\
             <pre>&lt;iframe&gt;</pre>"
        );
    }
}
