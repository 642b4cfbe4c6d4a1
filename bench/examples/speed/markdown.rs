//! What a conversion costs.

use std::process::Command;

use pgtrawl_bench::{REAL_SITES, measure};

use crate::{Bench, own_file, table};

pub(crate) fn beside_markdownify(bench: &Bench) {
    table("python3.11-doc as Markdown", &["Converter", "CPU s"]);
    let sandbox = bench.sandbox();
    let site = REAL_SITES[0].pages().serve(0);
    sandbox.ok(&format!("ingest {} --out raw", site.url(REAL_SITES[0].start)));
    for (name, out) in [("`pgtrawl export`, with Postgres", "first"), ("The same, to another folder", "second")] {
        let cost = bench.pgtrawl(&sandbox, &format!("export --format markdown --out {out}"));
        println!("| {name} | {:.2} |", cost.cpu());
    }
    let mut peer = Command::new(own_file(".work/venv/bin/python"));
    let cost = measure(peer.arg(own_file("peers/markdownify_folder.py")).arg(sandbox.path("raw")), &bench.postgres);
    cost.output.exits(0);
    println!("| markdownify | {:.2} |", cost.own_cpu);
}
