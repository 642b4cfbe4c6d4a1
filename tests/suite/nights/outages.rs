//! Bad nights of every kind leave the corpus alone, and real changes are published at once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use pgtrawl_testkit::{Hit, Pages, Response, Sandbox, Site, mesh, page};
use serde_json::Value;

use crate::sandbox;

const SIZE: usize = 12;

/// What a sick site answers in place of its own response.
type Sickness = fn(&Hit, Response) -> Response;

const SICKNESSES: [(&str, Sickness); 13] = [
    ("a 503", |_, _| Response::status(503)),
    ("a redirect to a 503", |hit, _| diverted(hit, "/down", Response::status(503))),
    ("a redirect to a notice", |hit, _| diverted(hit, "/notice", notice())),
    ("a redirect to a login", |hit, _| diverted(hit, "/login", login())),
    ("a redirect to another host", |_, _| Response::redirect("http://127.0.0.1:1/portal")),
    ("a notice", |_, _| notice()),
    ("a login form", |_, _| login()),
    ("a blank page", |_, _| Response::html(" \n")),
    ("an empty shell", |_, _| Response::html("<div id=app></div><script src=/app.js></script>")),
    ("a 202", |_, own| Response { status: 202, ..own }),
    ("a 204", |_, _| Response::status(204)),
    ("a 206", |_, own| Response { status: 206, body: own.body.slice(..own.body.len().min(60)), ..own }),
    ("a 404", |_, _| Response::status(404)),
];

fn notice() -> Response {
    Response::html("<title>Huolto</title><h1>Palvelussa on huoltokatko</h1><p>Palaamme pian.")
}

fn login() -> Response {
    Response::html("<title>Anmelden</title><form method=post><input name=u><input type=password name=p></form>")
}

fn diverted(hit: &Hit, to: &str, there: Response) -> Response {
    if hit.target.starts_with(to) { there } else { Response::redirect(&format!("{to}?from={}", hit.target)) }
}

/// `/0` links to all the others.
fn article(number: usize, edition: u32) -> Response {
    let links: String = (1..SIZE).filter(|_| number == 0).map(|to| format!("<a href=/{to}>{to}</a> ")).collect();
    let text: String =
        (0..16).map(|line| format!("<p>Step {line} of guide {number}, in edition {edition}, is this.")).collect();
    Response::html(format!("<title>Guide {number}</title><nav>{links}</nav><main>{text}</main>"))
}

/// A site that can fall sick, beside a larger one that stays well.
struct Estate {
    sandbox: Sandbox,
    pages: Pages,
    sickness: Arc<Mutex<Option<Sickness>>>,
    site: Site,
    healthy: Site,
}

impl Estate {
    fn after_a_good_night() -> Self {
        let pages = Pages::default();
        let sickness = Arc::new(Mutex::new(None::<Sickness>));
        (0..SIZE).for_each(|number| _ = pages.set(&format!("/{number}"), article(number, 0)));
        let own = pages.clone();
        let state = Arc::clone(&sickness);
        let site = Site::new(move |hit| match *state.lock().unwrap() {
            Some(sickness) if hit.target != "/robots.txt" => sickness(hit, own.get(&hit.target)),
            _ => own.get(&hit.target),
        });
        let estate = Self { sandbox: sandbox(), pages, sickness, site, healthy: mesh(2 * SIZE, 1).serve(0) };
        estate.list("");
        estate.night("");
        estate
    }

    fn list(&self, prefix: &str) {
        self.sandbox.write("sources.list", format!("{prefix}{}\n{}\n", self.site.url("/0"), self.healthy.url("/0")));
    }

    fn suffer(&self, sickness: Option<Sickness>) {
        *self.sickness.lock().unwrap() = sickness;
    }

    fn run(&self, flags: &str) -> pgtrawl_testkit::Output {
        self.sandbox.run(&format!("ingest sources.list --depth 3 --out out --json {flags}"))
    }

    fn night(&self, flags: &str) -> Value {
        self.run(flags).exits(0).json()
    }

    fn corpus(&self) -> BTreeMap<String, Vec<u8>> {
        self.sandbox.documents("out")
    }

