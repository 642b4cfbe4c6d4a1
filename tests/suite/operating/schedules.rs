//! Corpora that plain workers open, verify and publish by themselves.

use pgtrawl_testkit::{Response, Sandbox, Signal, Site, mesh, page, wait_until};

use crate::operating::dashboard::Server;
use crate::sandbox;

/// Of all kept runs, oldest first.
fn states(sandbox: &Sandbox) -> String {
    sandbox.database().sql("select coalesce(string_agg(state, ' ' order by no), '') from pgtrawl.runs")
}

/// Waits until the workers have nothing left to do about runs in these states.
pub(crate) fn settles_at(sandbox: &Sandbox, wanted: &str) {
    let busy = "select count(*) from pgtrawl.tasks t left join pgtrawl.runs on no = run
                where kind = 'tick' and (due_at <= now() or attempts > 0)
                   or kind = 'finalize' and (payload #>> '{announced, state}' is distinct from state
                                             or state not in ('stopped', 'held'))";
    wait_until(&format!("the runs are {wanted}"), || states(sandbox) == wanted && sandbox.database().count(busy) == 0);
}

fn view(sandbox: &Sandbox, columns: &str) -> String {
    sandbox.database().sql(&format!("select {columns} from pgtrawl.schedules"))
}

#[test]
fn workers_alone_publish_the_sources_as_they_were_when_scheduled() {
    let sandbox = sandbox();
    let pages = mesh(6, 1);
    let site = pages.serve(0);
    sandbox.write("sources.list", format!("{},9", site.url("/0")));
    sandbox.ok("schedule sources.list --every 1d --chunks").tells("no worker is live");
    sandbox.write("sources.list", "");
    let _workers = [sandbox.start("worker"), sandbox.start("worker")];
    settles_at(&sandbox, "published");
    assert_eq!(sandbox.database().count("select count(distinct url) from pgtrawl.chunks"), 6);
    assert_eq!(view(&sandbox, "corpus, schedule, last_run_state, problem is null"), "default|every 1 d|published|t");

    let next = view(&sandbox, "next_run_at");
    pages.set("/3", page("news", &[]));
    sandbox.ok("trigger");
    settles_at(&sandbox, "published published");
    assert_eq!(sandbox.database().sql("select url from pgtrawl.changes"), site.url("/3"));
    assert_eq!(view(&sandbox, "next_run_at"), next, "a trigger moves no tick");
    sandbox.ok(&format!("schedule {} --every 24h", site.url("/0")));
    assert_eq!(view(&sandbox, "next_run_at"), next, "nor does saying the same cadence again");

    sandbox.ok("unschedule");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.tasks"), 0);
    sandbox.run("trigger").exits(1).tells("has no schedule");
    sandbox.run("unschedule").exits(1).tells("has no schedule");
}

#[test]
fn missed_ticks_are_one_run_and_so_are_the_triggers_during_a_run() {
    let sandbox = sandbox();
    let site = mesh(8, 1).serve(300);
    sandbox.ok(&format!("schedule {} --every 1h --per-host 1 --depth 99", site.url("/0")));
    sandbox.database().sql("update pgtrawl.timetables set next_tick_at = now() - interval '5.5 hours'");
    let _workers: Vec<_> = (0..3).map(|_| sandbox.start("worker")).collect();
    site.wait_for(1);
    sandbox.database().sql("select pgtrawl.trigger_schedule('default') from generate_series(1, 5)");
    settles_at(&sandbox, "published published");
    assert_eq!(view(&sandbox, "next_run_at - now() between '20 min' and '30 min'"), "t");
    let overlaps =
        "select count(*) from pgtrawl.runs a, pgtrawl.runs b where a.no < b.no and b.started_at < a.ended_at";
    assert_eq!((sandbox.database().count(overlaps), site.peak()), (0, 1));
}

