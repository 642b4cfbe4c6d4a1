//! `pgtrawl sql`, and the page on the views.

use pgtrawl_testkit::{Output, Process, Response, Sandbox, Site, mesh, page, wait_until};
use serde_json::json;

use crate::sandbox;

const PAGE: &str = include_str!("../../../docs/sql.md");

fn sql(sandbox: &Sandbox, flags: &str, query: &str) -> Output {
    Process::spawn(sandbox.command(&format!("sql {flags}")).arg(query)).finish()
}

#[test]
fn each_of_the_ten_documented_queries_runs_and_finds_rows() {
    let pages = mesh(20, 1);
    let sandbox = sandbox();
    let site = pages.serve(0);
    pages.set("/17", page("twin", &[])).set("/18", page("twin", &[]));
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    pages.set("/15", Response::status(400)).set("/16", page("rewritten", &[]));
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    let busy = Site::new(|_| Response::status(429).header("retry-after", "600"));
    sandbox.ok(&format!("enqueue {} --corpus other", busy.url("/")));
    let _worker = sandbox.start("worker");
    wait_until("a host is paused", || sandbox.database().count("select count(*) from pgtrawl.events") > 0);

    let queries: Vec<&str> = PAGE.split("```sql\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert_eq!(queries.len(), 10);
    for query in queries {
        assert_ne!(sql(&sandbox, "--json", query).exits(0).json(), json!([]), "{query}");
    }
}

#[test]
fn the_page_lists_every_column_of_each_view() {
    let sandbox = sandbox();
    sandbox.ok("status");
    let views = "select table_name, string_agg('`' || column_name || '`', ', ' order by ordinal_position)
                 from information_schema.columns join information_schema.views using (table_schema, table_name)
                 where table_schema = 'pgtrawl' and table_name <> 'live_leases' group by 1";
    let views = sandbox.database().sql(views);
    assert!(views.lines().count() >= 8);
    for (view, columns) in views.lines().map(|line| line.split_once('|').unwrap()) {
        let row = PAGE.lines().find(|line| line.starts_with(&format!("| `{view}` |")));
        assert!(row.is_some_and(|row| row.ends_with(&format!("| {columns} |"))), "docs/sql.md lacks {view}: {columns}");
    }
}

#[test]
fn results_keep_their_types_in_json_and_cannot_steer_a_terminal() {
    let sandbox = sandbox();
    let query = r#"select 12 as n, true as yes, null as nothing, '{"a": 1}'::jsonb as j, E'a\x1b[2J' as text"#;
    let expected = json!([{"n": 12, "yes": true, "nothing": null, "j": {"a": 1}, "text": "a\x1b[2J"}]);
    assert_eq!(sql(&sandbox, "--json", query).exits(0).json(), expected);
    let table = " n  yes  nothing  j         text\n12  t             {\"a\": 1}  a\u{fffd}[2J\n";
    assert_eq!(sql(&sandbox, "", query).exits(0).stdout, table);
}

#[test]
fn a_query_that_writes_or_is_wrong_is_refused_with_advice() {
    let sandbox = sandbox();
    let site = mesh(1, 1).serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    sql(&sandbox, "", "delete from runs").exits(2).tells("only reads");
    sql(&sandbox, "", "commit; delete from pgtrawl.runs").exits(2).tells("one statement");
    sql(&sandbox, "", "select * from pages").exits(2).tells("the views are");
    sql(&sandbox, "", "").exits(2).tells("no columns");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.progress"), 1);
}
