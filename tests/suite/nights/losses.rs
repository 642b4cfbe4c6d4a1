//! Under default settings, no page is lost or left out unnoticed.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_testkit::{Forge, Pages, Response, Sandbox, Site, article, mesh, prose, urlset};

use crate::sandbox;

/// `/` links to `/0` to `/5`.
fn small_site() -> Pages {
    let pages = Pages::from([("/", article("Home", &["/0", "/1", "/2", "/3", "/4", "/5"]))]);
    (0..6).for_each(|number| _ = pages.set(&format!("/{number}"), article(&format!("Topic {number}"), &[])));
    pages
}

fn left_out(sandbox: &Sandbox) -> String {
    sandbox
        .database()
        .sql(r"select string_agg(regexp_replace(url, '.*/(share|main)/', ''), ' ' order by url) from pgtrawl.left_out")
}

#[test]
fn a_crawl_without_a_depth_reads_a_manual_to_its_end_and_a_calendar_not() {
    let site = Site::new(|hit| {
        match hit.target[1..].split_once('/').and_then(|(kind, n)| Some((kind, n.parse::<u32>().ok()?))) {
            Some(("chapter", number @ ..30)) => {
                article(&format!("Chapter {number}"), &[&format!("/chapter/{}", number + 1)])
            }
            Some(("month", number)) => {
                let name = ["Januar", "Februar", "März"][number as usize % 3];
                let days: String =
                    (1..29 + number % 3).map(|day| format!("<td>{day}. {name}: keine Termine")).collect();
                Response::html(format!(
                    "<h1>{name} {number}</h1><table>{days}</table><a href=/month/{}>weiter</a>",
                    number + 1
                ))
            }
            _ if hit.target == "/" => article("Home", &["/chapter/0", "/month/0"]),
            _ => Response::status(404),
        }
    });
    let sandbox = sandbox();
    let summary = sandbox.ok(&format!("ingest {} --json", site.url("/"))).json();
    assert_eq!([&summary["documents"], &summary["beyond_depth"], &summary["left_out"]], [35, 0, 1]);
    let stated =
        sandbox.ok(&format!("ingest {} --depth 3 --corpus stated --json", site.url("/"))).tells("--depth").json();
    assert_eq!([&stated["documents"], &stated["beyond_depth"]], [5, 2]);
    sandbox.write("pages.list", site.url("/"));
    assert_eq!(sandbox.ok("ingest pages.list --corpus listed --json").json()["beyond_depth"], 0);
}

#[test]
fn an_error_that_names_each_page_a_permanent_redirect_and_a_small_404_remove_nothing() {
    let sicknesses: [fn(&str) -> Response; 3] = [
        |path| {
            Response::html(format!(
                "<title>{path}</title><b>Fatal</b>: no database in Pages->find('{path}') at line 3{path}"
            ))
        },
        |path| {
            if path == "/down" {
                Response::html("Huoltokatko")
            } else {
                Response::status(301).header("location", "/down")
            }
        },
        |_| Response::status(404),
    ];
    let sandbox = sandbox();
    let steady = mesh(20, 1).serve(0);
    for (corpus, sickness) in sicknesses.into_iter().enumerate() {
        let pages = small_site();
        let site = pages.serve(0);
        let ingest = format!("ingest {} {} --corpus {corpus} --json", site.url("/"), steady.url("/0"));
        sandbox.ok(&ingest);
        ["/", "/0", "/1", "/2", "/3", "/4", "/5", "/down"].iter().for_each(|path| _ = pages.set(path, sickness(path)));
        let summary = sandbox.ok(&ingest).json();
        assert_eq!([&summary["unchanged"], &summary["stale"]], [27, 7], "sickness {corpus}");
    }
}

#[test]
fn a_page_that_breaks_off_keeps_its_text_and_what_it_led_to() {
    let pages = small_site();
    pages.set("/0", article("Hub", &["/behind"])).set("/behind", article("Behind", &[]));
    let site = pages.serve(0);
    let sandbox = sandbox();
    let ingest = format!("ingest {} --json", site.url("/"));
    sandbox.ok(&ingest);
    pages.set("/0", Response::html(&pages.get("/0").body[..400]));
    let summary = sandbox.ok(&ingest).tells("middle of its markup").json();
    assert_eq!([&summary["unchanged"], &summary["suspect_pages"]], [8, 1]);
}

