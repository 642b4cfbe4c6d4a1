//! A repository's issues and pull requests with their comments, on GitHub, GitLab, Gitea and Forgejo.

mod github;
mod gitlab;

use pgtrawl_model::{SourceKind, WebUrl};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Exclusion;
use crate::collection::paging::{Page, with_param};
use crate::collection::{
    Api, Article, Collection, Comment, Confirmation, Content, Endpoint, Fault, Listed, Listing, Outcome, Record,
    encode, metadata, version_of,
};
use crate::kinds::address::{BadLine, web_url};
use crate::kinds::git::Forge;

/// What GitHub and GitLab give at most, and do give when it is asked for.
const PAGE_SIZE: usize = 100;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct ForgeIssues {
    /// The repository's page, without a final slash.
    home: WebUrl,
    #[serde(default)]
    closed_only: bool,
}

#[derive(Default)]
pub(crate) struct Repository {
    dialect: Dialect,
    /// The call that gives the repository, which all others begin with.
    call: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Dialect {
    #[default]
    Github,
    /// And Forgejo. Their API follows GitHub's.
    Gitea,
    Gitlab,
}

/// An issue or a pull request.
#[derive(Clone, Copy)]
pub(crate) struct Thread {
    number: u64,
    is_pull: bool,
}

impl Collection for ForgeIssues {
    type Server = Repository;
    type Item = Thread;
    const NAME: &str = "issues";
    const PREFIX: &str = "issues-";
    const LABEL: &str = "issues and pull requests";
    const SETTINGS: &[&str] = &["restricted-labels", "closed-only"];
    const SOURCE: SourceKind = SourceKind::Issues;
    const CONFIRMATION: Confirmation = Confirmation::Read;

    /// The list of issues, or one of them, names its whole repository.
    fn parse(text: &str) -> Result<Self, BadLine> {
        let url = web_url(text)?;
        let segments = url.path().split('/').filter(|segment| !segment.is_empty()).enumerate();
        let is_repository = |(at, name): &(usize, &str)| *at < 2 || !["-", "issues", "pulls", "pull"].contains(name);
        let segments: Vec<&str> = segments.take_while(is_repository).map(|(_, name)| name).collect();
        if segments.len() < 2 {
            return Err(BadLine::Form("issues-https://host/OWNER/REPOSITORY"));
        }
        let home = WebUrl::parse(&format!("{}/{}", url.origin(), segments.join("/").trim_end_matches(".git")))?;
        Ok(Self { home, closed_only: false })
    }

    fn normal_form(&self) -> String {
        self.home.to_string()
    }

    /// All three refuse a bad token, so there is no identity to prove.
    fn endpoint(&self) -> Endpoint {
        let github = self.is_on_github().then(|| WebUrl::parse("https://api.github.com/").ok()).flatten();
        Endpoint::at(github.as_ref().unwrap_or(&self.home))
    }

    async fn list(&self, api: &mut Api<'_>, listing: &mut Listing<Self>) -> Outcome {
        let Listing { server, items, content } = listing;
        *server = self.find(api).await?;
        let dialect = server.dialect;
        let add = |row: Row| {
            let url = self.page_of(dialect, row.thread);
            if self.closed_only && !row.is_closed {
                content.left_out.push((url, Exclusion::Unsolved));
            } else {
                let listed = Listed::new(url, row.thread);
                items.push(Listed { version: Some(row.version), is_restricted: row.is_restricted, ..listed });
            }
        };
        match dialect {
            Dialect::Github | Dialect::Gitea => github::list(api, server, add).await?,
            Dialect::Gitlab => gitlab::list(api, server, add).await?,
        }
        items.sort_by_key(|listed| std::cmp::Reverse(listed.item.number));
        Ok(())
    }

    async fn read(
        &self,
        api: &mut Api<'_>,
        server: &Repository,
        listed: &Listed<Thread>,
        content: &mut Content,
    ) -> Outcome {
        let thread = listed.item;
        let issue = match server.dialect {
            Dialect::Github | Dialect::Gitea => github::issue(api, server, thread).await?,
            Dialect::Gitlab => api.json(&gitlab::call(server, thread)).await?,
        };
        content.is_restricted |= issue.has("/confidential");
        if self.closed_only && !is_closed(&issue) {
            return Err(Fault::Excluded(Exclusion::Unsolved));
        }
        let status = if issue.has("/pull_request/merged_at") { "merged".to_owned() } else { issue.text("/state") };
        let labels: Vec<String> =
            issue.list("/labels").iter().map(|label| label.text("") + &label.text("/name")).collect();
        let fields = [
            ("ticket_provider", server.dialect.name()),
            ("ticket_id", &thread.number.to_string()),
            ("project", &self.home.path()[1..]),
            ("status", &status),
            ("keywords", &labels.join(", ")),
            ("created_at", &issue.text("/created_at")),
            ("updated_at", &issue.text("/updated_at")),
            ("closed_at", &issue.text("/closed_at")),
        ];
        let mut article = Article {
            url: listed.url.clone(),
            title: issue.text("/title"),
            metadata: metadata(fields),
            facts: vec![
                format!("{} {}", if thread.is_pull { "Pull request" } else { "Issue" }, thread.number),
                status.clone(),
            ],
            text: issue.either("/body", "/description"),
            ..Article::default()
        };
        match server.dialect {
            Dialect::Github | Dialect::Gitea => {
                github::discuss(api, server, thread, &issue, &mut article, content).await?
            }
            Dialect::Gitlab => article.comments = gitlab::notes(api, server, thread).await?,
        }
        article.comments.sort_by_cached_key(|comment| comment.created.parse::<jiff::Timestamp>().ok());
        article.add_to(content);
        Ok(())
    }

