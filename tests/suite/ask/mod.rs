//! Asking a corpus: from a shell, SQL, HTTP, an agent and a browser.

mod agents;
mod browser;
mod http;
mod report;
mod search;
mod slow_clients;

use pgtrawl_testkit::{Pages, Response, Sandbox, Site, page};
use serde_json::Value;

fn article(title: &str, body: &str) -> Response {
    Response::ok("text/html; charset=utf-8", format!("<title>{title}</title><main><h1>{title}</h1>{body}</main>"))
}

/// The lines of JSON that a command prints.
fn rows(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let printed = sandbox.ok(&format!("{arguments} --json")).stdout;
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The last part of each row's URL.
fn names<'a>(rows: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    rows.into_iter().map(|row| row["url"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()).collect()
}

/// A public site and a staff site that both speak of glaciers, ingested with an index.
struct Desk {
    pages: Pages,
    public: Site,
    staff: Site,
}

impl Desk {
    fn new(sandbox: &Sandbox) -> Self {
        let tape =
            "<p>Old data is on tape.</p><h2 id=restore>Restoring</h2><p>Restoring from the glacier takes a day.</p>";
        let long: String =
            (0..900).map(|number| format!("<p>Paragraph {number} of a long report, größer.</p>")).collect();
        let pages = Pages::from([
            ("/", page("Home", &["/tape", "/long", "/missing"])),
            ("/tape", article("Tape", tape)),
            ("/long", article("Long", &long)),
        ]);
        let public = pages.serve(0);
        let staff =
            Pages::from([("/prices", article("Prices", "<p>The glacier, that glacier, costs SECRET francs.</p>"))])
                .serve(0);
        let section = |url: String, access| format!("sources.\"{url}\".labels.access = \"{access}\"\n");
        sandbox.write("pgtrawl.toml", section(public.url("/"), "public") + &section(staff.url("/prices"), "staff"));
        let desk = Self { pages, public, staff };
        sandbox.ok(&format!("{} --search", desk.ingest()));
        desk
    }

    fn ingest(&self) -> String {
        format!("ingest {} {}", self.public.url("/"), self.staff.url("/prices"))
    }
}
