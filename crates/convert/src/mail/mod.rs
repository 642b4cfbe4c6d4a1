//! A saved e-mail: its subject, sender, date and body, and then the text of each attachment.

mod mime;
mod outlook;
#[cfg(test)]
mod tests;

use pgtrawl_model::{Media, is_secret_name, printable, sniff_content_type};

use crate::markdown::{BlockKind, blocks, fenced, inert_line};
use crate::ocr::Recognitions;
use crate::text::{Conversion, Input, Text, Unconvertible};
use crate::{converter, html};

/// Raise it when the output changes, as it does with the converter of any attachment.
pub(crate) const VERSION: &str = "mail 1";

/// How often a mail may be forwarded inside another.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
struct Mail {
    subject: String,
    from: String,
    to: String,
    /// In UTC.
    date: String,
    bodies: Vec<Body>,
    /// What is sent beside them for readers that show no HTML.
    plain_bodies: Vec<Body>,
    attachments: Vec<Attachment>,
    /// The address of the page, if it is no mail but a web archive.
    archived_page: Option<String>,
}

enum Body {
    Html(String),
    Plain(String),
}

pub(crate) struct Attachment {
    name: String,
    pub content_type: String,
    pub body: Vec<u8>,
}

impl Attachment {
    fn new(name: &str, declared: &str, body: Vec<u8>) -> Self {
        Self { name: printable(name), content_type: sniff_content_type(declared, name, &body), body }
    }
}

pub(crate) fn convert(input: Input, recognitions: &Recognitions) -> Conversion {
    let mail = read(input.body)?;
    if let (Some(location), [Body::Html(page), ..]) = (&mail.archived_page, &mail.bodies[..]) {
        let url = if location.starts_with("http") { location } else { input.url };
        return html::convert(page, url, input.selectors);
    }
    Ok(write(&mail, input, recognitions, 0))
}

pub(crate) fn attachment(mail: &[u8], index: usize) -> Result<Attachment, Unconvertible> {
    read(mail)?.attachments.into_iter().nth(index).ok_or(Unconvertible::Blank)
}

fn read(body: &[u8]) -> Result<Mail, Unconvertible> {
    if body.starts_with(b"\xd0\xcf\x11\xe0") { outlook::read(body) } else { mime::read(body) }
}

fn write(mail: &Mail, input: Input, recognitions: &Recognitions, depth: usize) -> Text {
    let mut text = Text { title: printable(mail.subject.trim()), ..Text::default() };
    let fields = [("From", &mail.from), ("To", &mail.to), ("Date", &mail.date)];
    let fields = fields
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name}: {}", printable(value)));
    let mut parts = Vec::from_iter((!text.title.is_empty()).then(|| format!("# {}", text.title)));
    parts.push(fields.collect::<Vec<_>>().join("  \n"));
    text.metadata.extend((!mail.date.is_empty()).then(|| ("published".to_owned(), mail.date.clone())));
    let bodies = markdown_of(&mail.bodies);
    // A newsletter's HTML is often only a picture.
    parts.push(if bodies.trim().is_empty() { markdown_of(&mail.plain_bodies) } else { bodies });

    for (index, Attachment { name, content_type, body }) in mail.attachments.iter().enumerate() {
        let input = Input { url: name, content_type, body, ..input };
        let attached = match Media::of(content_type) {
            _ if is_secret_name(name.rsplit(['/', '\\']).next().unwrap_or(name)) => continue,
            // Most pictures in a mail are logos, and only a fax comes as TIFF.
            Media::Asset if content_type != "image/tiff" => continue,
            Media::Mail if depth == MAX_DEPTH => Err(Unconvertible::OverLimit("it lies too deep".to_owned())),
            Media::Mail => read(body).map(|inner| write(&inner, input, recognitions, depth + 1)),
            _ => converter::convert(input, recognitions),
        };
        parts.push(format!("## Attachment: {name}"));
        parts.push(attached.map_or_else(unread, |mut attached| {
            attached.scans.iter_mut().for_each(|scan| scan.attachments.insert(0, index));
            text.scans.append(&mut attached.scans);
            if attached.is_plain { fenced("", &attached.markdown) } else { demoted(&attached.markdown, 2) }
        }));
    }
    Text { markdown: paragraphs(&parts) + "\n", ..text }
}

fn markdown_of(bodies: &[Body]) -> String {
    let parts = bodies.iter().map(|body| match body {
        Body::Plain(words) => words.lines().map(inert_line).collect::<Vec<_>>().join("\n"),
        Body::Html(page) => html::convert_whole(page, "").map_or_else(unread, |text| demoted(&text.markdown, 1)),
    });
    paragraphs(&parts.collect::<Vec<_>>())
}

fn paragraphs(parts: &[String]) -> String {
    let parts = parts.iter().map(|part| part.trim_end().trim_start_matches('\n')).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n\n")
}

fn unread(reason: Unconvertible) -> String {
    if reason == Unconvertible::Blank { String::new() } else { format!("(Not read: {reason}.)") }
}

/// With each heading so many levels lower.
fn demoted(markdown: &str, levels: usize) -> String {
    let mut lowered = String::with_capacity(markdown.len());
    let mut from = 0;
    for block in blocks(markdown) {
        if let BlockKind::Heading { level, .. } = block.kind
            && markdown[block.range.start..].starts_with('#')
        {
            lowered.extend([&markdown[from..block.range.start], &"#".repeat(levels.min(6 - level))]);
            from = block.range.start;
        }
    }
    lowered + &markdown[from..]
}
