//! A bucket of 50,000 objects in MinIO, on its first night and on an unchanged one.

use pgtrawl_testkit::Minio;

use crate::{Bench, table};

const OBJECTS: usize = 50_000;

pub(crate) fn two_nights(bench: &Bench) {
    let minio = Minio::start();
    minio.send(
        "PUT",
        (0..OBJECTS).map(|n| (format!("guide/part{}/note{n}.md", n / 100), format!("Note {n}. ").repeat(80))),
    );
    let mut sandbox = bench.sandbox();
    sandbox.set("AWS_ENDPOINT_URL", &minio.origin);
    sandbox.set("AWS_ACCESS_KEY_ID", Minio::KEY_ID);
    sandbox.set("AWS_SECRET_ACCESS_KEY", Minio::SECRET);
    table(&format!("{OBJECTS} objects"), &["Night", "Requests", "Wall s", "Own CPU s", "Postgres CPU s", "Peak MiB"]);
    for night in ["first", "unchanged"] {
        let cost = bench.pgtrawl(&sandbox, "ingest s3://docs/guide --out out --json --strict");
        let summary = cost.output.json();
        assert_eq!(summary["documents"], OBJECTS);
        let [wall, own, postgres, peak] = [cost.wall, cost.own_cpu, cost.postgres_cpu, cost.peak_mib];
        println!("| {night} | {} | {wall:.2} | {own:.2} | {postgres:.2} | {peak:.0} |", summary["requests"]);
    }
}
