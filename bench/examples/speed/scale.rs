//! Many pages, many workers, one slow page, and one page alone.

use pgtrawl_bench::{REAL_SITES, Traffic, median, synthetic_site};
use pgtrawl_testkit::{Sandbox, Site};

use crate::{Bench, table};

pub(crate) fn seeds_of(sites: &[Site]) -> String {
    sites.iter().map(|site| site.url("/0")).collect::<Vec<_>>().join(" ")
}

pub(crate) fn many_pages(bench: &Bench) {
    table(
        "50 hosts, pages of 30 KB, 0 ms",
        &["Command", "Pages", "Wall s", "Pages a second", "CPU s", "Postgres CPU s", "Peak MiB"],
    );
    for pages in [10_000, 100_000] {
        let sites: Vec<Site> = (0..50).map(|seed| synthetic_site(pages / 50, seed, 0)).collect();
        let sandbox = bench.sandbox();
        let further = if pages == 100_000 { &["finalize", "export --out out"][..] } else { &[] };
        for command in [format!("ingest {}", seeds_of(&sites)).as_str()].iter().chain(further) {
            let cost = bench.pgtrawl(&sandbox, &format!("{command} --json"));
            assert_eq!(cost.output.json()["documents"], pages);
            let (name, rate) = (command.split(' ').next().unwrap(), pages as f64 / cost.wall);
            println!(
                "| {name} | {pages} | {:.1} | {rate:.0} | {:.1} | {:.1} | {:.0} |",
                cost.wall, cost.own_cpu, cost.postgres_cpu, cost.peak_mib
            );
        }
        if !further.is_empty() {
            println!(
                "\nThe database then holds {}.",
                sandbox.database().sql("select pg_size_pretty(pg_database_size(current_database()))")
            );
        }
    }
}

pub(crate) fn many_workers(bench: &Bench) {
    table("Hosts at 100 ms, 8 requests a worker", &["Hosts", "Workers", "Pages a second", "Against one worker"]);
    let mut alone = None;
    for (hosts, workers) in [(8, 1), (8, 4), (32, 16)] {
        let (sandbox, sites) = (bench.sandbox(), Vec::from_iter((0..hosts).map(|seed| synthetic_site(200, seed, 100))));
        sandbox.ok(&format!("enqueue {}", seeds_of(&sites)));
        let documents = sandbox.finish(sandbox.workers(workers, "--concurrency 8"))["documents"].as_f64().unwrap();
        let traffic = Traffic::take(&sites);
        assert!(traffic.peak <= 4);
        let rate = documents / traffic.span;
        println!("| {hosts} | {workers} | {rate:.0} | {:.2} |", rate / *alone.get_or_insert(rate));
    }
}

pub(crate) fn one_slow_page(bench: &Bench) {
    const SLOW_S: u64 = 30;
    table("postgresql-doc-15 at 50 ms, with one early page that takes 30 s", &["Wall s", "Floor s", "Over the longer"]);
    let (sandbox, pages) = (bench.sandbox(), REAL_SITES[1].pages());
    let sites = [pages.set("/preface.html", pages.get("/preface.html").after(SLOW_S * 1000)).serve(50)];
    let wall = bench.pgtrawl(&sandbox, &format!("ingest {} --timeout 60s --out out", sites[0].url("/index.html"))).wall;
    let floor = Traffic::take(&sites).floor;
    println!("| {wall:.1} | {floor:.1} | {:.3} |", wall / floor.max(SLOW_S as f64));
}

pub(crate) fn one_page(bench: &Bench) {
    table("One page, with the private database", &["First ingest s", "Each later one s"]);
    let (sandbox, site) = (Sandbox::bare(&bench.binary), synthetic_site(1, 0, 0));
    let ingest = |_| bench.pgtrawl(&sandbox, &format!("ingest {} --out out", site.url("/0"))).wall;
    println!("| {:.2} | {:.2} |", ingest(0), median((0..9).map(ingest)));
}
