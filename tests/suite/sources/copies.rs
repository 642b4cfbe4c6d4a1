//! A text is one document, however many addresses a site gives it.

use pgtrawl_testkit::{Pages, Response, article, prose};

use crate::sandbox;

#[test]
fn copies_sources_and_single_posts_become_aliases_and_sorted_lists_are_not_requested() {
    let post = |number: u8| format!("<p>{}</p>", prose(&number.to_string(), 4));
    let thread = |posts: String| {
        Response::html(format!("<link rel=canonical href=/latest/t><title>Thread</title><main>{posts}</main>"))
    };
    let with_menu =
        |menu: &str| Response::html([format!("<nav>{menu}</nav>").as_bytes(), &article("Rules", &[]).body].concat());
    let links = ["/v2/r", "rules", "t", "t/2", "t/3", "setup.html", "setup.md", "_sources/setup.rst.txt", "?sort=name"];
    let home = [&article("Home", &links).body[..], b"<a rel=nofollow href='?colour=red'>red</a>"].concat();
    let site = Pages::from([
        ("/latest/", Response::html(home)),
        ("/latest/rules", with_menu("latest")),
        ("/v2/r", with_menu("v2")),
        ("/latest/t", thread(post(1) + &post(2))),
        ("/latest/t/2", thread(post(2))),
        ("/latest/t/3", thread(post(3))),
        ("/latest/setup.html", article("Setup", &[])),
        ("/latest/setup.md", Response::ok("text/markdown", "# Setup")),
        ("/latest/_sources/setup.rst.txt", Response::ok("text/plain", "Setup\n=====")),
    ])
    .serve(0);
    let sandbox = sandbox();
    let summary = sandbox.ok(&format!("ingest {} --out out --json", site.url("/latest/"))).json();
    let wanted = ["/latest/", "/latest/rules", "/latest/setup.html", "/latest/t", "/latest/t/3"];
    assert_eq!(sandbox.paths("out", &site.origin), wanted);
    assert_eq!([&summary["duplicates"], &summary["left_out"], &summary["failed"]], [4, 6, 0]);
    assert!(sandbox.ok(&format!("show {}", site.url("/v2/r"))).stdout.contains("Rules"));
    let all =
        sandbox.ok(&format!("ingest {} --keep-duplicates --ignore-robots-tags --json", site.url("/latest/"))).json();
    assert_eq!([&all["documents"], &all["failed"]], [9, 2]);
}
