//! `pgtrawl probe`: one page of each source, and each fault named.

use pgtrawl_testkit::{Pages, Response, Sandbox, page};
use serde_json::Value;

use crate::BINARY;

#[test]
fn each_source_gets_one_page_and_one_line() {
    let index = "<sitemapindex><sitemap><loc>/child.xml</loc></sitemap></sitemapindex>";
    let site = Pages::from([
        ("/robots.txt", Response::redirect("/rules")),
        ("/rules", Response::ok("text/plain", "User-agent: *\nDisallow: /private")),
        ("/old", Response::redirect("/new")),
        ("/new", page("new", &["/deeper"])),
        ("/index.xml", Response::ok("application/xml", index)),
        ("/sorry.xml", page("Sorry", &[])),
        ("/ops/page1", page("entries", &["7", "page2"])),
        ("/down", Response::status(500)),
    ])
    .serve(0);
    let cases = [
        ("@/old", true, "/new"),
        ("sitemap-@/index.xml", true, "leads to more"),
        ("elog-@/ops/", true, "leads to more"),
        ("@/missing", false, "404"),
        ("@/down", false, "500"),
        ("@/private", false, "robots.txt disallows"),
        ("sitemap-@/sorry.xml", false, "no sitemap"),
        ("sso-@/new", false, "SSO_USERNAME"),
        ("not a source", false, "list:9"),
    ];
    let sandbox = Sandbox::bare(BINARY);
    sandbox.write("list", cases.map(|(line, ..)| line.replace('@', &site.origin)).join("\n"));
    let output = sandbox.run("probe list --json").exits(1).tells("6 of 9");
    let rows: Vec<Value> = output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (line, ok, detail) in cases {
        let row = rows.iter().find(|row| row["source"] == line.replace('@', &site.origin)).unwrap();
        assert!(row["ok"] == ok && row["detail"].as_str().unwrap().contains(detail), "{row}");
    }
    let mut asked = site.page_targets();
    asked.retain(|target| target != "/rules");
    asked.sort();
    assert_eq!(
        asked,
        ["/down", "/index.xml", "/missing", "/new", "/old", "/ops/page1", "/ops/page1?last=0", "/sorry.xml"]
    );
    assert!(!sandbox.path(".pgtrawl").exists());
}

#[test]
fn a_folder_is_listed_and_one_that_is_missing_fails() {
    let sandbox = Sandbox::bare(BINARY);
    sandbox.write("share/notes.md", "# Notes");
    assert!(sandbox.ok("probe dir-./share").stdout.contains("leads to 1 item"));
    assert!(sandbox.run("probe dir-./unmounted").exits(1).stdout.starts_with("failed"));
}

#[test]
fn a_repositorys_branch_is_looked_up_without_a_download() {
    let sandbox = Sandbox::bare(BINARY);
    let commit = "head -c 99999 /dev/urandom >big.txt; git add .; git -c user.name=a -c user.email=a@a.org commit -m a";
    pgtrawl_testkit::shell(&sandbox.path(""), &format!("git init -b main lab; cd lab; {commit}"));
    assert!(sandbox.ok("probe git-./lab --max-bytes 9kB").stdout.contains("at commit"));
    assert!(sandbox.run("probe git-./lab/tree/v9").exits(1).stdout.contains("no branch or tag v9"));
}