    fn item_at(&self, url: &str) -> Option<Thread> {
        let (folder, number) = url.strip_prefix(self.home.as_str())?.rsplit_once('/')?;
        let is_pull = ["/pull", "/pulls", "/-/merge_requests"].contains(&folder);
        (is_pull || folder.ends_with("/issues")).then_some(Thread { number: number.parse().ok()?, is_pull })
    }
}

/// What a listing says of a thread.
struct Row {
    thread: Thread,
    version: String,
    is_closed: bool,
    is_restricted: bool,
}

impl ForgeIssues {
    fn is_on_github(&self) -> bool {
        matches!(self.home.host(), "github.com" | "www.github.com")
    }

    /// Asks for the repository as each forge would have it, beginning with the one that the host's name suggests.
    async fn find(&self, api: &Api<'_>) -> Outcome<Repository> {
        let path = &self.home.path()[1..];
        let (base, name) = path.split_at(path.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1));
        let mut guesses = vec![
            (Dialect::Gitea, format!("/{base}api/v1/repos/{name}")),
            (Dialect::Gitlab, format!("/api/v4/projects/{}", encode(path))),
            (Dialect::Github, format!("/{base}api/v3/repos/{name}")),
        ];
        // GitLab may be installed in a folder, which then looks like a group.
        if let Some((folder, rest)) = path.split_once('/').filter(|_| !base.is_empty()) {
            guesses.push((Dialect::Gitlab, format!("/{folder}/api/v4/projects/{}", encode(rest))));
        }
        match Forge::named_by(self.home.host()) {
            _ if self.is_on_github() => guesses = vec![(Dialect::Github, format!("/repos/{name}"))],
            Some(Forge::Gitlab) => guesses.sort_by_key(|(dialect, _)| *dialect != Dialect::Gitlab),
            Some(Forge::Github) => guesses.sort_by_key(|(dialect, _)| *dialect != Dialect::Github),
            _ => {}
        }
        let mut faults = Vec::new();
        for (dialect, call) in guesses {
            match api.json(&call).await {
                Ok(repository) if repository.has("/id") || repository.has("/full_name") => {
                    return Ok(Repository::named(dialect, call, name, &repository));
                }
                Ok(_) => {}
                Err(fault) => faults.push(fault),
            }
        }
        // A refused token or a server's error says more than another forge's 404 or login page.
        let says_more = |fault: &Fault| matches!(fault, Fault::Outage(error) if error.status.is_some());
        let fault = faults.into_iter().min_by_key(|fault| (!says_more(fault), matches!(fault, Fault::Outage(_))));
        let missing = format!("there is no repository {path} that the account may read; check its address");
        Err(fault.map_or_else(|| Fault::unreadable(&missing), |fault| fault.meaning(&missing)))
    }

    /// It is made from the line, so that it survives a renaming of the repository.
    fn page_of(&self, dialect: Dialect, Thread { number, is_pull }: Thread) -> String {
        let folder = match (dialect, is_pull) {
            (Dialect::Github | Dialect::Gitea, false) => "issues",
            (Dialect::Github, true) => "pull",
            (Dialect::Gitea, true) => "pulls",
            (Dialect::Gitlab, false) => "-/issues",
            (Dialect::Gitlab, true) => "-/merge_requests",
        };
        format!("{}/{folder}/{number}", self.home)
    }
}

impl Repository {
    /// Under its present name, so that no later call is redirected.
    fn named(dialect: Dialect, call: String, asked: &str, answer: &Value) -> Self {
        let present: Vec<String> = answer.text("/full_name").split('/').map(encode).collect();
        let base = call.strip_suffix(asked).filter(|_| present.len() == 2);
        Self { dialect, call: base.map(|base| format!("{base}{}", present.join("/"))).unwrap_or(call.clone()) }
    }
}

impl Dialect {
    fn name(self) -> &'static str {
        match self {
            Self::Github => "github",
            Self::Gitea => "gitea",
            Self::Gitlab => "gitlab",
        }
    }
}

/// Of an issue or a comment. It leaves out what changes by being read, such as a file's count of downloads.
fn version(record: &Value) -> String {
    let files = record.list("/assets").iter().map(|file| file.version(&["/uuid", "/name"]));
    let fields = ["/updated_at", "/title", "/body", "/description", "/state", "/confidential", "/comments", "/labels"];
    version_of(files.chain([record.version(&fields)]))
}

/// Any of the forges' comments and reviews.
fn comment(record: &Value) -> Comment {
    let path = record.either("/path", "/position/new_path");
    let place = if path.is_empty() { path } else { format!("On `{path}`:\n\n") };
    Comment {
        author: record.name(if record.has("/user") { "/user/login" } else { "/author/username" }),
        created: record.either("/submitted_at", "/created_at"),
        text: place + &record.text("/body"),
        is_internal: record.has("/internal") || record.has("/confidential"),
    }
}

fn is_closed(issue: &Value) -> bool {
    matches!(issue.text("/state").as_str(), "closed" | "merged")
}

fn number(record: &Value, pointer: &str) -> Outcome<u64> {
    record
        .at(pointer)
        .as_u64()
        .ok_or_else(|| Fault::unreadable(format!("an issue has no {pointer}; check the address")))
}

/// For comments, whose calls are conditional. A 304 for a full page need not say that another now follows it.
fn after_a_full_page(page: &Page<'_>) -> Option<WebUrl> {
    let number = page.param("page").and_then(|number| number.parse().ok()).unwrap_or(1_u64);
    let goes_on = page.records.len() >= PAGE_SIZE || page.next_link.is_some();
    with_param(page.url, "page", &(number + 1).to_string()).ok().filter(|_| goes_on)
}
