//! Postgres as its administrators set it up.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::Command;

use pgtrawl_testkit::{
    Cluster, Database, FaultProxy, PgBouncer, Process, Response, Sandbox, free_port, mesh, wait_until,
};

use crate::{BINARY, sandbox};

/// As in Postgres's manual, so `signed` is X.509 v1 and every name is only in the CN.
const CERTIFICATES: &str = "
    key='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1'
    openssl req -new -x509 -nodes $key -subj /CN=127.0.0.1 -out own.crt -keyout own.key
    openssl req -new -x509 -nodes $key -subj /CN=authority -out root.crt -keyout root.key
    openssl req -new -nodes $key -subj /CN=localhost -out signed.csr -keyout signed.key
    openssl x509 -req -in signed.csr -CA root.crt -CAkey root.key -CAcreateserial -out signed.crt
    openssl req -new $key -subj /CN=holder -out holder.csr -keyout holder.key -passout pass:sesame
    openssl x509 -req -in holder.csr -CA root.crt -CAkey root.key -out holder.crt
    cat own.crt root.crt > bundle.crt";

fn status(sandbox: &Sandbox, url: &str) -> pgtrawl_testkit::Output {
    Process::spawn(sandbox.command("status").args(["--database-url", url])).finish()
}

/// Restarts the server with this certificate, and these lines ahead of its pg_hba.conf.
fn configure(sandbox: &Sandbox, database: &Database, certificate: &str, rules: &str) {
    let cluster = &database.cluster;
    let owner = cluster.file("PG_VERSION").metadata().unwrap().uid();
    let files = [(format!("{certificate}.crt"), "server.crt"), (format!("{certificate}.key"), "server.key")];
    for (from, to) in files.into_iter().chain([("root.crt".to_owned(), "root.crt")]) {
        fs::copy(sandbox.path(from), cluster.file(to)).unwrap();
        fs::set_permissions(cluster.file(to), PermissionsExt::from_mode(0o600)).unwrap();
        chown(cluster.file(to), Some(owner), None).unwrap();
    }
    fs::write(cluster.file("pg_hba.conf"), format!("{rules}\nhost all postgres all trust\n")).unwrap();
    database.sql("alter system set ssl = on");
    database.sql("alter system set ssl_ca_file = 'root.crt'");
    cluster.crash();
    cluster.restart();
}

#[test]
fn the_tls_and_login_parameters_mean_what_they_mean_to_libpq() {
    let sandbox = Sandbox::bare(BINARY);
    let database = Cluster::start().database();
    Process::spawn(Command::new("sh").args(["-ec", CERTIFICATES]).current_dir(sandbox.path(""))).finish().exits(0);
    database.sql("create role scram login superuser password 'a+b'; create role holder login superuser");
    database.sql("create role plain login superuser");
    let judge = |cases: &[(&str, &str, Option<&str>)]| {
        for (who, query, refusal) in cases {
            let output =
                status(&sandbox, &format!("postgres://{who}:{}/{}?{query}", database.cluster.port, database.name));
            let is_right =
                refusal.map_or(output.code == Some(0), |it| output.code == Some(1) && output.stderr.contains(it));
            assert!(is_right, "{who} {query}: {}", output.stderr);
        }
    };
    judge(&[
        ("postgres@localhost", "ssl=true", Some("has no TLS")),
        ("postgres@localhost", "sslrootcert=system", Some("has no TLS")),
        ("postgres@localhost", "sslrootcert=system&sslmode=require", Some("verify-full")),
        ("postgres@localhost", "sslmod=require", Some("sslmod ")),
        ("postgres@localhost", "gssencmode=require", Some("gssencmode")),
        ("postgres@localhost", "channel_binding=require", Some("channel binding")),
        ("postgres@localhost", "require_auth=scram-sha-256", Some("\"none\"")),
        ("postgres@localhost", "require_auth=!password,!md5", None),
    ]);

    let rules = "hostssl all scram all scram-sha-256\nhostssl all holder all cert\nhostnossl all plain all trust";
    configure(&sandbox, &database, "signed", rules);
    judge(&[
        ("postgres@localhost", "sslmode=verify-full&sslrootcert=root.crt", None),
        ("postgres@localhost", "ssl-mode=verify-full&ssl-ca=bundle.crt", None),
        ("postgres@localhost", "sslmode=require&sslrootcert=own.crt", Some("certificate is refused")),
        ("postgres@localhost", "sslrootcert=system", Some("certificate is refused")),
        ("postgres@127.0.0.1", "sslmode=verify-ca&sslrootcert=root.crt", None),
        ("postgres@127.0.0.1", "sslmode=verify-full&sslrootcert=root.crt", Some("not for 127.0.0.1")),
        ("postgres@other.test", "hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=root.crt", Some("mismatch")),
        ("scram@localhost", "password=a+b&channel_binding=require&require_auth=scram-sha-256", None),
        ("scram@localhost", "password=a+b&sslmode=allow", None),
        ("scram@localhost", "password=a+b&sslmode=disable", Some("pg_hba.conf")),
        ("scram@localhost", "", Some("asks for a password")),
        ("plain@localhost", "sslmode=prefer", None),
        ("holder@localhost", "sslcert=holder.crt&sslkey=holder.key&sslpassword=sesame", None),
        ("holder@localhost", "sslmode=require&sslcert=holder.crt&sslkey=holder.key", Some("holder.key")),
    ]);

    // archi's database is reached by the same rules.
    let archi = |roots: &str| {
        let url = format!("postgres://scram:a+b@localhost:{}/postgres", database.cluster.port);
        let query = format!("channel_binding=require&sslmode=verify-full&sslrootcert={roots}");
        sandbox.run(&format!(
            "export --format archi --out data --archi-database-url {url}?{query} --database-url {}",
            database.url
        ))
    };
    archi("bundle.crt").exits(1).tells("no table named documents");
    archi("own.crt").exits(1).tells("certificate is refused");

    configure(&sandbox, &database, "own", "");
    judge(&[("postgres@127.0.0.1", "sslmode=verify-full&sslrootcert=own.crt", None)]);
}

