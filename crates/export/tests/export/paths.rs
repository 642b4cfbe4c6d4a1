//! What files are called.

use std::collections::HashSet;

use pgtrawl_export::Format;
use pgtrawl_model::Key;

use crate::fixture::{Memory, Out};

fn paths_of(urls: &[&str]) -> Vec<String> {
    let mut corpus = Memory::default();
    let out = Out::new();
    for url in urls {
        corpus.add(url, "text/html", url.as_bytes());
    }
    out.export(&corpus, Format::Raw);
    let paths = out.rows().into_iter().map(|row| row.path).collect();
    assert_eq!(out.export(&Memory::default(), Format::Raw).removed, urls.len() as u64);
    paths
}

#[test]
fn a_path_reads_like_its_url() {
    for (url, stem) in [
        ("https://a.org/", "a.org/index"),
        ("https://a.org:8443/Docs/3.11/Read%20Me.php?page=2", "a.org_8443/docs/3.11/Read_Me_page_2"),
        ("https://a.org/%E6%97%A5%E6%9C%AC/v1.2", "a.org/日本/v1.2"),
        ("file:///srv/repo/blob/main/a b.html", "local/srv/repo/blob/main/a_b"),
        ("git@a.org:team/repo/x.html", "a.org_team/repo/x"),
        ("https://a.org/../%2e%2e/aux/CON.d.html", "a.org/_/_/_aux/_CON.d"),
        ("https://manifest.jsonl/.git/-rf", "manifest.jsonl_/git/rf"),
    ] {
        assert_eq!(paths_of(&[url]), [format!("{stem}-{}.html", hex::encode(&Key::of(url).0[..8]))]);
    }
}

#[test]
fn awkward_urls_get_short_paths_of_their_own() {
    let like_a_file = format!("https://{}/x", paths_of(&["https://a.org/a"])[0]);
    let long = format!("https://a.org/{}", "é".repeat(4000));
    let deep = format!("https://a.org{}", "/dir".repeat(900));
    let similar = ["https://a.org/a", "https://a.org/A", "http://a.org/a", "https://a.org/a/", "https://a.org/a?"];
    let paths = paths_of(&[&similar[..], &[&like_a_file, &long, &deep, "https://a.org/%00\\..\\\n", "?"]].concat());
    assert_eq!(paths.iter().map(|path| path.to_lowercase()).collect::<HashSet<_>>().len(), 10);
    assert!(paths.iter().all(|path| path.len() <= 200), "{paths:?}");
}
