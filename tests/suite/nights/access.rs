//! What is restricted or withdrawn does not reach the wrong reader.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use pgtrawl_testkit::{Pages, Process, Response, Sandbox, Site, article, urlset};

use crate::{BINARY, sandbox};

/// `/` links to `/0` to `/19`, and `/0` to `/behind`.
fn handbook() -> (Sandbox, Pages, Site) {
    let pages = Pages::default();
    let paths: Vec<String> = (0..20).map(|number| format!("/{number}")).collect();
    pages.set("/", article("Home", &Vec::from_iter(paths.iter().map(String::as_str))));
    paths.iter().for_each(|path| _ = pages.set(path, article(&format!("Topic {path}"), &[])));
    pages.set("/0", article("Hub", &["/behind"])).set("/behind", article("Behind", &[]));
    let site = pages.serve(0);
    (sandbox(), pages, site)
}

fn label(sandbox: &Sandbox, sources: &[(&str, &str)]) {
    let section = |(line, access): &(&str, &str)| format!("sources.\"{line}\".labels.access = \"{access}\"\n");
    sandbox.write("pgtrawl.toml", sources.iter().map(section).collect::<String>());
}

/// As "path label".
fn labels(sandbox: &Sandbox, site: &Site) -> String {
    let sql = "select string_agg(url || ' ' || (labels ->> 'access'), ', ' order by url) from pgtrawl.documents";
    sandbox.database().sql(sql).replace(&site.origin, "")
}

fn removals(sandbox: &Sandbox, site: &Site) -> String {
    let sql = "select string_agg(url || ' ' || cause, ', ' order by url) from pgtrawl.changes where change = 'removed'";
    sandbox.database().sql(sql).replace(&site.origin, "")
}

#[test]
fn the_narrowest_claim_labels_a_page_whoever_found_it_and_copies_keep_apart() {
    let form = article("Form", &[]);
    let site = Pages::from([
        ("/", article("Home", &["/form", "/hr/", "/hr/cases", "/hr/faq", "/hrm"])),
        ("/hr/", article("HR", &["/hr/form", "/"])),
        ("/hr/cases", article("Cases", &[])),
        ("/hr/faq", article("FAQ", &[])),
        ("/hrm", article("Not HR", &[])),
        ("/form", form.clone()),
        ("/hr/form", form),
    ])
    .serve(0);
    let sandbox = sandbox();
    let [home, hr, faq] = ["/", "/hr/", "/hr/faq"].map(|path| site.url(path));
    label(&sandbox, &[(&home, "public"), (&hr, "staff"), (&faq, "all")]);
    sandbox.write("sources.list", format!("{home},4\n{hr},4\n{faq}\n"));
    sandbox.ok("ingest sources.list --out fleet");
    let wanted = "/ public, /form public, /hr/ staff, /hr/cases staff, /hr/faq all, /hr/form staff, /hrm public";
    assert_eq!(labels(&sandbox, &site), wanted);
    sandbox.ok("sequential sources.list --out loop");
    assert_eq!(sandbox.rows("loop/manifest.jsonl"), sandbox.rows("fleet/manifest.jsonl"));
}

#[test]
fn a_page_that_two_equal_sources_both_reach_is_left_out_and_named() {
    let pages = Pages::from([("/a", article("A", &[])), ("/b", article("B", &[])), ("/both", article("Both", &[]))]);
    let site = pages.serve(0);
    for own in ["/a", "/b"] {
        pages.set(&format!("{own}.xml"), urlset([own, "/both"].map(|path| (site.url(path), ""))));
    }
    let sandbox = sandbox();
    let [one, other] = ["/a.xml", "/b.xml"].map(|path| format!("sitemap-{}", site.url(path)));
    label(&sandbox, &[(&one, "public"), (&other, "staff")]);
    sandbox.ok(&format!("ingest {one} {other}")).tells(&site.url("/both")).tells(&one).tells(&other);
    assert_eq!(labels(&sandbox, &site), "/a public, /b staff");
    assert_eq!(
        sandbox.database().sql("select url, cause from pgtrawl.left_out"),
        format!("{}|excluded", site.url("/both"))
    );
}

#[test]
fn a_page_that_is_refused_twice_goes_that_night_and_no_outage_brings_it_back() {
    let (sandbox, pages, site) = handbook();
    let ingest = format!("ingest {} --text --json", site.url("/"));
    sandbox.ok(&ingest);
    pages.set("/0", Response::status(403));
    site.forget();
    assert_eq!(sandbox.ok(&ingest).json()["documents"], 21, "the page behind it stays");
    assert_eq!(removals(&sandbox, &site), "/0 denied");
    assert_eq!(site.page_targets().iter().rposition(|target| target == "/0"), Some(22), "it is asked again last");
    pages.set("/0", Response::status(400));
    assert_eq!(sandbox.ok(&ingest).json()["documents"], 21);
    sandbox.ok(&format!("{ingest} --grace 0"));
    assert_eq!(removals(&sandbox, &site), "/behind unlinked");
    assert_eq!(sandbox.ok(&ingest).json()["documents"], 20);
    pages.set("/0", article("Hub", &["/behind"]));
    assert_eq!(sandbox.ok(&ingest).json()["added"], 2);
}

