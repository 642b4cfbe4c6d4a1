//! `pgtrawl why`.

use std::process::Command;

use pgtrawl_testkit::{Pages, Process, Response, Sandbox, mesh, page, urlset};
use serde_json::Value;

use crate::sandbox;

fn story(sandbox: &Sandbox, url: &str) -> Value {
    sandbox.ok(&format!("why {url} --json")).json()
}

/// Such as "seed /, link /a".
fn way(story: &Value, origin: &str) -> String {
    let hop = |hop: &Value| format!("{} {}", hop["via"].as_str().unwrap(), hop["url"].as_str().unwrap());
    story["chain"].as_array().unwrap().iter().map(hop).collect::<Vec<_>>().join(", ").replace(origin, "")
}

#[test]
fn a_failed_page_has_its_chain_of_links_and_every_attempt() {
    let pages = [("/", page("home", &["/a"])), ("/a", page("a", &["/b", "/"])), ("/b", Response::status(500))];
    let sandbox = sandbox();
    let site = Pages::from(pages).serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/")));
    let requests = site.hits().len();
    let failed = story(&sandbox, &site.url("/b#part"));
    assert_eq!((way(&failed, &site.origin).as_str(), &failed["fate"]), ("seed /, link /a, link /b", &"failed".into()));
    let said = sandbox.ok(&format!("why {}", site.url("/b"))).stdout;
    assert!(["  1. ", "  2. ", "  3. ", "500"].iter().all(|part| said.contains(part)), "{said}");
    let seed = story(&sandbox, &site.url("/"));
    assert_eq!((way(&seed, &site.origin).as_str(), &seed["change"]), ("seed /", &"added".into()));
    assert_eq!(site.hits().len(), requests, "why asks no site");
}

#[test]
fn each_rule_that_keeps_a_url_out_is_named_with_the_page_that_links_to_it() {
    let elsewhere = "http://127.0.0.1:1/elsewhere";
    let pages = [
        ("/robots.txt", Response::ok("text/plain", "User-agent: *\nDisallow: /private")),
        ("/", page("home", &["/private", elsewhere, "/logo.png", "/picture", "/draft", "/a"])),
        ("/picture", Response::ok("image/png", b"\x89PNG\r\n\x1a\n".to_vec())),
        ("/a", page("a", &["/deep", "/private"])),
    ];
    let sandbox = sandbox();
    let site = Pages::from(pages).serve(0);
    sandbox.ok(&format!("ingest {} --depth 2 --exclude */draft", site.url("/")));
    let rules = [
        (site.url("/private"), "robots.txt", "seed /"),
        (elsewhere.to_owned(), "scope", "seed /"),
        (site.url("/logo.png"), "file type", "seed /"),
        (site.url("/picture"), "image/png", "seed /"),
        (site.url("/draft"), "--exclude", "seed /"),
        (site.url("/deep"), "depth limit of 2", "seed /, link /a"),
    ];
    for (url, rule, linker) in rules {
        let story = story(&sandbox, &url);
        assert!(story["rule"].as_str().is_some_and(|said| said.contains(rule)), "{story}");
        assert_eq!(way(&story, &site.origin), format!("{linker}, link {}", url.replace(&site.origin, "")));
    }
    assert_eq!(story(&sandbox, &site.url("/robots.txt"))["fate"], "read");
    assert!(sandbox.ok(&format!("why {}", site.url("/orphan"))).stdout.contains("Nothing links to it"));
    sandbox.run("why ftp://user:secret@localhost/").exits(2).tells("not http or https");
}

#[test]
fn a_page_beyond_the_page_limit_says_so() {
    let sandbox = sandbox();
    let site = mesh(20, 1).serve(0);
    sandbox.ok(&format!("ingest {} --max-pages 3", site.url("/0")));
    assert!(sandbox.ok(&format!("why {}", site.url("/9"))).stdout.contains("page limit of 3"));
}

#[test]
fn redirects_are_part_of_the_way() {
    let pages = [
        ("/", Response::redirect("/home")),
        ("/home", page("home", &["/old", "/away"])),
        ("/old", Response::redirect("/newer")),
        ("/newer", Response::redirect("/newest")),
        ("/newest", page("new", &["/leaf"])),
        ("/leaf", page("leaf", &[])),
        ("/away", Response::redirect("http://127.0.0.1:1/")),
    ];
    let sandbox = sandbox();
    let site = Pages::from(pages).serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/")));
    let ways = [
        (site.url("/old"), "redirects", "link /old"),
        (site.url("/newer"), "redirects", "link /old, redirect /newer"),
        (site.url("/newest"), "document", "link /old, redirect /newest"),
        (site.url("/leaf"), "document", "link /old, redirect /newest, link /leaf"),
        ("http://127.0.0.1:1/".to_owned(), "excluded", "link /away, redirect http://127.0.0.1:1/"),
    ];
    for (url, fate, rest) in ways {
        let story = story(&sandbox, &url);
        assert_eq!(
            (way(&story, &site.origin), &story["fate"]),
            (format!("seed /, redirect /home, {rest}"), &fate.into())
        );
    }
}

#[test]
fn an_unfinished_run_tells_what_is_queued_from_what_is_not_known_yet() {
    let sandbox = sandbox();
    let site = mesh(200, 1).serve(0);
    sandbox.ok(&format!("enqueue {} --budget 2", site.url("/0")));
    assert_eq!(story(&sandbox, &site.url("/0"))["fate"], "pending");
    sandbox.run(&format!("ingest {} --budget 2", site.url("/0"))).exits(4);
    assert_eq!(story(&sandbox, &site.url("/0"))["fate"], "document");
    assert!(sandbox.ok(&format!("why {}", site.url("/5"))).stdout.contains("It is queued"));
    assert!(sandbox.ok(&format!("why {}", site.url("/x"))).stdout.contains("so far"));
}

