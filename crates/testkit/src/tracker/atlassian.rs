//! Jira with the project `OPS`, and Confluence with the space `OPS`, each in the Cloud and on Data Center.

use serde_json::{Value, json};

use super::{Call, DATE, Ticket, TrackerState};
use crate::Response;

pub fn jira_cloud(state: &TrackerState, call: &Call<'_>) -> Response {
    let response = jira(state, call, true);
    if call.is_known == Some(false) {
        response.header("x-seraph-loginreason", "AUTHENTICATED_FAILED")
    } else {
        response
    }
}

pub fn jira_data_center(state: &TrackerState, call: &Call<'_>) -> Response {
    jira(state, call, false).header("x-ausername", if call.is_known == Some(true) { "reader" } else { "anonymous" })
}

fn jira(state: &TrackerState, call: &Call<'_>, is_cloud: bool) -> Response {
    let comments = |ticket: &Ticket| -> Vec<Value> {
        let comment = |(at, (text, is_internal)): (usize, &(String, bool))| {
            let mut comment = json!({"author": {"displayName": "Support", "emailAddress": "support@example.org"},
                "body": text, "renderedBody": format!("<p>{text}</p>"), "created": "2026-03-01T09:00:00.000+0000"});
            // Each of the three ways to mark one, in turn.
            match at % 3 {
                _ if !is_internal => {}
                0 => comment["visibility"] = json!({"type": "role", "value": "Administrators"}),
                1 => comment["jsdPublic"] = json!(false),
                _ => comment["properties"] = json!([{"key": "sd.public.comment", "value": {"internal": true}}]),
            }
            comment
        };
        ticket.comments.iter().enumerate().map(comment).collect()
    };
    let issue = |number: u32, ticket: &Ticket| {
        let (name, category) = if ticket.is_closed { ("Done", "done") } else { ("Open", "new") };
        let comments = comments(ticket);
        json!({"id": (10_000 + number).to_string(), "key": format!("OPS-{number}"),
            "renderedFields": {"description": format!("<p>{}</p>", ticket.text), "updated": format!("{} minutes ago", call.hit.number)},
            "fields": {"summary": format!("Case {number}"), "issuetype": {"name": "Bug"}, "created": DATE,
                "updated": format!("2026-03-01T09:{:02}:00.000+0000", ticket.revision),
                "status": {"name": name, "statusCategory": {"key": category}},
                "security": ticket.is_private.then(|| json!({"name": "Staff"})),
                "comment": {"comments": Call::page(&comments, 0).0, "total": comments.len()}}})
    };
    let mut found = state.listed(call, issue);
    found.iter_mut().for_each(|row| row["renderedFields"] = Value::Null);
    found.retain(|row| {
        call.has("jql", "\"OPS\"") && (!call.has("jql", "resolution") || row["fields"]["status"]["name"] == "Done")
    });
    let version = if is_cloud { "3" } else { "2" };
    let ["rest", "api", asked, rest @ ..] = &call.path[..] else { return Response::status(404) };
    Response::json(&match rest {
        ["serverInfo"] => json!({"deploymentType": if is_cloud { "Cloud" } else { "Server" }}),
        ["myself"] if call.is_known == Some(true) => json!({"name": "reader"}),
        ["myself"] => return Response::status(401),
        ["project", "OPS"] => json!({"key": "OPS"}),
        ["search"] if is_cloud => return Response::status(410),
        ["search", ..] if call.has("jql", "colour") => {
            return Response {
                status: 400,
                ..Response::json(&json!({"errorMessages": ["Field 'colour' does not exist."]}))
            };
        }
        ["search"] => json!({"issues": Call::page(&found, call.number("startAt")).0, "total": found.len()}),
        ["search", "jql"] if is_cloud => {
            let (page, next) = Call::page(&found, call.number("nextPageToken"));
            json!({"issues": page, "nextPageToken": next.map(|next| next.to_string()), "isLast": next.is_none()})
        }
        ["issue", key, more @ ..]
            if let Some((number, ticket)) = state.ticket(call, key).filter(|_| *asked == version) =>
        {
            let all = comments(ticket);
            let page = Call::page(&all, call.number("startAt")).0;
            if more.is_empty() { issue(number, ticket) } else { json!({"comments": page, "total": all.len()}) }
        }
        _ => return Response::status(404),
    })
}