#[test]
fn of_several_hosts_the_first_that_answers_and_is_of_the_right_kind_is_taken() {
    let sandbox = Sandbox::bare(BINARY);
    let primary = Cluster::start().database();
    let reader = Cluster::start().database();
    reader.sql(&format!("alter database {} set default_transaction_read_only = on", reader.name));
    let hosts = [free_port(), reader.cluster.port, primary.cluster.port].map(|port| format!("127.0.0.1:{port}"));
    let url = |query: &str| format!("postgres://postgres@{}/{}?{query}", hosts.join(","), primary.name);
    status(&sandbox, &url("")).exits(1).tells("default_transaction_read_only");
    status(&sandbox, &url("target_session_attrs=standby")).exits(1).tells("target_session_attrs");
    status(&sandbox, &url("target_session_attrs=read-write&pool=5")).exits(0).tells("pool is unknown");
    assert_eq!(primary.sql("select to_regclass('pgtrawl.runs') is not null"), "t");
}

#[test]
fn the_url_outranks_its_service_and_that_the_variables_and_the_password_may_come_from_a_file() {
    let mut sandbox = Sandbox::bare(BINARY);
    let database = Cluster::start().database();
    database.sql("create role app login superuser password 'p:w'");
    fs::write(database.cluster.file("pg_hba.conf"), "host all app all scram-sha-256\n").unwrap();
    database.cluster.crash();
    database.cluster.restart();
    let port = database.cluster.port;
    let name = &database.name;
    sandbox.write(
        "services",
        format!(
            "[other]\r\nport=1\r\n[crawl]\r\n# ours\r\nhost=127.0.0.1\r\nport={port}\r\nuser=app\r\ndbname=absent\r\n"
        ),
    );
    sandbox.write("passwords", format!("127.0.0.1:{port}:*:app:p\\:w\n"));
    for (variable, value) in [("PGSERVICEFILE", "services"), ("PGPASSFILE", "passwords"), ("PGUSER", "nobody")] {
        sandbox.set(variable, value);
    }
    status(&sandbox, &format!("postgres:///{name}?service=crawl")).exits(0);
    status(&sandbox, "service=crawl").exits(1).tells("absent");
    status(&sandbox, "service=typo").exits(1).tells("typo is not defined in services");
}

#[test]
fn a_run_finishes_within_a_roles_limit_of_one_connection() {
    let database = Database::shared();
    let site = mesh(30, 1).serve(0);
    let name = &database.name;
    database
        .sql(&format!("create role only_{name} login connection limit 1; alter database {name} owner to only_{name}"));
    let url = database.url.replace("postgres@", &format!("only_{name}@"));
    let output = Sandbox::bare(BINARY).ok(&format!("ingest {} --json --database-url {url}", site.url("/0")));
    assert_eq!(output.tells("too many connections").json()["documents"], 30);
}