#[test]
fn a_refusal_that_says_nothing_of_who_may_read_removes_nothing() {
    let (sandbox, pages, site) = handbook();
    let ingest = format!("ingest {} --json --grace 0", site.url("/"));
    sandbox.ok(&ingest);
    let challenge = Response::html("<title>Just a moment...</title><script src=/c.js></script>");
    pages.set("/1", Response::status(403).header("retry-after", "1")).set("/2", Response { status: 403, ..challenge });
    let summary = sandbox.ok(&ingest).json();
    assert_eq!([&summary["removed"], &summary["stale"]], [0, 2]);
}

#[test]
fn many_refusals_and_a_login_wait_for_the_grace_and_a_refresh_believes_one_at_once() {
    let (sandbox, pages, site) = handbook();
    let ingest = format!("ingest {} --json", site.url("/"));
    sandbox.ok(&ingest);
    (1..6).for_each(|number| _ = pages.set(&format!("/{number}"), Response::status(401)));
    pages.set("/6", Response::status(301).header("location", "http://127.0.0.1:1/login?next=/6"));
    assert_eq!(sandbox.ok(&ingest).json()["suspect_pages"], 6);
    assert_eq!(sandbox.ok(&format!("refresh {} --json", site.url("/1"))).json()["suspect_pages"], 5);
    assert_eq!(removals(&sandbox, &site), "/1 denied");
    sandbox.database().sql("update pgtrawl.clocks set suspect_since = suspect_since - interval '4 days'");
    sandbox.ok(&ingest);
    assert_eq!(removals(&sandbox, &site), "/2 denied, /3 denied, /4 denied, /5 denied, /6 denied");
}

#[test]
fn a_file_whose_permissions_forbid_reading_it_goes_that_night_with_its_members() {
    let sandbox = sandbox();
    for name in ["open", "other", "closed"] {
        sandbox.write(&format!("share/{name}.md"), format!("# {name}"));
    }
    (0..12).for_each(|number| sandbox.write(&format!("kit/{number}.md"), format!("# Part {number}")));
    let mut zip = Command::new("python3");
    Process::spawn(zip.args(["-m", "zipfile", "-c", "share/kit.zip", "kit"]).current_dir(sandbox.path("")))
        .finish()
        .exits(0);
    // Permissions do not stop root, under which tests may run, unless it gives up that power.
    let ingest = || {
        let is_root =
            fs::read("/proc/self/status").is_ok_and(|status| String::from_utf8_lossy(&status).contains("Uid:\t0\t"));
        let mut command = Command::new(if is_root { "setpriv" } else { "env" });
        command.args(is_root.then_some("--bounding-set=-dac_override,-dac_read_search"));
        command.args([BINARY, "ingest", "dir-share"]).current_dir(sandbox.path("")).envs(&sandbox.env);
        Process::spawn(&mut command).finish().exits(0)
    };
    ingest();
    fs::set_permissions(sandbox.path("share/closed.md"), fs::Permissions::from_mode(0o000)).unwrap();
    ingest();
    assert_eq!(sandbox.database().sql("select url like '%/closed.md', cause from pgtrawl.changes"), "t|denied");
    fs::set_permissions(sandbox.path("share/kit.zip"), fs::Permissions::from_mode(0o000)).unwrap();
    ingest();
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.changes where cause = 'denied'"), 12);
}

#[test]
fn two_pages_that_shrink_and_keep_their_titles_are_redacted_and_three_are_an_outage() {
    let (sandbox, pages, site) = handbook();
    let ingest = format!("ingest {} --json", site.url("/"));
    sandbox.ok(&ingest);
    let redact = |number: u8, words: &str| {
        pages.set(&format!("/{number}"), Response::html(format!("<title>Topic /{number}</title><main>{words}</main>")));
    };
    [(1, "Withdrawn."), (2, "Removed on request.")].into_iter().for_each(|(number, words)| redact(number, words));
    assert_eq!(sandbox.ok(&ingest).json()["changed"], 2);
    [(3, "One error."), (4, "Another error."), (5, "A third.")]
        .into_iter()
        .for_each(|(number, words)| redact(number, words));
    let summary = sandbox.ok(&ingest).json();
    assert_eq!([&summary["changed"], &summary["suspect_pages"]], [0, 3]);
}

