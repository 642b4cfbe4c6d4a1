//! A stand-in for GitHub's repository search and README endpoints, with its paging, quotas and refusals.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use crate::{Hit, Response, Site};

/// However many match, a search gives no more.
const MAX_RESULTS: usize = 1000;

/// So many calls in each window.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    /// Calls.
    pub limit: u64,
    pub seconds: u64,
}

/// What the API holds and allows.
#[derive(Clone, Debug)]
pub struct GithubApi {
    /// As a search gives them. One with `"readme": false` has no README.
    pub repositories: Vec<Value>,
    /// What every path begins with, such as `/api/v3`.
    pub root: &'static str,
    /// For searches.
    pub search: Quota,
    /// For all else.
    pub core: Quota,
    /// Before each answer.
    pub latency_ms: u64,
}

#[derive(Default)]
struct Window {
    used: u64,
    reset: u64,
}

/// A repository that passes every filter, created and last pushed to on 10 June 2026.
pub fn repository(full_name: &str, stars: u64) -> Value {
    let (owner, name) = full_name.split_once('/').unwrap();
    json!({
        "name": name, "full_name": full_name, "owner": {"login": owner}, "description": "A tool",
        "stargazers_count": stars, "created_at": "2026-06-10T12:00:00Z", "pushed_at": "2026-06-10T12:00:00Z",
    })
}

/// `o/r0`, `o/r1` and so on, by falling stars.
pub fn repositories(count: u64) -> Vec<Value> {
    (0..count).map(|number| repository(&format!("o/r{number}"), 5000 - number)).collect()
}

/// An error in GitHub's form.
pub fn github_error(status: u16, message: &str) -> Response {
    Response { body: json!({"message": message}).to_string().into(), ..Response::status(status) }
}

impl GithubApi {
    /// The only token that it accepts.
    pub const TOKEN: &str = "stand-in-token-4f9a";

    /// With the quotas of a user's token.
    pub fn new(repositories: Vec<Value>) -> Self {
        let search = Quota { limit: 30, seconds: 60 };
        let core = Quota { limit: 5000, seconds: 3600 };
        Self { repositories, root: "", search, core, latency_ms: 0 }
    }

    /// Serves it faultlessly.
    pub fn serve(self) -> Site {
        self.serve_with(|_, _, answer| answer)
    }

    /// `fault` gets each request, how often its target was asked for before, and the proper answer, which it may change.
    pub fn serve_with(self, fault: impl Fn(&Hit, usize, Response) -> Response + Send + Sync + 'static) -> Site {
        let windows = Mutex::new(HashMap::new());
        let tries = Mutex::new(HashMap::<String, usize>::new());
        Site::new(move |hit| {
            let earlier = *tries.lock().unwrap().entry(hit.target.clone()).and_modify(|count| *count += 1).or_default();
            let answer = refusal(hit).unwrap_or_else(|| self.metered(hit, &mut windows.lock().unwrap()));
            fault(hit, earlier, answer.after(self.latency_ms))
        })
    }

    fn metered(&self, hit: &Hit, windows: &mut HashMap<&str, Window>) -> Response {
        let url = Url::parse(&format!("http://{}{}", hit.headers["host"], hit.target)).unwrap();
        let path = url.path().strip_prefix(self.root).unwrap_or_default();
        let is_search = path == "/search/repositories";
        let (resource, quota) = if is_search { ("search", self.search) } else { ("core", self.core) };
        let window = windows.entry(resource).or_default();
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        if now.as_secs() >= window.reset {
            *window = Window { used: 0, reset: now.as_secs() + quota.seconds };
        }
        let answer = if window.used == quota.limit {
            github_error(403, "API rate limit exceeded")
        } else {
            let answer = if is_search { self.search(&url) } else { self.readme(path) };
            let is_unchanged = answer.headers.iter().any(|(_, value)| hit.headers.get("if-none-match") == Some(value));
            window.used += u64::from(!is_unchanged);
            answer
        };
        let figures = [
            ("limit", quota.limit),
            ("used", window.used),
            ("remaining", quota.limit - window.used),
            ("reset", window.reset),
        ];
        figures.into_iter().fold(answer.header("x-ratelimit-resource", resource), |answer, (name, figure)| {
            answer.header(&format!("x-ratelimit-{name}"), &figure.to_string())
        })
    }

    fn search(&self, url: &Url) -> Response {
        let parameters: HashMap<_, _> = url.query_pairs().collect();
        let number = |name: &str, default| parameters.get(name).map_or(default, |text| text.parse::<usize>().unwrap());
        let size = number("per_page", 30).min(100);
        let page = number("page", 1);
        if (page - 1) * size >= MAX_RESULTS {
            return github_error(422, "Only the first 1000 search results are available");
        }
        let matches = |item: &&Value| parameters["q"].split(' ').all(|qualifier| satisfies(item, qualifier));
        let mut found: Vec<&Value> = self.repositories.iter().filter(matches).collect();
        found.sort_by_key(|item| Reverse(item["stargazers_count"].as_u64()));
        let items: Vec<_> = found.iter().skip((page - 1) * size).take(size).collect();
        let body = json!({"total_count": found.len(), "incomplete_results": false, "items": items});
        let answer = Response::ok("application/json", body.to_string());
        if page * size >= found.len().min(MAX_RESULTS) {
            return answer;
        }
        // The marker tells a client that follows the link from one that builds its own.
        let mut next = url.clone();
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("q", &*parameters["q"]),
                ("per_page", &size.to_string()),
                ("page", &(page + 1).to_string()),
            ])
            .append_key_only("linked")
            .finish();
        next.set_query(Some(&query));
        answer.header("link", &format!("<{next}>; rel=\"next\""))
    }

    fn readme(&self, path: &str) -> Response {
        let name = path.strip_prefix("/repos/").and_then(|rest| rest.strip_suffix("/readme"));
        match self.repositories.iter().find(|item| name.is_some() && item["full_name"].as_str() == name) {
            Some(item) if item["readme"] != false => Response::ok("application/json", r#"{"name":"README.md"}"#),
            _ => github_error(404, "Not Found"),
        }
    }
}

fn refusal(hit: &Hit) -> Option<Response> {
    let header = |name: &str| hit.headers.get(name).map(String::as_str);
    if header("user-agent").is_none() {
        Some(github_error(403, "Send a User-Agent"))
    } else if header("x-github-api-version") != Some("2022-11-28") {
        Some(github_error(400, "Unknown API version"))
    } else if header("authorization") != Some(&format!("Bearer {}", GithubApi::TOKEN)) {
        Some(github_error(401, "Bad credentials"))
    } else {
        None
    }
}

/// `A..B` includes both days, and `>A` leaves out A.
fn satisfies(item: &Value, qualifier: &str) -> bool {
    match qualifier.split_once(':').unwrap() {
        ("topic", topic) => item["topics"].as_array().is_some_and(|topics| topics.contains(&topic.into())),
        ("stars", bound) => item["stargazers_count"].as_u64().is_none_or(|stars| stars > bound[1..].parse().unwrap()),
        (event, span) => {
            let day = &item[format!("{event}_at")].as_str().unwrap()[..10];
            span.split_once("..").map_or_else(|| day > &span[1..], |(first, last)| (first..=last).contains(&day))
        }
    }
}
