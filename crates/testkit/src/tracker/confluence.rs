//! Confluence with the space `OPS`, in the Cloud and on Data Center.

use serde_json::{Value, json};

use super::{Call, DATE, Ticket, TrackerState};
use crate::Response;

/// Its root is `/wiki`. A ticket's comments are one thread, in which each replies to the one before, and the internal
/// ones are drafts. Of the first version of the API, it has only the calls that Atlassian still describes.
pub fn confluence_cloud(state: &TrackerState, call: &Call<'_>) -> Response {
    match &call.path[..] {
        _ if call.is_known == Some(false) => Response::status(403),
        ["wiki", "api", "v2", ..] if call.number("limit") > 250 => Response::status(400),
        ["wiki", "api", "v2", path @ ..] => second_version(state, call, path),
        ["wiki", "rest", "api", "content", id, "child", "attachment", _, "download"] => {
            Response::redirect(&format!("{}/{id}?token=signed-{}", state.storage, call.hit.number))
        }
        ["wiki", "download", ..] => Response::status(401),
        ["wiki", "rest", "api", path @ ..] => on_both(state, call, path),
        _ => Response::status(404),
    }
}

pub fn confluence_data_center(state: &TrackerState, call: &Call<'_>) -> Response {
    let comment = |(text, _): &(String, bool)| {
        let history = json!({"createdDate": DATE, "createdBy": {"type": "known", "displayName": "Support"}});
        json!({"type": "comment", "status": "current", "history": call.names("expand", "history").then_some(history),
               "body": call.names("expand", "body.storage").then(|| storage(text))})
    };
    let current = |id: &str| state.ticket(call, id).filter(|(_, ticket)| ticket.fate.is_none());
    let path = match &call.path[..] {
        ["download", "attachments", id, _] => return state.file(call, id),
        ["rest", "api", path @ ..] => path,
        _ => return Response { status: 404, ..Response::html("Page not found") },
    };
    let rows = match path {
        ["space", key] if key.eq_ignore_ascii_case("OPS") => return Response::json(&json!({"id": 98, "key": "OPS"})),
        ["content"] if call.has("type", "blogpost") => Vec::new(),
        ["content"] => state.listed(call, |number, _| content(state, call, number)),
        ["content", id] if let Some((number, _)) = current(id) => return Response::json(&content(state, call, number)),
        ["content", id, "child", "comment"] if let Some((_, ticket)) = current(id) => {
            ticket.comments.iter().map(comment).collect()
        }
        ["content", id, "child", "attachment"] if let Some((number, ticket)) = current(id) => files(number, ticket),
        _ => return on_both(state, call, path),
    };
    results(call, &rows)
}

fn second_version(state: &TrackerState, call: &Call<'_>, path: &[&str]) -> Response {
    let body = |text: &str| if call.has("body-format", "storage") { storage(text) } else { json!({}) };
    let record = |number: u32, ticket: &Ticket| {
        json!({"id": number.to_string(), "title": format!("Case {number}"), "status": ticket.fate.unwrap_or("current"),
               "spaceId": "98", "parentId": ticket.parent.map(|id| id.to_string()),
               "parentType": ticket.parent.map(|id| kind_of(&state.tickets[&id])), "createdAt": DATE,
               "version": {"number": ticket.revision, "createdAt": DATE}, "body": body(&ticket.text)})
    };
    let comment = |number: u32, at: usize| -> Vec<Value> {
        let row = |(text, is_draft): &(String, bool)| {
            json!({"id": format!("{number}-{at}"), "status": if *is_draft { "draft" } else { "current" },
                   "version": {"number": 1, "createdAt": DATE}, "body": body(text)})
        };
        state.tickets[&number].comments.get(at).map(row).into_iter().collect()
    };
    let of_kind = |folder: &str, id: &str| {
        state.ticket(call, id).filter(|(_, ticket)| folder.strip_suffix('s') == Some(kind_of(ticket)))
    };
    let rows = match path {
        ["spaces"] if call.query["keys"].eq_ignore_ascii_case("OPS") => vec![json!({"id": "98", "key": "OPS"})],
        ["spaces"] => Vec::new(),
        ["spaces", "98", _] if !call.allows("sort", &["id", "created-date"]) => return Response::status(400),
        ["spaces", "98", folder] => {
            let mut rows = state.listed(call, record);
            rows.retain(|row| of_kind(folder, row["id"].as_str().unwrap()).is_some());
            rows
        }
        [folder, id, more @ ..] if let Some((number, ticket)) = of_kind(folder, id) => match more {
            [] => return Response::json(&record(number, ticket)),
            ["footer-comments"] => comment(number, 0),
            ["inline-comments"] => Vec::new(),
            ["attachments"] if call.has("status", "current") => files(number, ticket),
            ["attachments"] => vec![json!({"id": "att0", "title": "archived.txt", "status": "archived"})],
            _ => return Response::status(404),
        },
        ["footer-comments", id, "children"] if let Some((number, at)) = id.split_once('-') => {
            comment(number.parse().unwrap(), at.parse::<usize>().unwrap() + 1)
        }
        _ => return Response::status(404),
    };
    results(call, &rows)
}

