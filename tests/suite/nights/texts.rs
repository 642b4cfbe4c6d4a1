//! Text and chunks: made by the fleet's tasks, once, and spared by a converter that dies.

use std::fs;

use pgtrawl_testkit::{Pages, Process, Response, Sandbox, Signal, mesh, page, wait_until};
use serde_json::json;

use crate::sandbox;

fn count(sandbox: &Sandbox, rows: &str) -> u64 {
    sandbox.database().count(&format!("select count(*) from pgtrawl.{rows}"))
}

fn text_of(sandbox: &Sandbox, target: &str) -> String {
    sandbox.database().sql(&format!("select markdown from pgtrawl.document_texts where url like '%{target}'"))
}

/// Makes any further conversion or chunking fail, even one whose result is kept already.
fn forbid_converting(sandbox: &Sandbox) {
    sandbox.database().sql(
        "create function refuse() returns trigger language plpgsql as $$begin raise 'converted again'; end$$;
         create trigger refuse before insert on pgtrawl.conversions execute function refuse();
         create trigger refuse before insert on pgtrawl.chunkings execute function refuse()",
    );
}

#[test]
fn workers_convert_and_chunk_while_they_fetch_and_nothing_is_done_twice() {
    let sandbox = sandbox();
    let pages = mesh(30, 1);
    let site = pages.set("/29", page("slow", &[]).after(600_000)).serve(0);
    sandbox.ok(&format!("enqueue {} --chunks --timeout 20m", site.url("/0")));
    let worker = sandbox.start("worker --lease 2s");
    wait_until("the pages before the slow one had chunks", || count(&sandbox, "chunkings") > 10);
    drop(worker);
    pages.set("/29", page("quick", &[]));
    sandbox.ok("worker --until-idle");
    assert_eq!((count(&sandbox, "chunkings"), count(&sandbox, "tasks")), (30, 0));

    forbid_converting(&sandbox);
    sandbox.ok("finalize --format chunks --out out");
    let night = sandbox.ok(&format!("ingest {}", site.url("/0")));
    assert!(!night.stderr.contains("warning"), "{}", night.stderr);
    assert_eq!((count(&sandbox, "document_texts"), count(&sandbox, "chunks")), (30, 30));
    assert_eq!(sandbox.rows("out/chunks.jsonl").len(), 30);
}

#[test]
fn the_task_of_a_worker_that_died_goes_to_another() {
    let sandbox = sandbox();
    let site = mesh(1, 1).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.ok("worker --until-idle");
    sandbox.database().sql(&format!(
        "set search_path = pgtrawl;
         select add_task('convert', null, no, '[\"{}\"]') from runs;
         insert into workers (name, fetch_kinds, concurrency, expires_at) values ('dying', '{{}}', 1, now() + '1 hour');
         select claim_tasks(token, 'convert', 1) from workers;
         update workers set expires_at = now()",
        site.url("/0")
    ));
    assert_eq!(count(&sandbox, "tasks where holder is not null"), 1);
    sandbox.ok("worker --until-idle");
    assert_eq!((count(&sandbox, "conversions"), count(&sandbox, "tasks")), (1, 0));
}

#[test]
fn a_corpus_keeps_its_text_on_until_it_is_told_otherwise() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    let nights = [
        ("", 0, 0),
        ("--format jsonl --out out", 3, 0),
        ("--chunks", 3, 3),
        ("", 3, 3),
        ("--no-chunks", 3, 0),
        ("--no-text", 0, 0),
    ];
    for (flags, texts, chunks) in nights {
        sandbox.ok(&format!("ingest {} {flags}", site.url("/0")));
        assert_eq!((count(&sandbox, "document_texts"), count(&sandbox, "chunks")), (texts, chunks), "{flags}");
    }
    sandbox.run("feed --consumer index").exits(1).tells("ingest it with --text");
}

