//! Reading manifests, and telling changes from them.

use std::fs;

use pgtrawl_export::{Format, read_manifest};
use pgtrawl_model::ChangeKind::{Added, Changed, Removed};
use pgtrawl_model::Digest;

use crate::fixture::{Memory, Out};

#[test]
fn a_manifest_may_come_from_any_editor_and_a_bad_line_is_named() {
    let sha256 = Digest::of(b"");
    let row = |url| format!(r#"{{"url":"{url}","sha256":"{sha256}","bytes":0,"content_type":"a/b","path":"p"}}"#);
    let out = Out::new();
    let file = out.path().join("m.jsonl");
    fs::write(&file, format!("\u{feff}{}\r\n\r\n{}\r\n{{}}", row("b"), row("a"))).unwrap();

    let rows = read_manifest(&file).unwrap().map(|row| row.map_or_else(|error| error.to_string(), |row| row.url));
    let bad = format!("{}:4: missing field `url`; give a manifest.jsonl that pgtrawl wrote", file.display());
    assert_eq!(rows.collect::<Vec<_>>(), ["b", "a", &bad]);
}

#[test]
fn changes_are_told_from_the_manifest_of_any_format_in_any_order() {
    for format in Format::ALL {
        let out = Out::new();
        out.export(&Memory::of(&[("/a", "A"), ("/b", "B"), ("/c", "C")]), format);
        assert!(out.changes().iter().map(|row| row.change).eq([Added; 3]));
        let manifest = out.path().join("manifest.jsonl");
        fs::write(&manifest, fs::read_to_string(&manifest).unwrap().lines().rev().collect::<Vec<_>>().join("\n"))
            .unwrap();
        out.export(&Memory::of(&[("/a", "A"), ("/b", "b"), ("/d", "D")]), format);
        assert!(out.changes().iter().map(|row| row.change).eq([Changed, Removed, Added]), "{format}");
    }
}

#[test]
fn a_new_text_of_the_same_bytes_is_a_change_and_a_new_recipe_alone_is_none() {
    for format in [Format::Markdown, Format::Jsonl, Format::Chunks] {
        let out = Out::new();
        for charset in ["iso-8859-1", "koi8-r"] {
            let mut corpus = Memory::default();
            let content_type = format!("text/html; charset={charset}");
            corpus.add("https://a.org/accent", &content_type, b"\xe9");
            corpus.add("https://a.org/plain", &content_type, b"e");
            out.export(&corpus, format);
        }
        let [change] = &out.changes()[..] else { panic!("{format}: {:?}", out.changes()) };
        assert_eq!((&change.url[..], change.change, change.text_changed), ("https://a.org/accent", Changed, true));
    }
}

#[test]
fn texts_are_compared_with_the_lines_of_a_bundle_whose_manifest_has_no_digests() {
    let corpus = Memory::of(&[("/a", "Apples"), ("/b", "Beans")]);
    let out = Out::new();
    out.export(&corpus, Format::Jsonl);
    let edit = |name: &str, from: &str, to: &str| {
        let path = out.path().join(name);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(from, to)).unwrap();
    };
    edit("manifest.jsonl", "text_digest", "other");
    edit("documents.jsonl", "Beans", "Menu Beans");
    out.export(&corpus, Format::Jsonl);
    assert!(out.changes().iter().map(|row| &row.url).eq(["https://a.org/b"]));
}
