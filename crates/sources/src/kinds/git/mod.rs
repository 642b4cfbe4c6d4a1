//! A git source: one request gives a snapshot of a commit, whose files are the documents.

mod address;
mod documents;
mod forge;
mod layout;
mod snapshot;

use pgtrawl_model::{FailureKind, FetchError, FetchKind, Reply, Request, Seed, WebUrl};

use crate::engine::visit::Visitor;
use crate::files::{Skip, check_folder, escape, tool_folders};
use crate::http::redirects::chase;
use crate::kinds::kind::{Kind, KindOptions};
use crate::{BadLine, Entry, Exclusion, Lead, Profile};
pub(crate) use address::Repository;
use address::parse_address;
use documents::Documents;
pub use forge::{BadPattern, Forge, check_pattern};
pub use layout::{Layout, MKDOCS_FILES};
pub use snapshot::{CommittedFile, Snapshot};

/// A git request's variant is its ref, or else this.
pub const DEFAULT_BRANCH: &str = "HEAD";
/// Gives repositories on disk their slots. As a loopback name, it has no default rate.
const DISK: &str = "git.localhost";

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

    fn configure(&mut self, options: &KindOptions) {
        self.file_url.clone_from(&options.file_url);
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
    let snapshot = read_snapshot(visit, repository).await;
    visit.fail_seed_on_failure();
    let Some(snapshot) = snapshot else { return };
    let documents = Documents::new(repository, &snapshot);
    for file in &snapshot.files {
        let document = documents.of(file);
        let name = file.path.rsplit('/').next().unwrap_or(&file.path);
        if visit.admits_file(&document.url) && !visit.leaves_out_generated(&document.url, name, file.is_minified) {
            visit.step.documents.push(document);
        }
    }
    let mut last = "";
    for (path, skip) in &snapshot.skipped {
        let path = skipped_folder(path, *skip).unwrap_or(path);
        if std::mem::replace(&mut last, path) == path {
            continue;
        }
        let url = documents.forge_url(&escape(path.as_bytes()));
        if *skip == Skip::NoRoom && visit.admits_file(&url) {
            visit.fail(&url, &FetchError::new(FailureKind::TooLarge, skip.to_string()), false);
        }
        visit.exclude_file(&url, Exclusion::File(*skip));
    }
}

/// The folder for whose sake the file at `path` is skipped, so that it is counted once.
fn skipped_folder(path: &str, skip: Skip) -> Option<&str> {
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders.find(|folder| check_folder(folder.rsplit('/').next().unwrap_or(folder)) == Err(skip))
}

async fn read_snapshot(visit: &mut Visitor, repository: &Repository) -> Option<Snapshot> {
    let reply = last_hop(visit, repository).await?;
    let unreadable = match serde_json::from_slice(&visit.body(&reply).await) {
        Ok(snapshot) => return Some(snapshot),
        Err(error) => format!("its stored snapshot is unreadable ({error}); ingest again with --refresh"),
    };
    visit.fail(&repository.remote, &FetchError::new(FailureKind::Unreadable, unreadable), false);
    None
}

/// Follows a repository that has moved, each hop under its own host's limits. Its files keep the listed address.
async fn last_hop(visit: &mut Visitor, repository: &Repository) -> Option<Reply> {
    let first = match WebUrl::parse(&repository.remote) {
        Ok(url) => visit.source.request(&url, FetchKind::Git),
        Err(_) => {
            let host = repository.host.as_deref().unwrap_or(DISK);
            Box::new(Request::new(repository.remote.clone(), host.to_owned(), FetchKind::Git))
        }
    };
    let at_ref = |mut request: Box<Request>| {
        request.variant = Some(repository.reference.as_deref().unwrap_or(DEFAULT_BRANCH).to_owned());
        request.tool_folders = tool_folders().filter(|name| visit.asks_for(name)).map(str::to_owned).collect();
        request
    };
    let answer = chase(visit, at_ref(first), |next| Ok(at_ref(visit.source.request(next, FetchKind::Git)))).await;
    if let Some(error) = &answer.error {
        visit.fail(&repository.remote, error, answer.reply.is_some());
    }
    answer.reply
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::dispatch::tests::source;

    #[test]
    fn a_second_forge_leaves_no_sole_host() {
        let sole =
            |lines: &[&str]| sole_git_host(&lines.iter().map(|line| source(line).seed.clone()).collect::<Vec<_>>());
        assert_eq!(sole(&["git-a.org/x", "git-a.org/y", "git-git@b.org:z", "git-/srv/r", "c.org"]).unwrap(), "a.org");
        assert_eq!(sole(&["git-a.org/x", "git-b.org/y"]), None);
    }
}
