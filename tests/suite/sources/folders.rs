//! Folders on disk.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use pgtrawl_testkit::Sandbox;

use crate::sources::forges::rule;
use crate::{BINARY, sandbox};

const COMMAND: &str = "ingest dir-share dir-other --out out --json";

/// A share of three documents, and another folder that keeps the run alive.
fn with_share() -> (Sandbox, String) {
    let sandbox = sandbox();
    for (name, contents) in
        [("share/a b.md", "A"), ("share/talks/b.pdf", "%PDF-1.4"), ("share/c", "C"), ("other/d", "D")]
    {
        sandbox.write(name, contents);
    }
    let url = format!("file://{}/", sandbox.path("share").display());
    (sandbox, url)
}

fn counts(sandbox: &Sandbox, flags: &str) -> [u64; 4] {
    let summary = sandbox.ok(&format!("{COMMAND} {flags}")).json();
    ["added", "changed", "removed", "stale"].map(|key| summary[key].as_u64().unwrap())
}

#[test]
fn a_recycle_bin_brings_no_document_back_and_a_snapshot_doubles_none() {
    let (sandbox, url) = with_share();
    let names =
        ["$RECYCLE.BIN/S-1/old.md", ".Trash-1000/files/old.md", ".snapshot/daily/c", ".~lock.a.odt#", "Desktop.ini"];
    for name in names.into_iter().chain([".trash-rules/keep.md"]) {
        sandbox.write(&format!("share/{name}"), "x");
    }
    sandbox.ok("ingest dir-share --out out");
    assert_eq!(sandbox.paths("out", &url), [".trash-rules/keep.md", "a%20b.md", "c", "talks/b.pdf"]);
    for name in names {
        assert!(rule(&sandbox, &format!("./share/{name}")).contains("recycle bin"), "{name}");
    }
}

#[test]
fn a_folder_gives_its_documents_and_neither_secrets_nor_links_nor_its_own_export() {
    let (sandbox, url) = with_share();
    for name in ["share/.env", "share/.ssh/config", "share/old/e.md"] {
        sandbox.write(name, "x");
    }
    sandbox.write("share/core", "\0");
    symlink(sandbox.path("other"), sandbox.path("share/folder")).unwrap();
    symlink(sandbox.path("other/d"), sandbox.path("share/file")).unwrap();
    for command in ["sequential", "ingest", "ingest"] {
        sandbox.ok(&format!("{command} dir-share --exclude */old/* --rate 0.01 --out share/out --strict"));
        assert_eq!(sandbox.paths("share/out", &url), ["a%20b.md", "c", "talks/b.pdf"]);
    }
    for (name, cause) in
        [(".ssh/config", "secrets"), ("folder/d", "symbolic"), ("core", "neither"), ("old/e.md", "--exclude")]
    {
        assert!(rule(&sandbox, &format!("{}/{name}", sandbox.path("share").display())).contains(cause), "{name}");
    }
}

#[test]
fn the_working_folder_does_not_give_its_own_private_database() {
    let sandbox = Sandbox::bare(BINARY);
    sandbox.write("a.md", "A");
    assert_eq!(sandbox.ok("ingest dir-. --json").json()["documents"], 1);
}

#[test]
fn only_changed_files_are_read_again_even_if_they_keep_their_size_and_date() {
    let (sandbox, _) = with_share();
    sandbox.ok(COMMAND);
    let listings = 3;
    assert_eq!(sandbox.ok(COMMAND).json()["requests"], listings);
    let modified = fs::metadata(sandbox.path("share/c")).unwrap().modified().unwrap();
    sandbox.write("share/c", "c");
    File::open(sandbox.path("share/c")).unwrap().set_modified(modified).unwrap();
    fs::remove_file(sandbox.path("share/talks/b.pdf")).unwrap();
    assert_eq!(counts(&sandbox, ""), [0, 1, 1, 0]);
}

