//! Exporting again to the same folder.

use std::{fs, thread};

use pgtrawl_export::{Format, export};

use crate::fixture::{Memory, Out};

#[test]
fn an_unchanged_corpus_loads_no_body_and_rewrites_no_file() {
    let corpus = Memory::of(&[("/a", "<p>A"), ("/blank", "<img>")]);
    for format in Format::ALL {
        let out = Out::new();
        let first = out.export(&corpus, format);
        let modified = || out.file("/a").metadata().unwrap().modified().unwrap();
        let before = (modified(), out.snapshot());
        corpus.texts.lock().unwrap().clear();
        corpus.take_loaded();

        let second = out.export(&corpus, format);
        assert_eq!((second.written, second.removed, corpus.take_loaded()), (0, 0, 0), "{format}");
        assert_eq!(second.unconverted, first.unconverted);
        assert_eq!((modified(), out.snapshot()), before);
    }
}

#[test]
fn only_what_changed_is_written_and_what_is_gone_goes_with_its_directories() {
    let out = Out::new();
    out.export(&Memory::of(&[("/a", "A"), ("/b", "B"), ("/old/deep/c", "C")]), Format::Raw);
    let corpus = Memory::of(&[("/a", "A"), ("/b", "b"), ("/d", "D")]);
    let exported = out.export(&corpus, Format::Raw);
    assert_eq!((exported.documents, exported.written, exported.removed, corpus.take_loaded()), (3, 2, 1, 2));
    out.assert_as_new(&corpus, Format::Raw);
}

#[test]
fn a_missing_truncated_or_edited_file_is_repaired() {
    let corpus = Memory::of(&[("/missing", "one"), ("/short", "two"), ("/edited", "six"), ("/touched", "ten")]);
    let out = Out::new();
    out.export(&corpus, Format::Raw);
    fs::remove_file(out.file("/missing")).unwrap();
    fs::write(out.file("/short"), "t").unwrap();
    fs::write(out.file("/edited"), "SIX").unwrap();
    fs::write(out.file("/touched"), "ten").unwrap();
    assert_eq!(out.export(&corpus, Format::Raw).written, 3);
}

#[test]
fn switching_between_any_two_formats_leaves_nothing_behind() {
    let mut corpus = Memory::of(&[("/a", "<p>A"), ("/x/blank", "")]);
    corpus.add("https://a.org/latin.txt", "text/plain", b"caf\xe9");
    for (from, to) in Format::ALL.into_iter().flat_map(|from| Format::ALL.map(|to| (from, to))) {
        let out = Out::new();
        out.export(&corpus, from);
        out.export(&corpus, to);
        out.assert_as_new(&corpus, to);
    }
}

#[test]
fn an_empty_corpus_leaves_an_empty_manifest() {
    for format in Format::ALL {
        let out = Out::new();
        out.export(&Memory::of(&[("/a", "A")]), format);
        assert_eq!(out.export(&Memory::default(), format).removed, 1);
        assert_eq!(out.snapshot(), [("manifest.jsonl".into(), Some(Vec::new()))].into());
    }
}

#[test]
fn exports_of_many_batches_to_one_folder_take_turns() {
    let corpora = ["one", "two"].map(|name| {
        let mut corpus = Memory::default();
        for n in 0..2100 {
            corpus.add(
                &format!("https://a.org/{}/{n}", if n % 9 == 0 { name } else { "both" }),
                "text/html",
                name.as_bytes(),
            );
        }
        corpus
    });
    let out = Out::new();
    thread::scope(|scope| {
        for corpus in &corpora {
            scope.spawn(|| export(corpus, Format::Raw, out.path()).unwrap());
        }
    });
    let last = corpora.iter().find(|corpus| out.rows().iter().map(|row| &row.url).eq(corpus.documents.keys())).unwrap();
    out.assert_as_new(last, Format::Raw);
}
