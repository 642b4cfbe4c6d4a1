//! Reading manifests, and telling changes from them.

use std::fs;

use pgtrawl_export::{Format, changes_against_folder, read_manifest};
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
fn changes_are_told_from_the_manifest_of_any_format() {
    let documents: Vec<_> = Memory::of(&[("/a", "A"), ("/b", "b"), ("/d", "D")]).documents.into_values().collect();
    for format in Format::ALL {
        let out = Out::new();
        let kinds = || changes_against_folder(&documents, out.path()).unwrap().into_iter().map(|row| row.change);
        assert!(kinds().eq([Added; 3]));
        out.export(&Memory::of(&[("/a", "A"), ("/b", "B"), ("/c", "C")]), format);
        assert!(kinds().eq([Changed, Removed, Added]), "{format}");
    }
}

#[test]
fn the_changes_of_the_corpus_are_written_as_lines() {
    let (mut corpus, out) = (Memory::of(&[("/a", "A")]), Out::new());
    corpus.changes =
        changes_against_folder(&corpus.documents.values().cloned().collect::<Vec<_>>(), out.path()).unwrap();
    out.export(&corpus, Format::Raw);
    let line = "{\"url\":\"https://a.org/a\",\"change\":\"added\",\"text_changed\":true}\n";
    assert_eq!(fs::read_to_string(out.path().join("changes.jsonl")).unwrap(), line);
}
