//! What the feed and chunks cost.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_bench::{REAL_SITES, median};
use pgtrawl_testkit::{Response, Site, page, urlset};

use crate::{Bench, table};

const CHANGES: usize = 100;
const PAGES_PER_SITEMAP: usize = 10_000;

pub(crate) fn few_changes(bench: &Bench) {
    table("The feed after 100 changes, median of 9", &["Documents", "`feed`, s", "`feed --chunks`, s"]);
    for size in [10_000, 100_000] {
        let is_edited = Arc::new(AtomicBool::new(false));
        let sandbox = bench.sandbox();
        let site = listed_site(size, Arc::clone(&is_edited));
        let ingest = format!("ingest {} --chunks --per-host 16 --json", sitemap_lines(&site, size));
        let first = bench.pgtrawl(&sandbox, &ingest).output.json();
        sandbox.ok(&format!("feed --consumer index --ack {}", first["run_id"].as_str().unwrap()));
        is_edited.store(true, Ordering::Relaxed);
        assert_eq!(bench.pgtrawl(&sandbox, &ingest).output.json()["documents"], size);
        // An edit deletes one chunk and adds another.
        let [texts, chunks] = [("", CHANGES), ("--chunks", 2 * CHANGES)].map(|(flag, rows)| {
            median((0..9).map(|_| {
                let cost = bench.pgtrawl(&sandbox, &format!("feed --consumer index {flag}"));
                assert_eq!(cost.output.stdout.lines().count(), rows);
                cost.wall
            }))
        });
        println!("| {size} | {texts:.3} | {chunks:.3} |");
    }
}

pub(crate) fn sitemap_lines(site: &Site, size: usize) -> String {
    (0..size / PAGES_PER_SITEMAP).map(|part| format!("sitemap-{} ", site.url(&format!("/map/{part}")))).collect()
}

/// Small pages in sitemaps, so that a second night requests only those that were edited.
pub(crate) fn listed_site(size: usize, is_edited: Arc<AtomicBool>) -> Site {
    Site::new(move |hit| {
        let has_changed = |number: usize| is_edited.load(Ordering::Relaxed) && number.is_multiple_of(size / CHANGES);
        if let Some(part) = hit.target.strip_prefix("/map/") {
            let first = part.parse::<usize>().unwrap() * PAGES_PER_SITEMAP;
            let lastmod = |number| if has_changed(number) { "2999-01-01" } else { "2020-01-01" };
            let entry = |number| (format!("http://{}/{number}", hit.headers["host"]), lastmod(number));
            return urlset((first..first + PAGES_PER_SITEMAP).map(entry));
        }
        let article =
            |number| page(&format!("page {number}{}", if has_changed(number) { ", edited" } else { "" }), &[]);
        hit.target[1..].parse().map_or(Response::status(404), article)
    })
}

pub(crate) fn chunking(bench: &Bench) {
    table("python3.11-doc, CPU s with Postgres, median of 3", &["Converting", "Converting and chunking", "Ratio"]);
    let site = REAL_SITES[0].pages().serve(0);
    let [raw, text, chunks] = ["", "--text", "--chunks"].map(|flag| {
        median((0..3).map(|_| {
            let cost = bench.pgtrawl(&bench.sandbox(), &format!("ingest {} {flag}", site.url(REAL_SITES[0].start)));
            cost.cpu()
        }))
    });
    println!("| {:.2} | {:.2} | {:.2} |", text - raw, chunks - raw, (chunks - raw) / (text - raw));
}
