//! The feed: whatever a consumer misses, it ends up equal to a fresh export.

use std::collections::BTreeMap;
use std::process::Command;

use pgtrawl_testkit::{Process, Response, Sandbox, mesh, page};
use serde_json::Value;

use crate::{BINARY, sandbox};

fn batch(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    sandbox.ok(&format!("feed {flags}")).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Reads a batch, acknowledges it, and gives each row as "op target".
fn drain(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let rows = batch(sandbox, flags);
    sandbox.ok(&format!("feed {flags} --ack={}", rows.first().map_or("", |row| row["run_id"].as_str().unwrap())));
    let target = |row: &Value| row["url"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    rows.iter().map(|row| format!("{} {}", row["op"].as_str().unwrap(), target(row))).collect()
}

fn article(sections: &[&str]) -> Response {
    let section = |name: &&str| format!("<h2 id={name}>{name}</h2><p>{}</p>", format!("All about {name}. ").repeat(20));
    Response::html(format!("<title>Guide</title><main>{}</main>", sections.iter().map(section).collect::<String>()))
}

#[test]
fn consumers_that_skip_nights_and_crash_end_up_equal_to_an_export() {
    let sandbox = sandbox();
    let pages = mesh(11, 1);
    let mut random = fastrand::Rng::with_seed(7);
    let site = pages.serve(0);
    let mut consumers = [
        ("--consumer texts", "jsonl", "documents", "url", "markdown", BTreeMap::new()),
        ("--consumer chunks --chunks", "chunks", "chunks", "id", "text", BTreeMap::new()),
    ];
    for night in 1..=9 {
        for number in (1..=10).filter(|_| random.bool()).collect::<Vec<_>>() {
            let editions = [article(&["one"]), article(&["one", "two"]), article(&["two"]), Response::status(404)];
            pages.set(&format!("/{number}"), random.choice(editions).unwrap());
        }
        sandbox.ok(&format!("ingest {} --chunks --chunk-tokens 128 --keep-runs 1 --allow-removals", site.url("/0")));
        for (flags, format, file, key, text, index) in &mut consumers {
            let pair = |row: &Value| (row[*key].to_string(), row[*text].clone());
            let rows = batch(&sandbox, flags);
            let is_whole = night % 3 == 0;
            for row in &rows[..if is_whole { rows.len() } else { random.usize(..=rows.len()) }] {
                let (key, text) = pair(row);
                drop(if row["op"] == "delete" { index.remove(&key) } else { index.insert(key, text) });
            }
            if is_whole {
                drain(&sandbox, flags);
                sandbox.ok(&format!("export --format {format} --out out"));
                assert_eq!(
                    *index,
                    sandbox.rows(&format!("out/{file}.jsonl")).iter().map(pair).collect(),
                    "night {night}"
                );
                assert!(batch(&sandbox, flags).is_empty());
            }
        }
    }
}

#[test]
fn a_new_position_or_new_furniture_is_no_change_and_new_labels_are() {
    let sandbox = sandbox();
    let pages = mesh(2, 1);
    let site = pages.set("/1", article(&["one", "two"])).serve(0);
    let ingest = format!("ingest {} --chunks --chunk-tokens 128", site.url("/0"));
    let texts = "--consumer texts";
    let chunks = "--consumer chunks --chunks";
    let night = || {
        sandbox.ok(&ingest);
        (drain(&sandbox, texts), drain(&sandbox, chunks))
    };
    night();
    pages.set("/1", article(&["one", "new", "two"])).set("/0", page("page 0", &["/1", "/1#again"]));
    assert_eq!(night(), (vec!["upsert 1".to_owned()], vec!["upsert 1".to_owned()]));
    let links =
        "select string_agg(split_part(link, '#', 2), ' ' order by position) from pgtrawl.chunks where url like '%/1'";
    assert!(sandbox.database().sql(links).ends_with("new two"));

    sandbox.write(
        "pgtrawl.toml",
        format!("chunks = true\n[sources.'{}']\nlabels = {{ access = 'staff' }}", site.url("/0")),
    );
    let (texts, chunks) = night();
    let labelled = sandbox.database().count("select count(*) from pgtrawl.chunks where labels ->> 'access' = 'staff'");
    assert_eq!((texts.len(), chunks.len() as u64), (2, labelled));
}

#[test]
fn a_delete_is_kept_for_thirty_days_and_until_every_consumer_has_passed_it() {
    let sandbox = sandbox();
    let pages = mesh(4, 1);
    let site = pages.serve(0);
    let ingest = format!("ingest {} --text --keep-runs 1", site.url("/0"));
    let deletes_after_a_night = || {
        sandbox.ok(&ingest);
        sandbox.database().count("select count(*) from pgtrawl.pending('default', 'newcomer') where op = 'delete'")
    };
    sandbox.ok(&ingest);
    pages.set("/3", Response::status(404));
    assert_eq!([deletes_after_a_night(), deletes_after_a_night()], [1, 1]);
    batch(&sandbox, "--consumer crashed");
    sandbox.database().sql("update pgtrawl.publications set published_at = published_at - interval '31 days'");
    assert_eq!(deletes_after_a_night(), 1);

    let status = sandbox.ok("status --json").json();
    assert!(status["consumers"][0]["pending_documents"] == 4 && status["consumers"][0]["lag_s"].as_f64() > Some(2.6e6));
    assert!(sandbox.ok("status").stdout.contains("crashed"));
    sandbox.ok("feed --consumer crashed --forget");
    assert_eq!(deletes_after_a_night(), 0);
    sandbox.run("feed --consumer crashed --forget").exits(1).tells("no consumer");
}

#[test]
fn a_role_with_only_the_feeds_grants_moves_its_position_with_its_own_commit() {
    let sandbox = sandbox();
    let site = mesh(5, 1).serve(0);
    sandbox.ok(&format!("ingest {} --text", site.url("/0")));
    let database = sandbox.database();
    let pending = "pgtrawl.pending('default', 'index')";
    let role = format!("reader_{}", database.name);
    database.sql(&format!("create role {role}; grant usage on schema pgtrawl to {role}"));
    let may_read = format!("select has_function_privilege('{role}', 'pgtrawl.pending(text, text)', 'execute')");
    assert_eq!(database.sql(&may_read), "f");
    database.sql(&format!("grant execute on function pgtrawl.pending, pgtrawl.acknowledge to {role}"));
    for (ending, left) in [("rollback", 5), ("commit", 0), ("commit", 0)] {
        let run = format!("(select run_id from {pending} limit 1)");
        database
            .sql(&format!("set role {role}; begin; select pgtrawl.acknowledge('default', 'index', {run}); {ending}"));
        assert_eq!(database.count(&format!("select count(*) from {pending}")), left);
    }
    sandbox.run("feed --consumer index --ack 00000000-0000-4000-8000-000000000000").exits(1).tells("run_id");
    sandbox.run("feed --consumer index --chunks").exits(1).tells("ingest it with --chunks");
}

#[test]
fn a_publication_notifies_those_who_listen() {
    let sandbox = sandbox();
    let site = mesh(1, 1).serve(0);
    let ingest = format!("\\! {BINARY} ingest {} --json > summary.json", site.url("/0"));
    let mut psql = Command::new("psql");
    psql.args([&sandbox.database().url, "-c", "listen pgtrawl_published", "-c", &ingest, "-c", "select"]);
    let heard = Process::spawn(psql.current_dir(sandbox.path("")).envs(&sandbox.env)).finish().exits(0).stdout;
    assert!(heard.contains(sandbox.rows("summary.json")[0]["run_id"].as_str().unwrap()), "{heard}");
}

#[test]
fn a_new_name_is_pointed_out_beside_the_known_ones() {
    let sandbox = sandbox();
    let site = mesh(2, 1).serve(0);
    sandbox.ok(&format!("ingest {} --text", site.url("/0")));
    sandbox.ok("feed --consumer index").tells("'index' is a new consumer");
    assert!(sandbox.ok("feed --consumer index").stderr.is_empty());
    sandbox.ok("feed --consumer indx").tells("the corpus has index").tells("--forget");
}
