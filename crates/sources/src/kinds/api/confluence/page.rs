//! Reads one page or blog post, with its comments and its list of files.

use std::collections::HashSet;

use pgtrawl_model::WebUrl;
use serde_json::Value;

use super::restrictions::{self, READERS};
use super::{Item, NEXT, Server, storage};
use crate::collection::{
    Api, Article, Comment, Content, Fault, File, Listed, Markup, Outcome, Record, encode, metadata,
};

pub(super) async fn read(
    api: &mut Api<'_>,
    root: &WebUrl,
    server: &Server,
    listed: &Listed<Item>,
    content: &mut Content,
) -> Outcome {
    let id = &listed.item.id;
    let is_cloud = server.cloud_id.is_some();
    let (call, page) = if is_cloud {
        cloud_page(api, &listed.item).await?
    } else {
        let call = format!("rest/api/content/{id}");
        let page = api.json(&format!("{call}?expand=body.storage,version,history,space,ancestors,{READERS}")).await?;
        (call, page)
    };
    let space = page.text(if is_cloud { "/spaceId" } else { "/space/key" });
    let is_in_space = space.eq_ignore_ascii_case(server.cloud_id.as_ref().unwrap_or(&server.key));
    if listed.has_vanished && (page.at("/status") != "current" || !is_in_space) {
        return Err(Fault::moved_out(&format!("the current pages of {}", server.key)));
    }
    // The page's own restriction is read with it, so that a refresh sees a new one.
    content.is_restricted |= restrictions::ask(api, id, &page).await?
        || (listed.has_vanished && server.tree.is_restricted(api, id, &page).await?);
    let (comments, files) = if is_cloud {
        // Archived files are listed by default, and their download is refused.
        (cloud_comments(api, &call).await?, format!("{call}/attachments?status=current&limit=250"))
    } else {
        let comments = format!("{call}/child/comment?depth=all&expand=body.storage,history&limit=200");
        (api.records(&comments, "/results", NEXT).await?, format!("{call}/child/attachment?expand=version&limit=200"))
    };
    let files = api.records(&files, "/results", NEXT).await?;
    // The call for a comment's replies has no filter for drafts or the trash.
    let comments = comments.iter().filter(|record| record.at("/status").as_str().is_none_or(|own| own == "current"));
    let mut comments = comments.map(comment).collect::<Outcome<Vec<Comment>>>()?;
    // The Cloud dates only a comment's latest version, so there the order of the threads stands.
    if !is_cloud {
        comments.sort_by_cached_key(|comment| comment.created.parse::<jiff::Timestamp>().ok());
    }
    let fields = [
        ("space", &*server.key),
        ("status", &page.text("/status")),
        ("created_at", &page.either("/createdAt", "/history/createdDate")),
        ("updated_at", &page.either("/version/createdAt", "/version/when")),
    ];
    let article = Article {
        url: listed.url.clone(),
        markup: Markup::Html,
        title: page.text("/title"),
        text: body(&page)?,
        comments,
        metadata: metadata(fields),
        ..Article::default()
    };
    for file in &files {
        let name = file.text("/title");
        let path = format!("download/attachments/{id}/{}", encode(&name));
        let download = match file.at("/_links/download").as_str() {
            // The Cloud refuses an API token at a file's own link.
            _ if is_cloud => format!("rest/api/content/{id}/child/attachment/{}/download", file.id("/id")?),
            Some(link) => format!("./{}", link.trim_start_matches('/')),
            None => path.clone(),
        };
        content.files.push(File {
            bytes: file.either("/fileSize", "/extensions/fileSize").parse().ok(),
            version: Some(file.version(&["/id", "/version/number"])),
            ..article.attachment(format!("{root}{path}"), api.url(&download)?, name)
        });
    }
    article.add_to(content);
    Ok(())
}

/// The call that gives it, and its answer. A vanished id may be that of a page or of a blog post.
async fn cloud_page(api: &Api<'_>, Item { id, is_blog_post }: &Item) -> Outcome<(String, Value)> {
    let mut call = format!("api/v2/{}/{id}", if *is_blog_post == Some(true) { "blogposts" } else { "pages" });
    let mut page = api.json(&format!("{call}?body-format=storage")).await;
    if is_blog_post.is_none() && matches!(page, Err(Fault::Gone(_))) {
        call = format!("api/v2/blogposts/{id}");
        page = api.json(&format!("{call}?body-format=storage")).await;
    }
    Ok((call, page?))
}

/// Each comment is followed by its replies.
async fn cloud_comments(api: &mut Api<'_>, page: &str) -> Outcome<Vec<Value>> {
    const QUERY: &str = "body-format=storage&sort=created-date&limit=100";
    let mut comments = Vec::new();
    let mut seen = HashSet::new();
    for kind in ["footer-comments", "inline-comments"] {
        let mut stack = api.records(&format!("{page}/{kind}?{QUERY}"), "/results", NEXT).await?;
        stack.reverse();
        while let Some(comment) = stack.pop() {
            let id = comment.id("/id")?;
            if seen.insert(id.clone()) {
                let replies = api.records(&format!("api/v2/{kind}/{id}/children?{QUERY}"), "/results", NEXT).await?;
                stack.extend(replies.into_iter().rev());
                comments.push(comment);
            }
        }
    }
    Ok(comments)
}

fn comment(record: &Value) -> Outcome<Comment> {
    Ok(Comment {
        author: record.name("/history/createdBy/displayName"),
        created: record.either("/version/createdAt", "/history/createdDate"),
        text: body(record)?,
        is_internal: false,
    })
}

/// The stored form is read, since a rendered one may include pages that only the account can see.
fn body(record: &Value) -> Outcome<String> {
    let stored = record.at("/body/storage/value").as_str();
    let stored = stored.ok_or_else(|| Fault::unreadable("the server gave it without its text"))?;
    storage::to_html(stored)
        .map_err(|error| Fault::unreadable(format!("its stored text is broken ({error}); save it again")))
}
