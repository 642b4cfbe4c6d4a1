//! Many pages on 50 hosts at 0 ms: a first night, an unchanged one, and one under an old snapshot.

use std::path::PathBuf;
use std::process::Command;

use pgtrawl_bench::{Cost, median, synthetic_site};
use pgtrawl_testkit::{Cluster, Process, Sandbox, Site};

use crate::scale::seeds_of;
use crate::{Bench, table};

const RUNS: usize = 3;

/// Keeps Postgres from removing any dead row, until it is dropped.
pub(crate) fn hold_snapshot(sandbox: &Sandbox) -> Process {
    let statements = "begin isolation level repeatable read; select count(*) from pgtrawl.jobs; select pg_sleep(600)";
    Process::spawn(Command::new("psql").args([&sandbox.database().url, "--command", statements]))
}

struct Lap {
    cost: Cost,
    wal_mb: f64,
}

fn sites(pages: usize) -> Vec<Site> {
    (0..50).map(|seed| synthetic_site(pages / 50, seed, 0)).collect()
}

/// A server of its own, so that no autovacuum of an earlier lap's database runs beside this one.
struct Track {
    sandbox: Sandbox,
    bench: Bench,
}

impl Track {
    fn new(binary: impl Into<PathBuf>) -> Self {
        let bench = Bench { binary: binary.into(), postgres: Cluster::start() };
        Self { sandbox: bench.sandbox(), bench }
    }

    fn lap(&self, command: &str) -> Lap {
        self.bench.settle(&self.sandbox);
        let written = || self.sandbox.database().count("select pg_current_wal_lsn() - '0/0'") as f64 / 1e6;
        let before = written();
        let cost = self.bench.pgtrawl(&self.sandbox, &format!("{command} --json"));
        Lap { cost, wal_mb: written() - before }
    }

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

/// The cases take turns, so that a slow spell of the machine falls on all.
pub(crate) fn many_pages(bench: &Bench) {
    heading();
    let few = sites(10_000);
    let many = sites(100_000);
    let baseline = std::env::var_os("BASELINE");
    let [mut small, mut first, mut second, mut held, mut other] = std::array::from_fn(|_| Vec::new());
    for _ in 0..RUNS {
        small.push(Track::new(&bench.binary).ingest(&few));
        let track = Track::new(&bench.binary);
        first.push(track.ingest(&many));
        second.push(track.ingest(&many));
        drop(track);
        other.extend(baseline.iter().map(|binary| Track::new(binary).ingest(&many)));
        let track = Track::new(&bench.binary);
        let _snapshot = hold_snapshot(&track.sandbox);
        held.push(track.ingest(&many));
    }
    report("`ingest`", 10_000, &small);
    report("`ingest`", 100_000, &first);
    if baseline.is_some() {
        report("`ingest` by the baseline", 100_000, &other);
    }
    report("`ingest` under an open snapshot", 100_000, &held);
    report("`ingest` again, with nothing changed", 100_000, &second);

    let track = Track::new(&bench.binary);
    track.ingest(&many);
    report("`finalize`", 100_000, &[track.lap("finalize")]);
    report("`export`", 100_000, &[track.lap("export --out out")]);
    track.tell_size();
}

/// It needs 20 GB of disk.
pub(crate) fn a_million_pages(bench: &Bench) {
    heading();
    let track = Track::new(&bench.binary);
    report("`ingest`", 1_000_000, &[track.ingest(&sites(1_000_000))]);
    track.tell_size();
}
