//! Exports that fail, and folders that are not as pgtrawl left them.

use std::fs;
use std::os::unix::fs::symlink;

use pgtrawl_export::{ExportError, Format, check_writable, export};

use crate::fixture::{Memory, Out};

/// Fails after it has changed `/a` and added `/b/new`.
fn damaged_corpus() -> Memory {
    let mut corpus = Memory::of(&[("/a", "two"), ("/b/new", "new"), ("/c", "lost")]);
    corpus.bodies.remove(&corpus.documents["https://a.org/c"].body);
    corpus
}

#[test]
fn a_failed_export_leaves_the_last_one_whole_and_the_next_clears_up() {
    let corpus = Memory::of(&[("/a", "one")]);
    for format in Format::ALL {
        let out = Out::new();
        out.export(&corpus, format);
        for _ in 0..2 {
            assert!(matches!(export(&damaged_corpus(), format, out.path()), Err(ExportError::CorruptBody(_))));
            out.assert_manifest_is_true();
            check_writable(out.path()).unwrap();
        }
        out.export(&corpus, format);
        out.assert_as_new(&corpus, format);
    }
}

#[test]
fn a_second_try_writes_new_files_in_place_as_the_first_did() {
    let mut corpus = damaged_corpus();
    let out = Out::new();
    let new_files =
        || out.snapshot().into_values().flatten().filter(|bytes| bytes.starts_with(b"ne")).collect::<Vec<_>>();
    export(&corpus, Format::Raw, out.path()).unwrap_err();
    let first = (new_files(), fs::read(out.path().join(".pgtrawl-export/journal")).unwrap());
    assert_eq!(first.0, [b"new"]);
    // A copy that waited beside the first try's would have been discarded with the failure.
    corpus.documents.remove("https://a.org/b/new");
    corpus.add("https://a.org/b/new", "text/html", b"newer");
    export(&corpus, Format::Raw, out.path()).unwrap_err();
    assert_eq!(new_files(), [b"newer"]);
    assert_eq!(fs::read(out.path().join(".pgtrawl-export/journal")).unwrap(), first.1);
}

#[test]
fn a_commit_that_broke_off_is_undone_when_the_corpus_has_changed_back() {
    let corpus = Memory::of(&[("/a", "one"), ("/b", "kept")]);
    let out = Out::new();
    out.export(&corpus, Format::Raw);
    let changes = out.path().join("changes.jsonl");
    fs::remove_file(&changes).and_then(|()| fs::create_dir(&changes)).unwrap();
    export(&Memory::of(&[("/a", "two"), ("/c/new", "new")]), Format::Raw, out.path()).unwrap_err();
    assert_eq!(fs::read(out.file("/a")).unwrap(), b"two");

    fs::remove_dir(&changes).unwrap();
    out.export(&corpus, Format::Raw);
    out.assert_as_new(&corpus, Format::Raw);
}

#[test]
fn a_tampered_manifest_deletes_nothing_of_the_users() {
    let parent = Out::new();
    let out = parent.path().join("out");
    let elsewhere = parent.path().join("elsewhere");
    let outside = elsewhere.join("a-0123456789abcdef.html");
    export(&Memory::of(&[("/a", "A")]), Format::Raw, &out).unwrap();
    fs::create_dir(&elsewhere).and_then(|()| symlink(&elsewhere, out.join("link"))).unwrap();
    let files = [outside.clone(), out.join("notes.txt"), out.join("a.org/notes.txt")];
    files.iter().for_each(|file| fs::write(file, "mine").unwrap());

    let row: serde_json::Value = serde_json::from_slice(&fs::read(out.join("manifest.jsonl")).unwrap()).unwrap();
    let relative =
        ["../elsewhere/a-0123456789abcdef.html", "link/a-0123456789abcdef.html", "notes.txt", "a.org/notes.txt"];
    let rows = relative.into_iter().chain(outside.to_str()).map(|path| {
        let mut row = row.clone();
        row["path"] = path.into();
        format!("{row}\n")
    });
    fs::write(out.join("manifest.jsonl"), rows.collect::<String>() + "{\"url\": \"cut sh").unwrap();

    assert_eq!(export(&Memory::default(), Format::Raw, &out).unwrap().removed, 0);
    assert!(files.iter().all(|file| file.exists()));
}

#[test]
fn nothing_is_written_through_a_symbolic_link() {
    let corpus = Memory::of(&[("/a", "A")]);
    let out = Out::new();
    let elsewhere = Out::new();
    symlink(elsewhere.path(), out.path().join("a.org")).unwrap();
    assert!(matches!(export(&corpus, Format::Raw, out.path()), Err(ExportError::Symlink(_))));

    fs::remove_file(out.path().join("a.org")).unwrap();
    out.export(&corpus, Format::Raw);
    fs::remove_file(out.file("/a")).and_then(|()| symlink(elsewhere.path().join("a"), out.file("/a"))).unwrap();
    out.export(&corpus, Format::Raw);
    assert_eq!(elsewhere.snapshot(), [].into());
}

#[test]
fn another_programs_manifest_is_not_overwritten() {
    let out = Out::new();
    fs::write(out.path().join("manifest.jsonl"), "{\"audio\": \"a.wav\"}\n").unwrap();
    let before = out.snapshot();
    assert!(matches!(check_writable(out.path()), Err(ExportError::ForeignManifest(_))));
    assert!(matches!(export(&Memory::default(), Format::Raw, out.path()), Err(ExportError::ForeignManifest(_))));
    assert_eq!(out.snapshot(), before);
}

#[test]
fn checking_a_folder_creates_only_it_and_names_one_that_cannot_be() {
    let out = Out::new();
    check_writable(&out.path().join("new")).unwrap();
    assert_eq!(out.snapshot(), [("new".into(), None)].into());

    fs::write(out.path().join("file"), "").unwrap();
    let message = check_writable(&out.path().join("file/out")).unwrap_err().to_string();
    assert!(message.contains("file/out: Not a directory") && message.contains("--out"), "{message}");
}