#[test]
fn a_seed_that_redirects_goes_on_labelling_where_it_led_while_it_fails() {
    let pages = Pages::from([
        ("/", article("Home", &["/staff/pay"])),
        ("/go/in", Response::redirect("/staff/")),
        ("/staff/pay", article("Pay", &[])),
    ]);
    let site = pages.serve(0);
    let sandbox = sandbox();
    let [home, entrance] = ["/", "/go/in"].map(|path| site.url(path));
    label(&sandbox, &[(&home, "public"), (&entrance, "staff")]);
    let night = || {
        sandbox.ok(&format!("ingest {home} {entrance} --keep-runs 1"));
        assert_eq!(labels(&sandbox, &site), "/ public, /staff/pay staff");
    };
    // The redirect leads to no page, and then it is gone itself.
    night();
    pages.set("/go/in", Response::status(404));
    night();
    night();
}

#[test]
fn pages_that_their_dates_spare_do_not_make_a_host_that_refuses_all_look_served() {
    let (sandbox, pages, site) = handbook();
    let dated = |number| (site.url(&format!("/{number}")), if number < 2 { "" } else { "2020-01-01" });
    pages.set("/map.xml", urlset((0..20).map(dated)));
    sandbox.write("steady/a.md", "Steady");
    let ingest = format!("ingest sitemap-{} dir-steady --json", site.url("/map.xml"));
    sandbox.ok(&ingest);
    ["/map.xml", "/0", "/1"].iter().for_each(|path| _ = pages.set(path, Response::status(403)));
    for command in [&ingest, "retry --json"] {
        assert_eq!(sandbox.ok(command).json()["removed"], 0);
    }
}

#[test]
fn neither_a_notice_in_place_of_a_sources_first_page_nor_a_mistyped_line_takes_its_labels_away() {
    let pages = Pages::from([
        ("/", article("Home", &["/hr/pay", "/status/down"])),
        ("/hr/", article("HR", &["/hr/pay"])),
        ("/hr/pay", article("Pay", &[])),
        ("/status/down", article("Down", &[])),
    ]);
    let site = pages.serve(0);
    let sandbox = sandbox();
    let [home, hr] = ["/", "/hr/"].map(|path| site.url(path));
    label(&sandbox, &[(&home, "public"), (&hr, "staff")]);
    sandbox.write("sources.list", format!("{home},4\n{hr},4\n"));
    sandbox.ok("ingest sources.list");
    for notice in ["/status/down", "/"] {
        pages.set("/hr/", Response { status: 302, ..Response::redirect(notice) });
        sandbox.ok("ingest sources.list").tells("suspect");
        assert_eq!(labels(&sandbox, &site), "/ public, /hr/ staff, /hr/pay staff, /status/down public");
    }
    pages.set("/hr/", Response::redirect("/status/down"));
    sandbox.ok("ingest sources.list --grace 0");
    assert!(labels(&sandbox, &site).contains("/hr/pay staff"));
    for line in [hr.replace("http", "htp"), format!("{hr},five")] {
        sandbox.write("sources.list", format!("{home},4\n{line}\n"));
        sandbox.run("ingest sources.list").exits(2).tells("without their labels");
    }
}

#[test]
fn a_labelled_source_is_not_unscheduled_while_a_wider_one_would_take_over_its_pages() {
    let (sandbox, _, site) = handbook();
    let [home, hr] = ["/", "/hr/"].map(|path| site.url(path));
    label(&sandbox, &[(&home, "public"), (&hr, "staff")]);
    for flags in ["", "--include *.html", "--exclude */hr/"] {
        sandbox.ok(&format!("schedule {home} {hr} --cron @yearly {flags}"));
        sandbox.run(&format!("unschedule {hr}")).exits(1).tells("with other labels");
    }
    sandbox.ok(&format!("schedule --add {home} --exclude */hr/*"));
    sandbox.ok(&format!("unschedule {hr}"));

    let docs = site.url("/docs/");
    label(&sandbox, &[(&docs, "public"), (&hr, "staff")]);
    sandbox.ok(&format!("schedule {docs} {hr} --cron @yearly --scope path"));
    sandbox.ok(&format!("unschedule {hr}"));
}

#[test]
fn a_kept_document_gets_the_labels_of_a_claim_that_has_grown_to_hold_it() {
    let (sandbox, pages, site) = handbook();
    pages
        .set("/1", article("One", &["/hr/"]))
        .set("/hr/", article("HR", &["/hr/pay"]))
        .set("/hr/pay", article("Pay", &[]));
    let [home, hr] = ["/", "/hr/"].map(|path| site.url(path));
    label(&sandbox, &[(&home, "public"), (&hr, "staff")]);
    sandbox.write("sources.list", format!("{home},4\n{hr}\n"));
    sandbox.ok("ingest sources.list");
    pages.set("/hr/", Response::status(404));
    sandbox.write("sources.list", format!("{home},4\n{hr},4\n"));
    sandbox.ok("ingest sources.list");
    assert!(labels(&sandbox, &site).contains("/hr/pay staff"), "{}", labels(&sandbox, &site));
}