    /// As "path cause".
    fn removals(&self) -> String {
        let sql =
            "select string_agg(url || ' ' || cause, ', ' order by url) from pgtrawl.changes where change = 'removed'";
        self.sandbox.database().sql(sql).replace(&self.site.origin, "")
    }
}

#[test]
fn no_sickness_removes_or_overwrites_a_document_and_each_is_an_alarm() {
    let estate = Estate::after_a_good_night();
    let before = estate.corpus();
    for (name, sickness) in SICKNESSES {
        estate.suffer(Some(sickness));
        let output = estate.run("--fail-on source").exits(1).tells(&estate.site.origin["http://".len()..]);
        assert!(estate.corpus() == before, "{name} changed the corpus");
        assert_eq!(output.json()["stale"], SIZE, "{name}");
    }
    estate.suffer(None);
    assert_eq!(estate.night("--strict")["unchanged"], 3 * SIZE);
}

#[test]
fn random_bad_nights_change_nothing_and_random_edits_equal_a_fresh_crawl() {
    let estate = Estate::after_a_good_night();
    let mut random = fastrand::Rng::with_seed(12);
    for night in 1..=16 {
        let before = estate.corpus();
        for _ in 0..random.usize(..3) {
            let number = random.usize(1..SIZE);
            let other = format!("/{}", random.usize(..SIZE));
            let edited = match random.usize(..6) {
                0 => Response::status(410),
                1 if other != format!("/{number}") && estate.pages.get(&other).status == 200 => {
                    estate.pages.set(&format!("/{number}-moved"), article(number, night));
                    Response::status(301).header("location", &format!("/{number}-moved"))
                }
                _ => article(number, night),
            };
            estate.pages.set(&format!("/{number}"), edited);
        }
        let sickness = random.bool().then(|| SICKNESSES[random.usize(..SICKNESSES.len())]);
        estate.suffer(sickness.map(|(_, sickness)| sickness));
        estate.night("");
        if let Some((name, _)) = sickness {
            assert!(estate.corpus() == before, "{name} changed the corpus in night {night}");
        } else {
            estate.sandbox.ok(&format!("sequential sources.list --depth 3 --out fresh{night}"));
            assert!(estate.corpus() == estate.sandbox.documents(&format!("fresh{night}")), "night {night}");
        }
    }
}

#[test]
fn a_suspicion_shows_everywhere_and_is_believed_once_it_has_lasted_the_grace() {
    let estate = Estate::after_a_good_night();
    estate.suffer(Some(|_, _| Response::status(404)));
    assert_eq!(estate.night("")["suspect_sources"], 1);
    let wait = "select until - since from pgtrawl.stale where subject = 'source' and suspect";
    assert_eq!(estate.sandbox.database().sql(wait), "3 days");
    assert!(estate.sandbox.ok("status").stdout.contains("believed"));
    assert!(estate.sandbox.ok(&format!("why {}", estate.site.url("/3"))).stdout.contains("still a document"));

    assert_eq!(estate.night("--grace 1ms")["removed"], SIZE);
    assert!(estate.removals().starts_with("/0 gone, /1 unlinked"), "{}", estate.removals());
}

#[test]
fn one_night_of_disallow_removes_nothing() {
    let estate = Estate::after_a_good_night();
    estate.pages.set("/robots.txt", Response::ok("text/plain", "User-agent: *\nDisallow: /"));
    estate.site.forget();
    assert_eq!(estate.night("")["documents"], 3 * SIZE);
    assert_eq!(estate.site.page_targets(), [""; 0]);
}

#[test]
fn a_page_that_shrinks_is_suspect_and_allow_removals_believes_it() {
    let estate = Estate::after_a_good_night();
    estate.pages.set("/4", page("Back soon", &[]));
    let summary = estate.night("--fail-on source");
    assert_eq!((&summary["suspect_pages"], &summary["changed"]), (&1.into(), &0.into()));
    assert_eq!(estate.night("--allow-removals")["changed"], 1);
}

