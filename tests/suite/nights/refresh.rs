//! Correcting one page now.

use pgtrawl_testkit::{Pages, Response, Sandbox, Site, mesh, page, urlset};

use crate::sandbox;

#[test]
fn a_refresh_requests_only_its_pages_whatever_their_validators_say() {
    let sandbox = sandbox();
    let pages = mesh(20, 1);
    let stuck = |title| Response {
        headers: vec![("content-type".into(), "text/html".into()), ("etag".into(), "\"1\"".into())],
        ..page(title, &[])
    };
    let site = pages.set("/15", stuck("wrong")).set("/16", Response::status(404)).serve(0);
    sandbox.write("pgtrawl.toml", format!("[sources.'{}']\nlabels = {{ access = 'staff' }}", site.url("/0")));
    sandbox.ok(&format!("ingest {} --text", site.url("/0")));
    pages.set("/15", stuck("right")).set("/17", page("unasked", &[])).set("/18", Response::status(404));
    pages.set("/new", page("new", &["/beyond"]));
    site.forget();

    let urls = ["/15", "/18", "/new"];
    let summary = sandbox.ok(&format!("refresh {} --json", urls.map(|target| site.url(target)).join(" "))).json();
    let mut requested: Vec<String> = site.hits().into_iter().map(|hit| hit.target).collect();
    requested.sort();
    assert_eq!(requested, urls);
    assert_eq!(["added", "changed", "removed", "unchanged"].map(|key| summary[key].as_u64().unwrap()), [1, 1, 1, 17]);
    assert!(sandbox.ok(&format!("show {}", site.url("/15"))).stdout.contains("About right."));
    assert_eq!(sandbox.ok(&format!("show {} --json", site.url("/new"))).json()["labels"]["access"], "staff");
}

#[test]
fn a_refresh_leaves_an_unfinished_night_alone() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    sandbox.run("refresh ftp://a.org/").exits(2).tells("no address such as");
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.run(&format!("refresh {}", site.url("/1"))).exits(1).tells("unfinished run");
}

#[test]
fn a_refresh_believes_its_own_pages_and_no_other_that_is_suspect() {
    let sandbox = sandbox();
    let pages = mesh(8, 1);
    let long =
        |name: &str| Response::html(format!("<title>{name}</title><p>{}", format!("All about {name}. ").repeat(80)));
    let site = pages.set("/1", long("one")).set("/2", long("two")).serve(0);
    let ingest = format!("ingest {} --json", site.url("/0"));
    sandbox.ok(&ingest);
    pages.set("/1", page("short one", &[])).set("/2", page("short two", &[]));
    assert_eq!(sandbox.ok(&ingest).json()["stale"], 2);

    let summary = sandbox.ok(&format!("refresh {} --json", site.url("/1"))).json();
    assert_eq!((summary["changed"].as_u64(), summary["stale"].as_u64()), (Some(1), Some(1)));
    assert!(sandbox.ok(&format!("show {}", site.url("/1"))).stdout.contains("short one"));
    assert!(sandbox.ok(&format!("show {}", site.url("/2"))).stdout.contains("All about two."));
    assert_eq!(sandbox.ok(&ingest).json()["stale"], 1);
}

#[test]
fn documents_that_a_suspect_source_keeps_stay_with_their_labels_through_a_refresh() {
    let sandbox = sandbox();
    let pages = mesh(11, 1);
    let steady = mesh(30, 2).serve(0);
    let site = pages.serve(0);
    sandbox.write("pgtrawl.toml", format!("[sources.'{}']\nlabels = {{ access = 'staff' }}", site.url("/0")));
    let ingest = format!("ingest {} {} --text", site.url("/0"), steady.url("/0"));
    sandbox.ok(&ingest);
    (2..=10).for_each(|number| _ = pages.set(&format!("/{number}"), Response::status(404)));
    let labelled = || sandbox.database().count("select count(*) from pgtrawl.document_texts where labels ? 'access'");
    for (command, documents) in
        [(ingest, 11), (format!("refresh {}", steady.url("/3")), 11), (format!("refresh {}", site.url("/5")), 10)]
    {
        sandbox.ok(&command);
        assert_eq!(labelled(), documents, "{command}");
    }
}