#[test]
fn a_retry_applies_its_text_flags_though_nothing_failed() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    site.forget();
    for (flag, chunks) in [("--chunks", 3), ("--no-chunks", 0)] {
        sandbox.ok(&format!("retry {flag}"));
        assert_eq!((count(&sandbox, "document_texts"), count(&sandbox, "chunks")), (3, chunks), "{flag}");
    }
    assert_eq!(site.requests(), 0);

    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.run("retry --no-text").exits(1);
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    assert_eq!(count(&sandbox, "document_texts"), 3, "a retry that is refused changes nothing");
}

/// Kills every converter that `process` starts, until it ends.
fn kill_converters(mut process: Process) -> Process {
    while process.is_running() {
        for thread in fs::read_dir(format!("/proc/{}/task", process.id())).into_iter().flatten().flatten() {
            for child in fs::read_to_string(thread.path().join("children")).unwrap_or_default().split_whitespace() {
                pgtrawl_testkit::signal(child.parse().unwrap(), Signal::KILL);
            }
        }
    }
    process
}

#[test]
fn a_converter_that_is_killed_costs_one_nights_text_and_not_the_publication() {
    let sandbox = sandbox();
    let pages = Pages::from([("/", page("first", &["/notes.txt"]))]);
    let site = pages.set("/notes.txt", Response::ok("text/plain", "one")).serve(0);
    let ingest = format!("ingest {} --format chunks --out out --keep-runs 1", site.url("/"));
    sandbox.ok(&ingest);

    // It is long enough that no converter finishes before it is seen.
    let long = format!("<title>second</title><a href=notes.txt>notes</a>{}", "<p>A sentence. </p>".repeat(20_000));
    pages.set("/", Response::html(long)).set("/notes.txt", Response::ok("text/plain", "two"));
    for _ in 0..2 {
        kill_converters(sandbox.start(&ingest)).finish().exits(0).tells("keeps the text that it had");
        assert!(
            text_of(&sandbox, "/").contains("About first.")
                && sandbox.read("out/chunks.jsonl").contains("About first.")
        );
        assert_eq!(text_of(&sandbox, "/notes.txt"), "two");
    }

    sandbox.ok(&ingest);
    assert!(text_of(&sandbox, "/").contains("A sentence."));
    assert_eq!(
        sandbox.rows("out/changes.jsonl"),
        [json!({"url": site.url("/"), "change": "changed", "text_changed": true})]
    );
}

#[test]
fn selectors_change_the_texts_that_they_match_and_the_changes_say_which() {
    let home = "<html lang=en><title>Home</title><p>Kept. <a href=/other>Other</a><p class=ad>Buy now.";
    let sandbox = sandbox();
    let site = Pages::from([("/", Response::html(home)), ("/other", page("other", &[]))]).serve(0);
    let ingest = format!("ingest {} --text", site.url("/"));
    sandbox.ok(&format!("{ingest} --select p"));
    assert!(text_of(&sandbox, "/").contains("Buy now."));
    sandbox.write("pgtrawl.toml", format!("[sources.'{}']\nremove = '.ad'", site.url("/")));
    sandbox.ok(&format!("{ingest} --select p"));
    assert!(text_of(&sandbox, "/").contains("Kept.") && !text_of(&sandbox, "/").contains("Buy now."));
    let changes = sandbox.database().sql("select url, change, text_changed from pgtrawl.changes");
    assert_eq!(changes, format!("{}|changed|t", site.url("/")));
    assert_eq!(count(&sandbox, "document_texts where metadata ->> 'language' = 'en'"), 1);
    sandbox.run(&format!("{ingest} --remove p[")).exits(2).tells("--remove");
}

#[test]
fn a_nul_reaches_no_text() {
    let body = format!("{}\0end", "text ".repeat(2000));
    let sandbox = sandbox();
    let site = Pages::from([("/a.txt", Response::ok("text/plain", body))]).serve(0);
    sandbox.ok(&format!("ingest {} --chunks", site.url("/a.txt")));
    assert!(text_of(&sandbox, "/a.txt").ends_with("end"));
    let cleaned = sandbox.database().sql(r#"select pgtrawl.storable_json('["\u0000\u0000", "\\u0000"]')"#);
    assert_eq!(cleaned, "[\"\u{fffd}\u{fffd}\", \"\\\\u0000\"]");
}
