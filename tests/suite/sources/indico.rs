//! Indico, against a mock that answers as version 3.3 does.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use pgtrawl_testkit::{Hit, Response, Sandbox, Site};
use serde_json::{Value, json};

use crate::sandbox;

const TOKEN: &str = "indp_s3cret";
const MEETING: u64 = 1;
const PROTECTED: u64 = 2;
const ABROAD: u64 = 9000;
const SLIDES: &str = "/event/1/contributions/71/attachments/5/6/slides.pdf";

/// Category 0 has the events from 1 to `events`, of which those in `protected` need the token.
#[derive(Default)]
struct Indico {
    events: u64,
    protected: Vec<u64>,
    /// Stands in for every answer of the API.
    outage: Option<Response>,
    /// Where files are stored.
    storage: Option<String>,
}

impl Indico {
    fn serve(self) -> (Site, Arc<Mutex<Self>>) {
        let shared = Arc::new(Mutex::new(self));
        let own = Arc::clone(&shared);
        (Site::new(move |hit| own.lock().unwrap().answer(hit)), shared)
    }

    fn answer(&self, hit: &Hit) -> Response {
        let (path, query) = hit.target.split_once('?').unwrap_or((&hit.target, ""));
        let query: HashMap<&str, &str> = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        let token = hit.headers.get("authorization");
        let is_visible = |id: &u64| token.is_some() || !self.protected.contains(id);
        let export = |results: Vec<Value>| Response::ok("application/json", json!({"results": results}).to_string());
        match path.strip_prefix("/export/").and_then(|path| path.strip_suffix(".json")?.split_once('/')) {
            _ if path == "/robots.txt" => Response::ok("text/plain", "User-agent: *\nDisallow: /export/*"),
            _ if token.is_some_and(|token| *token != format!("Bearer {TOKEN}")) => Response::status(400),
            Some(_) if let Some(outage) = &self.outage => outage.clone(),
            Some(("event", id)) => export(id.parse().into_iter().filter(is_visible).map(event).collect()),
            Some(("categ", _)) => {
                let number = |name| query.get(name).map(|value| value.parse().unwrap());
                let page =
                    (1..=self.events).skip(number("offset").unwrap_or(0)).take(number("limit").unwrap_or(usize::MAX));
                export(page.filter(is_visible).map(|id| json!({"id": id.to_string()})).collect())
            }
            _ if let Some(storage) = &self.storage => Response::redirect(storage),
            _ => Response::ok("application/pdf", "%PDF-1.4"),
        }
    }
}

fn event(id: u64) -> Value {
    let file = |name: &str| {
        let url = format!("https://indico.example.org{}", SLIDES.replace("slides.pdf", name));
        json!({"id": 6, "filename": name, "download_url": url, "modified_dt": "2020-03-03T08:00:00+00:00"})
    };
    let start = json!({"date": "2020-03-03", "time": "09:00:00", "tz": "Europe/Zurich"});
    let talks = json!([
        {"id": "2", "db_id": 72, "title": "Round table", "description": "No slides.", "session": null, "startDate": null},
        {"id": "1", "db_id": 71, "title": "Calibration", "description": "Gain is stable.", "startDate": start,
         "duration": 20, "speakers": [{"first_name": "A.", "last_name": "Speaker", "affiliation": "Lab"}],
         "folders": [{"attachments": [file("slides.pptx"), file("slides.pdf"), file("plot.png")]}]},
    ]);
    let talks = if id == MEETING { talks } else { json!([]) };
    let mut event = json!({"id": id.to_string(), "title": "Meeting", "description": "<p>Plans</p>", "startDate": start, "contributions": talks});
    if id == ABROAD {
        event["timezone"] = json!("America/Los_Angeles");
        event["sessions"] = json!([{"title": "Opening: I", "session": {"title": "Opening", "folders": [{"attachments": [file("plan.pdf")]}]}}]);
    }
    event
}

fn token_variable(site: &Site) -> String {
    format!("INDICO_TOKEN_{}", site.host.replace('.', "_"))
}

fn removed_and_failed(sandbox: &Sandbox, command: &str) -> [u64; 2] {
    let summary = sandbox.ok(command).json();
    ["removed", "failed_seeds"].map(|key| summary[key].as_u64().unwrap())
}

