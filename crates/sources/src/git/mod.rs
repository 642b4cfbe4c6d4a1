//! A git source: one request gives a snapshot of a commit, whose files are the documents.

mod address;
mod layout;

use std::collections::BTreeMap;

use pgtrawl_model::{BodyRef, Document, FailureKind, FetchError, FetchKind, Reply, Request, Seed, SourceKind, WebUrl};
use serde::{Deserialize, Serialize};

use crate::kind::Kind;
use crate::visit::Visitor;
use crate::{BadLine, Entry, Exclusion, Lead, Profile};
pub(crate) use address::Repository;
use address::parse_address;
pub use layout::{Layout, MKDOCS_FILES};

/// A git request's variant is its ref, or else this.
pub const DEFAULT_BRANCH: &str = "HEAD";
/// Gives repositories on disk their slots. As a loopback name, it has no default rate.
const DISK: &str = "git.localhost";
const MAX_HOPS: usize = 10;

/// The body of a git reply.
#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    /// The branch or tag, by its short name.
    pub reference: String,
    pub layout: Layout,
    /// The files that are documents, in the tree's order.
    pub files: Vec<CommittedFile>,
}

/// A file of a [`Snapshot`].
#[derive(Debug, Serialize, Deserialize)]
pub struct CommittedFile {
    /// From the repository's root.
    pub path: String,
    pub body: BodyRef,
}

/// The host of the seeds' http(s) repositories, if there is exactly one.
pub fn sole_git_host<'a>(seeds: impl IntoIterator<Item = &'a Seed>) -> Option<String> {
    let repositories = seeds.into_iter().filter_map(|seed| Repository::load(&seed.target));
    let mut hosts = repositories.filter_map(|repository| WebUrl::parse(&repository.remote).ok().and(repository.host));
    let first = hosts.next()?;
    hosts.all(|host| host == first).then_some(first)
}

impl Kind for Repository {
    const NAME: &str = "git";
    const PREFIX: Option<&str> = Some("git-");

    fn parse(text: &str) -> Result<Self, BadLine> {
        parse_address(text)
    }

    fn normal_form(&self) -> String {
        let tree = self.reference.as_ref().map(|name| format!("/tree/{name}")).unwrap_or_default();
        format!("{}{tree}", self.remote)
    }

    fn profile(&self, _: &Seed) -> Profile {
        Profile {
            label: "git repository",
            address: self.remote.clone(),
            host: self.host.clone(),
            leads_by: Lead::Files,
            believes_removals: true,
            ..Profile::default()
        }
    }

    async fn visit(&self, visit: &mut Visitor, _: Entry) {
        seed(visit, self).await;
    }
}

async fn seed(visit: &mut Visitor, repository: &Repository) {
    if let Some(reply) = last_hop(visit, repository).await {
        match serde_json::from_slice::<Snapshot>(&visit.body(&reply).await) {
            Ok(snapshot) => {
                for document in snapshot.files.iter().map(|file| document(repository, &snapshot, file)) {
                    if visit.source.filter.admits(&document.url) {
                        visit.step.documents.push(document);
                    } else if let Ok(url) = WebUrl::parse(&document.url) {
                        visit.exclude(&url, Exclusion::Glob);
                    }
                }
            }
            Err(error) => {
                let reason = format!("its stored snapshot is unreadable ({error}); ingest again with --refresh");
                visit.fail(&repository.remote, &FetchError::new(FailureKind::Unreadable, reason), false);
            }
        }
    }
    visit.fail_seed_on_failure();
}

/// Follows a repository that has moved, each hop under its own host's limits. Its files keep the listed address.
async fn last_hop(visit: &mut Visitor, repository: &Repository) -> Option<Reply> {
    let mut request = match WebUrl::parse(&repository.remote) {
        Ok(url) => visit.source.request(&url, FetchKind::Git),
        Err(_) => {
            let host = repository.host.as_deref().unwrap_or(DISK);
            Box::new(Request::new(repository.remote.clone(), host.to_owned(), FetchKind::Git))
        }
    };
    for _ in 0..=MAX_HOPS {
        request.variant = Some(repository.reference.as_deref().unwrap_or(DEFAULT_BRANCH).to_owned());
        let url = request.url.clone();
        let answer = visit.answer(request).await;
        if let Some(error) = &answer.error {
            visit.fail(&url, error, answer.reply.is_some());
        }
        match &answer.reply.as_ref()?.location {
            Some(next) => request = visit.source.request(next, FetchKind::Git),
            None => return answer.reply.clone(),
        }
    }
    visit.fail(
        &repository.remote,
        &FetchError::new(FailureKind::Redirect, "its redirects form a loop or take more than ten hops"),
        false,
    );
    None
}

fn document(repository: &Repository, snapshot: &Snapshot, file: &CommittedFile) -> Document {
    let (Snapshot { reference, layout, .. }, CommittedFile { path, body }) = (snapshot, file);
    let blob = if repository.home.contains("gitlab") { "-/blob" } else { "blob" };
    let url = layout.published_url(path).unwrap_or_else(|| format!("{}/{blob}/{reference}/{path}", repository.home));
    let fields = [("parent", &repository.name), ("repo_path", path), ("ref", reference)];
    let mut metadata: BTreeMap<_, _> = fields.map(|(key, value)| (key.to_owned(), value.clone())).into();
    metadata.extend(layout.page(path).map(|page| ("title".to_owned(), title(page))));
    let content_type = match layout::suffix(path).as_str() {
        "md" => "text/markdown",
        "json" => "application/json",
        _ => "text/plain",
    };
    Document { url, body: *body, content_type: content_type.to_owned(), source: SourceKind::Git, metadata }
}

/// `context/getting_started` is "Getting Started".
fn title(page: &str) -> String {
    let mut title = String::new();
    for c in page.rsplit('/').next().unwrap_or(page).replace(['_', '-'], " ").chars() {
        if title.ends_with(char::is_alphabetic) {
            title.extend(c.to_lowercase());
        } else {
            title.extend(c.to_uppercase());
        }
    }
    title
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::PackedBody;

    use super::*;
    use crate::dispatch::tests::source;

    #[test]
    fn a_page_has_its_published_url_and_a_title_and_code_has_a_blob_url() {
        let repository = parse_address("https://gitlab.a.org/g/sub/r.git").unwrap();
        let snapshot =
            Snapshot { reference: "main".into(), layout: Layout::new(b"site_url: http://d.org"), files: vec![] };
        let [page, code] = ["docs/a/first_STEPS.md", "src/a b.rs"].map(|path| {
            document(&repository, &snapshot, &CommittedFile { path: path.into(), body: PackedBody::new(b"x").id })
        });
        assert_eq!((&*page.url, &*page.metadata["title"]), ("http://d.org/a/first_STEPS", "First Steps"));
        assert_eq!(
            (&*code.url, &*code.metadata["parent"]),
            ("https://gitlab.a.org/g/sub/r/-/blob/main/src/a b.rs", "r.git")
        );
    }

    #[test]
    fn a_second_forge_leaves_no_sole_host() {
        let sole =
            |lines: &[&str]| sole_git_host(&lines.iter().map(|line| source(line).seed.clone()).collect::<Vec<_>>());
        assert_eq!(sole(&["git-a.org/x", "git-a.org/y", "git-git@b.org:z", "git-/srv/r", "c.org"]).unwrap(), "a.org");
        assert_eq!(sole(&["git-a.org/x", "git-b.org/y"]), None);
    }
}
