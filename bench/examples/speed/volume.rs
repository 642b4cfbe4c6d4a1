//! Many pages on 50 hosts at 0 ms: a first night, what follows it, and a night under an old snapshot.

use std::process::Command;

use pgtrawl_bench::{median, synthetic_site};
use pgtrawl_testkit::{Pages, Process, Sandbox, Site, page};

use crate::scale::seeds_of;
use crate::track::{Lap, Track};
use crate::{Bench, baseline, table};

const RUNS: usize = 3;

/// Keeps Postgres from removing any dead row, until it is dropped.
pub(crate) fn hold_snapshot(sandbox: &Sandbox) -> Process {
    let statements = "begin isolation level repeatable read; select count(*) from pgtrawl.jobs; select pg_sleep(600)";
    Process::spawn(Command::new("psql").args([&sandbox.database().url, "--command", statements]))
}

fn sites(pages: usize) -> Vec<Site> {
    (0..50).map(|seed| synthetic_site(pages / 50, seed, 0)).collect()
}

impl Track {
    fn ingest(&self, sites: &[Site]) -> Lap {
        let lap = self.lap(&format!("ingest {} --depth 9", seeds_of(sites)));
        sites.iter().for_each(Site::forget);
        lap
    }

    fn tell_size(&self) {
        let size = |bytes: &str| self.sandbox.database().sql(&format!("select pg_size_pretty({bytes})"));
        println!(
            "\nThe database then holds {}, of which the bodies are {}.",
            size("pg_database_size(current_database())"),
            size("pg_total_relation_size('pgtrawl.bodies')"),
        );
    }
}

fn heading() {
    let columns =
        ["Command", "Pages", "Runs", "Wall s", "Pages a second", "Own CPU s", "Postgres CPU s", "Peak MiB", "WAL MB"];
    table("50 hosts, pages of 30 KB, 0 ms", &columns);
}

fn report(name: &str, pages: usize, laps: &[Lap]) {
    assert!(laps.iter().all(|lap| lap.cost.output.json()["documents"] == pages));
    let middle = |figure: fn(&Lap) -> f64| median(laps.iter().map(figure));
    let walls = || laps.iter().map(|lap| lap.cost.wall);
    let least = walls().fold(f64::MAX, f64::min);
    let wall = median(walls());
    let most = walls().fold(0.0, f64::max);
    let spread = if laps.len() > 1 { format!(" ({least:.1} to {most:.1})") } else { String::new() };
    println!(
        "| {name} | {pages} | {} | {wall:.1}{spread} | {:.0} | {:.1} | {:.1} | {:.0} | {:.0} |",
        laps.len(),
        pages as f64 / wall,
        middle(|lap| lap.cost.own_cpu),
        middle(|lap| lap.cost.postgres_cpu),
        middle(|lap| lap.cost.peak_mib),
        middle(|lap| lap.wal_mb),
    );
}

/// pgtrawl and the baseline take turns, so that a slow spell of the machine falls on both.
pub(crate) fn many_pages(bench: &Bench) {
    heading();
    let many = sites(100_000);
    let [mut first, mut other] = std::array::from_fn(|_| Vec::new());
    let mut last = None;
    for _ in 0..RUNS {
        drop(last.take());
        other.extend(baseline().map(|binary| Track::new(binary).ingest(&many)));
        first.push(last.insert(Track::new(&bench.binary)).ingest(&many));
    }
    report("`ingest`", 100_000, &first);
    if !other.is_empty() {
        report("`ingest` by the baseline", 100_000, &other);
    }
    let track = last.unwrap();
    report("`finalize`", 100_000, &[track.lap("finalize")]);
    report("`export`", 100_000, &[track.lap("export --out out")]);
    report("`ingest` again, with nothing changed", 100_000, &[track.ingest(&many)]);
    track.tell_size();
    let broken = Pages::from([("/", page("home", &["/gone"]))]).serve(0);
    track.lap(&format!("ingest {} {} --depth 9", seeds_of(&many), broken.url("/")));
    table("Questions about that run", &["Command", "Wall s", "Own CPU s", "Postgres CPU s"]);
    let [document, unknown] = ["/1999", "/unlinked"].map(|path| format!("why {}", many[49].url(path)));
    for (name, command) in
        [("`why` a document", &*document), ("`why` an unknown URL", &unknown), ("`broken-links`", "broken-links")]
    {
        let cost = track.lap(command).cost;
        println!("| {name} | {:.2} | {:.2} | {:.2} |", cost.wall, cost.own_cpu, cost.postgres_cpu);
    }
}

pub(crate) fn under_a_snapshot(bench: &Bench) {
    heading();
    let track = Track::new(&bench.binary);
    let _snapshot = hold_snapshot(&track.sandbox);
    report("`ingest` under an open snapshot", 100_000, &[track.ingest(&sites(100_000))]);
}
