//! Limits that live in Postgres and bind all workers together.

use std::time::Duration;

use pgtrawl_testkit::{Pages, Response, Site, mesh, page};

use crate::sandbox;

fn robots(text: &str) -> Response {
    Response::ok("text/plain", text)
}

/// The time from the first request for a page to the last.
fn span(site: &Site) -> Duration {
    let starts: Vec<_> = site.hits().iter().filter(|hit| hit.target != "/robots.txt").map(|hit| hit.started).collect();
    *starts.last().unwrap() - starts[0]
}

#[test]
fn robots_txt_is_followed_through_redirects_and_obeyed() {
    let pages = Pages::from([
        ("/robots.txt", Response::redirect("/rules")),
        ("/rules", robots("User-agent: pgtrawl\nDisallow: /private\nUser-agent: *\nDisallow: /")),
        ("/", page("home", &["/private/a", "/detour", "/open"])),
        ("/detour", Response::redirect("/private/b")),
        ("/open", page("open", &[])),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {} --out out", site.url("/")));
    assert_eq!(sandbox.paths("out", &site.origin), ["/", "/open"]);
    assert!(!site.page_targets().iter().any(|target| target.starts_with("/private")));
    sandbox.run(&format!("ingest {} --user-agent other/1", site.url("/"))).exits(1).tells("robots.txt disallows it");
}

#[test]
fn an_unreachable_robots_txt_is_retried_and_then_fails_the_hosts_pages() {
    let sandbox = sandbox();
    let site = Pages::from([("/robots.txt", Response::status(500)), ("/", page("home", &[]))]).serve(0);
    sandbox.run(&format!("ingest {}", site.url("/"))).exits(1).tells("robots.txt is unreachable");
    assert_eq!((site.hits().len(), site.page_targets().len()), (3, 0));
}

#[test]
fn a_crawl_delay_holds_over_several_workers() {
    let sandbox = sandbox();
    let site = mesh(9, 1).set("/robots.txt", robots("User-agent: *\nCrawl-delay: 0.4")).serve(0);
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    sandbox.finish(sandbox.workers(3, ""));
    assert!(span(&site) > Duration::from_millis(7 * 400), "{:?}", span(&site));
}

#[test]
fn a_rate_holds_over_several_workers_and_in_the_sequential_loop() {
    let sandbox = sandbox();
    let site = mesh(31, 1).serve(0);
    sandbox.ok(&format!("enqueue {} --rate 10", site.url("/0")));
    sandbox.finish(sandbox.workers(3, ""));
    assert!(span(&site) > Duration::from_millis(2700), "{:?}", span(&site));
    site.forget();
    sandbox.ok(&format!("sequential {} --rate 20", site.url("/0")));
    assert!(span(&site) > Duration::from_millis(1300), "{:?}", span(&site));
}

#[test]
fn a_hosts_own_settings_beat_the_runs() {
    let sandbox = sandbox();
    let site = mesh(30, 1).set("/robots.txt", robots("User-agent: *\nDisallow: /")).serve(20);
    sandbox.write("pgtrawl.toml", format!("[hosts.'{}']\ncap = 2\nignore-robots = true", site.host));
    let summary = sandbox.ok(&format!("ingest {} --per-host 8 --json", site.url("/0"))).json();
    assert_eq!((summary["documents"].as_u64(), site.peak(), site.hits().len()), (Some(30), 2, 30));
}

#[test]
fn the_lowest_cap_of_the_open_runs_holds_over_all_corpora() {
    let sandbox = sandbox();
    let site = mesh(60, 1).serve(20);
    for (corpus, cap) in [("a", 8), ("b", 2), ("c", 5)] {
        sandbox.ok(&format!("enqueue {} --corpus {corpus} --per-host {cap}", site.url("/0")));
    }
    sandbox.workers(3, "").into_iter().for_each(|worker| drop(worker.finish().exits(0)));
    assert_eq!((site.peak(), site.page_targets().len()), (2, 180));
}

#[test]
fn retry_after_pauses_one_host_for_the_whole_fleet_and_halves_its_cap() {
    let sandbox = sandbox();
    let pages = mesh(60, 1);
    let other = mesh(400, 2).serve(40);
    let limited = Site::new(move |hit| match hit.number {
        20 => Response::status(429).header("retry-after", "4"),
        _ => pages.get(&hit.target).after(30),
    });
    sandbox.ok(&format!("enqueue {} {}", limited.url("/0"), other.url("/0")));
    assert_eq!(sandbox.finish(sandbox.workers(3, ""))["documents"], 460);

    let told = limited.hits()[20].started;
    let pause = told + Duration::from_secs(1)..told + Duration::from_secs(4);
    let during = |site: &Site| site.hits().iter().filter(|hit| pause.contains(&hit.started)).count();
    assert_eq!((during(&limited), during(&other) > 0), (0, true));
    let after: Vec<_> = limited.hits().into_iter().filter(|hit| hit.started > pause.end).collect();
    let in_flight = |at| after.iter().filter(|hit| hit.started <= at && at < hit.answered.unwrap().0).count();
    assert_eq!(after.iter().map(|hit| in_flight(hit.started)).max(), Some(2));
    assert_eq!(sandbox.database().sql("select kind, host from pgtrawl.events"), format!("pause|{}", limited.host));
}

#[test]
fn a_wait_of_hours_ends_that_hosts_work_and_the_run_goes_on() {
    let sandbox = sandbox();
    let good = mesh(5, 1).serve(0);
    let slow = mesh(40, 1).set("/3", Response::status(503).header("retry-after", "10800")).serve(20);
    let summary =
        sandbox.ok(&format!("ingest {} {} --json", slow.url("/0"), good.url("/0"))).tells("--max-wait").json();
    assert_eq!(summary["given_up"], serde_json::json!([slow.host]));
    slow.forget();
    sandbox.run(&format!("ingest {} --corpus later", slow.url("/0"))).exits(1).tells("--max-wait");
    assert_eq!(slow.hits().len(), 0, "the pause binds other runs too");
}

#[test]
fn a_host_that_starts_refusing_everything_is_given_up_after_a_handful_of_requests() {
    for (status, command) in [(403, "ingest"), (500, "ingest"), (403, "sequential")] {
        let sandbox = sandbox();
        let pages = mesh(400, 1);
        let site = Site::new(
            move |hit| if hit.number < 40 { pages.get(&hit.target).after(10) } else { Response::status(status) },
        );
        let summary = sandbox.ok(&format!("{command} {} --json", site.url("/0"))).tells("given up").json();
        assert_eq!(summary["given_up"], serde_json::json!([site.host]));
        assert!(summary["failed"].as_u64() > Some(200) && site.hits().len() < 100, "{} requests", site.hits().len());
    }
}

#[test]
fn a_closed_area_never_gets_a_working_host_given_up() {
    let links: Vec<String> = (0..80).map(|n| format!("/closed/{n}")).chain(["/last".to_owned()]).collect();
    let home = page("home", &links.iter().map(String::as_str).collect::<Vec<_>>());
    let pages = Pages::from([("/", home), ("/last", page("last", &[]))]);
    let site =
        Site::new(
            move |hit| if hit.target.starts_with("/closed") { Response::status(403) } else { pages.get(&hit.target) },
        );
    let sandbox = sandbox();
    let summary = sandbox.ok(&format!("ingest {} --out out --json", site.url("/"))).json();
    assert_eq!(sandbox.paths("out", &site.origin), ["/", "/last"]);
    assert_eq!((&summary["failed"], &summary["given_up"]), (&80.into(), &serde_json::json!([])));
}

#[test]
fn a_large_run_does_not_starve_a_small_one() {
    let sandbox = sandbox();
    let large = mesh(5000, 1).serve(30);
    sandbox.ok(&format!("enqueue {} --corpus large", large.url("/0")));
    let _worker = sandbox.start("worker --concurrency 4");
    large.wait_for(50);
    sandbox.ok(&format!("enqueue {} --corpus small --max-pages 20", large.url("/7")));
    sandbox.ok("finalize --wait --corpus small");
    assert!(large.hits().len() < 2500, "the small run waited for {} requests", large.hits().len());
}

#[test]
fn an_ingest_gets_its_turn_at_a_host_that_another_ingest_keeps_busy() {
    for limit in ["--per-host 1", "--per-host 4", "--rate 10"] {
        let sandbox = sandbox();
        let site = mesh(2000, 1).serve(100);
        let mut large = sandbox.start(&format!("ingest {} --depth 99 --corpus large {limit}", site.url("/0")));
        site.wait_for(20);
        sandbox.ok(&format!("ingest {} --depth 1 --corpus small {limit}", site.url("/1999")));
        assert!(large.is_running() && site.requests() < 1000, "{limit}: it waited for {} requests", site.requests());
    }
}
