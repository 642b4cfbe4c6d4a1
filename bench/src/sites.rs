//! Sites served from memory, so that the origin is not what is measured.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use pgtrawl_testkit::{Pages, Response, Site};

/// A documentation site from a Debian package.
#[derive(Clone, Copy, Debug)]
pub struct RealSite {
    /// The package.
    pub name: &'static str,
    /// Where its pages are.
    pub folder: &'static str,
    /// The page to start from.
    pub start: &'static str,
}

/// The four sites.
pub const REAL_SITES: [RealSite; 4] = [
    RealSite { name: "python3.11-doc", folder: "/usr/share/doc/python3.11/html", start: "/index.html" },
    RealSite { name: "postgresql-doc-15", folder: "/usr/share/doc/postgresql-doc-15/html", start: "/index.html" },
    RealSite { name: "slurm-wlm-doc", folder: "/usr/share/doc/slurm-wlm/html", start: "/documentation.html" },
    RealSite { name: "git-doc", folder: "/usr/share/doc/git-doc", start: "/git.html" },
];

impl RealSite {
    /// Its files.
    pub fn pages(&self) -> Pages {
        let pages = Pages::default();
        load(&pages, Path::new(self.folder), "");
        pages
    }
}

fn load(pages: &Pages, folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let path = entry.path();
        let target = format!("{prefix}/{}", entry.file_name().to_string_lossy());
        let content_type = match path.extension().and_then(|extension| extension.to_str()) {
            Some("html") => "text/html; charset=utf-8",
            Some("txt" | "py") => "text/plain",
            Some("pdf") => "application/pdf",
            _ => "application/octet-stream",
        };
        match fs::read(&path) {
            Ok(bytes) => _ = pages.set(&target, Response::ok(content_type, bytes)),
            Err(_) if path.is_dir() => load(pages, &path, &target),
            Err(_) => {}
        }
    }
}

/// A megabyte of paragraphs, which compress about as well as a manual's.
static PROSE: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut random = Rng::with_seed(1);
    let words: Vec<String> = (0..3000).map(|n| (0..2 + n % 8).map(|_| random.lowercase()).collect()).collect();
    let mut word = || words[(random.f64().powi(4) * words.len() as f64) as usize].as_str();
    let mut sentence = |length| (0..length).map(|_| word()).collect::<Vec<_>>().join(" ");
    (0..2000)
        .map(|_| format!("<p>{} <code class=\"name\">{}</code> {}.</p>\n", sentence(35), sentence(1), sentence(35)))
        .collect()
});

/// One of a site's `size` pages. It has 30 KB and 50 links: 30 that all pages share, its ten children, and ten at random.
pub fn article(number: usize, size: usize, seed: u64) -> String {
    let mut random = Rng::with_seed(seed << 32 | number as u64);
    let mut html = String::with_capacity(31_000);
    let _ = write!(html, "<!doctype html><title>Page {number} of site {seed}</title><nav>");
    let links = (0..30).chain(10 * number + 1..=10 * number + 10).chain((0..10).map(|_| random.usize(..size)));
    links.for_each(|link| _ = writeln!(html, "<a href=\"/{0}\">Page {0}</a>", link % size));
    html.push_str("</nav><main>");
    while html.len() < 30_000 {
        html.push_str(&PROSE[random.usize(..PROSE.len())]);
    }
    html
}

/// Articles from `/0` to `/size-1`.
pub fn synthetic_site(size: usize, seed: u64, latency_ms: u64) -> Site {
    Site::new(move |hit| {
        let Some(number) = hit.target[1..].parse::<usize>().ok().filter(|number| *number < size) else {
            return Response::status(404);
        };
        let tag = format!("\"{number}\"");
        if hit.headers.get("if-none-match") == Some(&tag) {
            return Response::status(304).after(latency_ms);
        }
        let response = Response { body: article(number, size, seed).into(), ..Response::status(200) };
        response.header("content-type", "text/html").header("etag", &tag).after(latency_ms)
    })
}

/// What some sites saw of one crawl.
#[derive(Debug)]
pub struct Traffic {
    /// Requests in all.
    pub requests: usize,
    /// The most in flight to one site.
    pub peak: usize,
    /// Seconds from the first request to the last answer.
    pub span: f64,
    /// The least possible seconds at four requests a host: the busiest site's answering time, over four.
    pub floor: f64,
    /// The HTML pages that were served.
    pub pages: BTreeSet<String>,
}

impl Traffic {
    /// Takes the sites' records, which they then forget.
    pub fn take(sites: &[Site]) -> Self {
        let mut times = Vec::new();
        let mut traffic = Self { requests: 0, peak: 0, span: 0.0, floor: 0.0, pages: BTreeSet::new() };
        for site in sites {
            let mut busy = 0.0;
            for hit in site.hits() {
                let (ended, status) = hit.answered.unwrap_or((hit.started, 0));
                busy += (ended - hit.started).as_secs_f64();
                times.extend([hit.started, ended]);
                traffic.requests += 1;
                traffic.pages.extend((status == 200 && hit.target.ends_with(".html")).then(|| site.url(&hit.target)));
            }
            (traffic.peak, traffic.floor) = (traffic.peak.max(site.peak()), traffic.floor.max(busy / 4.0));
            site.forget();
        }
        traffic.span = (*times.iter().max().unwrap() - *times.iter().min().unwrap()).as_secs_f64();
        traffic
    }
}