#[test]
fn a_site_that_moves_and_gets_a_new_theme_is_published_that_night() {
    let old = small_site();
    let new = small_site();
    let old_site = old.serve(0);
    let new_site = new.serve(0);
    let sandbox = sandbox();
    let ingest = format!("ingest {}", old_site.url("/"));
    sandbox.ok(&ingest);
    for path in ["/", "/0", "/1", "/2", "/3", "/4", "/5"] {
        new.set(path, Response::html([&b"<nav>New menu</nav>"[..], &old.get(path).body].concat()));
        old.set(path, Response::status(301).header("location", &new_site.url(path)));
    }
    sandbox.ok(&ingest);
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.changes where cause = 'moved'"), 7);
}

#[test]
fn a_hold_ends_with_the_grace() {
    let site = small_site().serve(0);
    let sandbox = sandbox();
    sandbox.ok(&format!("ingest {}", site.url("/")));
    let narrower = format!("ingest {} --depth 1 --json", site.url("/"));
    sandbox.run(&narrower).exits(4);
    sandbox.run(&narrower).exits(4);
    sandbox.database().sql("update pgtrawl.clocks set suspect_since = suspect_since - interval '4 days'");
    assert_eq!(sandbox.ok(&narrower).json()["removed"], 6);
}

#[test]
fn stubs_scripts_and_tags_that_only_look_like_obstacles_lose_no_page() {
    let wiki = format!(
        "<meta name=generator content=DokuWiki><meta name=robots content=noindex,nofollow><p>{}",
        prose("wiki", 3)
    );
    let firewall = "<script src=/_Incapsula_Resource?x=1 async></script>";
    let xhtml =
        "<html><head><script src='a.js'/></head><body><p>Index</p><a href='/guides/node.js'>Node</a></body></html>";
    let site = Pages::from([
        ("/", article("Home", &["/stub", "/hours", "/index.xhtml", "/doku.php?id=a", "/app.js"])),
        ("/stub", Response::html("<meta http-equiv=refresh content='0; url=/new'>Moved <a href=/new>here</a>.")),
        ("/new", article("New", &[])),
        ("/hours", Response::html(format!("<h1>Hours</h1><p>Nine to five.</p>{firewall}"))),
        ("/index.xhtml", Response::ok("application/xhtml+xml", xhtml)),
        ("/guides/node.js", article("Node", &[])),
        ("/app.js", Response::ok("text/javascript", "let a")),
        ("/doku.php?id=a", Response::html(format!("{wiki}<a href='doku.php?id=b'>b</a>"))),
        ("/doku.php?id=b", article("B", &[])),
    ])
    .serve(0);
    let sandbox = sandbox();
    sandbox.ok(&format!("ingest {} --out out", site.url("/")));
    let wanted = ["/", "/doku.php?id=a", "/doku.php?id=b", "/guides/node.js", "/hours", "/index.xhtml", "/new"];
    assert_eq!(sandbox.paths("out", &site.origin), wanted);
    assert_eq!(left_out(&sandbox), site.url("/app.js"));
}

#[test]
fn with_render_each_route_after_a_hash_is_a_page() {
    let script = "<script>m.innerText = 'The page of ' + (location.hash || 'home')</script>";
    let html = format!(
        "<nav><a href='#/install'>a</a><a href='#!usage'>b</a><a href='#top'>c</a></nav><main id=m></main>{script}"
    );
    let site = Pages::from([("/", Response::html(html))]).serve(0);
    let sandbox = sandbox();
    sandbox.ok(&format!("ingest {} --render --out out", site.url("/")));
    assert_eq!(sandbox.paths("out", &site.origin), ["/", "/#!usage", "/#/install"]);
    assert!(sandbox.ok(&format!("show {}", site.url("/#/install"))).stdout.contains("The page of #/install"));
}

