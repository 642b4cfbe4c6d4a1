//! Git sources, against the real `git http-backend` and repositories on disk.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_testkit::{Forge, Hit, Response, Signal, Site, wait_until};

use crate::sandbox;

/// `reader:s3cret-token`.
const AUTHORIZATION: &str = "Basic cmVhZGVyOnMzY3JldC10b2tlbg==";

fn with_readme(repository: &str) -> Forge {
    let forge = Forge::default();
    forge.commit(repository, &[("README.md", b"# Tool\n")]);
    forge
}

fn demand_token(hit: &Hit) -> Option<Response> {
    let is_known = hit.headers.get("authorization").is_some_and(|value| value == AUTHORIZATION);
    (!is_known).then(|| Response::status(401).header("www-authenticate", "Basic realm=git"))
}

fn got_a_token(site: &Site) -> bool {
    site.hits().iter().any(|hit| hit.headers.contains_key("authorization"))
}

#[test]
fn documents_hold_the_committed_bytes_and_mkdocs_pages_have_their_published_urls() {
    let sandbox = sandbox();
    let forge = with_readme("lab/sub/tool");
    let config = b"site_url: https://docs.example.org/tool/\ndocs_dir: guide\nx: !!python/name:a.b\n";
    symlink("README.md", forge.path("lab/sub/tool/link.md")).unwrap();
    forge.commit(
        "lab/sub/tool",
        &[("mkdocs.yml", config), ("guide/a/index.md", b"caf\xe9\r\n"), ("src/a b.rs", b"$Id$")],
    );
    forge.commit(
        "lab/sub/tool",
        &[(".gitattributes", b"*.rs ident"), ("node_modules/a.js", b"1"), ("nul.txt", b"\0"), ("blank.py", b"\n")],
    );
    let site = forge.serve();
    sandbox.ok(&format!("ingest git-{} --out out", site.url("/lab/sub/tool")));
    let blob = site.url("/lab/sub/tool/blob/main/");
    let documents = sandbox.documents("out");
    assert_eq!(
        sandbox.paths("out", &blob),
        [".gitattributes", "README.md", "mkdocs.yml", "src/a%20b.rs", "https://docs.example.org/tool/a/"]
    );
    assert_eq!(documents["https://docs.example.org/tool/a/"], b"caf\xe9\r\n");
    assert_eq!(documents[&format!("{blob}src/a%20b.rs")], b"$Id$");
    assert!(site.hits().iter().all(|hit| hit.target != "/robots.txt"));
    sandbox.ok("export --format archi --out archi");
    assert_eq!(sandbox.read("archi/git/tool/README.md"), "# Tool\n");
}

#[test]
fn an_unchanged_commit_is_not_downloaded_and_a_new_one_gives_its_changes() {
    let sandbox = sandbox();
    let forge = with_readme("tool");
    forge.commit("tool", &[("kept.py", b"1"), ("old.py", b"2")]);
    let site = forge.serve();
    let downloads =
        || site.hits().iter().filter(|hit| String::from_utf8_lossy(&hit.body).contains("command=fetch")).count();
    let ingest = || sandbox.ok(&format!("ingest git-{} --out out --json", site.url("/tool"))).json();
    let counts =
        [ingest(), ingest(), ingest()].map(|summary| (summary["documents"].as_u64(), summary["requests"].as_u64()));
    assert_eq!((counts, downloads()), ([7, 3, 3].map(|requests| (Some(3), Some(requests))), 1));
    assert_eq!((site.requests(), sandbox.documents("out").len()), (13, 3));
    forge.git("tool", "rm old.py");
    forge.commit("tool", &[("README.md", b"# New\n")]);
    let summary = ingest();
    assert_eq!(["added", "changed", "removed"].map(|key| summary[key].as_u64().unwrap()), [0, 1, 1]);
}

