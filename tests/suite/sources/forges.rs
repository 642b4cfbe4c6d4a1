//! Which files of a repository are documents, and the URLs that each kind of forge gives them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_testkit::{Forge, Response, Sandbox, Site};

use crate::sandbox;

fn noise(bytes: usize, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    b"%PDF-1.4\n".iter().copied().chain(std::iter::repeat_with(|| random.u8(..)).take(bytes)).collect()
}

pub(crate) fn rule(sandbox: &Sandbox, url: &str) -> String {
    let explanation = sandbox.ok(&format!("why {url} --json")).json();
    explanation["rule"].as_str().unwrap_or_else(|| panic!("{explanation}")).to_owned()
}

#[test]
fn every_text_file_and_document_is_kept_and_why_explains_the_rest() {
    let sandbox = sandbox();
    let forge = Forge::default();
    let key = format!("-----BEGIN PRIVATE KEY-----\n{}\n", "A".repeat(64));
    let skipped: [(&str, &[u8], &str); 6] = [
        (".env", b"TOKEN=1", "secrets"),
        ("deploy", key.as_bytes(), "private key"),
        ("big.pdf", b"version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 9\n", "LFS"),
        ("node_modules/x/i.js", b"1", "dependencies"),
        ("run.dat", b"\0\x01", "neither text"),
        ("run.log", &[b'a'; 1_000_001], "1,000,000"),
    ];
    forge.commit("r", &skipped.map(|(name, contents, _)| (name, contents)));
    std::os::unix::fs::symlink(".env", forge.path("r/link.md")).unwrap();
    forge.commit("r", &[("Dockerfile", b"FROM a"), ("fit #2.R", b"lm()"), ("thesis.pdf", &noise(1_100_000, 1))]);
    let blob = format!("file://{}/blob/main/", forge.path("r").display());
    sandbox.ok(&format!("ingest git-{} --out out --strict", forge.path("r").display()));
    assert_eq!(sandbox.paths("out", &blob), ["Dockerfile", "fit%20%232.R", "thesis.pdf"]);
    for (name, cause) in skipped.map(|(name, _, cause)| (name, cause)).into_iter().chain([("link.md", "symbolic")]) {
        assert!(rule(&sandbox, &format!("{blob}{name}")).contains(cause), "{name}");
    }
}

#[test]
fn files_that_find_no_room_are_named_and_fail_no_repository() {
    let sandbox = sandbox();
    let forge = Forge::default();
    forge.commit("r", &[("a.py", &[b'a'; 90_000]), ("b.rst", &[b'b'; 90_000]), ("c.tex", &[b'c'; 200_000])]);
    let command = format!("ingest git-{} --out out", forge.path("r").display());
    assert_eq!(sandbox.ok(&format!("{command} --max-bytes 100000 --json")).json()["failed"], 1);
    let explanation = sandbox.ok(&format!("why {}/blob/main/c.tex", forge.path("r").display()));
    assert!(explanation.stdout.contains("raise --max-bytes"), "{}", explanation.stdout);
    assert_eq!(sandbox.documents("out").len(), 2);
    sandbox.ok(&format!("{command} --strict"));
    assert_eq!(sandbox.documents("out").len(), 3);
}

#[test]
fn a_forge_is_known_by_its_front_page_and_remembered_when_that_is_down() {
    let sandbox = sandbox();
    let forge = Forge::default();
    let is_down = Arc::new(AtomicBool::new(false));
    forge.commit("o/r", &[("a b.md", b"1")]);
    forge.git("o/r", "tag v1");
    let switch = Arc::clone(&is_down);
    let site = forge.serve_unless(move |hit| {
        let front = Response::html("<head><script>window.config = {assetUrlPrefix: '/assets'}</script></head>");
        (hit.target == "/o/r").then(|| if switch.load(Ordering::Relaxed) { Response::status(502) } else { front })
    });
    let base = site.url("/o/r");
    for contents in [b"2", b"3"] {
        forge.commit("o/r", &[("a b.md", contents)]);
        sandbox.ok(&format!("ingest git-{base} git-{base}/tree/v1 --out out --strict"));
        assert_eq!(sandbox.paths("out", &base), ["/src/branch/main/a%20b.md", "/src/tag/v1/a%20b.md"]);
        is_down.store(true, Ordering::Relaxed);
    }
}

#[test]
fn a_setting_gives_the_urls_of_any_other_forge() {
    let sandbox = sandbox();
    let forge = Forge::default();
    forge.commit("r", &[("a.md", b"1")]);
    let line = format!("git-{}", forge.path("r").display());
    let set = |pattern: &str| sandbox.write("pgtrawl.toml", format!("[sources.'{line}']\nfile-url = '{pattern}'"));
    set("https://a.org/{branch}/{path}");
    sandbox.run(&format!("ingest {line}")).exits(2).tells("file-url");
    set("https://a.org/tree/{ref}/item/{path}");
    sandbox.ok(&format!("ingest {line} --out out"));
    assert_eq!(sandbox.paths("out", ""), ["https://a.org/tree/main/item/a.md"]);
}

#[test]
fn a_server_of_plain_files_is_read_one_request_at_a_time() {
    let sandbox = sandbox();
    let forge = Forge::default();
    forge.commit("r", &[("a.md", b"1"), ("b.md", b"2"), ("c.md", b"3")]);
    forge.git("r", "update-server-info");
    let root = forge.path("r/.git");
    let site = Site::new(move |hit| {
        let file = hit.target.split('?').next().and_then(|path| path.strip_prefix("/r.git/"));
        let contents = file.and_then(|file| std::fs::read(root.join(file)).ok());
        contents.map_or(Response::status(404), |contents| Response::ok("application/octet-stream", contents)).after(10)
    });
    sandbox.ok(&format!("ingest git-{} --out out --strict", site.url("/r.git")));
    assert_eq!(sandbox.paths("out", &site.url("/r/blob/main/")), ["a.md", "b.md", "c.md"]);
    assert_eq!(site.peak(), 1);
}

#[test]
fn a_repository_on_disk_may_be_pinned_to_a_branch() {
    let sandbox = sandbox();
    let forge = Forge::default();
    forge.commit("r", &[("a.md", b"1")]);
    let command = format!("ingest --json git-{}", forge.path("r").display());
    sandbox.ok(&command);
    assert_eq!(sandbox.ok(&format!("{command}/tree/main")).json()["removed"], 0);
}

#[test]
fn a_large_repository_is_stored_whole_even_if_pruning_takes_a_file_that_was_sent_ahead() {
    let forge = Forge::default();
    forge.commit("r", &[("a.pdf", &noise(5 << 20, 1)), ("b.pdf", &noise(8 << 20, 2)), ("c.md", b"1")]);
    // Drops the first body that is stored, once.
    let lose_one = "create sequence public.inserts;
        create function lose_one() returns trigger language plpgsql as
            $$ begin return case when nextval('public.inserts') > 1 then new end; end $$;
        create trigger lose_one before insert on pgtrawl.bodies for each row execute function lose_one()";
    for is_pruned in [false, true] {
        let sandbox = sandbox();
        sandbox.ok(&format!("enqueue git-{}", forge.path("r").display()));
        if is_pruned {
            sandbox.database().sql(lose_one);
        }
        sandbox.finish(sandbox.workers(1, ""));
        assert_eq!(sandbox.documents("out").len(), 3);
    }
}
