//! Outlook's `.msg`: a compound file with a stream for each property, named after its number and type (MS-OXMSG).

use std::io::{Cursor, Read};

use cfb::CompoundFile;
use jiff::Timestamp;
use pgtrawl_model::decode;

use super::{Attachment, Body, Mail};
use crate::text::{Unconvertible, reason};

const SUBJECT: &str = "0037";
const SENDER_NAME: &str = "0C1A";
const SENDER_ADDRESS: &str = "5D01";
const DISPLAY_TO: &str = "0E04";
const BODY: &str = "1000";
const HTML: &str = "1013";
const ATTACHMENT_DATA: &str = "3701";
const ATTACHMENT_NAME: &str = "3707";
/// The type and number of the time of sending, as they start its row in the stream of short properties.
const SUBMIT_TIME: [u8; 4] = [0x40, 0, 0x39, 0];
const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;

struct Message<'a>(CompoundFile<Cursor<&'a [u8]>>);

pub(super) fn read(bytes: &[u8]) -> Result<Mail, Unconvertible> {
    let mut message =
        Message(CompoundFile::open(Cursor::new(bytes)).map_err(|error| Unconvertible::Malformed(reason(error)))?);
    let sender =
        [message.text("", SENDER_NAME), message.text("", SENDER_ADDRESS).map(|address| format!("<{address}>"))];
    let mut mail = Mail {
        subject: message.text("", SUBJECT).unwrap_or_default(),
        from: sender.into_iter().flatten().collect::<Vec<_>>().join(" "),
        to: message.text("", DISPLAY_TO).unwrap_or_default(),
        date: message.date().map(|date| date.to_string()).unwrap_or_default(),
        ..Mail::default()
    };
    message.read_content("", &mut mail);
    Ok(mail)
}

impl Message<'_> {
    /// Of the message in this storage. One that is attached to it adds its own.
    fn read_content(&mut self, storage: &str, mail: &mut Mail) {
        let html = self.property(storage, HTML, "0102").map(|page| Body::Html(decode(&page, "text/html").into_owned()));
        mail.bodies.extend(html.or_else(|| self.text(storage, BODY).map(Body::Plain)));
        let entries = self.0.read_storage(format!("{storage}/")).into_iter().flatten();
        let names = entries.map(|entry| format!("{storage}/{}", entry.name()));
        for attached in names.filter(|name| name[storage.len()..].starts_with("/__attach_")).collect::<Vec<_>>() {
            match self.property(&attached, ATTACHMENT_DATA, "0102") {
                Some(body) => {
                    let name = self.text(&attached, ATTACHMENT_NAME).unwrap_or_else(|| "unnamed".to_owned());
                    mail.attachments.push(Attachment::new(&name, "application/octet-stream", body));
                }
                None => self.read_content(&format!("{attached}/__substg1.0_{ATTACHMENT_DATA}000D"), mail),
            }
        }
    }

    fn text(&mut self, storage: &str, number: &str) -> Option<String> {
        let text = match self.property(storage, number, "001F") {
            Some(bytes) => decode(&bytes, "text/plain; charset=utf-16le").into_owned(),
            None => decode(&self.property(storage, number, "001E")?, "text/plain").into_owned(),
        };
        Some(text.trim_end_matches('\0').to_owned()).filter(|text| !text.is_empty())
    }

    fn date(&mut self) -> Option<Timestamp> {
        let properties = self.stream("/__properties_version1.0")?;
        let row = properties.as_chunks::<16>().0.iter().skip(2).find(|row| row.starts_with(&SUBMIT_TIME))?;
        Timestamp::from_second(i64::from_le_bytes(*row.last_chunk()?) / 10_000_000 - SECONDS_FROM_1601_TO_1970).ok()
    }

    fn property(&mut self, storage: &str, number: &str, kind: &str) -> Option<Vec<u8>> {
        self.stream(&format!("{storage}/__substg1.0_{number}{kind}"))
    }

    fn stream(&mut self, path: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.open_stream(path).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}