#[test]
fn the_requests_of_git_itself_stay_within_the_budget() {
    let sandbox = sandbox();
    let forge = with_readme("tool");
    let site = forge.serve();
    for command in ["sequential", "ingest"] {
        site.forget();
        sandbox.run(&format!("{command} git-{} --budget 6", site.url("/tool"))).exits(4).tells("budget");
        assert_eq!(site.requests(), 4, "{command}");
        sandbox.ok(&format!("{command} git-{} --budget 7", site.url("/tool")));
    }
}

#[test]
fn a_branch_and_a_tag_of_one_repository_are_separate_sources_and_a_missing_ref_fails_alone() {
    let sandbox = sandbox();
    let forge = with_readme("o/tool");
    forge.git("o/tool", "tag --annotate --message=first v1");
    forge.git("o/tool", "switch --create fix/typo");
    forge.commit("o/tool", &[("README.md", b"# Fixed\n")]);
    let site = forge.serve();
    let base = site.url("/o/tool");
    let command = format!("ingest git-{base}/tree/v1 git-{base}/-/tree/fix/typo git-{base}/tree/nope --out out");
    sandbox.ok(&command).tells("no branch or tag nope");
    let documents = sandbox.documents("out");
    assert_eq!(documents[&format!("{base}/blob/v1/README.md")], b"# Tool\n");
    assert_eq!(documents[&format!("{base}/blob/fix/typo/README.md")], b"# Fixed\n");
}

