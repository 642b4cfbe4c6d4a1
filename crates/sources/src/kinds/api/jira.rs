//! Jira, in the Cloud and on Data Center: a project's issues with their comments.
//!
//! The two write text in different markups. Both render it as HTML, which is what is read.

use pgtrawl_model::SourceKind;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Exclusion;
use crate::collection::{
    Api, Article, Collection, Comment, Confirmation, Content, Endpoint, Fault, File, Identity, Listed, Listing, Markup,
    Outcome, Paging, Record, Root, encode, metadata, one_line, optional,
};
use crate::kinds::address::{BadLine, web_url};

/// With the comments, so that one that is edited or hidden changes the version even if no date moves.
const LISTED_FIELDS: &str = "updated,security,status,comment,attachment";
const READ_FIELDS: &str =
    "summary,description,issuetype,status,resolution,resolutiondate,labels,created,updated,security,attachment";
/// Otherwise the Cloud leaves out a field that fails to load, and an issue without `security` passes for public.
const FAIL_FAST: &str = "failFast=true";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Jira {
    root: Root,
    project: String,
    /// Where calls go in place of the root. Atlassian's scoped tokens need that.
    endpoint: Option<Root>,
    #[serde(default)]
    closed_only: bool,
    jql: Option<String>,
    /// Off by default, since nothing marks the files of an internal comment.
    #[serde(default)]
    attachments: bool,
}

#[derive(Default)]
pub(crate) struct Server {
    is_cloud: bool,
    /// Its comments have properties, which a search does not show and which move no date.
    is_service_desk: bool,
}

pub(crate) struct Issue {
    key: String,
    /// Whether its version covers all of its comments.
    lists_comments: bool,
}

impl Collection for Jira {
    type Server = Server;
    type Item = Issue;
    const NAME: &str = "jira";
    const PREFIX: &str = "jira-";
    const LABEL: &str = "Jira project";
    const SETTINGS: &[&str] = &["restricted-labels", "closed-only", "jql", "attachments", "endpoint"];
    const SOURCE: SourceKind = SourceKind::Jira;
    const CONFIRMATION: Confirmation = Confirmation::Read;

    /// An issue or a board names its whole project.
    fn parse(text: &str) -> Result<Self, BadLine> {
        let url = web_url(text)?;
        let (base, rest) =
            ["/browse/", "/projects/"].iter().find_map(|mark| url.path().split_once(mark)).unwrap_or_default();
        let products = ["/jira/software", "/jira/core", "/jira/servicedesk"];
        let base = products.iter().find_map(|product| base.split_once(product)).map_or(base, |(base, _)| base);
        let is_key =
            |key: &&str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let key = rest.split(['/', '-']).next().filter(is_key).ok_or(BadLine::Form("jira-https://host/browse/KEY"))?;
        let root = Root::of(&url, base)?;
        let project = key.to_ascii_uppercase();
        Ok(Self { root, project, endpoint: None, closed_only: false, jql: None, attachments: false })
    }

    fn normal_form(&self) -> String {
        self.page_of(&self.project)
    }

    fn endpoint(&self) -> Endpoint {
        let identity = Identity { call: "rest/api/2/myself", pointer: "/name" };
        Endpoint { identity: Some(identity), ..Endpoint::at(&self.endpoint.as_ref().unwrap_or(&self.root).0) }
    }

    async fn list(&self, api: &mut Api<'_>, listing: &mut Listing<Self>) -> Outcome {
        let Listing { server, items, content } = listing;
        let info = api.find("rest/api/2/serverInfo", "there is no Jira there; check the address").await?;
        server.is_cloud = info.at("/deploymentType") == "Cloud";
        let missing = format!("there is no project {} that the account may read; check its key", self.project);
        let project = api.find(&format!("rest/api/2/project/{}", self.project), &missing).await?;
        server.is_service_desk = project.at("/projectTypeKey") == "service_desk";
        let (call, paging) = self.search(server, "");
        api.each_page(&call, "/issues", paging, |page| {
            if let Some(warning) = page.answer.list("/warnings").first() {
                let message = one_line(&warning.text("/message"));
                return Err(Fault::unreadable(format!("its search is cut short ({message}); narrow it with jql")));
            }
            for issue in page.records {
                let key = issue.id("/key")?;
                let url = self.page_of(&key);
                if self.closed_only && !is_solved(issue) {
                    content.left_out.push((url, Exclusion::Unsolved));
                    continue;
                }
                let shown = if server.is_service_desk { 0 } else { issue.list("/fields/comment/comments").len() };
                let lists_comments = issue.at("/fields/comment/total") == shown;
                items.push(Listed {
                    version: Some(issue.version(&["/fields"])),
                    is_restricted: issue.has("/fields/security"),
                    ..Listed::new(url, Issue { key, lists_comments })
                });
            }
            Ok(())
        })
        .await?;
        items.reverse();
        Ok(())
    }

