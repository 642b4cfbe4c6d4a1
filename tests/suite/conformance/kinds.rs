//! How each kind of source shows the tickets. In a line or a URL, `@` is the server's origin.

use std::fs;

use pgtrawl_testkit::{
    self as kit, Call, Logbook, Response, StandIn, Ticket, Tracker, TrackerState, page, shell, urlset,
};
use serde_json::json;

use super::{Subject, conforms};

/// More than one page of any stand-in.
const TICKETS: u32 = 5;

macro_rules! kinds {
    ($($name:ident = $subject:expr;)*) => {$(
        pub(crate) fn $name() -> Subject {
            $subject
        }

        mod $name {
            #[test]
            fn conforms() {
                super::conforms(&super::$name());
            }
        }
    )*};
}

kinds! {
    crawl = served(site, "@/", "@/{N}");
    signed_in_crawl = with_cookies(served(site, "sso-@/", "@/{N}"));
    sitemap = served(site, "sitemap-@/sitemap.xml", "@/{N}");
    folder = on_disk("dir-", "/{N}.md", write_files);
    repository = on_disk("git-", "/blob/main/{N}.md", commit_files);
    elog = served(logbook, "elog-@/ops/", "@/ops/{N}");
    indico = served(category, "indico-@/category/0/", "@/event/{N}/");
    redmine = served(kit::redmine, "redmine-@/projects/help", "@/issues/{N}");
    jira_cloud = served(kit::jira_cloud, "jira-@/browse/OPS", "@/browse/OPS-{N}");
    jira_data_center = served(kit::jira_data_center, "jira-@/browse/OPS", "@/browse/OPS-{N}");
    confluence_cloud = served(kit::confluence_cloud, "confluence-@/wiki/spaces/OPS", "@/wiki/pages/viewpage.action?pageId={N}");
    confluence_data_center = served(kit::confluence_data_center, "confluence-@/display/OPS", "@/pages/viewpage.action?pageId={N}");
    github = served(kit::github_issues, "issues-@/lab/tool", "@/lab/tool/issues/{N}");
    gitlab = served(kit::gitlab_issues, "issues-@/lab/tool", "@/lab/tool/-/issues/{N}");
    bucket = served(objects, "s3://docs/guide", "s3://docs/guide/{N}.md").set("endpoint = '@'");
    json_api = served(records, "json-@/cases", "@/case/{N}").set(&format!("{JSON_FIELDS}\nnext-page = '/next'"));
}

pub(crate) const JSON_FIELDS: &str =
    "records = '/result'\nrecord-url = '/case/{/id}'\nrecord-title = 'Case {/id}'\nrecord-text = '{/answer/text}'";

fn served(stand_in: StandIn, line: &str, url: &str) -> Subject {
    let tracker = Tracker::with(TICKETS);
    let site = tracker.serve(stand_in);
    let subject = Subject::new(tracker, line.replace('@', &site.origin), url.replace('@', &site.origin));
    Subject { site: Some(site), ..subject }.set("")
}

impl Subject {
    /// Gives the source's section these lines, and its host the tracker's token.
    pub(crate) fn set(mut self, lines: &str) -> Self {
        let host = format!("[hosts.'{}']\nheaders = {{ Authorization = {{ env = 'TOKEN' }} }}", self.site().host);
        let section = format!("[sources.'{}']\n{}", self.line, lines.replace('@', &self.site().origin));
        self.sandbox.write("pgtrawl.toml", format!("{host}\n{section}"));
        self.sandbox.set("TOKEN", &format!("Bearer {}", Tracker::TOKEN));
        self
    }
}

fn with_cookies(mut subject: Subject) -> Subject {
    subject.sandbox.write("cookies.txt", format!("{}\tFALSE\t/\tFALSE\t0\tsession\tabc\n", subject.site().host));
    let settings = format!("cookies = 'cookies.txt'\n{}", subject.sandbox.read("pgtrawl.toml"));
    subject.sandbox.write("pgtrawl.toml", settings);
    subject.sandbox.set("TOKEN", "unused");
    subject
}

fn on_disk(prefix: &str, url: &str, sync: fn(&Subject)) -> Subject {
    let subject = Subject::new(Tracker::with(TICKETS), String::new(), String::new());
    let root = subject.sandbox.path("shelf").display().to_string();
    Subject { line: format!("{prefix}{root}"), url: format!("file://{root}{url}"), sync, ..subject }
}

