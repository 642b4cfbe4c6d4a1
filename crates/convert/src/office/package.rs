//! The ZIP file of an office document, with some of its parts rewritten.

use std::collections::HashMap;
use std::io::{Cursor, Read, Write};

use pgtrawl_model::{decode, is_mime_message};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::styles::Styles;
use super::{odf, ooxml};
use crate::ocr::Recognitions;
use crate::text::{Input, Selectors};
use crate::{html, mail};

/// anydoc's own limits.
const MAX_PART_BYTES: u64 = 128 << 20;
const MAX_TOTAL_BYTES: u64 = 512 << 20;

pub(super) struct Rewritten {
    pub bytes: Vec<u8>,
    /// The Markdown of each embedded part, after the word that holds its place.
    pub embedded: Vec<(String, String)>,
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// How much more may be unpacked.
    room: u64,
}

/// `None` for a file that is no ZIP, is damaged or is past the limits. anydoc then reads it as it is, or says why not.
pub(super) fn rewrite(body: &[u8]) -> Option<Rewritten> {
    let mut package = Package { archive: ZipArchive::new(Cursor::new(body)).ok()?, room: MAX_TOTAL_BYTES };
    let styles = package.text("word/styles.xml").map(|xml| Styles::read(&xml)).unwrap_or_default();
    let mut replacements = HashMap::new();
    let mut embedded = Vec::new();
    for name in package.archive.file_names().map(str::to_owned).collect::<Vec<_>>() {
        let has_text = ["word/", "ppt/slides/", "ppt/notesSlides/", "xl/sharedStrings"]
            .iter()
            .any(|start| name.starts_with(start));
        if name == "content.xml" {
            replacements.extend(odf::rewrite(&package.text(&name)?).map(|xml| (name, xml)));
        } else if has_text && name.ends_with(".xml") {
            let Some(part) = ooxml::rewrite(&package.text(&name)?, &styles) else { continue };
            if part.is_hidden {
                // A slide's relationships lead to its notes.
                replacements.insert(relationships_of(&name), "<Relationships/>".to_owned());
            }
            embedded.extend(
                part.embedded
                    .iter()
                    .map(|id| (ooxml::placeholder(id), package.embedded(&name, id).unwrap_or_default())),
            );
            replacements.insert(name, part.xml);
        }
    }

    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..package.archive.len() {
        let part = package.archive.by_index_raw(index).ok()?;
        match replacements.get(part.name()) {
            Some(xml) => {
                writer
                    .start_file(part.name(), SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
                    .ok()?;
                writer.write_all(xml.as_bytes()).ok()?;
            }
            None => writer.raw_copy_file(part).ok()?,
        }
    }
    Some(Rewritten { bytes: writer.finish().ok()?.into_inner(), embedded })
}

impl Package<'_> {
    fn bytes(&mut self, name: &str) -> Option<Vec<u8>> {
        let part = self.archive.by_name(name).ok().filter(|part| part.size() <= MAX_PART_BYTES)?;
        let size = part.size();
        self.room = self.room.checked_sub(size)?;
        let mut bytes = Vec::new();
        part.take(size).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn text(&mut self, name: &str) -> Option<String> {
        Some(crate::plain::to_utf8(&self.bytes(name)?, "application/xml").into_owned())
    }

    /// The Markdown of the HTML, web archive, RTF or plain text that a part holds under this id.
    fn embedded(&mut self, part: &str, id: &str) -> Option<String> {
        let relationships = self.text(&relationships_of(part))?;
        let target = elements(&relationships).find(|element| attribute(element, "Id").as_deref() == Some(id))?;
        let target = attribute(&target, "Target")?;
        let name = target.strip_prefix('/').map_or_else(|| format!("word/{target}"), str::to_owned);
        let body = &self.bytes(&name)?;
        let text = if body.starts_with(br"{\rtf") {
            super::convert(body, "rtf")
        } else if is_mime_message(body) {
            let input = Input { url: "", content_type: "multipart/related", body, selectors: &Selectors::default() };
            mail::convert(input, &Recognitions::new())
        } else if name.ends_with(".txt") {
            return Some(decode(body, "text/plain").into_owned());
        } else if body.starts_with(b"PK") {
            return anydoc::to_markdown_bytes(body, None).ok();
        } else {
            html::convert_whole(&decode(body, "text/html"), "")
        };
        text.ok().map(|text| text.markdown)
    }
}

fn relationships_of(part: &str) -> String {
    let (folder, name) = part.rsplit_once('/').unwrap_or(("", part));
    format!("{folder}/_rels/{name}.rels")
}

/// Each event with its source, so that what is not rewritten stays as it is. An error is the last item.
pub(super) fn events(xml: &str) -> impl Iterator<Item = Option<(Event<'_>, &str)>> {
    let mut reader = Reader::from_str(xml);
    let mut has_failed = false;
    std::iter::from_fn(move || {
        let start = reader.buffer_position() as usize;
        match reader.read_event() {
            _ if has_failed => None,
            Ok(Event::Eof) => None,
            Ok(event) => Some(xml.get(start..reader.buffer_position() as usize).map(|source| (event, source))),
            Err(_) => {
                has_failed = true;
                Some(None)
            }
        }
    })
}

pub(super) fn elements(xml: &str) -> impl Iterator<Item = BytesStart<'_>> {
    events(xml).flatten().filter_map(|(event, _)| match event {
        Event::Start(element) | Event::Empty(element) => Some(element),
        _ => None,
    })
}

/// By its name without a prefix.
pub(super) fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found = element.attributes().flatten().find(|attribute| attribute.key.local_name().into_inner() == name)?;
    Some(found.value.into_owned())
}
