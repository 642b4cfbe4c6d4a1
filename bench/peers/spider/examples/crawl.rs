//! Crawls each URL on the command line at once, four requests at a time for each, and keeps the pages in memory.

use spider::tokio;
use spider::website::Website;

#[tokio::main]
async fn main() {
    let mut crawls = tokio::task::JoinSet::new();
    for url in std::env::args().skip(1) {
        crawls.spawn(async move {
            let mut site = Website::new(&url);
            site.with_concurrency_limit(Some(4)).with_respect_robots_txt(true).with_depth(0);
            site.scrape().await;
            site.get_pages().map_or(0, |pages| pages.len())
        });
    }
    println!("{} pages", crawls.join_all().await.iter().sum::<usize>());
}