#[test]
fn a_statement_that_always_times_out_ends_the_worker_and_its_page_is_fetched_once() {
    let sandbox = sandbox();
    let site = mesh(1, 1).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    let database = sandbox.database();
    database.sql(&format!(
        "create function slow() returns trigger language plpgsql as $$ begin perform pg_sleep(60); return new; end $$;
         create trigger slow before insert on pgtrawl.answers for each row when (new.url like '%/0') execute function slow();
         alter database {} set statement_timeout = '300ms'",
        database.name
    ));
    sandbox.run("worker --until-idle").exits(1).tells("raise statement_timeout");
    assert_eq!(site.page_targets(), ["/0"]);
}

#[test]
fn finalize_gives_up_a_silent_connection_and_waits_out_a_slow_statement() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.ok("worker --until-idle");
    let database = sandbox.database();
    let proxy = FaultProxy::to(sandbox.database());
    let waiting = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    database.sql(
        "create table gate (is_open boolean);
         create function wait() returns trigger language plpgsql as
         $$ begin while not exists (select from public.gate) loop perform pg_sleep(0.1); end loop; return new; end $$;
         create trigger wait before update on pgtrawl.runs for each row execute function wait()",
    );
    let slow = sandbox.start("finalize");
    wait_until("the first waited to publish", || database.count(waiting) == 1);
    let silent = sandbox.start(&format!("finalize --database-url {}", proxy.url));
    let blocked =
        "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    wait_until("the second waited for the first", || database.count(blocked) == 1);
    proxy.set_cut(true);
    silent.finish().exits(1).tells("fallen silent");
    database.sql("insert into gate values (true)");
    slow.finish().exits(0);
}

#[test]
fn each_of_pgbouncers_refusals_gets_its_own_advice_and_a_run_finishes_within_its_limit() {
    let database = Database::shared();
    let site = mesh(30, 1).serve(0);
    let pooler = PgBouncer::with(&database, "auth_type = scram-sha-256\nmax_client_conn = 2");
    let sandbox = Sandbox::bare(BINARY);
    let url = pooler.url.replace("postgres@", "postgres:right@");
    status(&sandbox, &url.replace("right", "wrong")).exits(1).tells("check the user and password");
    status(&sandbox, &format!("{url}_absent")).exits(1).tells("create that database");
    status(&sandbox, &format!("{url}?options=-cwork_mem%3D8MB")).exits(1).tells("check the options");
    let output = sandbox.ok(&format!("ingest {} --json --database-url {url}", site.url("/0")));
    assert_eq!(output.tells("max_client_conn").json()["documents"], 30);
}

#[test]
fn a_replica_serves_every_export_and_the_commands_that_read() {
    let sandbox = Sandbox::on(BINARY, Cluster::start().database());
    let pages = mesh(5, 1);
    let site = pages.serve(0);
    let first = sandbox.ok(&format!("ingest {} --json", site.url("/0"))).json();
    for (target, addition) in [("/1", "<p>The pump is new.</main>"), ("/2", "<!-- built again --></main>")] {
        let page = String::from_utf8_lossy(&pages.get(target).body).replace("</main>", addition);
        pages.set(target, Response::html(page));
    }
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    sandbox.ok(&format!("ingest {} --corpus indexed --search", site.url("/0")));
    let cluster = &sandbox.database().cluster;
    fs::write(cluster.file("standby.signal"), "").unwrap();
    cluster.crash();
    cluster.restart();
    assert_eq!(sandbox.database().sql("select pg_is_in_recovery()"), "t");
    for format in ["raw", "markdown", "jsonl", "chunks", "warc", "archi"] {
        assert_eq!(sandbox.ok(&format!("export --format {format} --out {format} --json")).json()["documents"], 5);
    }
    assert_eq!(sandbox.ok(&format!("show {} --json", site.url("/1"))).json()["url"], site.url("/1"));
    assert_eq!(sandbox.ok("ls --json").stdout.lines().count(), 5);
    assert!(sandbox.ok("search page --corpus indexed").stdout.contains(&site.origin));
    sandbox.ok(&format!("export --out since --since {}", first["run_id"].as_str().unwrap()));
    let change = |row: &serde_json::Value| (row["url"].as_str().unwrap().to_owned(), row["text_changed"] == true);
    let changes: Vec<_> = sandbox.rows("since/changes.jsonl").iter().map(change).collect();
    assert_eq!(changes, [(site.url("/1"), true), (site.url("/2"), false)]);
}

#[test]
fn a_database_that_publishes_all_its_tables_is_migrated_and_takes_runs() {
    let sandbox = sandbox();
    let site = mesh(5, 1).serve(0);
    sandbox.database().sql("create publication everything for all tables");
    for _ in 0..2 {
        assert_eq!(
            sandbox.ok(&format!("ingest {} --search --keep-runs 1 --json", site.url("/0"))).json()["documents"],
            5
        );
    }
}
