//! archi's files, ids and rows.

use pgtrawl_export::{ArchiRow, ExportError, Format, archi_rows};
use pgtrawl_model::{Digest, SourceKind};

use crate::fixture::{Memory, Out};

fn rows(corpus: &Memory, out: &Out) -> Vec<ArchiRow> {
    out.export(corpus, Format::Archi);
    let mut rows = Vec::new();
    let collect = |batch| {
        rows.extend(batch);
        Ok(())
    };
    archi_rows(corpus, out.path(), collect).expect("the export is current");
    rows
}

/// Files of repositories that are all called `repo`, by their owner and path.
fn repositories(files: &[(&str, &str)]) -> Memory {
    let mut corpus = Memory::default();
    for (owner, path) in files {
        let url = format!("https://a.org/{owner}/repo/blob/main/{path}");
        let document = corpus.add(&url, "text/plain", url.as_bytes());
        document.source = SourceKind::Git;
        document.metadata = [("parent".into(), "repo".into()), ("repo_path".into(), path.to_string())].into();
    }
    corpus
}

#[test]
fn a_page_gets_archis_id_file_and_metadata() {
    let mut corpus = Memory::default();
    corpus.add("https://example.org/docs/a.html", "text/html", b"<title>T</title>text");
    let fields =
        [("content_type", "text/html"), ("converted_from", "html"), ("file_name", "268155147345.md"), ("title", "T")];
    let expected = ArchiRow {
        resource_hash: "268155147345".into(),
        local_id: None,
        file_path: "websites/268155147345.md".into(),
        display_name: "example.org/docs/a.html".into(),
        source_type: "web",
        url: "https://example.org/docs/a.html".into(),
        suffix: "md".into(),
        size_bytes: 10,
        extra_json: fields.map(|(key, value)| (key.into(), value.into())).into(),
        extra_text: fields.map(|(key, value)| format!("{key}:{value} {value}")).join(" "),
        sha256: Digest::of(b"# T\n\ntext\n"),
        source_sha256: Digest::of(b"<title>T</title>text"),
    };
    assert_eq!(rows(&corpus, &Out::new()), [expected]);
}

#[test]
fn each_source_has_its_directory_and_an_empty_file_has_no_row() {
    let mut corpus = repositories(&[("x", ".github/A b.md")]);
    corpus.add("https://example.org/", "application/pdf", b"%PDF-").source = SourceKind::Sso;
    corpus.add("https://example.org:8/elog/1/?a", "text/plain", b"entry").source = SourceKind::Elog;
    corpus.add("https://example.org/empty", "text/plain", b"");
    let [git, sso, elog] = rows(&corpus, &Out::new()).try_into().unwrap();
    assert_eq!((git.source_type, &*git.file_path), ("git", "git/repo/.github/A b.md"));
    assert_eq!((sso.source_type, &*sso.file_path), ("sso", "sso/318142220150.pdf"));
    assert_eq!(
        (elog.source_type, &*elog.extra_json["scraper"], &*elog.display_name),
        ("web", "elog", "example.org/elog/1")
    );
}

#[test]
fn a_file_that_archi_cannot_load_becomes_markdown_and_takes_no_other_files_path() {
    let mut corpus = repositories(&[("x", "fit.py"), ("x", "main.rs"), ("x", "main.rs.md")]);
    corpus.add("https://example.org/feed.xml", "application/xml", b"<feed>news</feed>");
    let [python, rust, clash, xml] = rows(&corpus, &Out::new()).try_into().unwrap();
    assert_eq!([python.file_path, rust.file_path], ["git/repo/fit.py", "git/repo/main.rs.md"]);
    assert!(clash.file_path.starts_with("git/_displaced/"), "{clash:?}");
    assert_eq!([&xml.suffix, &xml.extra_json["converted_from"]], ["md", "xml"]);
}

#[test]
fn two_urls_with_one_id_stay_two_documents() {
    let [first, second] = rows(&Memory::of(&[("/325716", "A"), ("/383694", "B")]), &Out::new()).try_into().unwrap();
    assert_eq!(first.resource_hash, "200222998571");
    assert!(second.resource_hash.starts_with("200222998571-"));
    assert_eq!(second.file_path, format!("websites/{}.md", second.resource_hash));
}

#[test]
fn a_git_path_that_is_taken_or_unsafe_is_displaced() {
    let corpus = repositories(&[("x", "a"), ("y", "a"), ("z", "A"), ("z", "a/b"), ("z", "../../up"), ("z", "nul.c")]);
    let rows = rows(&corpus, &Out::new());
    assert_eq!((rows.len(), &*rows[0].file_path), (6, "git/repo/a.md"));
    assert!(rows[1..].iter().all(|row| row.file_path.starts_with("git/_displaced/a.org/")), "{rows:?}");
}

#[test]
fn a_git_file_can_become_a_directory_and_back() {
    let out = Out::new();
    for path in ["a", "a/b/c", "a"] {
        let corpus = repositories(&[("x", path)]);
        out.export(&corpus, Format::Archi);
        out.assert_as_new(&corpus, Format::Archi);
    }
}

#[test]
fn rows_are_refused_for_a_folder_of_another_format_or_corpus() {
    let corpus = Memory::of(&[("/a", "A")]);
    for (exported, format) in [(&corpus, Format::Markdown), (&Memory::of(&[("/a", "B")]), Format::Archi)] {
        let out = Out::new();
        out.export(exported, format);
        assert!(matches!(archi_rows(&corpus, out.path(), |_| Ok(())), Err(ExportError::Outdated(_))));
    }
}
