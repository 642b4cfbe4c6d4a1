//! Redmine: the issues and wikis of a project and its subprojects, with their files.
//!
//! An edited, deleted or hidden note moves no date, so nothing has a version. Each item is asked for conditionally.

mod textile;

use std::collections::{BTreeMap, HashMap};

use pgtrawl_model::{SourceKind, WebUrl};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Exclusion;
use crate::collection::paging::{Page, with_param};
use crate::collection::{
    Api, Article, Collection, Comment, Confirmation, Content, Endpoint, Fault, File, Identity, Listed, Listing,
    Outcome, Paging, Record, Root, encode, metadata, optional, with,
};
use crate::files::escape;
use crate::kinds::address::{BadLine, web_url};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Redmine {
    root: Root,
    project: String,
    #[serde(default)]
    closed_only: bool,
    /// The API does not tell. Without it, each text is judged by its own markup.
    text_format: Option<TextFormat>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TextFormat {
    Textile,
    #[serde(alias = "commonmark", alias = "common_mark")]
    Markdown,
}

#[derive(Default)]
pub(crate) struct Server {
    /// The line's project and those below it, by id.
    projects: BTreeMap<String, Project>,
    /// Their ids, where only closed issues are wanted.
    closed_statuses: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Project {
    identifier: String,
    is_restricted: bool,
}

pub(crate) enum Item {
    Issue(String),
    WikiPage(Project),
}

impl Collection for Redmine {
    type Server = Server;
    type Item = Item;
    const NAME: &str = "redmine";
    const PREFIX: &str = "redmine-";
    const LABEL: &str = "Redmine project";
    const SETTINGS: &[&str] = &["restricted-labels", "closed-only", "text-format"];
    const SOURCE: SourceKind = SourceKind::Redmine;
    const CONFIRMATION: Confirmation = Confirmation::Read;

    fn parse(text: &str) -> Result<Self, BadLine> {
        let url = web_url(text)?;
        let (base, rest) = url.path().split_once("/projects/").unwrap_or_default();
        let project = rest.split(['/', '.']).next().filter(|name| !name.is_empty());
        let project = project.ok_or(BadLine::Form("redmine-https://host/projects/NAME"))?.to_ascii_lowercase();
        Ok(Self { root: Root::of(&url, base)?, project, closed_only: false, text_format: None })
    }

    fn normal_form(&self) -> String {
        format!("{}projects/{}", self.root.0, self.project)
    }

    fn endpoint(&self) -> Endpoint {
        let identity = Identity { call: "users/current.json", pointer: "/user/id" };
        Endpoint { identity: Some(identity), ..Endpoint::at(&self.root.0) }
    }

    async fn list(&self, api: &mut Api<'_>, listing: &mut Listing<Self>) -> Outcome {
        let Listing { server, items, .. } = listing;
        let missing = format!("there is no project {} that the account may read; check its name", self.project);
        let project = api.find(&format!("projects/{}.json", self.project), &missing).await?;
        let id = project.id("/project/id")?;
        server.projects = family(api, &id, project.id("/project/identifier")?).await?;
        if self.closed_only {
            let statuses = api.json("issue_statuses.json").await?;
            let closed = statuses.list("/issue_statuses").iter().filter(|status| status.has("/is_closed"));
            server.closed_statuses = closed.map(|status| status.text("/id")).collect();
        }
        let status = if self.closed_only { "closed" } else { "*" };
        let call = format!("issues.json?project_id={id}&subproject_id=*&status_id={status}&sort=id&limit=100");
        let issues = api.each_record(&call, "/issues", Paging::Own(after_the_last_id), |issue| {
            let number = issue.id("/id")?;
            let listed = Listed::new(format!("{}issues/{number}", self.root.0), Item::Issue(number));
            items.push(Listed { is_restricted: server.restricts(issue), ..listed });
            Ok(())
        });
        // A project that only has a wiki refuses its issues.
        if let Err(fault) = issues.await
            && !(items.is_empty() && matches!(fault, Fault::Denied(_)))
        {
            return Err(fault);
        }
        items.reverse();
        for project in server.projects.values() {
            let wiki = format!("projects/{}/wiki/", project.identifier);
            let index = optional(api.json(&format!("{wiki}index.json")).await)?.unwrap_or_default();
            for page in index.list("/wiki_pages") {
                let url = format!("{}{wiki}{}", self.root.0, escape(page.text("/title").as_bytes()));
                let listed = Listed::new(url, Item::WikiPage(project.clone()));
                items.push(Listed { is_restricted: project.is_restricted, ..listed });
            }
        }
        Ok(())
    }

    async fn read(&self, api: &mut Api<'_>, server: &Server, listed: &Listed<Item>, content: &mut Content) -> Outcome {
        let (answer, pointer) = match listed.item {
            Item::Issue(_) => (api.json(&format!("{}.json?include=journals,attachments", listed.url)).await?, "/issue"),
            Item::WikiPage(_) => (api.json(&format!("{}.json?include=attachments", listed.url)).await?, "/wiki_page"),
        };
        let record = answer.at(pointer);
        let article = match &listed.item {
            Item::Issue(number) => {
                let project = server.projects.get(&record.id("/project/id")?);
                if project.is_none() && listed.has_vanished {
                    return Err(Fault::moved_out(&format!("the project {}", self.project)));
                }
                content.is_restricted |= server.restricts(record);
                if self.closed_only && !server.closed_statuses.contains(&record.text("/status/id")) {
                    return Err(Fault::Excluded(Exclusion::Unsolved));
                }
                self.issue(number, record, project.map_or("", |project| &project.identifier))
            }
            Item::WikiPage(project) => self.wiki_page(record, project)?,
        };
        let dates = [("created_at", &*record.text("/created_on")), ("updated_at", &*record.text("/updated_on"))];
        let article = Article { url: listed.url.clone(), metadata: with(&article.metadata, dates), ..article };
        for attachment in record.list("/attachments") {
            let name = attachment.text("/filename");
            // `content_url` is built from a setting that is often wrong.
            let url = api.url(&format!("attachments/download/{}/{}", attachment.id("/id")?, encode(&name)))?;
            let version = Some(attachment.version(&["/filesize", "/created_on"]));
            let bytes = attachment.at("/filesize").as_u64();
            content.files.push(File { bytes, version, ..article.attachment(url.to_string(), url, name) });
        }
        article.add_to(content);
        Ok(())
    }

    /// A wiki's index has no pages to shift, so only issues are confirmed.
    fn item_at(&self, url: &str) -> Option<Item> {
        let number: u64 = url.strip_prefix(self.root.0.as_str())?.strip_prefix("issues/")?.parse().ok()?;
        Some(Item::Issue(number.to_string()))
    }
}

impl Redmine {
    /// Custom fields are left out, since a role may be needed to see them.
    fn issue(&self, number: &str, issue: &Value, project: &str) -> Article {
        let comment = |journal: &Value| Comment {
            author: journal.name("/user/name"),
            created: journal.text("/created_on"),
            text: self.markdown(&journal.text("/notes")),
            is_internal: journal.has("/private_notes"),
        };
        let mut comments: Vec<Comment> = issue.list("/journals").iter().map(comment).collect();
        // An account may prefer the newest first.
        comments.sort_by(|a, b| a.created.cmp(&b.created));
        let status = issue.text("/status/name");
        let fields = [
            ("ticket_provider", "redmine"),
            ("ticket_id", number),
            ("project", project),
            ("status", &status),
            ("closed_at", &issue.text("/closed_on")),
        ];
        Article {
            title: issue.text("/subject"),
            metadata: metadata(fields),
            facts: vec![format!("{} #{number}", issue.text("/tracker/name")), status.clone()],
            text: self.markdown(&issue.text("/description")),
            comments,
            ..Article::default()
        }
    }

    fn wiki_page(&self, page: &Value, project: &Project) -> Outcome<Article> {
        page.id("/title")?;
        Ok(Article {
            title: page.text("/title").replace('_', " "),
            text: self.markdown(&page.text("/text")),
            metadata: metadata([("project", &project.identifier)]),
            ..Article::default()
        })
    }

    fn markdown(&self, text: &str) -> String {
        match self.text_format {
            Some(TextFormat::Markdown) => text.to_owned(),
            None if textile::is_markdown(text) => text.to_owned(),
            Some(TextFormat::Textile) | None => textile::to_markdown(text),
        }
    }
}

impl Server {
    /// A project that is not known lies below one that the account cannot see.
    fn restricts(&self, issue: &Value) -> bool {
        issue.has("/is_private") || self.projects.get(&issue.text("/project/id")).is_none_or(|own| own.is_restricted)
    }
}

/// The project with this id and those below it. What lies in or below a private subproject is restricted.
async fn family(api: &mut Api<'_>, id: &str, identifier: String) -> Outcome<BTreeMap<String, Project>> {
    let paging = Paging::Offset { param: "offset", total: Some("/total_count") };
    let mut children = HashMap::<String, Vec<(String, Project)>>::new();
    api.each_record("projects.json?limit=100", "/projects", paging, |record| {
        let project = Project { identifier: record.id("/identifier")?, is_restricted: !record.has("/is_public") };
        children.entry(record.text("/parent/id")).or_default().push((record.id("/id")?, project));
        Ok(())
    })
    .await?;
    let mut family = BTreeMap::new();
    let mut queue = vec![(id.to_owned(), Project { identifier, is_restricted: false })];
    while let Some((id, project)) = queue.pop() {
        for (child_id, mut child) in children.remove(&id).unwrap_or_default() {
            child.is_restricted |= project.is_restricted;
            queue.push((child_id, child));
        }
        family.insert(id, project);
    }
    Ok(family)
}

/// Unlike an offset, this skips no issue when an earlier one is deleted. The total is of those that remain.
fn after_the_last_id(page: &Page<'_>) -> Option<WebUrl> {
    let is_last = page.answer.at("/total_count").as_u64().is_some_and(|total| total <= page.records.len() as u64);
    let last = page.records.last().filter(|_| !is_last)?.at("/id").as_u64()?;
    with_param(page.url, "issue_id", &format!(">={}", last.saturating_add(1))).ok()
}