/// Its root is `/wiki`. A ticket's comments are one thread, in which each replies to the one before.
pub fn confluence_cloud(state: &TrackerState, call: &Call<'_>) -> Response {
    let page = |number: u32, ticket: &Ticket| {
        json!({"id": number.to_string(), "title": format!("Case {number}"), "status": "current", "spaceId": "98",
               "parentId": ticket.parent.map(|id| id.to_string()), "version": {"number": ticket.revision, "createdAt": DATE},
               "body": call.has("body-format", "storage").then(|| storage(&ticket.text))})
    };
    let comment = |number: u32, at: usize| -> Vec<Value> {
        let row = |(text, _): &(String, bool)| json!({"id": format!("{number}-{at}"), "version": {"createdAt": DATE}, "body": storage(text)});
        state.tickets[&number].comments.get(at).map(row).into_iter().collect()
    };
    let ["wiki", path @ ..] = &call.path[..] else { return Response::status(404) };
    let rows = match path {
        _ if call.is_known == Some(false) => return Response::status(403),
        ["api", "v2", "spaces"] => {
            call.has("keys", "OPS").then(|| json!({"id": "98", "key": "OPS"})).into_iter().collect()
        }
        ["api", "v2", "spaces", "98", "pages"] => state.listed(call, page),
        ["api", "v2", "spaces", "98", "blogposts"] => Vec::new(),
        ["api", "v2", "pages", id, more @ ..] if let Some((number, ticket)) = state.ticket(call, id) => match more {
            [] => return Response::json(&page(number, ticket)),
            ["footer-comments"] => comment(number, 0),
            ["attachments"] => files(number, ticket),
            _ => Vec::new(),
        },
        ["api", "v2", "footer-comments", id, "children"] if let Some((number, at)) = id.split_once('-') => {
            comment(number.parse().unwrap(), at.parse::<usize>().unwrap() + 1)
        }
        ["rest", "api", "content", id, "child", "attachment", _, "download"] => {
            return Response::redirect(&format!("{}/{id}?token=signed-{}", state.storage, call.hit.number));
        }
        ["rest", "api", "content"] | ["download", ..] => return Response::status(401),
        _ => return first_version(state, call, path),
    };
    results(call, &rows)
}

pub fn confluence_data_center(state: &TrackerState, call: &Call<'_>) -> Response {
    first_version(state, call, &call.path)
}

fn first_version(state: &TrackerState, call: &Call<'_>, path: &[&str]) -> Response {
    let readers = |ticket: &Ticket| {
        let groups: Vec<Value> = ticket.is_private.then(|| json!({"name": "staff"})).into_iter().collect();
        json!({"operation": "read", "restrictions": {"user": {"results": []}, "group": {"results": groups}}})
    };
    let page = |number: u32, ticket: &Ticket| {
        let above = std::iter::successors(ticket.parent, |id| state.tickets[id].parent);
        json!({"id": number.to_string(), "title": format!("Case {number}"), "status": "current", "space": {"key": "OPS"},
               "version": {"number": ticket.revision, "when": DATE}, "restrictions": {"read": readers(ticket)},
               "ancestors": above.map(|id| json!({"id": id.to_string()})).collect::<Vec<_>>(),
               "body": call.has("expand", "body.storage").then(|| storage(&ticket.text))})
    };
    let children = |number: u32, ticket: &Ticket| -> Value {
        // The length of its text stands for the version that an edit raises.
        let texts = ticket.comments.iter().map(|(text, _)| text).chain(&ticket.file);
        texts
            .map(|text| json!({"id": "7", "version": {"number": text.len()}, "container": {"id": number.to_string()}}))
            .collect()
    };
    let comment = |(text, _): &(String, bool)| json!({"body": storage(text), "history": {"createdDate": DATE, "createdBy": {"displayName": "Support"}}});
    let rows = match path {
        ["rest", "api", "user", "current"] => {
            return Response::json(&json!({"type": if call.is_known == Some(true) { "known" } else { "anonymous" }}));
        }
        ["rest", "api", "space", "OPS"] => return Response::json(&json!({"key": "OPS"})),
        ["rest", "api", "content"] if call.has("type", "blogpost") => Vec::new(),
        ["rest", "api", "content", "search"] if call.has("cql", "comment") => {
            state.listed(call, children).iter().flat_map(|rows| rows.as_array().unwrap().clone()).collect()
        }
        ["rest", "api", "content"] | ["rest", "api", "content", "search"] => state.listed(call, page),
        ["rest", "api", "content", id, more @ ..] if let Some((number, ticket)) = state.ticket(call, id) => {
            match more {
                [] => return Response::json(&page(number, ticket)),
                ["child", "comment"] => ticket.comments.iter().map(comment).collect(),
                ["child", "attachment"] => files(number, ticket),
                _ => return Response::json(&readers(ticket)),
            }
        }
        ["download", "attachments", id, _]
            if let Some((_, Ticket { file: Some(text), .. })) = state.ticket(call, id) =>
        {
            return Response::ok("text/plain", text.as_str());
        }
        _ => return Response::status(404),
    };
    results(call, &rows)
}

fn storage(text: &str) -> Value {
    json!({"storage": {"value": format!("<p>{text}</p>"), "representation": "storage"}})
}

fn files(number: u32, ticket: &Ticket) -> Vec<Value> {
    let file = |text: &String| {
        json!({"id": format!("att{number}"), "title": "log.txt", "version": {"number": text.len()},
               "_links": {"download": format!("/download/attachments/{number}/log.txt?version=1&api=v2")}})
    };
    ticket.file.iter().map(file).collect()
}

/// Data Center's next link advances by the limit that was asked for, and not by the page that it gave.
fn results(call: &Call<'_>, rows: &[Value]) -> Response {
    let is_cloud = call.path[0] == "wiki";
    let param = if is_cloud { "cursor" } else { "start" };
    let (page, next) = Call::page(rows, call.number(param));
    let next = next.map(|next| {
        let start = if is_cloud { next } else { call.number(param) + call.number("limit") };
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        let mut others: Vec<_> = call.query.iter().filter(|(name, _)| *name != param).collect();
        others.sort();
        format!("/{}?{}&{param}={start}", call.path.join("/"), query.extend_pairs(others).finish())
    });
    Response::json(&json!({"results": page, "_links": {"next": next}}))
}
