//! The issues of `lab/tool` on GitHub Enterprise Server and on GitLab.

use serde_json::{Value, json};

use super::{Call, DATE, PAGE_SIZE, Ticket, TrackerState};
use crate::Response;

pub fn github_issues(state: &TrackerState, call: &Call<'_>) -> Response {
    let issue = |number: u32, ticket: &Ticket| {
        json!({"number": number, "title": format!("Case {number}"), "body": ticket.text, "state": state_of(ticket),
               "comments": ticket.comments.len(), "labels": [{"name": "pumps"}], "created_at": DATE, "updated_at": DATE,
               "repository_url": "https://github.example.org/api/v3/repos/lab/tool"})
    };
    let comment = |(text, is_internal): &(String, bool)| {
        let minimized = is_internal.then(|| json!({"reason": "spam"}));
        json!({"user": {"login": "support"}, "body": text, "created_at": DATE, "minimized": minimized})
    };
    let ["api", "v3", "repos", "lab", "tool", rest @ ..] = &call.path[..] else { return Response::status(404) };
    match rest {
        _ if call.is_known == Some(false) => Response::status(401),
        [] => Response::json(&json!({"id": 1, "full_name": "lab/tool"})),
        ["issues"] => linked_page(call, &state.listed(call, issue)),
        ["issues", id] if let Some((number, ticket)) = state.ticket(call, id) => Response::json(&issue(number, ticket)),
        ["issues", id, "comments"] if let Some((_, ticket)) = state.ticket(call, id) => {
            linked_page(call, &ticket.comments.iter().map(comment).collect::<Vec<_>>())
        }
        _ => Response::status(404),
    }
}

pub fn gitlab_issues(state: &TrackerState, call: &Call<'_>) -> Response {
    let issue = |number: u32, ticket: &Ticket| {
        json!({"iid": number, "title": format!("Case {number}"), "description": ticket.text, "state": state_of(ticket),
               "confidential": ticket.is_private, "labels": ["pumps"], "created_at": DATE, "updated_at": DATE})
    };
    let note = |(text, is_internal): &(String, bool)| json!({"author": {"username": "support"}, "body": text, "created_at": DATE, "system": false, "internal": is_internal});
    let ["api", "v4", "projects", "lab%2Ftool", rest @ ..] = &call.path[..] else {
        return Response::redirect("/users/sign_in");
    };
    match rest {
        _ if call.is_known == Some(false) => Response::status(401),
        [] => Response::json(&json!({"id": 1, "path_with_namespace": "lab/tool"})),
        ["issues"] => linked_page(call, &state.listed(call, issue)),
        ["merge_requests"] => Response::status(403),
        ["issues", id] if let Some((number, ticket)) = state.ticket(call, id) => Response::json(&issue(number, ticket)),
        ["issues", id, "notes"] if let Some((_, ticket)) = state.ticket(call, id) => {
            let event = json!({"body": "changed the description", "created_at": DATE, "system": true});
            linked_page(call, &ticket.comments.iter().map(note).chain([event]).collect::<Vec<_>>())
        }
        _ => Response::status(404),
    }
}

fn state_of(ticket: &Ticket) -> &'static str {
    if ticket.is_closed { "closed" } else { "open" }
}

fn linked_page(call: &Call<'_>, rows: &[Value]) -> Response {
    let number = call.number("page").max(1);
    let (page, next) = Call::page(rows, (number - 1) * PAGE_SIZE);
    let link =
        format!("<http://{}/{}?page={}>; rel=\"next\"", call.hit.headers["host"], call.path.join("/"), number + 1);
    let response = Response::json(&json!(page));
    if next.is_some() { response.header("link", &link) } else { response }
}