#[test]
fn repositories_on_disk_and_over_ssh_are_read_and_none_of_their_hooks_runs() {
    let mut sandbox = sandbox();
    let forge = with_readme("group/tool.git");
    let repository = forge.path("group/tool.git");
    let mark = sandbox.path("ran");
    // Stands for ssh: it runs the remote command here.
    let ssh =
        format!("#!/bin/sh\n[ \"$1\" = git@127.0.0.1 ] && cd {} && exec sh -c \"$2\"\n", forge.path("").display());
    for (name, script) in [("ssh-stand-in", ssh), ("hook", format!("#!/bin/sh\ntouch {}\n", mark.display()))] {
        sandbox.write(name, script);
        std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    for key in ["uploadpack.packObjectsHook", "core.fsmonitor"] {
        forge.git("group/tool.git", &format!("config {key} {}", sandbox.path("hook").display()));
    }
    sandbox.set("GIT_SSH_COMMAND", sandbox.path("ssh-stand-in").to_str().unwrap());
    for _ in 0..2 {
        sandbox.ok(&format!("ingest git-{} git-git@127.0.0.1:group/tool.git --out out --strict", repository.display()));
    }
    let on_disk = format!("file://{}/blob/main/README.md", forge.path("group/tool").display());
    assert_eq!(sandbox.paths("out", ""), [&on_disk, "https://127.0.0.1/group/tool/blob/main/README.md"]);
    assert!(!mark.exists());
}

#[test]
fn a_token_goes_only_to_the_host_that_it_is_meant_for_and_is_never_stored() {
    let mut sandbox = sandbox();
    let forge = with_readme("tool");
    let [ours, theirs] = [(); 2].map(|()| forge.serve_unless(demand_token));
    sandbox.set("GIT_USERNAME", "reader");
    sandbox.set("GIT_TOKEN", "s3cret-token");
    let both = format!("ingest git-{} git-{} --out out", ours.url("/tool"), theirs.url("/tool"));
    let variable = format!("GIT_TOKEN_{}", ours.host.replace('.', "_"));
    sandbox.run(&both).exits(1).tells(&variable);
    assert!(!got_a_token(&ours), "with two hosts, a token that names neither is for neither");
    sandbox.ok(&format!("ingest git-{} --corpus alone --strict", ours.url("/tool")));

    sandbox.set(&variable, "s3cret-token");
    sandbox.set(&variable.replace("TOKEN", "USERNAME"), "reader");
    let logs = sandbox.ok(&both).stderr;
    assert_eq!((sandbox.documents("out").len(), got_a_token(&theirs)), (1, false));
    for secret in ["s3cret-token", &AUTHORIZATION["Basic ".len()..]] {
        assert!(!logs.contains(secret) && !sandbox.database().holds(secret));
    }
}

#[test]
fn a_moved_repository_is_followed_without_the_token_of_its_old_host() {
    let mut sandbox = sandbox();
    let forge = with_readme("new");
    let new = forge.serve();
    let there = new.url("/new/info/refs?service=git-upload-pack");
    let old = Site::new(move |hit| demand_token(hit).unwrap_or_else(|| Response::redirect(&there)));
    sandbox.set("GIT_USERNAME", "reader");
    sandbox.set("GIT_TOKEN", "s3cret-token");
    sandbox.ok(&format!("ingest git-{} --out out", old.url("/old")));
    assert_eq!(sandbox.paths("out", &old.origin), ["/old/blob/main/README.md"]);
    assert!(!got_a_token(&new));
}

#[test]
fn a_forge_that_is_down_keeps_its_documents() {
    let sandbox = sandbox();
    let forge = with_readme("tool");
    let is_down = Arc::new(AtomicBool::new(false));
    let switch = Arc::clone(&is_down);
    let flaky = forge.serve_unless(move |_| switch.load(Ordering::Relaxed).then(|| Response::status(502)));
    let command = format!("ingest git-{} git-{} --out out", flaky.url("/tool"), forge.path("tool").display());
    sandbox.ok(&command);
    is_down.store(true, Ordering::Relaxed);
    sandbox.ok(&command).tells("502");
    assert_eq!(sandbox.documents("out").len(), 2);
}

#[test]
fn a_repository_is_bounded_in_download_in_unpacked_size_and_in_time() {
    let sandbox = sandbox();
    let forge = Forge::default();
    forge
        .commit("noise", &[("a.bin", &std::iter::repeat_with(|| fastrand::u8(..)).take(200_000).collect::<Vec<u8>>())]);
    forge.commit("dense", &[("docs/a.md", &[b'a'; 200_000])]);
    let site =
        forge.serve_unless(|hit| (hit.target == "/slow/git-upload-pack").then(|| Response::status(200).after(600_000)));
    for name in ["/noise", "/dense"] {
        sandbox.run(&format!("sequential git-{} --max-bytes 100000", site.url(name))).exits(1).tells("--max-bytes");
    }
    forge.commit("slow", &[("a.md", b"a")]);
    sandbox.run(&format!("sequential git-{} --timeout 500ms", site.url("/slow"))).exits(1).tells("--timeout");
}

#[test]
fn git_and_its_files_do_not_outlive_a_killed_worker() {
    let mut sandbox = sandbox();
    let forge = with_readme("tool");
    let site = forge.serve_unless(|hit| (hit.method == "POST").then(|| Response::status(200).after(600_000)));
    let scratch = sandbox.give_tmpdir();
    sandbox.ok(&format!("enqueue git-{} --timeout 10m", site.url("/tool")));
    let mut worker = sandbox.start("worker");
    wait_until("git was waiting for its answer", || site.hits().iter().any(|hit| hit.method == "POST"));
    assert!(scratch.is_in_use());
    worker.signal(Signal::KILL);
    wait_until("git had gone", || !scratch.is_in_use());
}

#[test]
fn a_repository_with_more_files_than_one_statement_takes_is_stored_whole() {
    let sandbox = sandbox();
    let forge = Forge::default();
    let names: Vec<String> = (0..4001).map(|number| format!("{number}.txt")).collect();
    forge.commit("lab", &names.iter().map(|name| (name.as_str(), name.as_bytes())).collect::<Vec<_>>());
    let summary = sandbox.ok(&format!("ingest git-{} --json", forge.path("lab").display())).json();
    assert!(summary["documents"] == 4001 && summary["verified"] == true, "{summary}");
}
