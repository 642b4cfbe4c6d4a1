//! The records of a WARC 1.1 archive, each a gzip member of its own.
//!
//! A corpus keeps no HTTP headers, so documents are `resource` records: a `response` would have to be invented.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pgtrawl_model::{Digest, Document, Key, printable};

use crate::bundle::{Bundle, Records};
use crate::corpus::bodies_of;
use crate::layout::WARC_BUNDLE;
use crate::{Corpus, ExportError, Format};

pub(crate) const BUNDLE: Bundle =
    Bundle { format: Format::Warc, path: WARC_BUNDLE, content_type: "application/gzip", header, encode };

/// The field is mandatory, but documents carry no time and equal sets must give equal bytes.
const NO_DATE: &str = "1970-01-01T00:00:00Z";

/// The URLs of git files are not escaped.
const NOT_IN_A_URI: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

fn header() -> Vec<u8> {
    let block = "software: pgtrawl\r\nformat: WARC File Format 1.1\r\n\
        description: Bodies as served. HTTP headers and times of capture were not recorded.\r\n";
    let fields =
        [("WARC-Type", "warcinfo"), ("WARC-Filename", WARC_BUNDLE), ("Content-Type", "application/warc-fields")];
    let mut bytes = Vec::new();
    append_record(&mut bytes, &fields, block.as_bytes(), Digest::of(block.as_bytes()));
    bytes
}

fn encode(corpus: &dyn Corpus, documents: &[Document]) -> Result<Records, ExportError> {
    let mut records = Records::default();
    let bodies = bodies_of(corpus, documents.iter().map(|document| document.body).collect())?;
    for (document, body) in documents.iter().zip(bodies) {
        let fields = [
            ("WARC-Type", "resource"),
            ("WARC-Target-URI", &utf8_percent_encode(&document.url, NOT_IN_A_URI).to_string()),
            ("WARC-Payload-Digest", &format!("sha256:{}", document.body.sha256)),
            ("Content-Type", &printable(&document.content_type)),
        ];
        append_record(&mut records.bytes, &fields, &body?, document.body.sha256);
    }
    Ok(records)
}

fn append_record(archive: &mut Vec<u8>, fields: &[(&str, &str)], block: &[u8], digest: Digest) {
    let mut fields: String = fields.iter().flat_map(|(name, value)| [name, ": ", value, "\r\n"]).collect();
    fields += &format!("WARC-Date: {NO_DATE}\r\nWARC-Block-Digest: sha256:{digest}\r\n");
    let head = format!(
        "WARC/1.1\r\nWARC-Record-ID: <urn:uuid:{}>\r\n{fields}Content-Length: {}\r\n\r\n",
        uuid_of(&fields),
        block.len()
    );
    let mut member = GzEncoder::new(archive, Compression::new(3));
    let written = [head.as_bytes(), block, b"\r\n\r\n"].into_iter().try_for_each(|part| member.write_all(part));
    written.and_then(|()| member.try_finish()).expect("writing to memory succeeds");
}

/// A version 8 UUID, the kind that RFC 9562 sets aside for one made from a SHA-256.
fn uuid_of(name: &str) -> String {
    let Key(mut bytes) = Key::of(name);
    bytes[6] = 0x80 | bytes[6] & 0x0f;
    bytes[8] = 0x80 | bytes[8] & 0x3f;
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-")
}
