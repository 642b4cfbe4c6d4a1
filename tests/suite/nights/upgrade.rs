//! What a release stored opens whole. `scripts/make-upgrade-fixture` had each release write its fixture.

use std::path::Path;
use std::process::Command;

use pgtrawl_testkit::{Forge, Process, Response, Sandbox, Site};

use crate::sandbox;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/upgrade");

fn output_of(command: &mut Command) -> String {
    Process::spawn(command.current_dir(FIXTURE)).finish().exits(0).stdout
}

/// At the address that the stored URLs hold.
fn site(port: u16) -> Site {
    Site::bound_to(([127, 77, 0, 1], port).into(), |hit| {
        let content_type = if hit.target.ends_with(".txt") { "text/plain" } else { "text/html" };
        if let Some(page) =
            hit.target.strip_prefix("/steady/").and_then(|name| name.strip_suffix(".html")?.parse::<u8>().ok())
        {
            return Response::html(format!(
                "<title>steady {page}</title><p>Page {page} of steady. <a href={}.html>Next</a>\n",
                page % 12 + 1
            ));
        }
        let body = std::fs::read(Path::new(FIXTURE).join("site").join(&hit.target[1..]));
        body.map_or(Response::status(404), |body| Response::ok(content_type, body))
    })
}

fn written_by(release: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.database().sql(&output_of(Command::new("gzip").args(["-dc", &format!("{release}.sql.gz")])));
    sandbox
}

#[test]
fn a_repository_whose_urls_are_all_corrected_is_published_the_same_night() {
    let mut sandbox = written_by("0.1");
    let forge = Forge::default();
    output_of(Command::new("cp").args(["-r", "forge/."]).arg(forge.path("")));
    forge.commit("tool", &[]);
    sandbox.set("GIT_SSH_COMMAND", &format!("sh {}", forge.path("ssh").display()));
    sandbox.ok("ingest git-git@127.77.0.1:tool --corpus repository");
    let sql = "select split_part(url, '/main/', 2), change, cause from pgtrawl.changes where corpus = 'repository'
               order by url collate \"C\"";
    let changes = "next tide.txt|removed|moved\nnext%20tide.txt|added|\nread me.md|removed|moved\nread%20me.md|added|";
    assert_eq!(sandbox.database().sql(sql), changes);
}

#[test]
fn the_released_corpus_history_folder_and_unfinished_runs_carry_over() {
    let sandbox = written_by("0.1");
    let site = site(17701);
    output_of(Command::new("cp").args(["-r", "out"]).arg(sandbox.path("")));
    let ingest = format!("ingest {} --json", site.url("/index.html"));
    let released = sandbox.documents("out");

    sandbox.ok("export --out raw");
    assert_eq!(sandbox.documents("raw")[&site.url("/notes.txt")], b"The lock is closed on Sundays.\n");
    assert!(sandbox.documents("raw").keys().eq(released.keys()));
    let changes = sandbox.database().sql("select url, change from pgtrawl.changes where corpus = 'default'");
    assert_eq!(changes, format!("{}|changed", site.url("/tides.html")));

    let held = sandbox.ok(&format!("{ingest} --corpus held --depth 1 --allow-removals")).json();
    assert_eq!((held["removed"].as_u64(), site.requests()), (Some(4), 0));

    let resumed = sandbox.ok(&format!("{ingest} --corpus stopped")).tells("carrying on").json();
    assert_eq!((resumed["documents"].as_u64(), site.page_targets().len()), (Some(5), 3));

    let night = sandbox.ok(&format!("{ingest} --format markdown --out out")).json();
    assert_eq!((night["unchanged"].as_u64(), &night["verified"]), (Some(5), &true.into()));
    let now = sandbox.documents("out");
    let rewritten = released.keys().filter(|url| released[*url] != now[*url]).map(String::as_str);
    let changes = sandbox.rows("out/changes.jsonl");
    assert!(rewritten.eq(changes.iter().map(|row| row["url"].as_str().unwrap())), "{changes:?}");
}

#[test]
fn a_consumer_a_pin_a_schedule_a_suspect_source_and_unfinished_runs_of_the_second_release_carry_over() {
    let sandbox = written_by("0.2");
    let site = site(17702);
    let database = sandbox.database();
    let stored = || {
        [
            "select op, id, text from pgtrawl.pending_chunks('default', 'index') order by id",
            "select corpus, url, sha256 from pgtrawl.documents order by 1, 2",
            "select run_id, url, change, cause from pgtrawl.change_history order by 1, 2",
            "select run_id, state, done, failed, documents, requests, stale from pgtrawl.progress order by 1",
            "select corpus, name, since, until from pgtrawl.stale order by 1, 2",
            "select corpus, schedule from pgtrawl.schedules",
        ]
        .map(|query| database.sql(query))
    };
    let released = stored();
    sandbox.ok("export --run first --out pinned");
    assert_eq!(stored(), released);
    assert!(String::from_utf8_lossy(&sandbox.documents("pinned")[&site.url("/tides.html")]).contains("dawn"));

    let ingest = format!("ingest {} --json", site.url("/index.html"));
    assert_eq!(sandbox.ok("finalize --corpus held --allow-removals --json").json()["removed"], 4);
    let resumed = sandbox.ok(&format!("{ingest} --corpus stopped")).tells("carrying on").json();
    assert_eq!((resumed["documents"].as_u64(), site.page_targets().len()), (Some(5), 3));
    assert_eq!(sandbox.ok(&ingest).json()["documents"], 5);

    let since = "select since from pgtrawl.stale where subject = 'source'";
    let before = database.sql(since);
    let both = format!("{} {}", site.url("/steady/1.html"), site.url("/down/1.html"));
    let night = sandbox.ok(&format!("ingest {both} --depth 12 --corpus suspect --grace 36500d --json")).json();
    assert_eq!((night["documents"].as_u64(), night["stale"].as_u64()), (Some(24), Some(12)));
    assert_eq!(database.sql(since), before);
}
