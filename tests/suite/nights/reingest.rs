//! A second night: what is asked, what changes, and what an outage leaves alone.

use std::collections::BTreeMap;

use pgtrawl_testkit::{Pages, Response, Sandbox, Site, mesh, page, urlset};

use crate::sandbox;

/// `changes.jsonl` as "change path" entries.
fn changes(sandbox: &Sandbox, site: &Site) -> Vec<String> {
    let text = |row: &serde_json::Value, key: &str| row[key].as_str().unwrap().replace(&site.origin, "");
    sandbox
        .rows("out/changes.jsonl")
        .iter()
        .map(|row| format!("{} {}", text(row, "change"), text(row, "url")))
        .collect()
}

fn statuses(site: &Site) -> BTreeMap<u16, usize> {
    let mut counts = BTreeMap::new();
    for hit in site.hits().iter().filter(|hit| hit.target != "/robots.txt") {
        *counts.entry(hit.answered.unwrap().1).or_default() += 1;
    }
    site.forget();
    counts
}

#[test]
fn unchanged_pages_are_confirmed_not_downloaded_until_refresh_or_their_maximum_age() {
    let sandbox = sandbox();
    let site = mesh(30, 1).serve(0);
    let command = format!("ingest {} --out out", site.url("/0"));
    for (flags, status) in [("", 200), ("", 304), ("", 304), ("--refresh", 200), ("--max-age 1ms", 200)] {
        sandbox.ok(&format!("{command} {flags}"));
        assert_eq!(statuses(&site), [(status, 30)].into(), "{flags}");
    }
    assert_eq!((sandbox.documents("out").len(), changes(&sandbox, &site).len()), (30, 0));
}

#[test]
fn a_page_with_only_a_date_is_asked_for_with_if_modified_since() {
    const DATE: &str = "Mon, 02 Mar 2026 08:00:00 GMT";
    let site = Site::new(|hit| match hit.headers.get("if-modified-since") {
        Some(since) if since == DATE => Response::status(304),
        _ => Response { body: "<p>a".into(), ..Response::status(200) }
            .header("last-modified", DATE)
            .header("content-type", "text/html"),
    });
    let sandbox = sandbox();
    for status in [200, 304, 304] {
        assert_eq!(sandbox.ok(&format!("ingest {} --json", site.url("/"))).json()["documents"], 1);
        assert_eq!(statuses(&site), [(status, 1)].into());
    }
}

#[test]
fn a_sitemap_page_with_the_same_lastmod_costs_no_request_night_after_night() {
    let sandbox = sandbox();
    let pages = mesh(3, 1);
    let site = pages.serve(0);
    let night = |middle, flags: &str| {
        pages.set("/map.xml", urlset([(site.url("/0"), "2026-01-01"), (site.url("/1"), middle), (site.url("/2"), "")]));
        site.forget();
        sandbox.ok(&format!("ingest sitemap-{} --keep-runs 1 --out out {flags}", site.url("/map.xml")));
        let mut targets = site.page_targets();
        targets.sort();
        (targets.join(" "), sandbox.documents("out").len())
    };
    assert_eq!(night("2026-01-01", ""), ("/0 /1 /2 /map.xml".into(), 3));
    assert_eq!(night("2026-02-02", ""), ("/1 /2 /map.xml".into(), 3));
    assert_eq!(night("2026-02-02", ""), ("/2 /map.xml".into(), 3));
    assert_eq!(night("2026-02-02", "--refresh"), ("/0 /1 /2 /map.xml".into(), 3));
}

#[test]
fn changes_are_exact_and_tell_page_furniture_from_text() {
    let framed =
        |clock: &str, text: &str| Response::html(format!("<title>T</title><nav>{clock}</nav><main><p>{text}</main>"));
    let home = |last| page("home", &["/clock", "/edited", "/gone", "/same", last]);
    let pages = Pages::from([("/", home("/unlinked")), ("/clock", framed("1", "a")), ("/edited", framed("1", "b"))]);
    ["/gone", "/same", "/unlinked", "/new"].iter().for_each(|name| _ = pages.set(name, page(name, &[])));
    let sandbox = sandbox();
    let site = pages.serve(0);
    let command = format!("ingest {} --out out --json", site.url("/"));
    let first = sandbox.ok(&command).json();
    pages
        .set("/", home("/new"))
        .set("/clock", framed("2", "a"))
        .set("/edited", framed("1", "c"))
        .set("/gone", Response::status(410));
    sandbox.ok(&command);
    let wanted = ["changed /", "changed /clock", "changed /edited", "removed /gone", "added /new", "removed /unlinked"];
    assert_eq!(changes(&sandbox, &site), wanted);
    let texts = "select string_agg(text_changed::text, ' ' order by url) from pgtrawl.changes where change = 'changed'";
    assert_eq!(sandbox.database().sql(texts), "false false true");

    sandbox.ok(&command);
    assert_eq!(changes(&sandbox, &site), [""; 0]);
    sandbox.ok(&format!("export --out out --since {}", first["run_id"].as_str().unwrap()));
    assert_eq!(changes(&sandbox, &site), wanted);
}

