//! pgtrawl beside other crawlers, on real sites, all at four requests a host.

use std::collections::BTreeSet;
use std::process::Command;

use pgtrawl_bench::{Cost, REAL_SITES, RealSite, Traffic, measure, median};
use pgtrawl_testkit::{Sandbox, Site};

use crate::{Bench, chart, own_file, table};

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Ingest,
    IngestToFiles,
    Sequential,
    Wget,
    Scrapy,
    Spider,
}

impl Tool {
    fn name(self) -> &'static str {
        match self {
            Self::Ingest => "pgtrawl ingest",
            Self::IngestToFiles => "pgtrawl ingest --out",
            Self::Sequential => "pgtrawl sequential",
            Self::Wget => "wget",
            Self::Scrapy => "Scrapy",
            Self::Spider => "spider",
        }
    }

    fn command(self, sandbox: &Sandbox, seeds: &[String]) -> Command {
        let mut command = match self {
            Self::Ingest => sandbox.command("ingest --depth 99"),
            Self::IngestToFiles => sandbox.command("ingest --depth 99 --out out"),
            Self::Sequential => sandbox.command("sequential --depth 99 --out out"),
            Self::Wget => Command::new("wget"),
            Self::Scrapy => Command::new(own_file(".work/venv/bin/python")),
            Self::Spider => Command::new(own_file(".work/spider/release/examples/crawl")),
        };
        match self {
            Self::Wget => command.args(["--quiet", "--recursive", "--level=inf", "--follow-tags=a"]),
            Self::Scrapy => command.arg(own_file("peers/scrapy_crawl.py")),
            _ => &mut command,
        };
        command.args(seeds).current_dir(sandbox.path("")).env_clear().envs(&sandbox.env);
        command
    }
}

/// Some real sites, being served.
struct Course {
    sites: Vec<Site>,
    seeds: Vec<String>,
}

struct Laps(Vec<(Cost, Traffic)>);

impl Laps {
    fn median(&self, figure: impl Fn(&Cost, &Traffic) -> f64) -> f64 {
        median(self.0.iter().map(|(cost, traffic)| figure(cost, traffic)))
    }

    fn wall(&self) -> f64 {
        self.median(|cost, _| cost.wall)
    }
}

impl Course {
    fn new(real: &[RealSite], latency_ms: u64) -> Self {
        let sites: Vec<Site> = real.iter().map(|site| site.pages().serve(latency_ms)).collect();
        Self { seeds: sites.iter().zip(real).map(|(site, real)| site.url(real.start)).collect(), sites }
    }

    fn run(&self, bench: &Bench, tool: Tool, laps: usize) -> Laps {
        let lap = |_| {
            let sandbox = bench.sandbox();
            (measure(&mut tool.command(&sandbox, &self.seeds), &bench.postgres), Traffic::take(&self.sites))
        };
        Laps((0..laps).map(lap).collect())
    }
}

pub(crate) fn with_latency(bench: &Bench) {
    // The tools that take minutes vary by a hundredth, and run once.
    let tools =
        [(Tool::IngestToFiles, 3), (Tool::Spider, 3), (Tool::Scrapy, 1), (Tool::Wget, 1), (Tool::Sequential, 1)];
    let results = compare(bench, 50, &tools);
    let ours = &results[0];
    println!(
        "\nThe floor is {:.1} s. pgtrawl fetches in {:.3} of it, and the whole command takes {:.3}.",
        ours.median(|_, traffic| traffic.floor),
        ours.median(|_, traffic| traffic.span / traffic.floor),
        ours.median(|cost, traffic| cost.wall / traffic.floor),
    );
    let python = Course::new(&REAL_SITES[..1], 50);
    let alone = python.run(bench, Tool::IngestToFiles, 3);
    println!(
        "On python3.11-doc alone, it fetches in {:.3} of the floor, and the whole command takes {:.3}.",
        alone.median(|_, traffic| traffic.span / traffic.floor),
        alone.median(|cost, traffic| cost.wall / traffic.floor),
    );
}