    async fn read(&self, api: &mut Api<'_>, server: &Server, listed: &Listed<Issue>, content: &mut Content) -> Outcome {
        let key = &listed.item.key;
        let call = format!("{}/issue/{key}", server.api());
        let issue = api.json(&format!("{call}?fields={READ_FIELDS}&expand=renderedFields&{FAIL_FAST}")).await?;
        content.is_restricted |= issue.has("/fields/security");
        if issue.id("/key")? != *key {
            return Err(Fault::moved_out(&format!("the project {}", self.project)));
        } else if self.closed_only && !is_solved(&issue) {
            return Err(Fault::Excluded(Exclusion::Unsolved));
        } else if listed.has_vanished && self.jql.is_some() {
            let (call, paging) = self.search(server, &format!(" AND key = {key}"));
            let found = optional(api.records(&call, "/issues", paging).await)?;
            if found.is_some_and(|found| found.iter().all(|found| found.at("/key") != key)) {
                return Err(Fault::moved_out("what jql selects"));
            }
        }
        if !listed.item.lists_comments {
            api.version = None;
        }
        let call = format!("{call}/comment?expand=renderedBody,properties&orderBy=created&maxResults=100");
        let comments =
            api.records(&call, "/comments", Paging::Offset { param: "startAt", total: Some("/total") }).await?;
        let article = self.article(key, &issue, &comments);
        for attachment in issue.list("/fields/attachment").iter().filter(|_| self.attachments) {
            let id = attachment.id("/id")?;
            let name = attachment.text("/filename");
            let path = format!("secure/attachment/{id}/{}", encode(&name));
            let call = if server.is_cloud { &format!("rest/api/3/attachment/content/{id}") } else { &path };
            let file = article.attachment(format!("{}{path}", self.root.0), api.url(call)?, name);
            let version = Some(attachment.version(&["/size", "/created"]));
            content.files.push(File { bytes: attachment.at("/size").as_u64(), version, ..file });
        }
        article.add_to(content);
        Ok(())
    }

    fn item_at(&self, url: &str) -> Option<Issue> {
        let key = url.strip_prefix(&self.page_of("")).filter(|key| !key.contains('?'))?;
        Some(Issue { key: key.to_owned(), lists_comments: false })
    }
}

impl Jira {
    fn page_of(&self, key: &str) -> String {
        format!("{}browse/{key}", self.root.0)
    }

    /// The oldest come first, so that a new issue shifts no page.
    fn search(&self, server: &Server, condition: &str) -> (String, Paging<'static>) {
        let narrowing = self.jql.as_deref().map(without_order).filter(|jql| !jql.is_empty());
        let narrowing = narrowing.map(|jql| format!(" AND ({jql})")).unwrap_or_default();
        let jql = encode(&format!("project = \"{}\"{narrowing}{condition} ORDER BY id ASC", self.project));
        let query = format!("jql={jql}&fields={LISTED_FIELDS}&maxResults=100&{FAIL_FAST}");
        if server.is_cloud {
            let paging = Paging::Token { pointer: "/nextPageToken", param: "nextPageToken" };
            (format!("rest/api/3/search/jql?{query}"), paging)
        } else {
            (format!("rest/api/2/search?{query}"), Paging::Offset { param: "startAt", total: Some("/total") })
        }
    }

    /// Dates come from the fields, since the rendered ones say "2 minutes ago".
    fn article(&self, key: &str, issue: &Value, comments: &[Value]) -> Article {
        let field = |name: &str| issue.text(&format!("/fields/{name}"));
        let labels: Vec<String> = issue.list("/fields/labels").iter().map(|label| label.text("")).collect();
        let fields = [
            ("ticket_provider", "jira"),
            ("ticket_id", key),
            ("project", &self.project),
            ("status", &field("status/name")),
            ("resolution", &field("resolution/name")),
            ("keywords", &labels.join(", ")),
            ("created_at", &field("created")),
            ("updated_at", &field("updated")),
            ("closed_at", &field("resolutiondate")),
        ];
        let comment = |comment: &Value| Comment {
            author: comment.name("/author/displayName"),
            created: comment.text("/created"),
            text: html(comment, "/renderedBody", "/body"),
            is_internal: is_internal(comment),
        };
        Article {
            url: self.page_of(key),
            markup: Markup::Html,
            title: field("summary"),
            facts: vec![format!("{} {key}", field("issuetype/name")), field("status/name")],
            text: html(issue, "/renderedFields/description", "/fields/description"),
            comments: comments.iter().map(comment).collect(),
            metadata: metadata(fields),
        }
    }
}

impl Server {
    fn api(&self) -> &'static str {
        if self.is_cloud { "rest/api/3" } else { "rest/api/2" }
    }
}

fn is_solved(issue: &Value) -> bool {
    issue.at("/fields/status/statusCategory/key") == "done"
}

/// Each of these marks may be the only one. A property's value may be a string.
fn is_internal(comment: &Value) -> bool {
    let says_so = |property: &Value| match property.text("/key").as_str() {
        "sd.public.comment" => property.text("/value/internal") == "true",
        "sd.allow.public.comment" => property.text("/value/allow") == "false",
        _ => false,
    };
    comment.has("/visibility") || comment.at("/jsdPublic") == false || comment.list("/properties").iter().any(says_so)
}

/// With the language of its code blocks as the converter knows it. A field without a renderer is plain text.
fn html(record: &Value, rendered: &str, plain: &str) -> String {
    match record.text(rendered) {
        html if html.is_empty() => htmlize::escape_text(record.text(plain)).replace('\n', "<br>"),
        html => html.replace("<pre class=\"code-", "<pre class=\"language-"),
    }
}

/// A query that is copied from Jira's search page ends in an order, which cannot stand in brackets.
fn without_order(jql: &str) -> &str {
    let order =
        jql.to_ascii_lowercase().rfind("order by").filter(|at| jql[..*at].matches('"').count().is_multiple_of(2));
    jql[..order.unwrap_or(jql.len())].trim()
}
