//! Jira with the service desk `OPS`, in the Cloud and on Data Center.

use serde_json::{Value, json};

use super::{Call, Ticket, TrackerState};
use crate::Response;

const DATE: &str = "2026-03-01T09:00:00.000+0000";

pub fn jira_cloud(state: &TrackerState, call: &Call<'_>) -> Response {
    let response = Jira { state, call, is_cloud: true }.answer();
    if call.is_known == Some(false) {
        response.header("x-seraph-loginreason", "AUTHENTICATED_FAILED")
    } else {
        response
    }
}

pub fn jira_data_center(state: &TrackerState, call: &Call<'_>) -> Response {
    let name = if call.is_known == Some(true) { "reader" } else { "anonymous" };
    Jira { state, call, is_cloud: false }.answer().header("x-ausername", name)
}

struct Jira<'a> {
    state: &'a TrackerState,
    call: &'a Call<'a>,
    is_cloud: bool,
}

impl Jira<'_> {
    fn answer(&self) -> Response {
        let Self { state, call, is_cloud } = *self;
        let rest = match &call.path[..] {
            ["rest", "api", "2", rest @ ..] => rest,
            ["rest", "api", "3", rest @ ..] if is_cloud => rest,
            ["secure", "attachment", id, _] if !is_cloud => return state.file(call, id),
            _ => return Response::status(404),
        };
        Response::json(&match rest {
            ["serverInfo"] => json!({"deploymentType": if is_cloud { "Cloud" } else { "Server" }}),
            ["myself"] if call.is_known == Some(true) => self.user(),
            ["myself"] => return Response::status(401),
            ["project", "OPS"] => json!({"id": "10000", "key": "OPS", "projectTypeKey": "service_desk"}),
            ["search"] if is_cloud => return refusal(410, "This search is no more."),
            ["search"] => return self.search(),
            ["search", "jql"] if is_cloud => return self.search(),
            ["attachment", "content", id] if is_cloud => {
                return Response { status: 303, ..Response::redirect(&format!("{}/{id}?token=signed", state.storage)) };
            }
            ["issue", key] if let Some((number, ticket)) = state.ticket(call, key) => self.issue(number, ticket),
            ["issue", _, "comment"] if !call.allows("orderBy", &["created", "+created", "-created"]) => {
                return refusal(400, "Comments have no such order.");
            }
            ["issue", key, "comment"] if let Some((_, ticket)) = state.ticket(call, key) => {
                self.comments(ticket, false)
            }
            _ => return refusal(404, "There is no such thing."),
        })
    }

    fn search(&self) -> Response {
        let call = self.call;
        if call.has("jql", "colour") {
            return refusal(400, "Field 'colour' does not exist.");
        } else if !call.has("jql", "project = ") {
            return refusal(400, "The query has no bounds.");
        }
        let mut found = self.state.listed(call, |number, ticket| self.issue(number, ticket));
        found.retain(|row| !call.has("jql", "resolution") || row["fields"]["status"]["name"] == "Done");
        let start = call.number(if self.is_cloud { "nextPageToken" } else { "startAt" });
        let (page, next) = Call::page(&found, start);
        Response::json(&match next {
            _ if !self.is_cloud => json!({"startAt": start, "maxResults": 3, "total": found.len(), "issues": page}),
            Some(next) => json!({"issues": page, "nextPageToken": next.to_string(), "isLast": false}),
            None => json!({"issues": page, "isLast": true}),
        })
    }

    /// With the fields that were asked for. A moved issue is given under its new key, without a redirect.
    fn issue(&self, number: u32, ticket: &Ticket) -> Value {
        let (name, category) = if ticket.is_closed { ("Done", "done") } else { ("Open", "new") };
        let file = |text: &String| json!({"id": number.to_string(), "filename": "log.txt", "size": text.len(), "created": DATE});
        let all = json!({"summary": format!("Case {number}"), "description": self.markup(&ticket.text),
            "issuetype": {"id": "1", "name": "Bug"}, "labels": [], "resolution": null, "resolutiondate": null,
            "created": DATE, "updated": format!("2026-03-01T09:{:02}:00.000+0000", ticket.revision),
            "status": {"id": "3", "name": name, "statusCategory": {"id": 2, "key": category}},
            "security": ticket.is_private.then(|| json!({"id": "10001", "name": "Staff"})),
            "attachment": ticket.file.iter().map(file).collect::<Value>(), "comment": self.comments(ticket, true)});
        let mut fields = all.as_object().unwrap().clone();
        fields.retain(|name, _| self.call.names("fields", name));
        let project = if ticket.fate == Some("moved") { "LAB" } else { "OPS" };
        let mut issue =
            json!({"id": (10_000 + number).to_string(), "key": format!("{project}-{number}"), "fields": fields});
        if self.call.names("expand", "renderedFields") {
            let updated = format!("{} minutes ago", self.call.hit.number);
            issue["renderedFields"] =
                json!({"description": format!("<p>{}</p>", ticket.text), "summary": null, "updated": updated});
        }
        issue
    }

    /// Those that are embedded in an issue are never expanded.
    fn comments(&self, ticket: &Ticket, is_embedded: bool) -> Value {
        let comment = |(at, (text, is_internal)): (usize, &(String, bool))| {
            let mut comment = json!({"id": at.to_string(), "author": self.user(), "body": self.markup(text),
                "created": DATE, "updated": DATE});
            if self.is_cloud {
                comment["jsdPublic"] = json!(true);
            }
            // Each of the ways to mark one, in turn.
            let mut property = json!({"key": "sd.allow.public.comment", "value": {"allow": true}});
            match at % 4 {
                _ if !is_internal => {}
                0 => comment["visibility"] = json!({"type": "role", "value": "Administrators"}),
                1 if self.is_cloud => comment["jsdPublic"] = json!(false),
                1 => property = json!({"key": "sd.public.comment", "value": {"internal": "true"}}),
                2 => property["value"]["allow"] = json!(false),
                _ => property = json!({"key": "sd.public.comment", "value": {"internal": true}}),
            }
            for (expansion, value) in
                [("properties", json!([property])), ("renderedBody", json!(format!("<p>{text}</p>")))]
            {
                if !is_embedded && self.call.names("expand", expansion) {
                    comment[expansion] = value;
                }
            }
            comment
        };
        let all: Vec<Value> = ticket.comments.iter().enumerate().map(comment).collect();
        let start = if is_embedded { 0 } else { self.call.number("startAt") };
        json!({"startAt": start, "maxResults": 3, "total": all.len(), "comments": Call::page(&all, start).0})
    }

    /// The third version of the API has a tree of nodes where the second has a string.
    fn markup(&self, text: &str) -> Value {
        let paragraph = json!({"type": "paragraph", "content": [{"type": "text", "text": text}]});
        if self.call.path[2] == "3" {
            json!({"type": "doc", "version": 1, "content": [paragraph]})
        } else {
            json!(text)
        }
    }

    /// In the Cloud, an account has no `name`.
    fn user(&self) -> Value {
        let mut user = json!({"displayName": "Support", "emailAddress": "support@example.org", "active": true});
        user[if self.is_cloud { "accountId" } else { "name" }] = json!("reader");
        user
    }
}

fn refusal(status: u16, message: &str) -> Response {
    Response { status, ..Response::json(&json!({"errorMessages": [message], "errors": {}})) }
}
