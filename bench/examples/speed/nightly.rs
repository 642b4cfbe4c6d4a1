//! What a re-ingest and a conversion cost.

use std::process::Command;

use pgtrawl_bench::{REAL_SITES, measure};
use pgtrawl_testkit::{Site, mesh, page, urlset};

use crate::{Bench, own_file, table};

pub(crate) fn unchanged(bench: &Bench) {
    table("A second night", &["Source", "Page requests", "Pages downloaded", "Body bytes", "Wall s"]);
    let python = REAL_SITES[0].pages();
    let articles = mesh(212, 1);
    let report = |name: &str, site: &Site, pages: &pgtrawl_testkit::Pages, wall: f64| {
        let hits: Vec<_> =
            site.hits().into_iter().filter(|hit| !["/robots.txt", "/map.xml"].contains(&&*hit.target)).collect();
        let sizes: Vec<usize> = hits
            .iter()
            .filter(|hit| hit.answered.unwrap().1 == 200)
            .map(|hit| pages.get(&hit.target).body.len())
            .collect();
        println!("| {name} | {} | {} | {} | {wall:.2} |", hits.len(), sizes.len(), sizes.iter().sum::<usize>());
    };

    let sandbox = bench.sandbox();
    let site = python.serve(0);
    let command = format!("ingest {} --out out", site.url(REAL_SITES[0].start));
    sandbox.ok(&command);
    site.forget();
    report("python3.11-doc, unchanged", &site, &python, bench.pgtrawl(&sandbox, &command).wall);

    let sandbox = bench.sandbox();
    let site = articles.serve(0);
    let sitemap =
        |edited| urlset((0..212).map(|n| (site.url(&format!("/{n}")), if n == 100 { edited } else { "2026-01-01" })));
    let command = format!("ingest sitemap-{} --out out", site.url("/map.xml"));
    articles.set("/map.xml", sitemap("2026-01-01"));
    sandbox.ok(&command);
    articles.set("/map.xml", sitemap("2026-01-02")).set("/100", page("edited", &[]));
    site.forget();
    report("A sitemap of 212 pages, one edited", &site, &articles, bench.pgtrawl(&sandbox, &command).wall);
}

pub(crate) fn markdown(bench: &Bench) {
    table("python3.11-doc as Markdown", &["Converter", "CPU s"]);
    let sandbox = bench.sandbox();
    let site = REAL_SITES[0].pages().serve(0);
    sandbox.ok(&format!("ingest {} --out raw", site.url(REAL_SITES[0].start)));
    for (name, out) in [("`pgtrawl export`, with Postgres", "first"), ("The same, to another folder", "second")] {
        let cost = bench.pgtrawl(&sandbox, &format!("export --format markdown --out {out}"));
        println!("| {name} | {:.2} |", cost.own_cpu + cost.postgres_cpu);
    }
    let mut peer = Command::new(own_file(".work/venv/bin/python"));
    let cost = measure(peer.arg(own_file("peers/markdownify_folder.py")).arg(sandbox.path("raw")), &bench.postgres);
    cost.output.exits(0);
    println!("| markdownify | {:.2} |", cost.own_cpu);
}
