//! Stored data that is missing or damaged costs one run, and is downloaded again by the next.

use pgtrawl_testkit::{Pages, Response, Sandbox, mesh, page};

use crate::sandbox;

fn damage(sandbox: &Sandbox, statement: &str) {
    sandbox.database().sql(&format!("set search_path = pgtrawl; {statement}"));
}

fn failures(sandbox: &Sandbox) -> String {
    sandbox.database().sql("select corpus, failure from pgtrawl.runs where state = 'failed'")
}

#[test]
fn a_bad_body_fails_its_run_and_spares_the_worker_and_its_other_runs() {
    for statement in ["delete from bodies", "update bodies set zstd = 'junk'"] {
        let sandbox = sandbox();
        let other = mesh(20, 1).serve(0);
        let robots = Response::ok("text/plain", "User-agent: *\nAllow: /\n");
        let site = Pages::from([("/robots.txt", robots), ("/", page("home", &[]))]).serve(0);
        sandbox.run(&format!("ingest {} --budget 1", site.url("/"))).exits(4);
        damage(&sandbox, statement);
        sandbox.ok(&format!("enqueue {}", site.url("/")));
        sandbox.ok(&format!("enqueue {} --corpus other", other.url("/0")));
        sandbox.ok("worker --until-idle");
        assert_eq!(failures(&sandbox), "default|damaged-data");
        sandbox.run("finalize").exits(1).tells("missing or damaged");
        assert_eq!(sandbox.ok("finalize --corpus other --json").json()["documents"], 20);
        assert_eq!(sandbox.ok(&format!("ingest {} --json", site.url("/"))).json()["documents"], 1);
    }
}

#[test]
fn damaged_links_fail_the_run_instead_of_removing_what_they_led_to() {
    let sandbox = sandbox();
    let site = mesh(30, 1).serve(0);
    let ingest = format!("ingest {} --json", site.url("/0"));
    sandbox.ok(&ingest);
    damage(
        &sandbox,
        "update page_versions set links = set_byte(links, 20, get_byte(links, 20) # 1) where url like '%/1'",
    );
    sandbox.run(&ingest).exits(1).tells(&site.url("/1"));
    assert_eq!(failures(&sandbox), "default|damaged-data");
    assert_eq!(sandbox.ok(&ingest).json()["unchanged"], 30);
}

#[test]
fn damage_that_only_the_finalizer_meets_ends_the_run_too() {
    let sandbox = sandbox();
    let site = mesh(5, 1).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.ok("worker --until-idle");
    damage(&sandbox, "update page_versions set links = 'junk' where url like '%/0'");
    sandbox.run("finalize").exits(1).tells(&site.url("/0"));
    assert_eq!(failures(&sandbox), "default|damaged-data");
}

#[test]
fn a_body_that_an_export_finds_damaged_is_downloaded_again() {
    let sandbox = sandbox();
    let site = mesh(5, 1).serve(0);
    let ingest = format!("ingest {} --out out", site.url("/0"));
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    damage(&sandbox, "update bodies set zstd = 'junk' where sha256 in (select sha256 from document_versions limit 1)");
    sandbox.run(&ingest).exits(1).tells("missing or damaged");
    sandbox.ok(&ingest);
    assert_eq!(sandbox.documents("out").len(), 5);
}

#[test]
fn a_document_whose_body_is_lost_fails_one_verification_and_is_downloaded_again() {
    let sandbox = sandbox();
    let site = mesh(5, 1).serve(0);
    let ingest = format!("ingest {}", site.url("/0"));
    sandbox.ok(&ingest);
    damage(&sandbox, "delete from bodies where sha256 in (select sha256 from document_versions where url like '%/3')");
    assert_ne!(sandbox.run(&ingest).code, Some(0));
    sandbox.ok(&format!("{ingest} --out out"));
    assert_eq!(sandbox.documents("out").len(), 5);
}