#[test]
fn a_worker_that_dies_at_any_step_loses_no_tick_and_doubles_none() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    let hook = Site::new(|_| Response::status(204));
    sandbox.ok(&format!("schedule {} --cron @yearly --webhook {}", site.url("/0"), hook.url("/")));
    let database = sandbox.database();
    // A step hangs while its row is in `stalls`. The statement then goes on, or is rolled back, without its worker.
    database.sql(
        "create table public.stalls (step text);
         create function public.stall() returns trigger language plpgsql as $$ begin
             while exists (select from public.stalls where step = tg_name) loop perform pg_sleep(0.02); end loop;
             return coalesce(new, old);
         end $$;
         create trigger opening after insert on pgtrawl.runs for each row execute function public.stall();
         create trigger publishing after update on pgtrawl.runs for each row when (new.state = 'published')
             execute function public.stall();
         create trigger announcing after insert on pgtrawl.tasks for each row when (new.kind = 'webhook')
             execute function public.stall()",
    );
    let stalled = "from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    let mut runs = Vec::new();
    for step in ["opening", "publishing", "announcing"] {
        for is_rolled_back in [false, true] {
            database.sql(&format!(
                "insert into public.stalls values ('{step}'); select pgtrawl.trigger_schedule('default')"
            ));
            let mut doomed = sandbox.start("worker --lease 2s");
            wait_until(step, || database.count(&format!("select count(*) {stalled}")) > 0);
            doomed.signal(Signal::KILL);
            database.sql(&format!("select pg_terminate_backend(pid, 5000) {stalled} and {is_rolled_back}"));
            database.sql("delete from public.stalls; update pgtrawl.workers set expires_at = now()");

            let mut heir = sandbox.start("worker");
            runs.push("published");
            settles_at(&sandbox, &runs.join(" "));
            let id = view(&sandbox, "last_run_id");
            wait_until("the webhook came", || {
                hook.hits().iter().any(|hit| str::from_utf8(&hit.body).unwrap().contains(&id))
            });
            heir.signal(Signal::TERM);
            heir.finish();
        }
    }
    assert_eq!(states(&sandbox), runs.join(" "));
}

#[test]
fn a_held_or_failed_run_is_shown_everywhere_and_blocks_no_later_one() {
    let sandbox = sandbox();
    let pages = mesh(6, 1);
    let site = pages.serve(0);
    sandbox.ok(&format!("schedule {} --every 1d --depth 9", site.url("/0")));
    let _worker = sandbox.start("worker");
    let server = Server::start(&sandbox);
    settles_at(&sandbox, "published");

    pages.set("/0", page("page 0", &[]));
    sandbox.ok("trigger");
    settles_at(&sandbox, "published held");
    for shown in [sandbox.ok("status").stdout, server.get("/").1] {
        let parts = ["would remove 5 of 6", "finalize --allow-removals", " s ago", "every 1 d", "in 23 h 5"];
        assert!(parts.iter().all(|part| shown.contains(part)), "{shown}");
    }
    let metrics = server.get("/metrics").1;
    assert!(metrics.contains("pgtrawl_schedule_problem{corpus=\"default\"} 1"), "{metrics}");
    let rules = include_str!("../../../deploy/prometheus/alerts.yml");
    for name in rules.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.starts_with("pgtrawl_")) {
        assert!(metrics.lines().any(|line| line.split(['{', ' ']).next() == Some(name)), "no {name} in {metrics}");
    }

    pages.set("/0", Response::status(404));
    sandbox.ok("trigger");
    settles_at(&sandbox, "published cancelled failed");
    assert!(view(&sandbox, "problem").contains("every seed failed"));

    pages.set("/0", page("page 0", &["/1", "/2", "/3", "/4", "/5"]));
    sandbox.ok("trigger");
    settles_at(&sandbox, "published cancelled failed published");
    let status = sandbox.ok("status --json").json();
    assert!(
        status["corpora"][0]["problem"].is_null() && status["corpora"][0]["published_age_s"].is_number(),
        "{status}"
    );
}

#[test]
fn a_tick_resumes_a_stopped_run_and_finishes_an_abandoned_one() {
    let sandbox = sandbox();
    let site = mesh(6, 1).serve(0);
    sandbox.ok(&format!("enqueue {} --depth 1", site.url("/0")));
    sandbox.ok(&format!("schedule {} --every 1d --depth 9 --budget 5", site.url("/0")));
    let _worker = sandbox.start("worker");
    settles_at(&sandbox, "published stopped");
    assert!(view(&sandbox, "problem").contains("budget"));
    sandbox.ok("trigger");
    settles_at(&sandbox, "published published");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.documents"), 6);
}

