//! What an unchanged night costs beside the first, and what an upgrade costs.

use std::sync::Arc;

use pgtrawl_bench::{article, synthetic_site};
use pgtrawl_testkit::{Response, Site, urlset};

use crate::feed::{listed_site, sitemap_lines};
use crate::track::{Lap, Track};
use crate::{Bench, baseline, table};

const PAGES: usize = 20_000;
const MILLION: usize = 1_000_000;

fn heading(title: &str) {
    let columns = ["Source", "First night, CPU s", "Unchanged, CPU", "Wall time", "Write-ahead log", "Peak MiB"];
    table(&format!("{title}; the unchanged night's shares of the first"), &columns);
}

fn two_nights(track: &Track, name: &str, sources: &str, pages: usize) {
    let [first, second] = [(); 2].map(|()| track.lap(&format!("ingest {sources} --per-host 16")));
    assert_eq!(second.cost.output.json()["documents"], pages);
    let share = |figure: fn(&Lap) -> f64| figure(&second) / figure(&first);
    println!(
        "| {name} | {:.1} | {:.3} | {:.3} | {:.4} | {:.0} |",
        first.cost.cpu(),
        share(|lap| lap.cost.cpu()),
        share(|lap| lap.cost.wall),
        share(|lap| lap.wal_mb),
        second.cost.peak_mib,
    );
}

pub(crate) fn unchanged(bench: &Bench) {
    heading(&format!("{PAGES} pages of 30 KB with --chunks"));
    let crawled = synthetic_site(PAGES, 0, 0);
    two_nights(&Track::new(&bench.binary), "A crawl", &format!("{} --chunks --depth 9", crawled.url("/0")), PAGES);

    let track = Track::new(&bench.binary);
    (0..PAGES)
        .for_each(|page| track.sandbox.write(&format!("share/{}/{page}.html", page % 100), article(page, PAGES, 0)));
    // A file that was saved within the last seconds may change again unseen, so it is read on the next night too.
    std::thread::sleep(std::time::Duration::from_secs(3));
    two_nights(&track, "A folder", "dir-share --chunks", PAGES);

    let track = Track::new(&bench.binary);
    let listed = Site::new(|hit| match hit.target[1..].parse() {
        Ok(page) => Response::html(article(page, PAGES, 0)),
        Err(_) if hit.target != "/map.xml" => Response::status(404),
        Err(_) => urlset((0..PAGES).map(|page| (format!("http://{}/{page}", hit.headers["host"]), "2020-01-01"))),
    });
    let sitemap = format!("sitemap-{} --chunks", listed.url("/map.xml"));
    two_nights(&track, "A sitemap", &sitemap, PAGES);
    let refresh = track.lap(&format!("refresh {}", listed.url("/7")));
    let before = track.database_mb();
    (0..5).for_each(|_| _ = track.lap(&format!("ingest {sitemap}")));
    println!("\nRefreshing one page writes {:.2} MB of log.", refresh.wal_mb);
    println!("Five more kept runs make the database {:.3} times as large.", track.database_mb() / before);
}

pub(crate) fn a_million_pages(bench: &Bench) {
    heading("A million pages of one line");
    let site = listed_site(MILLION, Arc::default());
    two_nights(&Track::new(&bench.binary), "100 sitemaps", &sitemap_lines(&site, MILLION), MILLION);
}

/// The baseline makes one run, and the binary under test migrates it.
pub(crate) fn upgrade(bench: &Bench) {
    let Some(older) = baseline() else {
        return println!("\nThe case `upgrade` is skipped, since BASELINE is not set.");
    };
    table("Upgrading a million pages", &["Wall s", "Write-ahead log, MB", "Database before, MB", "After"]);
    let site = listed_site(MILLION, Arc::default());
    let mut track = Track::new(older);
    track.lap(&format!("ingest {} --per-host 16", sitemap_lines(&site, MILLION)));
    let before = track.database_mb();
    track.sandbox.binary.clone_from(&bench.binary);
    let Lap { cost, wal_mb } = track.lap("status");
    assert_eq!(track.sandbox.database().count("select count(*) from pgtrawl.documents"), MILLION as u64);
    println!("| {:.0} | {wal_mb:.0} | {before:.0} | {:.0} |", cost.wall, track.database_mb());
}
