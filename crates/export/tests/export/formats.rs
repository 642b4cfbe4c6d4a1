//! What Markdown, JSONL and WARC exports hold.

use std::fs::{self, File};
use std::io;

use flate2::read::MultiGzDecoder;
use pgtrawl_export::{Format, Unconverted, text_digests};
use pgtrawl_model::Digest;
use serde_json::{Value, json};

use crate::fixture::{Memory, Out};

#[test]
fn markdown_is_utf8_and_what_does_not_convert_is_reported_and_kept() {
    let mut corpus = Memory::default();
    let out = Out::new();
    corpus.add("https://a.org/a", "text/html; charset=iso-8859-1", b"<h1>Caf\xe9</h1>");
    corpus.add("https://a.org/b", "text/xml", b"<?xml version='1.0' encoding='latin1'?><a>\xe9</a>");
    corpus.add("https://a.org/c", "application/msword", b"\xd0\xcf");
    let exported = out.export(&corpus, Format::Markdown);

    assert_eq!(fs::read_to_string(out.file("/a")).unwrap(), "# Café\n");
    assert_eq!(fs::read_to_string(out.file("/b")).unwrap(), "<?xml version='1.0' encoding=\"UTF-8\"?><a>é</a>");
    assert_eq!(fs::read(out.file("/c")).unwrap(), b"\xd0\xcf");
    assert_eq!(["/a", "/b", "/c"].map(|url| out.file(url).extension().unwrap().to_owned()), ["md", "xml", "doc"]);
    assert!(out.rows().iter().all(|row| row.served_sha256() == corpus.documents[&row.url].body.sha256));
    let reason = "there is no converter for its type".into();
    assert_eq!(exported.unconverted, [Unconverted { url: "https://a.org/c".into(), reason }]);
}

#[test]
fn a_corrected_charset_converts_the_same_bytes_again() {
    let out = Out::new();
    for (charset, text) in [("iso-8859-1", "é\n"), ("koi8-r", "И\n")] {
        let mut corpus = Memory::default();
        corpus.add("https://a.org/a", &format!("text/html; charset={charset}"), b"\xe9");
        out.export(&corpus, Format::Markdown);
        assert_eq!(fs::read_to_string(out.file("/a")).unwrap(), text);
    }
}

#[test]
fn a_page_is_converted_once_for_all_formats() {
    let corpus = Memory::of(&[("/a", "<p>A")]);
    for (format, loaded) in [(Format::Markdown, 1), (Format::Jsonl, 0), (Format::Chunks, 0), (Format::Archi, 0)] {
        Out::new().export(&corpus, format);
        assert_eq!(corpus.take_loaded(), loaded);
    }
}

#[test]
fn text_digests_ignore_furniture_and_fall_back_to_the_bytes() {
    let corpus = Memory::of(&[
        ("/a", "Hi<footer>1 pm</footer>"),
        ("/b", "Hi<footer>2 pm</footer>"),
        ("/c", "Ho"),
        ("/d", "<img>"),
    ]);
    let digests = text_digests(&corpus, &corpus.documents.values().cloned().collect::<Vec<_>>()).unwrap();
    assert_eq!((digests[0] == digests[1], digests[0] == digests[2], digests[3]), (true, false, Digest::of(b"<img>")));
}

#[test]
fn jsonl_has_a_line_for_each_document() {
    let html = "<title>T</title>text";
    let out = Out::new();
    out.export(&Memory::of(&[("/a", html), ("/b", "")]), Format::Jsonl);
    let text = fs::read_to_string(out.path().join("documents.jsonl")).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let first = json!({
        "url": "https://a.org/a", "title": "T", "markdown": "# T\n\ntext\n", "sha256": Digest::of(html.as_bytes()),
        "bytes": 20, "content_type": "text/html", "source": "web", "metadata": {}, "labels": {},
    });
    assert_eq!(lines[0], first);
    assert_eq!((&lines[1]["markdown"], &lines[1]["unconverted"]), (&json!(""), &json!("it holds no text")));
}

#[test]
fn a_warc_holds_each_body_as_a_resource_record() {
    let mut corpus = Memory::default();
    let out = Out::new();
    corpus.add("file:///a b\r\n", "text/plain\r\nX: y", b"body");
    out.export(&corpus, Format::Warc);
    let file = File::open(out.path().join("documents.warc.gz")).unwrap();
    let archive = io::read_to_string(MultiGzDecoder::new(file)).unwrap();

    let records: Vec<&str> = archive.split("WARC/1.1\r\n").skip(1).collect();
    assert!(records.len() == 2 && records[0].contains("WARC-Type: warcinfo\r\n"));
    let digest = Digest::of(b"body");
    let expected = format!(
        "WARC-Type: resource\r\nWARC-Target-URI: file:///a%20b%0D%0A\r\nWARC-Payload-Digest: sha256:{digest}\r\n\
         Content-Type: text/plain  X: y\r\nWARC-Date: 1970-01-01T00:00:00Z\r\nWARC-Block-Digest: sha256:{digest}\r\n\
         Content-Length: 4\r\n\r\nbody\r\n\r\n"
    );
    assert_eq!(records[1].split_once(">\r\n").unwrap().1, expected);
}
