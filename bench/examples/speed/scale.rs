//! Many workers, one slow page, and one page alone.

use pgtrawl_bench::{REAL_SITES, Traffic, median, synthetic_site};
use pgtrawl_testkit::{Sandbox, Site};

use crate::{Bench, table};

pub(crate) fn seeds_of(sites: &[Site]) -> String {
    sites.iter().map(|site| site.url("/0")).collect::<Vec<_>>().join(" ")
}

pub(crate) fn many_workers(bench: &Bench) {
    let columns = ["Hosts", "Workers", "Pages a second", "Against one worker", "Cores that Postgres used"];
    table("Hosts at 100 ms, 8 requests a worker", &columns);
    let mut alone = None;
    for (hosts, workers, pages) in [(8, 1, 200), (8, 4, 400), (16, 8, 400), (32, 16, 400)] {
        let sites: Vec<Site> = (0..hosts).map(|seed| synthetic_site(pages, seed, 100)).collect();
        let sandbox = bench.sandbox();
        sandbox.ok(&format!("enqueue {}", seeds_of(&sites)));
        let others = sandbox.workers(workers - 1, "--concurrency 8");
        let cost = bench.pgtrawl(&sandbox, "worker --until-idle --concurrency 8");
        let documents = sandbox.finish(others)["documents"].as_f64().unwrap();
        let traffic = Traffic::take(&sites);
        assert!(traffic.peak <= 4);
        let rate = documents / traffic.span;
        let cores = cost.postgres_cpu / cost.wall;
        println!("| {hosts} | {workers} | {rate:.0} | {:.2} | {cores:.2} |", rate / *alone.get_or_insert(rate));
    }
}

pub(crate) fn one_slow_page(bench: &Bench) {
    const SLOW_S: u64 = 30;
    table("postgresql-doc-15 at 50 ms, with one early page that takes 30 s", &["Wall s", "Floor s", "Over the longer"]);
    let sandbox = bench.sandbox();
    let pages = REAL_SITES[1].pages();
    let sites = [pages.set("/preface.html", pages.get("/preface.html").after(SLOW_S * 1000)).serve(50)];
    let wall = bench.pgtrawl(&sandbox, &format!("ingest {} --timeout 60s --out out", sites[0].url("/index.html"))).wall;
    let floor = Traffic::take(&sites).floor;
    println!("| {wall:.1} | {floor:.1} | {:.3} |", wall / floor.max(SLOW_S as f64));
}

pub(crate) fn one_page(bench: &Bench) {
    table("One page, with the private database", &["First ingest s", "Each later one s"]);
    let sandbox = Sandbox::bare(&bench.binary);
    let site = synthetic_site(1, 0, 0);
    let ingest = |_| bench.pgtrawl(&sandbox, &format!("ingest {} --out out", site.url("/0"))).wall;
    println!("| {:.2} | {:.2} |", ingest(0), median((0..9).map(ingest)));
}