#[test]
fn a_run_that_cannot_be_published_is_stopped_with_the_cause_and_replaced_at_the_next_tick() {
    let sandbox = sandbox();
    let site = mesh(2, 1).serve(0);
    sandbox.ok(&format!("schedule {} --every 1d", site.url("/0")));
    sandbox.database().sql("alter table pgtrawl.runs add constraint out_of_order check (state <> 'published')");
    let _worker = sandbox.start("worker");
    settles_at(&sandbox, "stopped");
    assert!(view(&sandbox, "problem").contains("out_of_order"));
    sandbox.database().sql("alter table pgtrawl.runs drop constraint out_of_order");
    sandbox.ok("trigger");
    settles_at(&sandbox, "cancelled published");
}

#[test]
fn a_source_that_no_worker_can_fetch_is_given_up_and_raises_the_chosen_alarm() {
    let sandbox = sandbox();
    let site = mesh(2, 1).serve(0);
    sandbox.ok(&format!("schedule {} sso-{} --every 1d --fail-on source", site.url("/0"), site.url("/staff")));
    let _worker = sandbox.start("worker");
    let backdate =
        "with stranded as (update pgtrawl.tasks set payload = payload || '{\"stranded_since\": \"2020-01-01T00:00Z\"}'
                    where payload ->> 'stranded_since' is not null returning 1) select count(*) from stranded";
    wait_until("the run is stranded", || sandbox.database().count(backdate) > 0);
    settles_at(&sandbox, "published");
    assert!(view(&sandbox, "problem").contains("1 source failed"));
}

#[test]
fn cron_goes_by_its_time_zone_and_a_schedule_is_shown_before_its_first_run() {
    let mut sandbox = sandbox();
    let site = mesh(2, 1).serve(0);
    sandbox.set("TZ", "America/Lima");
    let schedule = format!("schedule {} --cron @daily --corpus kb --json", site.url("/0"));
    assert_eq!(sandbox.ok(&schedule).json()["schedule"], "@daily (America/Lima)");
    sandbox.ok(&format!("{schedule} --time-zone Asia/Kathmandu"));
    assert_eq!(view(&sandbox, "(next_run_at at time zone 'UTC')::time, next_run_at > now()"), "18:15:00|t");
    for shown in [sandbox.ok("status --corpus kb").stdout, Server::start(&sandbox).get("/").1] {
        assert!(shown.contains("never") && shown.contains("@daily (Asia/Kathmandu)"), "{shown}");
    }
    sandbox.ok(&format!("{schedule} --now"));
    let _worker = sandbox.start("worker");
    settles_at(&sandbox, "published");
    sandbox.ok("drop --corpus kb --yes");
    assert_eq!(
        sandbox.database().sql("select (select count(*) from pgtrawl.tasks), count(*) from pgtrawl.schedules"),
        "0|0"
    );
}

#[test]
fn a_schedule_that_cannot_work_is_refused_and_not_stored() {
    let sandbox = sandbox();
    let site = mesh(2, 1).serve(0);
    let other = mesh(2, 1).serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    for (flags, cause) in [
        ("", "either --every or --cron"),
        ("--every 1d --cron @daily", "either --every or --cron"),
        ("--every 0", "1s or more"),
        ("--cron nightly", "no cron expression"),
        ("--cron @daily --time-zone Zurich", "no time zone 'Zurich'"),
        ("--every 1d --out folder", "--out"),
        ("--every 1d --webhook ftp://127.0.0.1/", "not http or https"),
    ] {
        sandbox.run(&format!("schedule {} {flags}", site.url("/0"))).exits(2).tells(cause);
    }
    sandbox.run(&format!("schedule {} --every 1d", other.url("/0"))).exits(4).tells("no host in common");
    assert_eq!(view(&sandbox, "count(*)"), "0");
}

#[test]
fn a_source_is_added_with_the_schedules_flags_and_removed_and_status_lists_them() {
    let sandbox = sandbox();
    let sites = [mesh(9, 1).serve(0), mesh(9, 2).serve(0), mesh(9, 3).serve(0)];
    let [first, second, third] = sites.each_ref().map(|site| site.url("/0"));
    sandbox.run(&format!("schedule --add {second}")).exits(1);
    sandbox.ok(&format!("schedule {first} --cron @yearly --max-pages 2 --keep-duplicates"));
    sandbox.ok(&format!("schedule --add {second}"));
    sandbox.ok(&format!("schedule --add {third} --max-pages 3"));
    sandbox.ok(&format!("unschedule {first}"));
    sandbox.run(&format!("unschedule {first}")).exits(1).tells("is no source of the schedule");
    sandbox.run(&format!("unschedule {second} {third}")).exits(1).tells("no source left");
    let status = sandbox.ok("status").stdout;
    assert!(status.contains(&second) && status.contains(&third) && !status.contains(&first), "{status}");

    let _worker = sandbox.start("worker");
    sandbox.ok("trigger");
    settles_at(&sandbox, "published");
    let documents = |site: &Site| {
        sandbox.database().count(&format!("select count(*) from pgtrawl.documents where url like '{}/%'", site.origin))
    };
    assert_eq!(sites.each_ref().map(documents), [0, 2, 3]);
}