#[test]
fn folders_and_repositories_count_what_they_leave_out_and_include_brings_it_back() {
    let long = prose("thesis", 20_000);
    let minified = "a{b:c}".repeat(900);
    let files: [(&str, &[u8]); 6] = [
        ("doc/build/a.md", b"# Building"),
        ("thesis.md", long.as_bytes()),
        ("node_modules/x/a.md", b"# X"),
        ("node_modules/y/a.md", b"# Y"),
        ("Cargo.lock", b"version = 4"),
        ("site.css", minified.as_bytes()),
    ];
    let forge = Forge::default();
    forge.commit("tool", &files);
    for source in ["dir-share".to_owned(), format!("git-{}", forge.path("tool").display())] {
        let sandbox = sandbox();
        files.iter().for_each(|(name, contents)| sandbox.write(&format!("share/{name}"), contents));
        let summary = sandbox.ok(&format!("ingest {source} --json")).json();
        assert_eq!([&summary["documents"], &summary["left_out"]], [2, 3], "{source}");
        assert_eq!(left_out(&sandbox), "Cargo.lock node_modules site.css");
        let asked_for = "--include * --include */node_modules/* --include *.lock --include */site.css";
        assert_eq!(sandbox.ok(&format!("ingest {source} {asked_for} --json")).json()["documents"], 6, "{source}");
    }
}

#[test]
fn files_that_are_emptied_or_half_copied_keep_their_documents() {
    let sandbox = sandbox();
    (0..12).for_each(|number| sandbox.write(&format!("share/{number}.md"), format!("# {number}")));
    (0..14).for_each(|number| sandbox.write(&format!("other/{number}.md"), format!("# Other {number}")));
    sandbox.write("other/a.pdf", "%PDF-1.4\nall of it\n%%EOF\n");
    sandbox.ok("ingest dir-share dir-other");
    (0..10).for_each(|number| sandbox.write(&format!("share/{number}.md"), ""));
    sandbox.write("other/a.pdf", "%PDF-1.4\nhalf");
    let summary = sandbox.ok("ingest dir-share dir-other --json").json();
    assert_eq!([&summary["unchanged"], &summary["suspect_sources"], &summary["suspect_pages"]], [27, 1, 1]);
}

#[test]
fn a_document_without_text_is_counted_and_named_and_a_source_is_no_place_for_its_export() {
    let sandbox = sandbox();
    sandbox.write("share/blank.html", "<title>Blank</title><main><img src=a.png></main>");
    assert_eq!(sandbox.ok("ingest dir-share --text --json").tells("blank.html has no text").json()["without_text"], 1);
    sandbox.run("ingest dir-share --out share").exits(1).tells("choose another --out");
}

#[test]
fn a_real_manual_that_gets_a_new_theme_and_some_edits_raises_no_alarm() {
    let is_new = Arc::new(AtomicBool::new(false));
    let night = Arc::clone(&is_new);
    let site = Site::new(move |hit| {
        let path = Path::new("/usr/share/doc/slurm-wlm/html").join(&hit.target[1..]);
        let Some(mut html) = fs::read_to_string(path).ok().filter(|_| hit.target.ends_with(".html")) else {
            return Response::status(404);
        };
        if night.load(Ordering::Relaxed) {
            let banner = format!("<div class=banner>{}</div>", prose("banner", 6));
            html = html.replace("<div", "<section").replace("</div", "</section").replacen(
                "<h1",
                &format!("{banner}<h1"),
                1,
            );
            if html.len() % 10 == 0 {
                let parts: Vec<&str> = html.split("<p>").collect();
                let kept = parts.iter().enumerate().filter(|(at, _)| at % 3 != 2 || at + 1 == parts.len());
                html = kept.map(|(_, part)| *part).collect::<Vec<_>>().join("<p>");
            }
        }
        Response::html(html)
    });
    let sandbox = sandbox();
    let ingest = format!("ingest {} --json", site.url("/documentation.html"));
    let documents = sandbox.ok(&ingest).json()["documents"].as_u64().unwrap();
    is_new.store(true, Ordering::Relaxed);
    let summary = sandbox.ok(&ingest).json();
    assert!(documents > 100 && summary["changed"].as_u64().unwrap() > 100, "{summary}");
    assert_eq!([&summary["suspect_pages"], &summary["suspect_sources"], &summary["stale"]], [0; 3], "{summary}");
}

