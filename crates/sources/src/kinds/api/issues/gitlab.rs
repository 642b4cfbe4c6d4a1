//! The calls of GitLab, which numbers issues and merge requests apart.

use super::{PAGE_SIZE, Repository, Row, Thread, after_a_full_page, comment, is_closed, number, version};
use crate::collection::{Api, Comment, Fault, Outcome, Paging, Record};

pub(super) async fn list(api: &mut Api<'_>, project: &Repository, mut add: impl FnMut(Row) + Send) -> Outcome {
    // Anyone may list a public project's issues, and each would then fail. The token is checked before the number.
    if let Err(Fault::Outage(mut error)) = api.get(&format!("{}/issues/0/notes", project.call)).await
        && error.status == Some(401)
    {
        error.reason = format!("GitLab shows comments only to an account, even public ones ({})", error.reason);
        return Err(Fault::Outage(error));
    }
    for is_pull in [false, true] {
        let query = format!("scope=all&state=all&order_by=created_at&sort=asc&per_page={PAGE_SIZE}");
        let mut is_empty = true;
        let call = format!("{}/{}?{query}", project.call, folder(is_pull));
        let listed = api.each_record(&call, "", Paging::Link, |issue| {
            is_empty = false;
            let thread = Thread { number: number(issue, "/iid")?, is_pull };
            let is_restricted = issue.has("/confidential");
            add(Row { thread, version: version(issue), is_closed: is_closed(issue), is_restricted });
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
    // Older servers ignore the filter, and give the system's notes too.
    let query = format!("activity_filter=only_comments&order_by=created_at&sort=asc&per_page={PAGE_SIZE}");
    let call = format!("{}/notes?{query}", call(project, thread));
    let notes = api.records(&call, "", Paging::Own(after_a_full_page)).await?;
    Ok(notes.iter().filter(|note| !note.has("/system")).map(comment).collect())
}

fn folder(is_pull: bool) -> &'static str {
    if is_pull { "merge_requests" } else { "issues" }
}