#[test]
fn adding_a_source_refuses_typed_flags_that_it_would_ignore() {
    let mut sandbox = sandbox();
    let sites = [mesh(1, 1).serve(0), mesh(1, 2).serve(0)];
    let [first, second] = sites.each_ref().map(|site| site.url("/0"));
    sandbox.ok(&format!("schedule {first} --cron @yearly"));
    for flag in ["--per-host 1", "--budget 5", "--every 1d", "--grace 1d", "--search"] {
        let name = flag.split(' ').next().unwrap();
        sandbox.run(&format!("schedule --add {second} {flag}")).exits(2).tells("cannot be used with").tells(name);
    }
    assert!(!sandbox.ok("status").stdout.contains(&second));

    sandbox.write("pgtrawl.toml", "per-host = 1");
    sandbox.set("PGTRAWL_BUDGET", "5");
    sandbox.ok(&format!("schedule --add {second}"));
    assert!(sandbox.ok("status").stdout.contains(&second));
}

#[test]
fn trigger_refresh_and_retry_say_when_the_list_or_the_settings_now_mean_something_else() {
    let sandbox = sandbox();
    let site = mesh(3, 1).serve(0);
    let url = site.url("/0");
    sandbox.write("sources.list", &url);
    sandbox.ok("ingest sources.list");
    sandbox.ok("schedule sources.list --cron @yearly");
    let edited = || {
        [format!("refresh {url}"), "retry".to_owned(), "trigger".to_owned()].map(|command| {
            let stderr = sandbox.ok(&command).stderr;
            ["sources.list", "pgtrawl.toml"].map(|file| stderr.contains(&format!("{file} has been edited")))
        })
    };
    sandbox.write("sources.list", format!("# Ours\n{url}\n"));
    assert_eq!(edited(), [[false, false]; 3]);
    sandbox.write("sources.list", format!("{url},2"));
    sandbox.write("pgtrawl.toml", "per-host = 2");
    assert_eq!(edited(), [[true, true]; 3]);
}

#[test]
fn a_source_is_added_only_with_the_schedules_settings_and_its_list_is_watched() {
    let sandbox = sandbox();
    let sites = [mesh(1, 1).serve(0), mesh(1, 2).serve(0)];
    let [first, second] = sites.each_ref().map(|site| site.url("/0"));
    let section = |url: &String| format!("sources.\"{url}\".labels.access = \"staff\"\n");
    sandbox.write("etc/own.toml", section(&first) + &section(&second));
    sandbox.write("more.list", &second);
    sandbox.ok(&format!("schedule {first} --cron @yearly --settings etc/own.toml"));
    sandbox.run("schedule --add more.list").exits(2).tells("own.toml").tells("--settings");
    let stderr = sandbox.ok("schedule --add more.list --settings etc/own.toml").stderr;
    assert!(!stderr.contains("matches no source"), "{stderr}");
    sandbox.write("more.list", format!("{second},2"));
    sandbox.ok("trigger").tells("more.list has been edited");
    sandbox.write("etc/own.toml", section(&first).replace("staff", "board") + &section(&second));
    sandbox.run("schedule --add more.list --settings etc/own.toml").exits(2).tells("keep its old ones");
}

#[test]
fn a_list_that_names_a_scheduled_crawl_cuts_it_down_to_one_page_only_if_it_says_so() {
    let sandbox = sandbox();
    let site = mesh(6, 1).serve(0);
    sandbox.write("more.list", site.url("/0"));
    sandbox.ok(&format!("schedule {} --cron @yearly", site.url("/0")));
    sandbox.ok("schedule --add more.list --now");
    let _worker = sandbox.start("worker");
    settles_at(&sandbox, "published");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.documents"), 6);
    sandbox.write("more.list", site.url("/0,1"));
    sandbox.ok("schedule --add more.list --now");
    settles_at(&sandbox, "published held");
}