/// `/a/` leads to 30 pages and `/b/` to 10, and both have been ingested.
fn two_sections() -> (Sandbox, Pages, Site, String) {
    let pages = Pages::default();
    for (section, size) in [("a", 30), ("b", 10)] {
        let paths: Vec<String> = (0..size).map(|number| format!("/{section}/{number}")).collect();
        paths.iter().for_each(|path| _ = pages.set(path, page(path, &[])));
        pages.set(&format!("/{section}/"), page(section, &Vec::from_iter(paths.iter().map(String::as_str))));
    }
    let site = pages.serve(0);
    let ingest = format!("ingest {} {} --json", site.url("/a/"), site.url("/b/"));
    let sandbox = sandbox();
    sandbox.ok(&ingest);
    (sandbox, pages, site, ingest)
}

#[test]
fn a_refresh_after_a_cancelled_run_keeps_what_the_published_one_kept() {
    let (sandbox, pages, site, ingest) = two_sections();
    let whole = pages.get("/b/");
    pages.set("/b/", page("b", &[]));
    assert_eq!(sandbox.ok(&ingest).json()["documents"], 42);
    pages.set("/b/", whole).set("/a/", Response::status(404));
    sandbox.run(&ingest).exits(4);
    sandbox.ok("cancel");
    assert_eq!(sandbox.ok(&format!("refresh {} --json", site.url("/a/1"))).json()["removed"], 0);
}

#[test]
fn a_refresh_does_not_remove_a_source_whose_first_page_was_erased() {
    let (sandbox, _, site, _) = two_sections();
    sandbox.ok(&format!("erase {} --yes", site.url("/b/")));
    assert_eq!(sandbox.ok(&format!("refresh {} --json", site.url("/a/1"))).json()["removed"], 0);
}

#[test]
fn a_refresh_requests_a_page_that_is_only_kept_and_takes_a_deleted_files_path() {
    let sandbox = sandbox();
    let pages = mesh(12, 1);
    let site = pages.serve(0);
    let list =
        |count| _ = pages.set("/map.xml", urlset((0..count).map(|number| (site.url(&format!("/{number}")), ""))));
    (0..20).for_each(|number| sandbox.write(&format!("share/{number}.md"), format!("File {number}")));
    let ingest = format!("ingest sitemap-{} dir-share", site.url("/map.xml"));
    for count in [12, 2] {
        list(count);
        sandbox.ok(&ingest);
    }
    pages.set("/9", page("corrected", &[]));
    std::fs::remove_file(sandbox.path("share/3.md")).unwrap();
    let summary = sandbox.ok(&format!("refresh {} share/3.md --json", site.url("/9"))).json();
    assert_eq!(["changed", "removed", "documents"].map(|key| &summary[key]), [1, 1, 31], "{summary}");
}

#[test]
fn a_cancelled_run_leaves_neither_its_budget_nor_the_grace_of_its_hold_to_the_next() {
    let sandbox = sandbox();
    let site = mesh(9, 1).serve(0);
    sandbox.write("a/file.md", "A");
    sandbox.run(&format!("ingest {} dir-a --budget 3", site.url("/0"))).exits(4);
    sandbox.ok("cancel");
    assert_eq!(sandbox.ok("retry --json").tells("cancelled run").json()["documents"], 10);
    for _ in ["a mistake", "the next"] {
        sandbox.run("ingest dir-a --grace 1ms").exits(4);
        sandbox.ok("cancel");
    }
}

#[test]
fn the_days_for_which_a_run_was_stopped_use_up_no_grace() {
    let (sandbox, pages, _site, ingest) = two_sections();
    sandbox.run(&format!("{ingest} --budget 1")).exits(4);
    sandbox.database().sql("update pgtrawl.runs set started_at = started_at - interval '4 days'");
    pages.set("/a/", Response::status(404));
    sandbox.run(&ingest).exits(4).tells("--allow-removals");
    sandbox.run(&ingest).exits(4).tells("--allow-removals");
}
