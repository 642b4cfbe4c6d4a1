//! The issues of `lab/tool` on GitHub Enterprise Server and on GitLab.

use serde_json::{Value, json};

use super::{Call, DATE, PAGE_SIZE, Ticket, TrackerState};
use crate::Response;

/// A pull request's comments are on a line, and the internal ones belong to a review that is pending.
pub fn github_issues(state: &TrackerState, call: &Call<'_>) -> Response {
    let issue = |number: u32, ticket: &Ticket| {
        let owner = if ticket.fate.is_some() { "biglab" } else { "lab" };
        let mut issue = json!({"id": 9000 + number, "number": number, "title": format!("Case {number}"), "user": null,
            "body": text_of(ticket), "state": if ticket.is_closed { "closed" } else { "open" }, "closed_at": null,
            "comments": ticket.comments.len(), "labels": [{"id": 3, "name": "pumps"}], "created_at": DATE,
            "updated_at": DATE, "repository_url": format!("https://github.example.org/api/v3/repos/{owner}/tool")});
        if ticket.kind == Some("pull") {
            issue["pull_request"] = json!({"merged_at": ticket.is_closed.then_some(DATE)});
            issue["comments"] = json!(0);
        }
        issue
    };
    let comment = |(text, is_internal): &(String, bool)| {
        let minimized = is_internal.then(|| json!({"reason": null}));
        json!({"user": {"login": "support"}, "body": text, "created_at": DATE, "minimized": minimized})
    };
    let on_a_line = |(text, is_pending): &(String, bool)| {
        json!({"user": null, "body": text, "path": "pump.c", "created_at": DATE,
               "pull_request_review_id": is_pending.then_some(8)})
    };
    let rest = match &call.path[..] {
        ["api", "v3", ..] if call.is_known == Some(false) => return Response::status(401),
        ["api", "v3", "repos", "lab", "tool", rest @ ..] | ["api", "v3", "repositories", "1", rest @ ..] => rest,
        ["api", "v3", "repositories", "2", "issues", id] if let Some((number, ticket)) = state.ticket(call, id) => {
            return Response::json(&issue(number, ticket));
        }
        _ => return Response::status(404),
    };
    let rows: Vec<Value> = match rest {
        [] => return Response::json(&json!({"id": 1, "full_name": "lab/tool"})),
        // Only a cursor leads far into this list.
        ["issues"] if call.number("page") > 1 && call.number("after") == 0 => return Response::status(422),
        ["issues"] if !call.allows("state", &["open", "closed", "all"]) => return Response::status(422),
        ["issues"] => {
            let mut rows = state.listed(call, issue);
            rows.retain(|row| call.has("state", "all") || row["state"] == "open");
            let (page, next) = Call::page(&rows, call.number("after"));
            let next = next.map(|next| call.with(&[("after", next), ("page", next / PAGE_SIZE + 1)]));
            return linked(call, page, next.map(|next| next.replace("repos/lab/tool", "repositories/1")));
        }
        [folder, id, more @ ..] => match (*folder, state.ticket(call, id), more) {
            (_, None, _) => return Response::status(410),
            (_, Some((_, Ticket { fate: Some(_), .. })), _) => {
                return Response { status: 301, ..Response::redirect(&format!("/api/v3/repositories/2/issues/{id}")) };
            }
            ("issues", Some((number, ticket)), []) => return Response::json(&issue(number, ticket)),
            ("issues", Some((_, ticket)), ["comments"]) => ticket.comments.iter().map(comment).collect(),
            ("pulls", Some((_, ticket)), ["comments"]) => ticket.comments.iter().map(on_a_line).collect(),
            ("pulls", Some(_), ["reviews"]) => vec![json!({"id": 8, "state": "PENDING", "body": "Hush, a review."})],
            _ => return Response::status(404),
        },
        _ => return Response::status(404),
    };
    numbered_page(call, &rows)
}

/// Its merge requests are switched off until there is one.
pub fn gitlab_issues(state: &TrackerState, call: &Call<'_>) -> Response {
    let issue = |number: u32, ticket: &Ticket| {
        json!({"id": 9000 + number, "iid": number, "title": format!("Case {number}"), "description": text_of(ticket),
               "state": if ticket.is_closed { "closed" } else { "opened" }, "confidential": ticket.is_private,
               "labels": ["pumps"], "created_at": DATE, "updated_at": DATE, "closed_at": null})
    };
    let folder_of = |ticket: &Ticket| if ticket.kind == Some("pull") { "merge_requests" } else { "issues" };
    let within = |folder: &str, id: &str| state.ticket(call, id).filter(|(_, ticket)| folder_of(ticket) == folder);
    let rest = match &call.path[..] {
        ["api", "v4", "projects", "lab%2Ftool", rest @ ..] => rest,
        ["api", "v4", ..] => return Response::status(404),
        _ => return Response::redirect("/users/sign_in"),
    };
    let is_valid = call.allows("order_by", &["created_at", "updated_at"])
        && call.allows("sort", &["asc", "desc"])
        && call.allows("activity_filter", &["all_notes", "only_comments", "only_activity"]);
    match rest {
        _ if call.is_known == Some(false) => Response::status(401),
        _ if !is_valid => Response::status(400),
        [] => Response::json(&json!({"id": 1, "path_with_namespace": "lab/tool"})),
        [folder @ ("issues" | "merge_requests")] => {
            let mut rows = state.listed(call, issue);
            rows.retain(|row| within(folder, &row["iid"].to_string()).is_some());
            if rows.is_empty() && *folder != "issues" { Response::status(403) } else { numbered_page(call, &rows) }
        }
        [folder, id] if let Some((number, ticket)) = within(folder, id) => Response::json(&issue(number, ticket)),
        [_, _, "notes"] if call.is_known.is_none() => Response::status(401),
        [folder, id, "notes"] if let Some((_, ticket)) = within(folder, id) => numbered_page(call, &notes(ticket)),
        _ => Response::status(404),
    }
}

/// An older server has only `confidential`, and ignores the filter of the system's notes.
fn notes(ticket: &Ticket) -> Vec<Value> {
    let note = |(at, (text, is_internal)): (usize, &(String, bool))| {
        let mut note = json!({"id": at, "author": {"username": "support"}, "body": text, "created_at": DATE,
            "system": false, "position": ticket.kind.map(|_| json!({"new_path": "pump.c"}))});
        note[if at % 2 == 0 { "internal" } else { "confidential" }] = json!(is_internal);
        note
    };
    let event = json!({"body": "changed the description", "created_at": DATE, "system": true});
    ticket.comments.iter().enumerate().map(note).chain([event]).collect()
}

/// Both forges have null for an empty one.
fn text_of(ticket: &Ticket) -> Option<&String> {
    Some(&ticket.text).filter(|text| !text.is_empty())
}

fn numbered_page(call: &Call<'_>, rows: &[Value]) -> Response {
    let number = call.number("page").max(1);
    let (page, next) = Call::page(rows, (number - 1) * PAGE_SIZE);
    linked(call, page, next.map(|_| call.with(&[("page", number + 1)])))
}

fn linked(call: &Call<'_>, page: &[Value], next: Option<String>) -> Response {
    let response = Response::json(&json!(page));
    match next {
        Some(next) => response.header("link", &format!("<http://{}{next}>; rel=\"next\"", call.hit.headers["host"])),
        None => response,
    }
}
