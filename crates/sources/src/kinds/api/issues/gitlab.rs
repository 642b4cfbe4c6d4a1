//! The calls of GitLab, which numbers issues and merge requests apart.

use serde_json::Value;

use super::{PAGE_SIZE, Repository, Row, Thread, after_a_full_page, is_closed, number};
use crate::collection::{Api, Comment, Fault, Outcome, Paging, Record};

pub(super) async fn list(api: &mut Api<'_>, project: &Repository, mut add: impl FnMut(Row) + Send) -> Outcome {
    for is_pull in [false, true] {
        let query = format!("scope=all&state=all&order_by=created_at&sort=asc&per_page={PAGE_SIZE}");
        let mut is_empty = true;
        let call = format!("{}/{}?{query}", project.call, folder(is_pull));
        let listed = api.each_record(&call, "", Paging::Link, |issue| {
            is_empty = false;
            add(Row {
                thread: Thread { number: number(issue, "/iid")?, is_pull },
                version: issue.version(&[
                    "/updated_at",
                    "/title",
                    "/description",
                    "/state",
                    "/confidential",
                    "/labels",
                ]),
                is_closed: is_closed(issue),
                is_restricted: issue.has("/confidential"),
            });
            Ok(())
        });
        match listed.await {
            // The project has this feature switched off.
            Err(Fault::Denied(_) | Fault::Gone(_)) if is_empty => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

pub(super) fn call(project: &Repository, thread: Thread) -> String {
    format!("{}/{}/{}", project.call, folder(thread.is_pull), thread.number)
}

/// A note moves its issue's date at most once a minute, so this call has no version.
pub(super) async fn notes(api: &mut Api<'_>, project: &Repository, thread: Thread) -> Outcome<Vec<Comment>> {
    api.version = None;
    let call = format!("{}/notes?order_by=created_at&sort=asc&per_page={PAGE_SIZE}", call(project, thread));
    let notes = api.records(&call, "", Paging::Own(after_a_full_page)).await?;
    let comment = |note: &Value| Comment {
        author: note.name("/author/username"),
        created: note.text("/created_at"),
        text: note.text("/body"),
        is_internal: note.has("/internal") || note.has("/confidential"),
    };
    Ok(notes.iter().filter(|note| !note.has("/system")).map(comment).collect())
}

fn folder(is_pull: bool) -> &'static str {
    if is_pull { "merge_requests" } else { "issues" }
}