#[test]
fn an_event_gives_its_text_its_talks_and_the_best_format_of_their_slides() {
    let (sandbox, (site, _)) = (sandbox(), Indico::default().serve());
    let command = format!("ingest indico-{} --out out --strict", site.url("/event/1/timetable/"));
    sandbox.ok(&command);
    assert_eq!(sandbox.paths("out", &site.origin), ["/event/1/", SLIDES, "/event/1/contributions/72/"]);
    let text = "# Meeting\n\n- Start: 2020-03-03 09:00 Europe/Zurich\n\nPlans\n\n## Programme\n\n### Calibration\n\n\
        - Start: 2020-03-03 09:00 Europe/Zurich\n- Speakers: A. Speaker (Lab)\n\nGain is stable.\n\n### Round table\n";
    assert_eq!(String::from_utf8_lossy(&sandbox.documents("out")[&site.url("/event/1/")]), text);
    sandbox.ok("export --format jsonl --out rows");
    let metadata = &sandbox.rows("rows/documents.jsonl")[1]["metadata"];
    assert_eq!(
        ["event_title", "event_date", "contribution_title", "speaker", "speaker_affiliation", "duration"]
            .map(|key| &metadata[key]),
        ["Meeting", "2020-03-03", "Calibration", "A. Speaker", "Lab", "20"]
    );
    site.forget();
    sandbox.ok(&command);
    assert!(!site.page_targets().contains(&SLIDES.to_owned()), "an unchanged file was requested");
}

#[test]
fn dates_are_in_the_events_time_zone_and_a_sessions_files_are_read() {
    let sandbox = sandbox();
    let (site, _) = Indico::default().serve();
    sandbox.ok(&format!("ingest indico-{} --format jsonl --out out --strict", site.url(&format!("/event/{ABROAD}"))));
    let [file, event] = &sandbox.rows("out/documents.jsonl")[..] else { panic!("not two documents") };
    assert!(event["markdown"].as_str().unwrap().contains("Start: 2020-03-03 00:00 America/Los_Angeles"), "{event}");
    assert_eq!(["original_filename", "session"].map(|key| &file["metadata"][key]), ["plan.pdf", "Opening"]);
}

#[test]
fn a_category_is_read_to_its_end_past_pages_of_protected_events() {
    for protected in [300..=1500, 1..=1500] {
        let shown = 1502 - protected.clone().count();
        let (site, _) = Indico { events: 1502, protected: protected.collect(), ..Indico::default() }.serve();
        let sandbox = sandbox();
        sandbox
            .ok(&format!("ingest indico-{} --exclude */contributions/* --out out --strict", site.url("/category/0/")));
        assert_eq!(sandbox.documents("out").len(), shown);
    }
}

#[test]
fn a_lost_token_or_an_outage_is_a_failure_and_removes_nothing() {
    let (site, indico) = Indico { events: 3, protected: vec![PROTECTED], ..Indico::default() }.serve();
    let mut sandbox = sandbox();
    let variable = token_variable(&site);
    sandbox.run(&format!("sequential indico-{}", site.url("/event/2"))).exits(1).tells(&variable);
    sandbox.write("other/a.md", "A");
    let command = format!("ingest indico-{} dir-other --out out --json", site.url("/category/0"));
    sandbox.set(&variable, TOKEN);
    assert_eq!(removed_and_failed(&sandbox, &command), [0, 0]);
    assert!(sandbox.documents("out").contains_key(&site.url("/event/2/")));
    for (token, flag) in [("", ""), ("", "--max-age 1ms"), ("revoked", "")] {
        sandbox.set(&variable, token);
        assert_eq!(removed_and_failed(&sandbox, &format!("{command} {flag}")), [0, 1], "{token} {flag}");
    }
    sandbox.set(&variable, TOKEN);
    for outage in
        [Response::ok("application/json", r#"{"results":[]}"#), Response::html("Soon"), Response::redirect("/login")]
    {
        indico.lock().unwrap().outage = Some(outage);
        assert_eq!(removed_and_failed(&sandbox, &command), [0, 1]);
    }
}

#[test]
fn the_token_is_neither_stored_nor_sent_to_where_the_files_are() {
    let storage = Site::new(|_| Response::ok("application/pdf", "%PDF-1.4"));
    let (site, _) = Indico { storage: Some(storage.url("/signed")), ..Indico::default() }.serve();
    let mut sandbox = sandbox();
    sandbox.set(&token_variable(&site), TOKEN);
    sandbox.set(&token_variable(&storage), TOKEN);
    let logs = sandbox.ok(&format!("ingest indico-{} --out out --strict", site.url("/event/1"))).stderr;
    assert!(sandbox.documents("out").contains_key(&site.url(SLIDES)));
    assert!(storage.hits().iter().all(|hit| !hit.headers.contains_key("authorization")));
    assert!(!logs.contains(TOKEN) && !sandbox.database().holds(TOKEN));
}
