//! The calls of GitHub, and of Gitea, which differs in how it pages and in what a date covers.

use std::collections::HashMap;

use serde_json::Value;

use super::{Dialect, PAGE_SIZE, Repository, Row, Thread, after_a_full_page, comment, is_closed, number, version};
use crate::collection::{Api, Article, Content, Fault, File, Outcome, Paging, Record, version_of};

/// Gitea gives at most 50, or fewer if its administrator says so.
const GITEA_PAGE: &str = "limit=50&page=1";

pub(super) async fn list(api: &mut Api<'_>, repository: &Repository, mut add: impl FnMut(Row) + Send) -> Outcome {
    let base = &repository.call;
    let mut comments = HashMap::<String, Vec<String>>::new();
    let (query, paging) = if repository.dialect == Dialect::Gitea {
        // Gitea has no conditional calls, so its list of all comments is what shows an edit.
        api.each_record(&format!("{base}/issues/comments?{GITEA_PAGE}"), "", Paging::Number("page"), |comment| {
            let thread = comment.text("/issue_url") + &comment.text("/pull_request_url");
            comments
                .entry(thread.rsplit('/').next().unwrap_or_default().to_owned())
                .or_default()
                .push(version(comment));
            Ok(())
        })
        .await?;
        (GITEA_PAGE.to_owned(), Paging::Number("page"))
    } else {
        (format!("sort=created&direction=asc&per_page={PAGE_SIZE}"), Paging::Link)
    };
    api.each_record(&format!("{base}/issues?state=all&{query}"), "", paging, |issue| {
        let thread = Thread { number: number(issue, "/number")?, is_pull: issue.has("/pull_request") };
        let comments = comments.remove(&thread.number.to_string()).unwrap_or_default();
        let version = version_of(comments.into_iter().chain([version(issue)]));
        add(Row { thread, version, is_closed: is_closed(issue), is_restricted: false });
        Ok(())
    })
    .await
}

pub(super) async fn issue(api: &Api<'_>, repository: &Repository, thread: Thread) -> Outcome<Value> {
    let issue = api.json(&format!("{}/issues/{}", repository.call, thread.number)).await?;
    // GitHub redirects to an issue that was transferred.
    let name = format!("/{}", repository.call.split_once("/repos/").unwrap_or_default().1.to_lowercase());
    let is_elsewhere = issue.at("/repository_url").as_str().is_some_and(|url| !url.to_lowercase().ends_with(&name));
    if is_elsewhere || number(&issue, "/number")? != thread.number {
        return Err(Fault::moved_out("the repository"));
    }
    Ok(issue)
}

/// Adds the comments and reviews to `article`, and Gitea's files to `content`. On GitHub, files are only links.
pub(super) async fn discuss(
    api: &mut Api<'_>,
    repository: &Repository,
    Thread { number, is_pull }: Thread,
    issue: &Value,
    article: &mut Article,
    content: &mut Content,
) -> Outcome {
    let base = &repository.call;
    let is_gitea = repository.dialect == Dialect::Gitea;
    let comments = format!("{base}/issues/{number}/comments");
    let mut records = match issue.at("/comments").as_u64() {
        Some(0) => Vec::new(),
        _ if is_gitea => api.json(&comments).await?.list("").to_vec(),
        _ => all_of_github(api, &comments).await?,
    };
    if is_pull {
        let pull = format!("{base}/pulls/{number}");
        let mut reviews = if is_gitea {
            api.version = None;
            api.records(&format!("{pull}/reviews?{GITEA_PAGE}"), "", Paging::Number("page")).await?
        } else {
            all_of_github(api, &format!("{pull}/reviews")).await?
        };
        // Only its author sees a review that is pending, and its comments.
        let pending: Vec<Value> = reviews.extract_if(.., |review| review.at("/state") == "PENDING").collect();
        for review in reviews.iter().filter(|review| review.at("/comments_count").as_u64() > Some(0)) {
            records
                .extend_from_slice(api.json(&format!("{pull}/reviews/{}/comments", review.id("/id")?)).await?.list(""));
        }
        // A comment on a line need not belong to a review.
        if !is_gitea {
            let is_sent = |comment: &Value| {
                pending.iter().all(|review| review.at("/id") != comment.at("/pull_request_review_id"))
            };
            records.extend(all_of_github(api, &format!("{pull}/comments")).await?.into_iter().filter(is_sent));
        }
        records.extend(reviews);
    }
    records.retain(|record| !record.has("/minimized"));
    for asset in records.iter().chain([issue]).flat_map(|record| record.list("/assets")) {
        let root = base.split_once("api/v1/").unwrap_or_default().0;
        let url = api.url(&format!("{root}attachments/{}", asset.id("/uuid")?))?;
        let file = article.attachment(url.to_string(), url, asset.text("/name"));
        let version = Some(asset.version(&["/size", "/name"]));
        content.files.push(File { bytes: asset.at("/size").as_u64(), version, ..file });
    }
    article.comments = records.iter().map(comment).collect();
    Ok(())
}

/// An edit moves no date of the issue, so these calls have no version. A 304 costs nothing of GitHub's quota.
async fn all_of_github(api: &mut Api<'_>, call: &str) -> Outcome<Vec<Value>> {
    api.version = None;
    api.records(&format!("{call}?per_page={PAGE_SIZE}"), "", Paging::Own(after_a_full_page)).await
}
