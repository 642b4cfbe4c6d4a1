//! A mail or a web archive in MIME, which mail-parser decodes.

use jiff::Timestamp;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Address, Encoding, MessageParser, MessagePart, MimeHeaders, PartType};
use pgtrawl_model::decode;

use super::{Attachment, Body, Mail};
use crate::text::Unconvertible;

pub(super) fn read(bytes: &[u8]) -> Result<Mail, Unconvertible> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii_start();
    let message =
        MessageParser::default().parse(bytes).ok_or(Unconvertible::Malformed("it has no headers".to_owned()))?;
    match &*content_type(message.root_part()) {
        "multipart/encrypted" | "application/pkcs7-mime" | "application/x-pkcs7-mime" => {
            return Err(Unconvertible::Malformed("it is encrypted, or wrapped in its signature".to_owned()));
        }
        _ => {}
    }
    let body = |part: &MessagePart| {
        let text = || decode(&contents(bytes, part), &content_type(part)).into_owned();
        match &part.body {
            PartType::Html(page) => Some(Body::Html(if is_recoded(part) { page.to_string() } else { text() })),
            PartType::Text(words) => Some(Body::Plain(if is_recoded(part) { words.to_string() } else { text() })),
            _ => None,
        }
    };
    // Browsers name themselves as an archive's sender, without an address.
    let has_sender =
        message.from().and_then(Address::first).and_then(|from| from.address()).is_some_and(|at| at.contains('@'));
    let is_archive = !has_sender && content_type(message.root_part()) == "multipart/related";
    let location = message.html_bodies().next().and_then(|page| page.content_location());
    let date =
        message.date().filter(|date| date.is_valid()).and_then(|date| Timestamp::from_second(date.to_timestamp()).ok());
    Ok(Mail {
        subject: message.subject().unwrap_or_default().to_owned(),
        from: people(message.from()),
        to: people(message.to()),
        date: date.map(|date| date.to_string()).unwrap_or_default(),
        bodies: message.html_bodies().filter_map(body).collect(),
        plain_bodies: message.text_bodies().filter_map(body).collect(),
        attachments: message
            .attachments()
            .filter(|part| !content_type(part).ends_with("-signature"))
            .map(|part| attachment(bytes, part))
            .collect(),
        archived_page: is_archive.then(|| location.unwrap_or_default().to_owned()),
    })
}

fn attachment(mail: &[u8], part: &MessagePart) -> Attachment {
    let name = part.attachment_name().or_else(|| part.message()?.subject()).unwrap_or("unnamed");
    let charset = if is_recoded(part) { "; charset=utf-8" } else { "" };
    Attachment::new(name, &(content_type(part) + charset), contents(mail, part))
}

/// Whether it is text whose charset is declared, which the parser has turned into UTF-8.
fn is_recoded(part: &MessagePart) -> bool {
    part.is_text() && part.content_type().is_some_and(|stated| stated.has_attribute("charset"))
}

/// The parser takes text without a charset for UTF-8, and garbles any other. So such text is taken as it was sent.
fn contents(mail: &[u8], part: &MessagePart) -> Vec<u8> {
    let sent = mail.get(part.offset_body as usize..part.offset_end as usize);
    let decoded = sent.filter(|_| part.is_text() && !is_recoded(part)).and_then(|sent| match part.encoding {
        Encoding::None => Some(sent.to_vec()),
        Encoding::Base64 => base64_decode(sent),
        Encoding::QuotedPrintable => quoted_printable_decode(sent),
    });
    decoded.unwrap_or_else(|| part.contents().to_vec())
}

fn content_type(part: &MessagePart) -> String {
    let stated =
        part.content_type().map(|stated| format!("{}/{}", stated.ctype(), stated.subtype().unwrap_or_default()));
    stated.unwrap_or_else(|| "text/plain".to_owned()).to_ascii_lowercase()
}

fn people(addresses: Option<&Address>) -> String {
    let people = addresses.into_iter().flat_map(Address::iter).map(|person| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    });
    people.collect::<Vec<_>>().join(", ")
}
