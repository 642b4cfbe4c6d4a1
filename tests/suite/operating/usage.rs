//! Settings, lists, and what a newcomer gets wrong.

use pgtrawl_testkit::{Cluster, Sandbox, free_port, mesh, wait_until};

use crate::{BINARY, sandbox};

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let mut sandbox = Sandbox::bare(BINARY);
    let depth = |sandbox: &Sandbox, flags: &str| sandbox.ok(&format!("ingest https://a.org/ --dry-run {flags}")).stdout;
    sandbox.write("pgtrawl.toml", "depth = 2");
    assert!(depth(&sandbox, "").contains("depth 2"));
    sandbox.set("PGTRAWL_DEPTH", "3");
    assert!(depth(&sandbox, "").contains("depth 3") && depth(&sandbox, "--depth 4").contains("depth 4"));
}

#[test]
fn a_dry_run_shows_each_line_and_touches_nothing() {
    let sandbox = Sandbox::bare(BINARY);
    sandbox.write("a.list", "# ours\nexample.org/docs,3\nsitemap-https://example.org/\nnot a url\nexample.org/docs\n");
    let shown = sandbox.ok("ingest a.list --dry-run --out out").stdout;
    let wanted = [
        "a.list:2: https://example.org/docs (link crawl, depth 3",
        "a.list:3: sitemap-https://example.org/ (sitemap",
        "a.list:4: skipped 'not a url'",
        "a.list:5: https://example.org/docs (link crawl, depth 1",
        "2 distinct seeds from 4 lines",
    ];
    assert!(
        shown.lines().count() == 5 && shown.lines().zip(wanted).all(|(line, start)| line.starts_with(start)),
        "{shown}"
    );
    assert!(!sandbox.path(".pgtrawl").exists() && !sandbox.path("out").exists());
}

#[test]
fn a_bad_line_is_named_and_skipped_and_an_unreadable_list_stops_everything() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    sandbox.write("a.list", format!("{}\nhttps://me:hunter2@a.org/\n", site.url("/0")));
    sandbox.run("ingest a.list absent.list --out out").exits(2).tells("absent.list");
    assert!(site.hits().is_empty() && !sandbox.path("out").exists());
    let output = sandbox.ok("ingest a.list --out out").tells("a.list:2");
    assert!(sandbox.documents("out").len() == 1 && !output.stderr.contains("hunter2"));
}

#[test]
fn each_mistake_is_named_with_its_next_step() {
    let sandbox = Sandbox::bare(BINARY);
    let url = format!("http://127.0.0.1:{}/", free_port());
    let closed = free_port();
    sandbox.write("file", "");
    sandbox.write("typo.toml", "per-hots = 2");
    sandbox.write("value.toml", "timeout = 'soon'");
    let cases = [
        ("ingets x".to_owned(), 2, "ingest"),
        (format!("ingest {url} --dept 2"), 2, "--depth"),
        (format!("ingest {url} --depth 0"), 2, "from 1"),
        (format!("ingest {url} --timeout soon"), 2, "such as 30s"),
        (format!("ingest {url} --max-bytes lots"), 2, "such as 500kB"),
        (format!("ingest {url} --format pdf"), 2, "markdown"),
        (format!("ingest {url} --include [a"), 2, "a glob looks like"),
        (format!("ingest {url} --settings typo.toml"), 2, "did you mean per-host?"),
        (format!("ingest {url} --settings value.toml"), 2, "value.toml:1: timeout"),
        (format!("ingest {url} --settings absent.toml"), 2, "check --settings"),
        ("ingest example.org/docs".to_owned(), 2, "begins with https://"),
        ("ingest ftp://example.org/".to_owned(), 2, "not http or https"),
        ("ingest file".to_owned(), 2, "no usable source"),
        (format!("ingest {url} --out file/out"), 1, "another --out"),
        (format!("ingest {url} --state-dir file/state"), 1, "writable --state-dir"),
        (format!("ingest {url} --state-dir state --postgres-bin nowhere"), 1, "install postgresql"),
        (format!("ingest {url} --database-url postgres://me@127.0.0.1:{closed}/db"), 1, "start the server"),
        (format!("ingest {url} --database-url localhost"), 1, "postgres://"),
        ("finalize".to_owned(), 1, "run `pgtrawl ingest` first"),
        ("export".to_owned(), 2, "--out DIR"),
    ];
    for (arguments, code, cure) in cases {
        sandbox.run(&arguments).exits(code).tells(cure);
    }
    assert!(!sandbox.path(".pgtrawl").exists(), "a URL that fails is no reason to fall back");
}

#[test]
fn a_wrong_password_or_database_is_named_without_showing_the_password() {
    let sandbox = Sandbox::bare(BINARY);
    let cluster = Cluster::start();
    let database = cluster.database();
    std::fs::write(cluster.file("pg_hba.conf"), "host all postgres all trust\nhost all all all scram-sha-256").unwrap();
    database.sql("create role reader login password 'right'; select pg_reload_conf()");
    let run = |credentials, name: &str| {
        sandbox.run(&format!(
            "worker --until-idle --database-url postgres://{credentials}@127.0.0.1:{}/{name}",
            cluster.port
        ))
    };
    wait_until("passwords were asked for", || run("reader", &database.name).stderr.contains("password"));
    assert!(
        !run("reader:hunter2", &database.name).exits(1).tells("check the user and password").stderr.contains("hunter2")
    );
    run("reader:right", "absent").exits(1).tells("create that database");
    run("reader:right", &database.name).exits(1).tells("grant this user CREATE");
}

#[test]
fn a_database_whose_isolation_level_would_break_the_cap_is_refused() {
    let sandbox = sandbox();
    let name = &sandbox.database().name;
    sandbox.database().sql(&format!("alter database {name} set default_transaction_isolation = 'repeatable read'"));
    sandbox.run("worker --until-idle").exits(1).tells("read committed");
}

#[test]
fn completions_and_man_pages_know_the_commands_and_their_flags() {
    let sandbox = Sandbox::bare(BINARY);
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.ok(&format!("completions {shell}")).stdout;
        assert!(script.contains("finalize") && script.contains("per-host"), "{shell}");
    }
    assert!(sandbox.ok("man").stdout.contains("pgtrawl\\-ingest(1)"));
    assert!(sandbox.ok("man ingest").stdout.contains("per\\-host"));
    sandbox.run("man ingets").exits(2).tells("no command");
}

#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    for arguments in [&["--version"][..], &["ingest", "https://example.org/", "--dry-run"], &["completions", "bash"]] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = std::process::Command::new(BINARY).args(arguments).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"), "{arguments:?}");
    }
}
