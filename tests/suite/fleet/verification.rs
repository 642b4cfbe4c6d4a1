//! The finalizer catches a run that is not the sequential one. Each test damages the fleet's tables as a bug would.

use pgtrawl_testkit::{Sandbox, Site, mesh};

use crate::sandbox;

fn walked_run() -> (Sandbox, Site) {
    let sandbox = sandbox();
    let site = mesh(15, 1).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.ok("worker --until-idle");
    (sandbox, site)
}

fn assert_refused(damage: &str, kind: &str, target: &str) {
    let (sandbox, site) = walked_run();
    sandbox
        .database()
        .sql(&format!("set search_path = pgtrawl; {}", damage.replace("URL", &format!("'{}'", site.url("/7")))));
    let refusal = sandbox.run("finalize --out out --json").exits(3).tells(&format!("{kind}: {}\n", site.url(target)));
    assert_eq!(refusal.json()["verified"], false);
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.documents"), 0);
    assert!(!sandbox.path("out/manifest.jsonl").exists());
}

#[test]
fn a_dropped_document_is_caught() {
    assert_refused("delete from document_versions where url = URL", "missing", "/7");
}

#[test]
fn an_extra_document_is_caught() {
    let copy = "insert into document_versions (key, since, bytes, corpus, url, sha256, content_type, source, seed)
                select gen_random_uuid(), since, bytes, corpus, url || '?again', sha256, content_type, source, seed
                from document_versions where url = URL";
    assert_refused(copy, "extra", "/7?again");
}

#[test]
fn an_altered_document_is_caught() {
    let swap = "update document_versions set sha256 = (select sha256 from document_versions where url like '%/8') where url = URL";
    assert_refused(swap, "other content", "/7");
}

#[test]
fn a_request_without_a_recording_is_caught_even_if_its_document_is_gone_too() {
    assert_refused(
        "delete from answers where url = URL; delete from document_versions where url = URL",
        "missing",
        "/7",
    );
}

#[test]
fn a_document_without_its_body_is_caught() {
    assert_refused(
        "delete from bodies where sha256 = (select sha256 from document_versions where url = URL)",
        "missing",
        "/7",
    );
}

#[test]
fn a_live_manifest_that_differs_fails_the_run() {
    let (sandbox, site) = walked_run();
    sandbox.ok(&format!("sequential {} --max-pages 14 --out plain", site.url("/0")));
    sandbox.run("finalize --against absent.jsonl").exits(2).tells("absent.jsonl");
    sandbox.run("finalize --against plain/manifest.jsonl").exits(3).tells(&format!("extra: {}", site.origin));
    assert_eq!(sandbox.database().sql("select state from pgtrawl.progress"), "failed");
}

#[test]
fn finalizing_twice_is_harmless_and_makes_no_request() {
    let (sandbox, site) = walked_run();
    site.forget();
    let [first, second] = [(); 2].map(|()| sandbox.ok("finalize --out out --json").json());
    assert_eq!((&first["added"], &first["run_id"]), (&second["added"], &second["run_id"]));
    assert_eq!((sandbox.rows("out/changes.jsonl").len(), site.hits().len()), (15, 0));
}
