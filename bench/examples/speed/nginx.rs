//! A first night beside spider and the baseline, on nginx, which leaves nearly all of the CPU to the crawler.

use std::net::TcpStream;
use std::process::Command;

use pgtrawl_bench::{Cost, REAL_SITES, measure, median};
use pgtrawl_testkit::{Process, free_port, wait_until};

use crate::track::Track;
use crate::{Bench, baseline, own_file, table};

const RUNS: usize = 7;

/// The tools take turns, and each ratio is the median of those within a turn.
pub(crate) fn against_spider(bench: &Bench) {
    let sandbox = bench.sandbox();
    let port = free_port();
    let addresses = [1, 2, 3, 4].map(|host| format!("127.0.9.{host}:{port}"));
    let sites = || addresses.iter().zip(REAL_SITES);
    let servers: String =
        sites().map(|(address, site)| format!("server {{ listen {address}; root {}; }}", site.folder)).collect();
    let http =
        format!("include /etc/nginx/mime.types; access_log off; sendfile on; keepalive_requests 9999; {servers}");
    sandbox
        .write("nginx.conf", format!("daemon off; master_process off; pid nginx.pid; events {{}} http {{ {http} }}"));
    let _nginx = Process::spawn(
        Command::new("/usr/sbin/nginx").args(["-e", "/dev/null", "-c", "nginx.conf", "-p"]).arg(sandbox.path("")),
    );
    wait_until("nginx listened", || TcpStream::connect(&addresses[3]).is_ok());
    let seeds: Vec<String> = sites().map(|(address, site)| format!("http://{address}{}", site.start)).collect();

    let mut tools =
        vec![("`pgtrawl ingest`", bench.binary.clone(), ""), ("With `--out`", bench.binary.clone(), "--out out")];
    tools.extend(baseline().map(|binary| ("The baseline", binary, "")));
    let turn = |_| {
        let mut spider = Command::new(own_file(".work/spider/release/examples/crawl"));
        let spider = measure(spider.args(&seeds).env_clear().envs(&sandbox.env), &bench.postgres);
        let ours = tools.iter().map(|(_, binary, flags)| {
            Track::new(binary).lap(&format!("ingest {} --depth 99 {flags}", seeds.join(" "))).cost
        });
        [Cost { output: spider.output.exits(0), postgres_cpu: 0.0, ..spider }].into_iter().chain(ours).collect()
    };
    let turns: Vec<Vec<Cost>> = (0..RUNS).map(turn).collect();
    table("Four sites on nginx", &["Tool", "Wall s", "Over spider's", "CPU s", "Of which Postgres", "Peak MiB"]);
    for (at, name) in ["spider"].into_iter().chain(tools.iter().map(|(name, ..)| *name)).enumerate() {
        let middle = |figure: fn(&Cost) -> f64| median(turns.iter().map(|turn| figure(&turn[at])));
        println!(
            "| {name} | {:.2} | {:.2} | {:.2} | {:.2} | {:.0} |",
            middle(|cost| cost.wall),
            median(turns.iter().map(|turn| turn[at].wall / turn[0].wall)),
            middle(Cost::cpu),
            middle(|cost| cost.postgres_cpu),
            middle(|cost| cost.peak_mib),
        );
    }
}
