//! The benchmarks behind `bench/run`: `speed PGTRAWL [CASE]...`. Durable commits, the cap and verification stay on.

#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should say so and stop")]

mod api;
mod bucket;
mod chart;
mod claim;
mod feed;
mod files;
mod github;
mod markdown;
mod nginx;
mod nights;
mod peers;
mod scale;
mod search;
mod track;
mod volume;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use pgtrawl_bench::{Cost, measure};
use pgtrawl_testkit::{Cluster, Sandbox};

type Case = (&'static str, fn(&Bench));

const CASES: [Case; 21] = [
    ("latency", peers::with_latency),
    ("peers", peers::without_latency),
    ("nginx", nginx::against_spider),
    ("wget", peers::against_wget),
    ("scale", volume::many_pages),
    ("snapshot", volume::under_a_snapshot),
    ("nights", nights::unchanged),
    ("million", nights::a_million_pages),
    ("upgrade", nights::upgrade),
    ("fleet", scale::many_workers),
    ("claim", claim::buffers),
    ("straggler", scale::one_slow_page),
    ("start", scale::one_page),
    ("files", files::two_nights),
    ("bucket", bucket::two_nights),
    ("markdown", markdown::beside_markdownify),
    ("feed", feed::few_changes),
    ("chunks", feed::chunking),
    ("search", search::all),
    ("api", api::scrapes),
    ("github", github::experiment),
];

/// The binary, and a Postgres with stock settings.
struct Bench {
    binary: PathBuf,
    postgres: Arc<Cluster>,
}

impl Bench {
    /// A scratch folder and a database that has the schema and nothing else.
    fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::on(&self.binary, self.postgres.database());
        sandbox.ok("worker --until-idle");
        self.settle(&sandbox);
        sandbox
    }

    /// What the last run left unwritten should not be the next one's cost.
    fn settle(&self, sandbox: &Sandbox) {
        sandbox.database().sql("checkpoint");
        Command::new("sync").status().unwrap();
    }

    /// Measures a pgtrawl command that must succeed.
    fn pgtrawl(&self, sandbox: &Sandbox, arguments: &str) -> Cost {
        let cost = measure(&mut sandbox.command(arguments), &self.postgres);
        Cost { output: cost.output.exits(0), ..cost }
    }
}

/// Another pgtrawl to compare with, such as the last release.
fn baseline() -> Option<PathBuf> {
    std::env::var_os("BASELINE").map(PathBuf::from)
}

/// A file of the benchmark's own.
fn own_file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn table(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let binary = std::fs::canonicalize(arguments.next().expect("the first argument is the pgtrawl binary")).unwrap();
    let chosen: Vec<String> = arguments.collect();
    let known = CASES.map(|(name, _)| name);
    assert!(chosen.iter().all(|name| known.contains(&name.as_str())), "the cases are {}", known.join(", "));
    for (_, case) in CASES.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name)) {
        case(&Bench { binary: binary.clone(), postgres: Cluster::start() });
    }
}