#[test]
fn every_removal_has_its_cause_and_the_operators_own_take_effect_at_once() {
    let estate = Estate::after_a_good_night();
    let hidden = article(3, 0).header("x-robots-tag", "noindex");
    estate.pages.set("/1", Response::status(404)).set("/2", Response::status(301).header("location", "/9"));
    estate.pages.set(
        "/3",
        Response { headers: hidden.headers.into_iter().filter(|(name, _)| name != "etag").collect(), ..hidden },
    );
    estate
        .pages
        .set("/robots.txt", Response::ok("text/plain", "User-agent: *\nDisallow: /4"))
        .set("/10", article(8, 0));
    estate.night("");
    assert_eq!(estate.removals(), "/1 gone, /10 duplicate, /2 moved, /3 noindex, /4 robots");
    assert!(estate.sandbox.ok(&format!("why {}", estate.site.url("/2"))).stdout.contains("removed (moved)"));

    estate.night(&format!("--exclude {}", estate.site.url("/5")));
    assert_eq!(estate.removals(), "/5 excluded");
    estate.list("# ");
    assert_eq!(estate.night("")["documents"], 2 * SIZE);
    assert!(estate.removals().starts_with("/0 unlisted"), "{}", estate.removals());
}

#[test]
fn a_mistyped_line_removes_nothing() {
    let estate = Estate::after_a_good_night();
    estate.list("h");
    for _ in 0..2 {
        assert_eq!(estate.night("")["documents"], 3 * SIZE);
    }
}

#[test]
fn max_stale_ends_a_stand_in() {
    let estate = Estate::after_a_good_night();
    estate.pages.set("/7", Response::status(500));
    assert_eq!(estate.night("--max-stale 1h")["stale"], 1);
    estate.night("--max-stale 1ms");
    assert_eq!(estate.removals(), "/7 expired");
}

#[test]
fn an_entry_that_drops_off_a_feed_stays_until_its_page_is_gone() {
    for has_crawl in [false, true] {
        let sandbox = sandbox();
        let pages = Pages::from([("/a", page("a", &[])), ("/b", page("b", &[])), ("/c", page("c", &[]))]);
        let site = pages.serve(0);
        let crawl = if has_crawl { site.url("/,2") } else { String::new() };
        let night = |entries: &[&str]| {
            let items: String =
                entries.iter().map(|path| format!("<item><link>{}</link></item>", site.url(path))).collect();
            pages
                .set("/rss.xml", Response::ok("application/rss+xml", format!("<rss><channel>{items}</channel></rss>")));
            pages.set("/", page("home", entries));
            sandbox.ok(&format!("ingest sitemap-{} --out out {crawl}", site.url("/rss.xml")));
            sandbox.paths("out", &site.origin).split_off(usize::from(has_crawl))
        };
        assert_eq!(night(&["/a", "/b"]), ["/a", "/b"]);
        assert_eq!(night(&["/c"]), ["/a", "/b", "/c"]);
        pages.set("/a", Response::status(404));
        assert_eq!(night(&["/c"]), ["/b", "/c"]);
    }
}

#[test]
fn a_corrected_crawl_delay_holds_the_host_no_longer_and_unpause_lifts_a_retry_after() {
    let estate = Estate::after_a_good_night();
    estate.pages.set("/robots.txt", Response::ok("text/plain", "User-agent: *\nCrawl-delay: 864000"));
    assert_eq!(estate.night("")["documents"], 3 * SIZE);
    estate.pages.set("/robots.txt", Response::status(404));
    assert_eq!(estate.night("")["stale"], 0);

    estate.suffer(Some(|_, _| Response::status(429).header("retry-after", "86400")));
    estate.night("");
    estate.suffer(None);
    assert_eq!(estate.night("")["stale"], SIZE);
    estate.sandbox.ok(&format!("unpause {}", estate.site.origin));
    assert_eq!(estate.night("")["stale"], 0);
}

#[test]
fn sequential_leaves_its_folder_alone_on_a_bad_night() {
    let estate = Estate::after_a_good_night();
    let command = format!("sequential {} --out own", estate.site.url("/0"));
    estate.sandbox.ok(&command);
    estate.suffer(Some(|_, _| notice()));
    estate.sandbox.run(&command).exits(4).tells("--allow-removals");
    assert_eq!(estate.sandbox.documents("own").len(), SIZE);
}