#[test]
fn a_source_that_collapses_is_suspect_though_what_is_left_still_links_to_the_rest() {
    let pages = mesh(12, 1);
    let site = pages.serve(0);
    let all: Vec<String> = (0..12).map(|number| format!("/{number}")).collect();
    let list = |count| {
        pages.set("/map.xml", urlset(all[..count].iter().map(|path| (site.url(path), ""))));
        pages.set("/", article("Home", &Vec::from_iter(all[..count].iter().map(String::as_str))));
    };
    for (source, cause) in [(format!("sitemap-{}", site.url("/map.xml")), "unlinked"), (site.url("/,2"), "limit")] {
        let sandbox = sandbox();
        (0..20).for_each(|number| sandbox.write(&format!("steady/{number}.md"), format!("Steady {number}")));
        sandbox.write("sources.list", format!("{source}\ndir-steady\n"));
        list(12);
        sandbox.ok("ingest sources.list");
        list(1);
        assert_eq!(sandbox.ok("ingest sources.list --json").tells("suspect").tells(cause).json()["removed"], 0);
    }
}

#[test]
fn a_crawl_that_collapses_within_a_wider_one_is_suspect_until_the_grace_ends() {
    for (wider, narrower, is_hidden) in
        [("/", "/manual/", false), ("/,2", "/manual/", false), ("/", "/manual", false), ("/", "/manual/", true)]
    {
        let pages = Pages::default();
        let section = |name: &str, size| {
            let paths: Vec<String> = (0..size).map(|number| format!("/{name}/{number}")).collect();
            paths.iter().for_each(|path| _ = pages.set(path, article(path, &[])));
            paths
        };
        let (news, manual) = (section("news", 30), section("manual", 11));
        pages.set("/", article("Home", &Vec::from_iter(news.iter().map(String::as_str).chain(["/manual/"]))));
        pages.set("/manual/", article("Manual", &Vec::from_iter(manual.iter().map(String::as_str))));
        pages.set("/manual", Response::redirect("/manual/"));
        let site = pages.serve(0);
        let sandbox = sandbox();
        let ingest = format!("ingest {} {} --json", site.url(wider), site.url(narrower));
        sandbox.ok(&ingest);

        if is_hidden {
            manual.iter().for_each(|path| _ = pages.set(path, article(path, &["/"]).header("x-robots-tag", "noindex")));
        } else {
            pages.set("/manual/", Response::status(404));
        }
        sandbox.ok(&ingest).tells("suspect");
        for command in [ingest.clone(), "retry --json".to_owned(), format!("refresh {} --json", site.url("/news/0"))] {
            assert_eq!(sandbox.ok(&command).json()["documents"], 43, "{wider} {narrower}: {command}");
        }
        assert_eq!(sandbox.ok(&format!("{ingest} --grace 1ms")).json()["documents"], 31 + u8::from(is_hidden));
    }
}

#[test]
fn a_noindex_header_that_comes_or_goes_under_the_same_etag_counts_from_the_next_night() {
    let pages =
        Pages::from([("/", article("Home", &["/a", "/b"])), ("/a", article("A", &[])), ("/b", article("B", &[]))]);
    let site = pages.serve(0);
    let sandbox = sandbox();
    let night = || sandbox.ok(&format!("ingest {} --json", site.url("/"))).json()["documents"].clone();
    assert_eq!(night(), 3);
    pages.set("/a", article("A", &[]).header("x-robots-tag", "noindex"));
    assert_eq!([night(), night(), night()], [3, 2, 2]);
    pages.set("/a", article("A", &[]));
    assert_eq!([night(), night()], [2, 3]);
}
