//! Runs that stay as they were, corpora that go, and folders that know what they hold.

use pgtrawl_testkit::{Response, Sandbox, Site, mesh, page};

use crate::sandbox;

fn changes(sandbox: &Sandbox, site: &Site) -> Vec<String> {
    let text = |row: &serde_json::Value, key: &str| row[key].as_str().unwrap().replace(&site.origin, "");
    sandbox
        .rows("out/changes.jsonl")
        .iter()
        .map(|row| format!("{} {}", text(row, "change"), text(row, "url")))
        .collect()
}

#[test]
fn a_pinned_run_outlives_pruning_and_can_be_shown_exported_and_compared() {
    let sandbox = sandbox();
    let pages = mesh(4, 1);
    let site = pages.serve(0);
    let ingest = format!("ingest {} --keep-runs 1 --format markdown --out out --json", site.url("/0"));
    let first = sandbox.ok(&ingest).json();
    let then = sandbox.documents("out");
    sandbox.ok("pin baseline");
    for edition in ["second", "third"] {
        pages.set("/2", page(edition, &[])).set("/3", Response::status(404));
        sandbox.ok(&ingest);
    }
    sandbox.run("pin baseline").exits(1).tells("unpin");
    sandbox.ok("export --run baseline --format markdown --out pinned");
    assert_eq!((sandbox.documents("pinned"), &sandbox.rows("pinned/run.json")[0]["run_id"]), (then, &first["run_id"]));
    assert_eq!(
        sandbox.ok("diff baseline").stdout,
        format!("changed  {}\nremoved  {}\n", site.url("/2"), site.url("/3"))
    );
    assert!(sandbox.ok(&format!("show {}", site.url("/2#top"))).stdout.contains("About third."));
    assert!(sandbox.ok(&format!("show {} --run baseline --raw", site.url("/3"))).stdout.contains("<p>About page 3."));
    sandbox.run(&format!("show {}", site.url("/3"))).exits(1).tells("no document");

    sandbox.run("diff basline").exits(2).tells("its pins are baseline");
    sandbox.ok("unpin baseline");
    sandbox.ok(&ingest);
    let kept = "select (select count(*) from pgtrawl.progress), count(*) from pgtrawl.conversions";
    assert_eq!(sandbox.database().sql(kept), "1|3");
}

#[test]
fn dropping_a_corpus_leaves_nothing_of_it_and_all_of_another() {
    let sandbox = sandbox();
    let site = mesh(4, 1).serve(0);
    for corpus in ["default", "other"] {
        sandbox.ok(&format!("ingest {} --chunks --corpus {corpus}", site.url("/0")));
    }
    for command in ["pin kept", "feed --consumer index", &format!("enqueue {}", site.url("/0"))] {
        sandbox.ok(command);
    }
    sandbox.write("pgtrawl.toml", "yes = true");
    sandbox.run("drop --corpus default").exits(2).tells("1 pin and 1 consumer");
    sandbox.ok("drop --corpus default --yes");
    sandbox.ok("export --corpus other --format chunks --out out");
    assert_eq!(sandbox.rows("out/chunks.jsonl").len(), 4);
    sandbox.ok("drop --corpus other --yes");
    for table in [
        "runs",
        "bodies",
        "conversions",
        "chunkings",
        "document_versions",
        "page_versions",
        "published_chunks",
        "publications",
        "positions",
    ] {
        assert_eq!(sandbox.database().count(&format!("select count(*) from pgtrawl.{table}")), 0, "{table}");
    }
}

#[test]
fn a_folder_that_missed_nights_lists_every_difference_from_what_it_held() {
    let sandbox = sandbox();
    let pages = mesh(5, 1);
    let site = pages.serve(0);
    let ingest = format!("ingest {} --json", site.url("/0"));
    sandbox.ok(&format!("{ingest} --out out"));
    let first = sandbox.rows("out/run.json").remove(0);
    pages.set("/1", page("edited", &[])).set("/2", Response::status(404));
    let missed = sandbox.ok(&ingest).json();
    sandbox.ok(&format!("{ingest} --out out"));
    assert_eq!(changes(&sandbox, &site), ["changed /1", "removed /2"]);
    let third = sandbox.rows("out/run.json").remove(0);
    assert!(third["previous_run_id"] == missed["run_id"] && third["digest"] != first["digest"]);

    sandbox.ok("export --format jsonl --out other");
    assert_eq!(sandbox.rows("other/run.json"), [third]);
    assert_eq!(sandbox.rows("other/changes.jsonl").len(), 4);
}

#[test]
fn an_export_over_another_corpus_lists_what_it_deletes_and_warns() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    sandbox.ok(&format!("ingest {} --out out", site.url("/0")));
    sandbox
        .ok(&format!("ingest {} --depth 1 --corpus small --out out", site.url("/0")))
        .tells("held the corpus 'default'");
    assert_eq!(changes(&sandbox, &site), ["removed /1", "removed /2"]);
}
