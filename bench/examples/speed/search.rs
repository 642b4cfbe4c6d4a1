//! What the keyword index costs to build, to keep and to ask.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_bench::{REAL_SITES, median};
use pgtrawl_testkit::Site;

use crate::feed::{listed_site, sitemap_lines};
use crate::{Bench, own_file, table};

const CHUNKS: u64 = 200_000;

pub(crate) fn all(bench: &Bench) {
    first_night(bench);
    few_changes(bench);
    queries(bench);
}

/// The two take turns, so that a slow spell of the machine falls on both.
fn first_night(bench: &Bench) {
    table("python3.11-doc, CPU s with Postgres, median of 5", &["`--chunks`", "`--search`", "Added"]);
    let site = REAL_SITES[0].pages().serve(0);
    let cpu = |flag| bench.pgtrawl(&bench.sandbox(), &format!("ingest {} {flag}", site.url(REAL_SITES[0].start))).cpu();
    let turns: Vec<[f64; 2]> = (0..5).map(|_| ["--chunks", "--search"].map(cpu)).collect();
    let [chunks, search] = [0, 1].map(|at| median(turns.iter().map(|turn| turn[at])));
    let added = median(turns.iter().map(|[chunks, search]| search / chunks - 1.0));
    println!("| {chunks:.2} | {search:.2} | {:.0}% |", 100.0 * added);
}

fn few_changes(bench: &Bench) {
    const SIZE: usize = 100_000;
    table("A night with 100 changes", &["Documents", "Keeping the index, s"]);
    let is_edited = Arc::new(AtomicBool::new(false));
    let sandbox = bench.sandbox();
    let site = listed_site(SIZE, Arc::clone(&is_edited));
    let ingest = format!("ingest {} --search --per-host 16", sitemap_lines(&site, SIZE));
    bench.pgtrawl(&sandbox, &ingest);
    let database = sandbox.database();
    database.sql(&format!("alter database {} set track_functions = 'pl'", database.name));
    is_edited.store(true, Ordering::Relaxed);
    bench.pgtrawl(&sandbox, &ingest);
    bench.settle(&sandbox);
    let spent = "select round(total_time::numeric / 1000, 2)::text from pg_stat_user_functions
                 where funcname = 'update_search_index'";
    println!("| {SIZE} | {} |", database.sql(spent));
}

/// Copies of the four sites are added until there are enough chunks. Every second copy is public.
fn queries(bench: &Bench) {
    table("`pgtrawl.search`, for the questions on Git and Slurm", &["Chunks", "Label", "Median ms", "95%, ms"]);
    let sandbox = bench.sandbox();
    let pages = REAL_SITES.map(|site| site.pages());
    let mut servers = Vec::<Site>::new();
    let mut lines = String::new();
    let mut settings = String::new();
    let mut ingest_copies = |copies: u64| {
        for (site, pages) in (0..copies).flat_map(|_| REAL_SITES.iter().zip(&pages)) {
            let access = ["public", "staff"][servers.len() / REAL_SITES.len() % 2];
            let server = pages.serve(0);
            lines += &format!(" {}", server.url(site.start));
            settings += &format!("sources.\"{}\".labels.access = \"{access}\"\n", server.url(site.start));
            servers.push(server);
        }
        sandbox.write("pgtrawl.toml", &settings);
        bench.pgtrawl(&sandbox, &format!("ingest {lines} --search --keep-duplicates"));
        sandbox.database().count("select count(*)::text from pgtrawl.chunks")
    };
    let of_one_copy = ingest_copies(1);
    let chunks = ingest_copies(CHUNKS.div_ceil(of_one_copy) - 1);

    let questions = std::fs::read_to_string(own_file("retrieval/git-and-slurm.tsv")).unwrap();
    let questions: Vec<&str> = questions.lines().skip(1).filter_map(|line| line.split('\t').next()).collect();
    for (name, labels) in [("None", "{}"), ("Half of them", r#"{"access": "public"}"#)] {
        let timed = format!(
            "{} select * from pg_temp.time_queries($q${}$q$, '{labels}')",
            include_str!("search.sql"),
            questions.join("\n")
        );
        println!("| {chunks} | {name} | {} |", sandbox.database().sql(&timed).replace('|', " | "));
    }
}