pub(crate) fn without_latency(bench: &Bench) {
    let tools = [
        (Tool::Ingest, 5),
        (Tool::IngestToFiles, 5),
        (Tool::Spider, 5),
        (Tool::Scrapy, 1),
        (Tool::Wget, 3),
        (Tool::Sequential, 3),
    ];
    let walls: Vec<f64> = compare(bench, 0, &tools).iter().map(Laps::wall).collect();
    for ((tool, _), wall) in tools.iter().zip(&walls).take(2) {
        println!(
            "\n`{}` takes {:.2} of spider's time, and is {:.1} times as fast as Scrapy.",
            tool.name(),
            wall / walls[2],
            walls[3] / wall
        );
    }
}

/// Prints the table and draws the chart. The first tool's pages are what the others are held to.
fn compare(bench: &Bench, latency_ms: u64, tools: &[(Tool, usize)]) -> Vec<Laps> {
    let course = Course::new(&REAL_SITES, latency_ms);
    let title = format!("Four sites at {latency_ms} ms");
    table(
        &title,
        &[
            "Tool",
            "Runs",
            "Wall s",
            "CPU s",
            "Of which Postgres",
            "Peak MiB",
            "Requests",
            "Peak per host",
            "HTML pages",
        ],
    );
    let mut results: Vec<Laps> = Vec::new();
    for &(tool, laps) in tools {
        results.push(course.run(bench, tool, laps));
        let result = results.last().unwrap();
        let wanted = &results[0].0[0].1.pages;
        let differing: BTreeSet<&str> =
            result.0.iter().flat_map(|(_, got)| got.pages.symmetric_difference(wanted)).map(String::as_str).collect();
        differing.iter().for_each(|url| eprintln!("only one of pgtrawl and {} got {url}", tool.name()));
        let uses_postgres = f64::from(matches!(tool, Tool::Ingest | Tool::IngestToFiles));
        println!(
            "| {} | {laps} | {:.2} | {:.2} | {:.2} | {:.0} | {} | {} | {} |",
            tool.name(),
            result.wall(),
            result.median(|cost, _| cost.own_cpu + cost.postgres_cpu * uses_postgres),
            result.median(|cost, _| cost.postgres_cpu * uses_postgres),
            result.median(|cost, _| cost.peak_mib),
            result.median(|_, traffic| traffic.requests as f64),
            result.median(|_, traffic| traffic.peak as f64),
            if differing.is_empty() {
                format!("the same {}", wanted.len())
            } else {
                format!("{} differ", differing.len())
            },
        );
    }
    let bars: Vec<(&str, f64)> =
        tools.iter().zip(&results).map(|((tool, _), laps)| (tool.name(), laps.wall())).collect();
    chart::draw(&own_file(&format!("../docs/images/four-sites-{latency_ms}ms.svg")), &title, &bars);
    results
}

pub(crate) fn against_wget(bench: &Bench) {
    table("Against wget at 0 ms, both writing files", &["Sites", "HTML pages", "pgtrawl s", "wget s", "Ratio"]);
    let [python, postgres, slurm, _] = REAL_SITES;
    for real in [&[python][..], &[postgres], &[python, slurm]] {
        let course = Course::new(real, 0);
        let names = real.iter().map(|site| site.name).collect::<Vec<_>>().join(" with ");
        let [ours, theirs] = [Tool::IngestToFiles, Tool::Wget].map(|tool| course.run(bench, tool, 5));
        let pages = &ours.0[0].1.pages;
        assert_eq!(*pages, theirs.0[0].1.pages);
        println!(
            "| {names} | {} | {:.2} | {:.2} | {:.2} |",
            pages.len(),
            ours.wall(),
            theirs.wall(),
            ours.wall() / theirs.wall()
        );
    }
}
