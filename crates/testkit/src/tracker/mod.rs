//! Tickets that a test may change, and stand-ins for the servers that would hold them.
//!
//! Each stand-in has its server's known traps: short pages, dates that miss an edit, and a public view for a bad token.

mod confluence;
mod daemons;
mod forges;
mod jira;
mod redmine;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use crate::{Hit, Response, Site};
pub use confluence::{confluence_cloud, confluence_data_center};
pub use daemons::{Gitea, Minio};
pub use forges::{github_issues, gitlab_issues};
pub use jira::{jira_cloud, jira_data_center};
pub use redmine::redmine;

/// The most records that a stand-in gives at once, whatever is asked for.
const PAGE_SIZE: usize = 3;
const DATE: &str = "2026-03-01T09:00:00Z";

#[derive(Clone, Debug, Default)]
pub struct Ticket {
    pub text: String,
    /// Each with whether it is internal. Changing one moves no revision.
    pub comments: Vec<(String, bool)>,
    pub revision: u32,
    pub is_private: bool,
    pub is_closed: bool,
    /// A search index that lags does not list it.
    pub is_unindexed: bool,
    /// What it is instead of an issue or a page: a `pull` request, a `blogpost`, a `folder`, a `whiteboard`.
    pub kind: Option<&'static str>,
    /// Why it is not listed, though the server may still give it: it is `moved`, `archived` or `trashed`.
    pub fate: Option<&'static str>,
    /// The page above it, in a wiki.
    pub parent: Option<u32>,
    /// The text of its file `log.txt`.
    pub file: Option<String>,
}

/// Answers some requests in the server's place.
pub type Interception = Box<dyn Fn(&Hit) -> Option<Response> + Send>;

#[derive(Default)]
pub struct TrackerState {
    pub tickets: BTreeMap<u32, Ticket>,
    pub interception: Option<Interception>,
    /// Where downloads are redirected to.
    pub storage: String,
}

#[derive(Clone, Default)]
pub struct Tracker(Arc<Mutex<TrackerState>>);

/// A request, taken apart.
pub struct Call<'a> {
    pub path: Vec<&'a str>,
    pub query: HashMap<String, String>,
    /// Whether it has [`Tracker::TOKEN`]. None if it has no token at all.
    pub is_known: Option<bool>,
    pub hit: &'a Hit,
}

pub type StandIn = fn(&TrackerState, &Call<'_>) -> Response;

impl Tracker {
    pub const TOKEN: &str = "tracker-token-7f3a";

    /// With the tickets from 1 to `count`, each of which says "Pump N is loud."
    pub fn with(count: u32) -> Self {
        let tracker = Self::default();
        (1..=count).for_each(|number| tracker.write(number, &format!("Pump {number} is loud.")));
        tracker
    }

    pub fn state(&self) -> MutexGuard<'_, TrackerState> {
        self.0.lock().unwrap()
    }

    /// Adds a ticket, or gives one a new text and revision.
    pub fn write(&self, number: u32, text: &str) {
        self.change(number, |ticket| {
            text.clone_into(&mut ticket.text);
            ticket.revision += 1;
        });
    }

    pub fn change(&self, number: u32, change: impl FnOnce(&mut Ticket)) {
        change(self.state().tickets.entry(number).or_default());
    }

    pub fn intercept(&self, interception: impl Fn(&Hit) -> Option<Response> + Send + 'static) {
        self.state().interception = Some(Box::new(interception));
    }

    pub fn serve(&self, stand_in: StandIn) -> Site {
        let tracker = self.clone();
        Site::new(move |hit| {
            let (path, query) = hit.target.split_once('?').unwrap_or((&hit.target, ""));
            let call = Call {
                path: path.split('/').skip(1).collect(),
                query: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
                is_known: hit.headers.get("authorization").map(|value| value.ends_with(Self::TOKEN)),
                hit,
            };
            let state = tracker.state();
            state.interception.as_ref().and_then(|intercept| intercept(hit)).unwrap_or_else(|| stand_in(&state, &call))
        })
    }
}

impl TrackerState {
    /// By the digits in `id`, and only if the caller may see it.
    pub fn ticket(&self, call: &Call<'_>, id: &str) -> Option<(u32, &Ticket)> {
        let number = id.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()?;
        Some((number, self.tickets.get(&number).filter(|ticket| call.may_see(ticket))?))
    }

    pub fn listed(&self, call: &Call<'_>, row: impl Fn(u32, &Ticket) -> Value) -> Vec<Value> {
        let is_listed = |ticket: &Ticket| call.may_see(ticket) && !ticket.is_unindexed && ticket.fate.is_none();
        self.tickets
            .iter()
            .filter(|(_, ticket)| is_listed(ticket))
            .map(|(number, ticket)| row(*number, ticket))
            .collect()
    }

    fn file(&self, call: &Call<'_>, id: &str) -> Response {
        let text = self.ticket(call, id).and_then(|(_, ticket)| ticket.file.as_deref());
        text.map_or(Response::status(404), |text| Response::ok("text/plain", text))
    }
}

impl Call<'_> {
    pub fn number(&self, param: &str) -> usize {
        self.query.get(param).map_or(0, |value| value.parse().unwrap())
    }

    /// The page of `rows` that begins at `start`, and where the next one begins.
    pub fn page(rows: &[Value], start: usize) -> (&[Value], Option<usize>) {
        let end = rows.len().min(start + PAGE_SIZE);
        (&rows[start.min(end)..end], (end < rows.len()).then_some(end))
    }

    fn may_see(&self, ticket: &Ticket) -> bool {
        !ticket.is_private || self.is_known == Some(true)
    }

    fn has(&self, param: &str, part: &str) -> bool {
        self.query.get(param).is_some_and(|value| value.contains(part))
    }

    /// Whether a list with commas has this name.
    fn names(&self, param: &str, name: &str) -> bool {
        self.query.get(param).is_some_and(|list| list.split(',').any(|own| own == name))
    }

    /// Whether the parameter is absent, or has one of these values.
    fn allows(&self, param: &str, values: &[&str]) -> bool {
        self.query.get(param).is_none_or(|value| values.contains(&value.as_str()))
    }

    /// Its path and query, with these parameters set.
    fn with(&self, params: &[(&str, usize)]) -> String {
        let mut query: BTreeMap<String, String> = self.query.clone().into_iter().collect();
        query.extend(params.iter().map(|(name, value)| ((*name).to_owned(), value.to_string())));
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        format!("/{}?{query}", self.path.join("/"))
    }
}

impl Response {
    pub fn json(value: &Value) -> Self {
        Self::ok("application/json", value.to_string())
    }
}
