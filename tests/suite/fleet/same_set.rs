//! The fleet's document set is the sequential one, whatever the site and the timing.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Mutex;

use fastrand::Rng;
use pgtrawl_testkit::{Pages, Response, Site, page};

use crate::sandbox;

enum Node {
    Page(Vec<usize>),
    Redirect(usize),
    Dead,
    Image,
}

fn random_site(random: &mut Rng) -> Vec<Node> {
    let size = random.usize(20..90);
    let node = |_| match random.u8(..20) {
        0..=2 => Node::Redirect(random.usize(..size)),
        3..=4 => Node::Dead,
        5 => Node::Image,
        _ => Node::Page((0..random.usize(..8)).map(|_| random.usize(..size)).collect()),
    };
    let mut nodes: Vec<Node> = (0..size).map(node).collect();
    nodes[0] = Node::Page((1..6).collect());
    nodes
}

/// Each answer takes a time of its own, and a few take long enough to stall the cursor.
fn serve(nodes: &[Node], timing: Rng) -> Site {
    let pages = Pages::default();
    let timing = Mutex::new(timing);
    for (number, node) in nodes.iter().enumerate() {
        let response = match node {
            Node::Page(links) => {
                let links: Vec<String> = links.iter().map(|link| format!("/{link}#part")).collect();
                page(&number.to_string(), &links.iter().map(String::as_str).collect::<Vec<_>>())
            }
            Node::Redirect(to) => Response::redirect(&format!("/{to}")),
            Node::Dead => Response::status(404),
            Node::Image => Response::ok("image/png", "pixels"),
        };
        pages.set(&format!("/{number}"), response);
    }
    Site::new(move |hit| {
        let mut timing = timing.lock().unwrap();
        pages.get(&hit.target).after(if timing.u8(..60) == 0 { 500 } else { timing.u64(..8) })
    })
}

/// The crawl rules applied to the graph itself, sharing no code with the product.
fn expected(nodes: &[Node], seed: usize, depth: usize, max_pages: usize) -> BTreeSet<String> {
    let mut queue = VecDeque::from([(seed, 1)]);
    let mut seen = HashSet::new();
    let mut documents = BTreeSet::new();
    while documents.len() < max_pages
        && let Some((mut at, level)) = queue.pop_front()
    {
        for _ in 0..10 {
            if let Node::Redirect(to) = nodes[at] {
                at = to;
            }
        }
        if let Node::Page(links) = &nodes[at] {
            documents.insert(format!("/{at}"));
            queue.extend(
                links.iter().filter(|link| level < depth && seen.insert(**link)).map(|link| (*link, level + 1)),
            );
        }
    }
    documents
}

#[test]
fn random_sites_and_schedules_give_the_sequential_manifest() {
    let sandbox = sandbox();
    for case in 0..12 {
        let mut random = Rng::with_seed(case);
        let nodes = random_site(&mut random);
        let site = serve(&nodes, random.fork());
        let depth = random.usize(2..7);
        let max_pages = if random.bool() { random.usize(1..30) } else { 1000 };
        let seeds: Vec<usize> =
            std::iter::once(0).chain((0..random.usize(..3)).map(|_| random.usize(..nodes.len()))).collect();
        let urls: Vec<String> = seeds.iter().map(|seed| site.url(&format!("/{seed}"))).collect();
        let rules = format!("{} --depth {depth} --max-pages {max_pages}", urls.join(" "));

        sandbox.ok(&format!("enqueue {rules} --corpus c{case} --per-host {}", random.usize(1..12)));
        for worker in sandbox.workers(random.usize(1..4), &format!("--concurrency {}", random.usize(1..12))) {
            worker.finish().exits(0);
        }
        assert_eq!(site.repeats(), 0, "case {case}");
        sandbox.ok(&format!("sequential {rules} --out plain{case}"));
        sandbox.ok(&format!("finalize --corpus c{case} --against plain{case}/manifest.jsonl --out fleet{case}"));

        let wanted: BTreeSet<String> =
            seeds.iter().flat_map(|seed| expected(&nodes, *seed, depth, max_pages)).collect();
        assert_eq!(sandbox.paths(&format!("fleet{case}"), &site.origin), Vec::from_iter(wanted), "case {case}");
        let manifest = |name: &str| sandbox.read(&format!("{name}{case}/manifest.jsonl"));
        assert_eq!(manifest("fleet"), manifest("plain"), "case {case}");
    }
}

#[test]
fn a_page_limit_cuts_in_breadth_first_order_though_the_first_page_is_slowest() {
    let pages = Pages::from([
        ("/", page("home", &["/slow", "/quick"])),
        ("/slow", page("slow", &["/first"]).after(200)),
        ("/quick", page("quick", &["/second"])),
        ("/first", page("first", &[])),
        ("/second", page("second", &[])),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {} --max-pages 4 --out out", site.url("/"))).tells("--max-pages");
    assert_eq!(sandbox.paths("out", &site.origin), ["/", "/first", "/quick", "/slow"]);
}

#[test]
fn pages_behind_a_slow_one_are_fetched_while_it_is_awaited() {
    let pages = Pages::from([
        ("/", page("home", &["/slow", "/1"])),
        ("/slow", page("slow", &[]).after(5000)),
        ("/1", page("one", &["/2"])),
        ("/2", page("two", &["/3"])),
        ("/3", page("three", &[])),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {}", site.url("/")));
    let hits: HashMap<_, _> = site.hits().into_iter().map(|hit| (hit.target.clone(), hit)).collect();
    assert!(hits["/3"].started < hits["/slow"].answered.unwrap().0);
    assert_eq!(site.repeats(), 0);
}
