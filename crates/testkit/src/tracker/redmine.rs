//! Redmine 5, with the project `help`.

use serde_json::{Value, json};

use super::{Call, DATE, Ticket, Tracker, TrackerState};
use crate::Response;

pub fn redmine(state: &TrackerState, call: &Call<'_>) -> Response {
    let project = json!({"id": 1, "identifier": "help", "is_public": true});
    Response::json(&match call.path[..] {
        ["users", "current.json"] if call.is_known == Some(true) => {
            json!({"user": {"id": 5, "api_key": Tracker::TOKEN}})
        }
        ["users", "current.json"] => return Response::status(401),
        ["projects", "help.json"] => json!({"project": project}),
        ["projects.json"] => json!({"projects": [project], "total_count": 1}),
        ["issue_statuses.json"] => {
            json!({"issue_statuses": [{"id": 1, "is_closed": false}, {"id": 5, "is_closed": true}]})
        }
        ["issues.json"] => {
            let first = call.query.get("issue_id").map_or(0, |filter| filter[2..].parse().unwrap());
            let mut rows = state.listed(call, issue);
            rows.retain(|row| {
                row["id"].as_u64() >= Some(first) && (call.has("status_id", "*") || row["status"]["id"] == 5)
            });
            json!({"issues": Call::page(&rows, 0).0, "total_count": rows.len()})
        }
        ["issues", id] if let Some((number, ticket)) = state.ticket(call, id) => {
            let mut issue = issue(number, ticket);
            let shown = ticket.comments.iter().filter(|(_, is_internal)| !is_internal || call.is_known == Some(true));
            let note = |(text, is_internal): &(String, bool)| json!({"user": {"name": "Support"}, "notes": text, "created_on": DATE, "private_notes": is_internal});
            let file = |text: &String| json!({"id": number, "filename": "log.txt", "filesize": text.len(), "created_on": DATE});
            issue["journals"] = shown.map(note).collect();
            issue["attachments"] = ticket.file.iter().map(file).collect();
            json!({"issue": issue})
        }
        ["attachments", "download", id, _] => return state.file(call, id),
        _ => return Response::status(404),
    })
}

fn issue(number: u32, ticket: &Ticket) -> Value {
    let status = if ticket.is_closed { json!({"id": 5, "name": "Closed"}) } else { json!({"id": 1, "name": "New"}) };
    json!({"id": number, "project": {"id": 1}, "tracker": {"name": "Bug"}, "status": status, "is_private": ticket.is_private,
           "subject": format!("Case {number}"), "description": ticket.text, "created_on": DATE, "updated_on": DATE})
}
