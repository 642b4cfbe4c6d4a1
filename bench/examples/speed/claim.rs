//! What one claim costs, counted in buffers, which do not depend on the machine.

use std::thread::sleep;
use std::time::Duration;

use pgtrawl_bench::synthetic_site;
use pgtrawl_testkit::{Sandbox, Signal, Site};

use crate::scale::seeds_of;
use crate::volume::hold_snapshot;
use crate::{Bench, table};

pub(crate) fn buffers(bench: &Bench) {
    table("One claim of four slots and their jobs", &["Queue", "Buffers", "Against the first"]);
    let mut first = None;
    let mut report = |name: &str, sandbox: &Sandbox| {
        sandbox.database().sql(include_str!("claim.sql"));
        let buffers = sandbox.database().count("call measure_claim(null)") as f64;
        println!("| {name} | {buffers} | {:.2} |", buffers / *first.get_or_insert(buffers));
    };
    for (name, jobs, hosts) in [
        ("1,000 jobs", 1000, 10),
        ("A million jobs", 1_000_000, 10),
        ("A million jobs on 10,000 hosts", 1_000_000, 10_000),
    ] {
        let sandbox = bench.sandbox();
        let site = synthetic_site(1, 0, 0);
        sandbox.ok(&format!("enqueue {}", site.url("/0")));
        sandbox.database().sql(&format!(
            "set search_path = pgtrawl;
             truncate jobs, queues;
             insert into queues (run, host, fetch_kind, lane, shard, is_loopback, ready_at)
             select 1, 'host' || n, 'anonymous', '', '', true, now() from generate_series(1, {hosts}) n;
             insert into jobs (queue, run, key, url, request, is_probe)
             select id, 1, gen_random_uuid(), 'http://' || host || '/' || n, '{{}}', false
             from queues, generate_series(1, {jobs} / {hosts}) n order by id, n"
        ));
        report(name, &sandbox);
    }

    let sandbox = bench.sandbox();
    let sites = Vec::<Site>::from_iter((0..10).map(|seed| synthetic_site(5000, seed, 0)));
    let _snapshot = hold_snapshot(&sandbox);
    sandbox.ok(&format!("enqueue {}", seeds_of(&sites)));
    let mut worker = sandbox.start("worker");
    while sites.iter().map(Site::requests).sum::<usize>() < 30_000 && worker.is_running() {
        sleep(Duration::from_millis(50));
    }
    worker.signal(Signal::TERM);
    worker.finish();
    report("30,000 pages fetched under a snapshot that is still open", &sandbox);
}