/// In an outage, the folder is not where it was.
fn write_files(Subject { sandbox, tracker, .. }: &Subject) {
    let state = tracker.state();
    shell(&sandbox.path(""), "if [ -d away ]; then mv away shelf; fi; mkdir -p shelf");
    for number in 1..10 {
        let path = sandbox.path(format!("shelf/{number}.md"));
        match state.tickets.get(&number) {
            Some(ticket) if fs::read_to_string(&path).is_ok_and(|text| text == ticket.text) => {}
            Some(ticket) => fs::write(path, &ticket.text).unwrap(),
            None if path.exists() => fs::remove_file(path).unwrap(),
            None => {}
        }
    }
    if state.interception.is_some() {
        shell(&sandbox.path(""), "mv shelf away");
    }
}

fn commit_files(subject: &Subject) {
    write_files(subject);
    let commit = "git -c user.name=Tester -c user.email=tester@example.org commit --allow-empty -m change";
    shell(&subject.sandbox.path(""), &format!("if cd shelf; then git init -b main; git add --all; {commit}; fi"));
}

fn site(state: &TrackerState, call: &Call<'_>) -> Response {
    let url = |number| format!("http://{}/{number}", call.hit.headers["host"]);
    match call.path[..] {
        [""] => page("Home", &["/1", "/2", "/3", "/4", "/5"]),
        ["sitemap.xml"] => urlset(state.tickets.keys().map(|number| (url(number), ""))),
        [id] if let Some((number, Ticket { text, .. })) = state.ticket(call, id) => {
            Response::html(format!("<title>Case {number}</title><p>{text}</p>"))
        }
        _ => Response::status(404),
    }
}

fn logbook(state: &TrackerState, call: &Call<'_>) -> Response {
    let ids: Vec<String> = state.tickets.keys().map(u32::to_string).collect();
    match call.path[..] {
        ["ops", name] if name.starts_with("page") => page("ops", &ids.iter().map(String::as_str).collect::<Vec<_>>()),
        ["ops", id] if let Some((number, ticket)) = state.ticket(call, id) => {
            Logbook::entry(number, "", &ticket.text, "")
        }
        _ => Response::status(404),
    }
}

fn category(state: &TrackerState, call: &Call<'_>) -> Response {
    let event = |id: u32, ticket: &Ticket| json!({"id": id, "title": "Meeting", "description": ticket.text, "contributions": []});
    let results: Vec<_> = match call.path[..] {
        ["export", "categ", _] => state.listed(call, event).into_iter().skip(call.number("offset")).collect(),
        ["export", "event", id] => state.ticket(call, id).map(|(id, ticket)| event(id, ticket)).into_iter().collect(),
        _ => return Response::status(404),
    };
    Response::json(&json!({"results": results}))
}

fn objects(state: &TrackerState, call: &Call<'_>) -> Response {
    let object = |number, ticket: &Ticket| {
        json!(format!(
            "<Contents><Key>guide/{number}.md</Key><ETag>{}</ETag><Size>9</Size></Contents>",
            ticket.revision
        ))
    };
    match call.path[..] {
        ["docs", ""] => {
            let rows = state.listed(call, object);
            let (page, next) = Call::page(&rows, call.number("continuation-token"));
            let objects: String = page.iter().filter_map(|row| row.as_str()).collect();
            let token = next.map(|next| {
                format!("<IsTruncated>true</IsTruncated><NextContinuationToken>{next}</NextContinuationToken>")
            });
            Response::ok(
                "application/xml",
                format!("<ListBucketResult>{objects}{}</ListBucketResult>", token.unwrap_or_default()),
            )
        }
        ["docs", "guide", name] if let Some((_, ticket)) = state.ticket(call, name) => {
            Response::ok("application/octet-stream", ticket.text.as_str())
        }
        _ => Response::status(404),
    }
}

/// It turns pages by `from`, by `page` from 1, and by `leaf` from 0.
fn records(state: &TrackerState, call: &Call<'_>) -> Response {
    let rows =
        state.listed(call, |id, ticket| json!({"id": id, "answer": {"text": ticket.text}, "caller": "A caller"}));
    let start = call.number("from") + 3 * (call.number("page").saturating_sub(1) + call.number("leaf"));
    let (page, next) = Call::page(&rows, start);
    Response::json(&json!({"result": page, "next": next.map(|next| format!("/cases?from={next}"))}))
}
