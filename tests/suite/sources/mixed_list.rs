//! A list with many kinds of source.

use pgtrawl_testkit::{Forge, Intranet, Logbook, LoginForm, mesh, urlset};

use crate::sandbox;

#[test]
fn a_list_of_many_kinds_gives_one_manifest_from_the_sequential_loop_and_from_three_workers() {
    let mut sandbox = sandbox();
    let forge = Forge::default();
    let listed = mesh(30, 4);
    let sites = [1, 2, 3].map(|seed| mesh(60, seed).serve(2));
    let mapped = listed.serve(2);
    listed.set("/sitemap.xml", urlset((0..30).map(|n| (mapped.url(&format!("/{n}")), ""))));
    let repositories = forge.serve();
    let logbook = Logbook::default().list(1..=45).serve(2);
    let intranet = Intranet::serve(&mesh(14, 5), LoginForm::OneStep, 12);
    intranet.equip(&mut sandbox, Intranet::PASSWORD);

    let mut lines: Vec<String> = sites.iter().flat_map(|site| (0..46).map(|n| site.url(&format!("/{n}")))).collect();
    for name in ["a", "b", "lab/c"] {
        forge.commit(name, &[("docs/index.md", name.as_bytes()), ("main.py", b"pass\n")]);
        lines.push(format!("git-{}", repositories.url(&format!("/{name}"))));
    }
    lines.extend([
        format!("git-{}", forge.path("a").display()),
        format!("{},3", sites[0].url("/0")),
        sites[1].url("/missing"),
        format!("sitemap-{}", mapped.url("/sitemap.xml")),
        logbook.url("/elog/ops/"),
        format!("elog-{}", logbook.url("/elog/ops/7")),
        format!("sso-{},3", intranet.site.url("/0")),
        format!("sso-{}", intranet.site.url("/9")),
        format!("dir-{}", forge.path("b").display()),
    ]);
    assert_eq!(lines.len(), 150);
    sandbox.write("sources.list", lines.join("\n"));

    sandbox.ok("sequential sources.list --out reference");
    sandbox.ok("enqueue sources.list");
    let summary = sandbox.finish(sandbox.workers(3, ""));
    assert_eq!(sandbox.read("out/manifest.jsonl"), sandbox.read("reference/manifest.jsonl"));
    assert_eq!(sandbox.documents("out").len(), 60 + 2 * 46 + 30 + 5 * 2 + 45 + 14);
    assert_eq!(summary["failed_seeds"], 1);
}
