//! What version 0.1 stored opens whole. `scripts/make-upgrade-fixture` had that version write the fixture.

use std::path::Path;
use std::process::Command;

use pgtrawl_testkit::{Process, Response, Site};

use crate::sandbox;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/upgrade");

fn output_of(command: &mut Command) -> String {
    Process::spawn(command.current_dir(FIXTURE)).finish().exits(0).stdout
}

/// At the address that the stored URLs hold.
fn site() -> Site {
    Site::bound_to(([127, 77, 0, 1], 17701).into(), |hit| {
        let content_type = if hit.target.ends_with(".txt") { "text/plain" } else { "text/html" };
        let body = std::fs::read(Path::new(FIXTURE).join("site").join(&hit.target[1..]));
        body.map_or(Response::status(404), |body| Response::ok(content_type, body))
    })
}

#[test]
fn the_released_corpus_history_folder_and_unfinished_runs_carry_over() {
    let (sandbox, site) = (sandbox(), site());
    sandbox.database().sql(&output_of(Command::new("gzip").args(["-dc", "database.sql.gz"])));
    output_of(Command::new("cp").args(["-r", "out"]).arg(sandbox.path("")));
    let (ingest, released) = (format!("ingest {} --json", site.url("/index.html")), sandbox.documents("out"));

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
