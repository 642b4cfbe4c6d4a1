//! A folder on the workers' disks. Each of its folders is listed by a request, and each file read by one.
//!
//! So a folder is a tree of sitemaps: a file's time of change is its `lastmod`, and what cannot be read keeps its last
//! good answer. A file goes only when its folder is listed without it.

mod listing;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pgtrawl_model::{Document, FailureKind, FetchError, FetchKind, Reply, Request, Seed, SourceKind};
use serde::{Deserialize, Serialize};

use crate::engine::visit::Visitor;
use crate::files::{file_url, path_of, unescape};
use crate::kinds::kind::Kind;
use crate::{BadLine, Entry, Exclusion, Lead, Profile};
pub use listing::{Item, Listed, skipped_reply};

/// Gives the reads of all folders their slots.
pub const HOST: &str = pgtrawl_model::Limits::FOLDER_HOST;

#[derive(Serialize, Deserialize)]
pub(crate) struct Folder {
    /// With a final slash, as the URL of every folder has.
    url: String,
}

/// What its folder's listing says of an entry.
#[derive(Default)]
struct Found {
    /// None for a folder.
    changed: Option<i64>,
    /// Why the listing is an earlier run's. All that it names then is too.
    stale_because: Option<String>,
}

impl Kind for Folder {
    const NAME: &str = "dir";
    const PREFIX: Option<&str> = Some("dir-");

    /// `dir-spec.example.org/page` is a URL without its scheme.
    fn owns(text: &str) -> bool {
        let first = text.split('/').next().unwrap_or_default();
        first.starts_with(['.', '"', '\'']) || !first.contains('.')
    }

    fn parse(text: &str) -> Result<Self, BadLine> {
        let text = ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text);
        let path = match text.strip_prefix("~/") {
            _ if text.contains(char::is_control) => None,
            _ if text.contains("://") => path_of(text),
            // A shell expands no tilde in the middle of a word.
            Some(rest) => std::env::home_dir().map(|home| home.join(rest)),
            None => Some(PathBuf::from(text)),
        };
        // Workers have other working directories.
        let path = path.and_then(|path| std::path::absolute(path).ok()).ok_or(BadLine::Form("dir-/path/to/folder"))?;
        Ok(Self { url: format!("{}/", file_url(&path)) })
    }

    fn normal_form(&self) -> String {
        self.url.clone()
    }

    fn profile(&self, _: &Seed) -> Profile {
        Profile { label: "folder", address: self.url.clone(), leads_by: Lead::Files, ..Profile::default() }
    }

    async fn visit(&self, visit: &mut Visitor, entry: Entry) {
        match entry.named_part::<Found>() {
            Some(found) if found.changed.is_some() => self.read(visit, entry.url(), found).await,
            Some(found) => self.list(visit, entry.url(), found).await,
            None => {
                self.list(visit, &self.url, &Found::default()).await;
                visit.fail_seed_on_failure();
            }
        }
    }
}

/// `url` and the folders that lead to it, if it lies in one of `seeds`. Their listings say whether it is there.
pub fn way_to(url: &str, seeds: &[Seed]) -> Vec<String> {
    let roots = seeds.iter().filter_map(|seed| seed.name.strip_prefix(Folder::PREFIX?));
    let Some(root) = roots.filter(|root| url.starts_with(root)).min() else { return Vec::new() };
    let folders = url.match_indices('/').map(|(at, _)| &url[..=at]).filter(|folder| folder.starts_with(root));
    folders.chain([url]).map(str::to_owned).collect()
}

impl Folder {
    async fn list(&self, visit: &mut Visitor, folder: &str, found: &Found) {
        let Some(reply) = self.ask(visit, folder, found).await else { return };
        let stale_because = visit.step.failures.first().map(|failure| failure.reason.clone());
        let listing: Vec<Listed> = match serde_json::from_slice(&visit.body(&reply).await) {
            Ok(listing) => listing,
            Err(error) => {
                let reason = format!("its stored listing is unreadable ({error}); ingest again");
                return visit.fail(folder, &FetchError::new(FailureKind::Internal, reason), false);
            }
        };
        for Listed { name, item } in listing {
            let url = format!("{folder}{name}{}", if item == Item::Folder { "/" } else { "" });
            let found = |changed| Found { changed, stale_because: stale_because.clone() };
            match item {
                Item::Skipped(skip) => visit.exclude_file(&url, Exclusion::File(skip)),
                Item::Folder if visit.excludes_file(&url) => visit.exclude_file(&url, Exclusion::Glob),
                Item::Folder => visit.step.next.push(Entry::named(url, found(None))),
                Item::File(changed) => {
                    if visit.admits_file(&url) {
                        visit.step.next.push(Entry::named(url, found(Some(changed))));
                    }
                }
            }
        }
    }

    async fn read(&self, visit: &mut Visitor, url: &str, found: &Found) {
        let Some(reply) = self.ask(visit, url, found).await else { return };
        if let Some(skip) = listing::skip_in(&reply) {
            visit.exclude_file(url, Exclusion::File(skip));
        } else if let Some(body) = reply.body {
            let parent = Path::new(&self.url).file_name().unwrap_or_default().to_string_lossy();
            let fields = [("parent", &*parent), ("path", &url[self.url.len()..])];
            visit.step.documents.push(Document {
                url: url.to_owned(),
                body,
                content_type: reply.content_type,
                source: SourceKind::Dir,
                metadata: fields.map(|(key, value)| (key.to_owned(), unescape(value).into_owned())).into(),
                aliases: Vec::new(),
                seed: 0,
            });
        }
    }

    async fn ask(&self, visit: &mut Visitor, url: &str, found: &Found) -> Option<Reply> {
        let changed = found.changed.and_then(|changed| Timestamp::from_nanosecond(changed.into()).ok());
        let request = Request {
            // The worker reads nothing outside it.
            variant: Some(self.url.clone()),
            lastmod: changed.map(|changed| changed.to_string()),
            lastmod_at: changed,
            fallback_reason: found.stale_because.clone(),
            ..Request::new(url.to_owned(), HOST.to_owned(), FetchKind::File)
        };
        let answer = visit.answer(Box::new(request)).await;
        if let Some(error) = &answer.error {
            visit.fail(url, error, answer.reply.is_some());
        }
        answer.reply.clone()
    }
}

#[cfg(test)]
mod tests {
    use crate::parse_line;

    #[test]
    fn a_folder_reads_alike_however_it_is_typed_and_a_host_stays_a_host() {
        let name = |text| parse_line(text).map(|line| line.unwrap().name);
        for text in ["dir-/srv/a b", "DIR-'/srv/a b/'", "dir-/srv/x/.././a b", "dir-file:///srv/a%20b/"] {
            assert_eq!(name(text).unwrap(), "dir-file:///srv/a%20b/", "{text}");
        }
        assert_eq!(name("dir-spec.example.org/a").unwrap(), "https://dir-spec.example.org/a");
        assert!(name("dir-").is_err() && name("dir-smb://nas/share").is_err());
    }
}
