//! Seeds that share their visits, held against the same seeds walked alone.

#![allow(clippy::unwrap_used)]

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use fastrand::Rng;
use pgtrawl_model::{
    Answer, BodyRef, DepthRule, FailureKind, FetchError, Links, PackedBody, PageRules, Reach, Reply, Request, Rules,
    Scope, Seed, SeedOutcome, WebUrl,
};
use pgtrawl_reference::{Answers, Upcoming, Visited, walk};
use pgtrawl_sources::{Bodies, PageHeaders, RunContext, parse_line, read_page};

const PAGES: usize = 40;

/// With copies, redirects, dead links and robots tags.
struct Site {
    replies: HashMap<String, Reply>,
    asked: usize,
}

fn url(page: usize) -> String {
    format!("http://a.test/{}/{page}", ["docs", "blog"][page % 2])
}

impl Site {
    fn random(rng: &mut Rng) -> Self {
        let reply = |page| {
            let address = WebUrl::parse(&url(page)).unwrap();
            if rng.u8(..10) == 0 {
                let location = WebUrl::parse(&url(rng.usize(..PAGES))).ok();
                return (url(page), Reply { status: 301, location, ..Reply::default() });
            }
            let tags = ["noindex", "nofollow"].get(rng.usize(..12)).unwrap_or(&"all");
            let links: String = (0..3).map(|_| format!("<a href={}></a>", url(rng.usize(..PAGES + 2)))).collect();
            let html = format!("<meta name=robots content={tags}><p>Text {}</p>{links}", rng.u8(..3));
            let read = read_page(&address, "text/html", html.as_bytes(), &PageHeaders::default());
            let body = Some(PackedBody::new(html.as_bytes()).id);
            let reading = Some(read.reading);
            let links = Links::pack(&read.links);
            let content_type = "text/html".to_owned();
            (url(page), Reply { status: 200, content_type, body, links, reading, ..Reply::default() })
        };
        Self { replies: (0..PAGES).map(reply).collect(), asked: 0 }
    }

    /// Each seed's visits, with the documents and failures of each, and its outcome.
    async fn walk(&mut self, seeds: &[Seed]) -> Vec<(Vec<String>, SeedOutcome)> {
        let mut visits = HashMap::<String, Vec<String>>::new();
        let walking = walk(seeds, telling_all(), self, |visited| {
            let url = visited.entry.url();
            let step = visited.step;
            let visit = format!("{url}: {:?} {:?} {:?}", step.documents, step.failures, step.traits);
            visits.entry(visited.seed.name.clone()).or_default().push(visit);
        });
        let outcomes = walking.await.unwrap().outcomes;
        seeds.iter().map(|seed| visits.remove(&seed.name).unwrap()).zip(outcomes).collect()
    }
}

impl Bodies for Site {
    type Error = Infallible;

    async fn body(&mut self, _: BodyRef) -> Result<Vec<u8>, Infallible> {
        unreachable!("each page has been read")
    }
}

impl Answers for Site {
    async fn answer(&mut self, request: &Request, _: &Upcoming<'_>) -> Result<Arc<Answer>, Infallible> {
        self.asked += usize::from(!request.is_robots_txt);
        let missing = || Answer::failed(FetchError::with_status(FailureKind::Status, 404, "HTTP 404"));
        Ok(Arc::new(self.replies.get(&request.url).cloned().map_or_else(missing, Answer::from)))
    }

    fn keep(&mut self, _: PackedBody) -> Result<(), Infallible> {
        Ok(())
    }
}

/// A walk that traces any URL gets every step in full.
fn telling_all() -> RunContext {
    RunContext::new(Rules::default()).tracing(["http://elsewhere.org/".to_owned()].into())
}

fn random_seed(page: usize, rng: &mut Rng) -> Seed {
    let line = parse_line(&url(page)).unwrap().unwrap();
    let mut seldom = || rng.u8(..8) == 0;
    Seed {
        name: line.name,
        target: line.target,
        depth: if seldom() { 3 } else { 5 },
        depth_rule: if seldom() { DepthRule::Open } else { DepthRule::Listed },
        max_pages: if seldom() { 7 } else { 100 },
        include: [].into(),
        exclude: Arc::from_iter(seldom().then(|| "*7".to_owned())),
        render: false,
        reach: Reach::Private,
        pages: PageRules {
            scope: if seldom() { Scope::Path } else { Scope::Host },
            keep_duplicates: seldom(),
            ..PageRules::default()
        },
        max_stale_ms: None,
        text: Default::default(),
    }
}

#[tokio::test]
async fn seeds_that_overlap_each_find_what_they_would_alone_and_ask_less() {
    let mut asked_together = 0;
    let mut asked_alone = 0;
    for number in 0..60 {
        let rng = &mut Rng::with_seed(number);
        let mut site = Site::random(rng);
        let seeds = Vec::from_iter((0..20).map(|page| random_seed(page, rng)));
        let together = site.walk(&seeds).await;
        asked_together += std::mem::take(&mut site.asked);
        for (seed, together) in seeds.chunks(1).zip(together) {
            assert_eq!(site.walk(seed).await, [together], "site {number}, {}", seed[0].name);
        }
        asked_alone += site.asked;
    }
    assert!(asked_together * 10 < asked_alone * 9, "{asked_together} against {asked_alone}");
}

#[tokio::test]
async fn what_a_step_leaves_unsaid_of_known_pages_and_links_changes_no_document_and_no_outcome() {
    let mut known = 0;
    for number in 0..60 {
        let rng = &mut Rng::with_seed(number);
        let mut site = Site::random(rng);
        let seeds = Vec::from_iter((0..1 + number as usize % 20).map(|page| random_seed(page, rng)));
        let count = |visited: Visited<'_>| known += usize::from(visited.step.is_known_document);
        let brief = walk(&seeds, RunContext::new(Rules::default()), &mut site, count).await.unwrap();
        let full = walk(&seeds, telling_all(), &mut site, |_| {}).await.unwrap();
        assert_eq!((brief.selection.documents, brief.outcomes), (full.selection.documents, full.outcomes), "{number}");
    }
    assert!(known > 100, "{known}");
}