/// The calls below `/rest/api` that both kinds of server have.
fn on_both(state: &TrackerState, call: &Call<'_>, path: &[&str]) -> Response {
    let children = |number: u32, ticket: &Ticket| -> Value {
        // The length of its text stands for the version that an edit raises.
        let texts = ticket.comments.iter().map(|(text, _)| text).chain(&ticket.file);
        texts
            .map(|text| json!({"id": "7", "version": {"number": text.len()}, "container": {"id": number.to_string()}}))
            .collect()
    };
    let mut rows = match path {
        ["user", "current"] => {
            return Response::json(&json!({"type": if call.is_known == Some(true) { "known" } else { "anonymous" }}));
        }
        ["content", "search"] if call.has("cql", "comment") => {
            state.listed(call, children).iter().flat_map(|rows| rows.as_array().unwrap().clone()).collect()
        }
        ["content", "search"] => state.listed(call, |number, _| content(state, call, number)),
        ["content", id, "restriction", "byOperation", "read"] if let Some((_, ticket)) = state.ticket(call, id) => {
            return Response::json(&readers(call, ticket, "restrictions"));
        }
        _ => return Response::status(404),
    };
    rows.retain(|row| match call.query["cql"].strip_prefix("id=") {
        Some(id) => row["id"] == id,
        None => call.has("cql", "\"OPS\"") && call.has("cql", row["type"].as_str().unwrap_or("comment")),
    });
    results(call, &rows)
}

/// A record of the first version, which has only what was expanded.
fn content(state: &TrackerState, call: &Call<'_>, number: u32) -> Value {
    let ticket = &state.tickets[&number];
    let above: Vec<u32> = std::iter::successors(ticket.parent, |id| state.tickets[id].parent).collect();
    let mut record = json!({"id": number.to_string(), "type": kind_of(ticket), "title": format!("Case {number}"), "status": "current"});
    let expansions = [
        ("space", json!({"id": 98, "key": "OPS"})),
        ("version", json!({"number": ticket.revision, "when": DATE})),
        ("history", json!({"createdDate": DATE})),
        ("ancestors", above.iter().rev().map(|id| json!({"id": id.to_string()})).collect()),
        ("restrictions", json!({"read": readers(call, ticket, "restrictions.read.restrictions")})),
        ("body", storage(&ticket.text)),
    ];
    for (name, value) in expansions {
        if call.has("expand", name) {
            record[name] = value;
        } else {
            record["_expandable"][name] = json!("");
        }
    }
    record
}

/// A page's own readers, without those that it inherits.
fn readers(call: &Call<'_>, ticket: &Ticket, expansion: &str) -> Value {
    let groups: Vec<Value> = ticket.is_private.then(|| json!({"type": "group", "name": "staff"})).into_iter().collect();
    let mut operation = json!({"operation": "read"});
    for (kind, readers) in [("user", Vec::new()), ("group", groups)] {
        if call.names("expand", &format!("{expansion}.{kind}")) {
            operation["restrictions"][kind] =
                json!({"results": readers, "start": 0, "limit": 200, "size": readers.len()});
        }
    }
    operation
}

fn kind_of(ticket: &Ticket) -> &'static str {
    ticket.kind.unwrap_or("page")
}

fn storage(text: &str) -> Value {
    json!({"storage": {"value": format!("<p>{text}</p>"), "representation": "storage"}})
}

fn files(number: u32, ticket: &Ticket) -> Vec<Value> {
    let file = |text: &String| {
        json!({"id": format!("att{number}"), "title": "log.txt", "status": "current", "version": {"number": text.len()},
               "_links": {"download": format!("/download/attachments/{number}/log.txt?version=1&api=v2")}})
    };
    ticket.file.iter().map(file).collect()
}

/// Data Center's next link advances by the limit that was asked for, and not by the page that it gave. In the first
/// version, the link leaves out the root.
fn results(call: &Call<'_>, rows: &[Value]) -> Response {
    let is_cloud = call.path[0] == "wiki";
    let (page, next) = Call::page(rows, call.number(if is_cloud { "cursor" } else { "start" }));
    let mut links = json!({"base": format!("http://{}", call.hit.headers["host"])});
    if let Some(next) = next {
        links["next"] = json!(match call.path[1] {
            _ if !is_cloud => call.with(&[("start", call.number("start") + call.number("limit"))]),
            "rest" => call.with(&[("cursor", next), ("start", next)]).replacen("/wiki", "", 1),
            _ => call.with(&[("cursor", next)]),
        });
    }
    Response::json(&json!({"results": page, "_links": links}))
}