#[test]
fn no_kind_of_outage_deletes_a_page_or_what_lies_behind_it() {
    let names = ["/400", "/451", "/429", "/500", "/slow", "/loop"];
    let sandbox = sandbox();
    let pages = Pages::from([("/", page("home", &names))]);
    for name in names {
        pages.set(name, page(name, &[&format!("{name}/leaf")])).set(&format!("{name}/leaf"), page("leaf", &[]));
    }
    let site = pages.serve(0);
    let command = format!("ingest {} --out out --json --keep-runs 1", site.url("/"));
    sandbox.ok(&command);
    let before = sandbox.documents("out");
    names[..4].iter().for_each(|name| _ = pages.set(name, Response::status(name[1..].parse().unwrap())));
    pages.set("/slow", page("late", &[]).after(60_000)).set("/loop", Response::redirect("/loop"));
    for _ in 0..2 {
        assert_eq!(sandbox.ok(&format!("{command} --timeout 1500ms")).json()["stale"], 6);
        assert_eq!(sandbox.documents("out"), before);
    }
}

#[test]
fn a_host_whose_robots_txt_is_unreachable_keeps_its_documents() {
    let sandbox = sandbox();
    let pages = mesh(25, 1);
    let other = mesh(1, 1).serve(0);
    let site = pages.serve(0);
    let command = format!("ingest {} {} --out out --json --keep-runs 1", site.url("/0"), other.url("/0"));
    sandbox.ok(&command);
    pages.set("/robots.txt", Response::status(500));
    site.forget();
    let summary = sandbox.ok(&command).tells("robots.txt is unreachable").json();
    assert_eq!((summary["unchanged"].as_u64(), site.page_targets().len()), (Some(26), 0));
    pages.set("/robots.txt", Response::status(404));
    sandbox.ok(&command);
    assert_eq!(statuses(&site), [(304, 25)].into());
}

#[test]
fn a_sitemap_that_fails_breaks_or_empties_keeps_its_pages() {
    let sandbox = sandbox();
    let pages = mesh(4, 1);
    let other = mesh(1, 1).serve(0);
    let site = pages.serve(0);
    let command = format!("ingest sitemap-{} {} --out out --json --keep-runs 1", site.url("/map.xml"), other.url("/0"));
    pages.set("/map.xml", urlset((0..4).map(|n| (site.url(&format!("/{n}")), ""))));
    sandbox.ok(&command);
    for outage in [Response::html("<html>Back soon</html>"), Response::status(403), urlset([]), urlset([])] {
        pages.set("/map.xml", outage);
        let summary = sandbox.ok(&command).json();
        assert_eq!((summary["unchanged"].as_u64(), summary["failed_seeds"].as_u64()), (Some(5), Some(1)));
    }
}

#[test]
fn a_run_that_would_remove_over_half_is_held_until_removals_are_allowed() {
    let sandbox = sandbox();
    let pages = mesh(10, 1);
    let site = pages.serve(0);
    let command = format!("ingest {} --out out", site.url("/0"));
    sandbox.ok(&command);
    pages.set("/0", page("bare", &[]));
    let held = sandbox.run(&command).exits(4).tells("--allow-removals").tells("--corpus");
    assert!(held.stdout.trim_end().ends_with("verified, but held"), "{}", held.stdout);
    assert_eq!(sandbox.documents("out").len(), 10);
    site.forget();
    sandbox.ok(&format!("{command} --allow-removals"));
    assert_eq!((sandbox.documents("out").len(), site.hits().len()), (1, 0));
}

#[test]
fn sources_unrelated_to_the_corpus_are_refused_before_any_request() {
    let sandbox = sandbox();
    let first = mesh(3, 1).serve(0);
    let second = mesh(3, 1).serve(0);
    sandbox.ok(&format!("ingest {}", first.url("/0")));
    sandbox.run(&format!("ingest {}", second.url("/0"))).exits(4).tells("--allow-removals").tells("--corpus");
    assert_eq!(second.hits().len(), 0);
    assert_eq!(sandbox.ok(&format!("ingest {} --allow-removals --json", second.url("/0"))).json()["removed"], 3);
}

#[test]
fn old_runs_and_their_bodies_are_pruned_but_not_those_that_a_live_run_names() {
    let sandbox = sandbox();
    let pages = Pages::default();
    let site = pages.serve(0);
    let night = |n: u32| {
        pages.set("/", page(&format!("night {n}"), &[]));
        sandbox.ok(&format!("ingest {} --keep-runs 2 --json", site.url("/"))).json()
    };
    let first = night(0);
    sandbox.ok(&format!("enqueue {} --corpus live", site.url("/")));
    sandbox.ok("worker --until-idle");
    (1..5).for_each(|n| drop(night(n)));
    let kept = "select (select count(*) from pgtrawl.progress where corpus = 'default'), (select count(*) from pgtrawl.bodies)";
    // Those of nights 0, 3 and 4.
    assert_eq!(sandbox.database().sql(kept), "2|3");
    sandbox.ok("finalize --corpus live --out live");
    assert!(String::from_utf8_lossy(&sandbox.documents("live")[&site.url("/")]).contains("night 0"));
    sandbox
        .run(&format!("export --out out --since {}", first["run_id"].as_str().unwrap()))
        .exits(2)
        .tells("--keep-runs");
}

#[test]
fn a_new_etag_that_comes_with_a_304_is_the_one_sent_next() {
    let site = Site::new(|hit| match (hit.target.as_str(), hit.headers.get("if-none-match")) {
        ("/", None) => Response { body: "text".into(), ..Response::status(200) }.header("etag", "1"),
        ("/", Some(tag)) => Response::status(304).header("etag", &format!("{tag}1")),
        _ => Response::status(404),
    });
    let sandbox = sandbox();
    for _night in 0..3 {
        sandbox.ok(&format!("ingest {}", site.url("/")));
    }
    assert_eq!(site.hits().pop().unwrap().headers["if-none-match"], "11");
}