#[test]
fn a_missing_folder_an_empty_mount_point_or_a_file_that_cannot_be_read_removes_nothing() {
    let (sandbox, _) = with_share();
    sandbox.ok(COMMAND);
    fs::rename(sandbox.path("share"), sandbox.path("away")).unwrap();
    let warnings = sandbox.ok(COMMAND).tells("every worker must see it").tells("Keeping 3 documents stale").stderr;
    assert_eq!(warnings.matches("Keeping").count(), 1, "{warnings}");
    fs::create_dir(sandbox.path("share")).unwrap();
    sandbox.ok(COMMAND).tells("mounted");
    assert_eq!(sandbox.documents("out").len(), 4);
    fs::rename(sandbox.path("away"), sandbox.path("share")).unwrap();
    assert_eq!(counts(&sandbox, "--strict"), [0; 4]);
    // Permissions do not stop root, under which tests may run.
    sandbox.write("share/c", "C".repeat(2000));
    assert_eq!(counts(&sandbox, "--max-bytes 1024"), [0, 0, 0, 1]);
}

#[test]
fn a_drive_within_the_folder_that_is_no_longer_mounted_removes_nothing_however_old_its_listing() {
    let (sandbox, _) = with_share();
    sandbox.ok(COMMAND);
    // Mounting takes privileges, so the listing is only marked as a mounted one is.
    sandbox.database().sql(
        r#"update pgtrawl.page_versions set reply = reply::jsonb || '{"headers": [["mount-point", ""]]}' where url like '%/talks/'"#,
    );
    fs::remove_file(sandbox.path("share/talks/b.pdf")).unwrap();
    for flag in ["", "--max-age 1ms", "--refresh"] {
        assert_eq!(counts(&sandbox, flag), [0, 0, 0, 2], "the listing and its file are stale, with {flag:?}");
    }
}

#[test]
fn a_file_is_shown_corrected_added_and_removed_by_its_path() {
    let (sandbox, _) = with_share();
    sandbox.ok(COMMAND);
    let refresh = |path: &str| {
        let summary = sandbox.ok(&format!("refresh {path} --json --strict")).json();
        ["added", "changed", "removed"].map(|key| summary[key].as_u64().unwrap())
    };
    sandbox.write("share/c", "corrected");
    sandbox.write("share/a b.md", "left for the night");
    assert_eq!(refresh("share/c"), [0, 1, 0]);
    assert_eq!(sandbox.ok("show ./share/c --raw").stdout, "corrected");
    sandbox.write("share/new/e.md", "E");
    assert_eq!(refresh(&sandbox.path("share/new/e.md").display().to_string()), [1, 0, 0]);
    fs::remove_dir_all(sandbox.path("share/talks")).unwrap();
    assert_eq!(refresh("./share/talks/b.pdf"), [0, 0, 1]);
    sandbox.run("refresh /elsewhere/c").tells("no file in its folders");
    assert_eq!(counts(&sandbox, ""), [0, 1, 0, 0]);
}

#[test]
fn the_members_of_a_zip_file_are_documents_that_outlast_pruning_and_damage() {
    let (sandbox, url) = with_share();
    sandbox.write("kit/guide.md", "# Guide");
    sandbox.write("kit/.env", "TOKEN=hunter2");
    let mut zip = std::process::Command::new("python3");
    assert!(
        zip.args(["-m", "zipfile", "-c", "share/kit.zip", "kit"])
            .current_dir(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    let member = format!("{url}kit.zip!/kit/guide.md");
    assert_eq!(counts(&sandbox, "--keep-runs 1 --exclude *.zip!/*.md"), [4, 0, 0, 0]);
    assert_eq!(counts(&sandbox, "--keep-runs 1"), [1, 0, 0, 0]);
    assert_eq!(sandbox.documents("out")[&member], b"# Guide");

    sandbox.write("share/kit.zip", "PK half copied");
    assert_eq!(counts(&sandbox, "--keep-runs 1"), [0, 0, 0, 1]);
    assert_eq!(sandbox.ok(&format!("show {member}")).stdout, "# Guide");
    sandbox.ok("ingest dir-share --corpus new").tells("kit.zip").tells("pack it again");
}