#[test]
fn a_second_run_tells_of_stale_and_removed_pages() {
    let pages = mesh(8, 1);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    pages.set("/1", Response::status(400)).set("/2", Response::status(404));
    sandbox.ok(&format!("ingest {}", site.url("/0")));
    assert!(story(&sandbox, &site.url("/1"))["stale_because"].as_str().unwrap().contains("400"));
    assert_eq!(story(&sandbox, &site.url("/2"))["change"], "removed");
    assert_eq!(story(&sandbox, &site.url("/3"))["attempts"][0]["status"], 304);
}

#[test]
fn sitemaps_and_logbooks_list_their_pages() {
    let entry = "<table><tr><td class=\"attribhead\">Message ID: <b>7</b></td></tr>\
        <tr><td class=\"attribname\">Subject:</td><td class=\"attribvalue\">Beam</td></tr>\
        <tr><td class=\"messageframe\"><pre class=\"messagepre\">It is back.</pre></td></tr></table>";
    let list = page("list", &["/log/7"]);
    let pages = Pages::from([
        ("/a", page("a", &[])),
        ("/log/page1", list.clone()),
        ("/log/page2", list),
        ("/log/7", Response::html(entry)),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    pages.set("/map.xml", urlset([(site.url("/a"), "")]));
    sandbox.ok(&format!("ingest sitemap-{} elog-{}", site.url("/map.xml"), site.url("/log/")));
    for (target, fate, expected) in [
        ("/a", "document", "seed sitemap-/map.xml, listing /a"),
        ("/map.xml", "read", "seed sitemap-/map.xml"),
        ("/log/7", "document", "seed elog-/log/, listing /log/7"),
    ] {
        let story = story(&sandbox, &site.url(target));
        assert_eq!((way(&story, &site.origin).as_str(), &story["fate"]), (expected, &fate.into()));
    }
}

#[test]
fn a_file_of_a_repository_has_the_repositorys_attempt() {
    let sandbox = sandbox();
    sandbox.write("repo/a.py", "print(1)\n");
    sandbox.write("repo/b.py", "print(2)\n");
    for arguments in
        ["init --initial-branch=main", "add .", "-c user.name=test -c user.email=test@localhost commit -m first"]
    {
        Process::spawn(Command::new("git").args(arguments.split(' ')).current_dir(sandbox.path("repo")))
            .finish()
            .exits(0);
    }
    sandbox.ok(&format!("ingest git-file://{} --max-pages 1 --out out", sandbox.path("repo").display()));
    let url = sandbox.documents("out").into_keys().next().unwrap();
    let kept = story(&sandbox, &url);
    assert_eq!((&kept["fate"], &kept["chain"][1]["via"]), (&"document".into(), &"file".into()));
    assert_eq!(kept["attempts"].as_array().unwrap().len(), 1);
    assert_eq!(story(&sandbox, &url.replace("a.py", "b.py"))["fate"], "page-limit");
}

#[test]
fn the_way_to_one_url_tells_what_a_replay_of_the_whole_run_tells() {
    let links = ["/0", "/old", "/copy", "/logo.png", "/hidden", "/gone?utm_source=home"];
    let pages = mesh(24, 1);
    pages.set("/", page("home", &links)).set("/old", Response::redirect("/7")).set("/copy", pages.get("/3"));
    pages.set("/hidden", Response::html("<meta name=robots content=noindex><a href=/gone?utm_source=hidden>Gone</a>"));
    let sandbox = sandbox();
    let site = pages.serve(0);
    let ingest = format!("ingest {} {}", site.url("/"), site.url("/5"));
    sandbox.ok(&ingest);
    for path in ["/4", "/6", "/8"] {
        pages.set(path, Response::html("<h1>Huoltokatko</h1>"));
    }
    pages.set("/9", Response::status(403)).set("/10", Response::status(404));
    sandbox.ok(&ingest);

    let others = ["/", "/old", "/copy", "/logo.png", "/hidden", "/gone"].map(str::to_owned);
    let paths: Vec<String> = (3..12).map(|number| format!("/{number}")).chain(others).collect();
    let told = || {
        let stories = Vec::from_iter(paths.iter().map(|path| story(&sandbox, &site.url(path))));
        (stories, sandbox.ok("broken-links --json").stdout)
    };
    let (stories, broken) = told();
    assert!(stories[1]["stale_because"].as_str().unwrap().contains("one text"), "{}", stories[1]);
    assert!(broken.contains(&site.url("/hidden")), "{broken}");
    assert_eq!(sandbox.database().sql("delete from pgtrawl.itineraries returning corpus"), "default");
    assert_eq!(told(), (stories, broken));
}

#[test]
fn a_documents_story_reads_only_the_pages_on_the_way_to_it() {
    let pages = [("/", page("home", &["/a", "/b"])), ("/a", page("a", &[])), ("/b", page("b", &[]))];
    let sandbox = sandbox();
    let site = Pages::from(pages).serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/")));
    sandbox.database().sql("update pgtrawl.page_versions set reply = 'damaged' where url like '%/b'");
    assert_eq!(way(&story(&sandbox, &site.url("/a")), &site.origin), "seed /, link /a");
    sandbox.run(&format!("why {}", site.url("/b"))).exits(1);
}
