//! archi's ids and paths, and what happens when two documents would share one.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path};

use md5::{Digest as _, Md5};
use pgtrawl_model::{Document, Key, SourceKind, extension_of};

use super::portable::is_portable;
use super::{Place, readable};

pub(super) const DIRECTORIES: [&str; 5] = ["websites", "sso", "git", "jira", "redmine"];

/// Takes the files of repositories that cannot have their own path.
const DISPLACED: &str = "_displaced";
/// The extensions of the files that archi's embedder can read.
const LOADED: [&str; 17] =
    ["txt", "md", "rst", "c", "h", "sh", "php", "yaml", "yml", "json", "csv", "tsv", "log", "py", "html", "htm", "pdf"];
const ID_DIGITS: usize = 12;
const MAX_GIT_PATH_BYTES: usize = 512;

/// Hands out ids and paths. archi's own are not unique, so the first document by URL gets them and the rest get others.
#[derive(Default)]
pub(crate) struct Registry {
    ids: HashSet<Key>,
    /// By the hash of the path in lower case.
    git_paths: HashMap<Key, Holder>,
}

#[derive(Clone, Copy, PartialEq)]
enum Holder {
    File,
    Directory,
}

impl Registry {
    /// The `resource_hash` and the place of the next document.
    pub(crate) fn assign(&mut self, document: &Document) -> (String, Place) {
        if let Some(ticket) = self.claim_ticket(document) {
            return ticket;
        }
        let id = self.claim_id(&document.url);
        let place = match document.source {
            SourceKind::Git => match self.git_path(document) {
                path if keeps_its_name(&path) => Place::Exact(path),
                path => Place::BeforeMarkdown(path),
            },
            SourceKind::Sso => Place::Stem(format!("sso/{id}")),
            _ => Place::Stem(format!("websites/{id}")),
        };
        (id, place)
    }

    /// archi knows a ticket by its key. Two servers may have the same one, and the second then goes by its URL.
    fn claim_ticket(&mut self, document: &Document) -> Option<(String, Place)> {
        let directory = match document.source {
            SourceKind::Jira => "jira",
            SourceKind::Redmine => "redmine",
            _ => return None,
        };
        let id = format!("ticket_{}", document.metadata.get("ticket_id")?);
        let is_free = is_portable(&id) && self.ids.insert(Key::of(&id.to_lowercase()));
        is_free.then(|| (id.clone(), Place::Stem(format!("{directory}/{id}"))))
    }

    fn claim_id(&mut self, url: &str) -> String {
        let mut id = u128::from_be_bytes(Md5::digest(url).into()).to_string();
        id.truncate(ID_DIGITS);
        if self.ids.insert(Key::of(&id)) { id } else { format!("{id}-{}", hex::encode(Key::of(url).0)) }
    }

    fn git_path(&mut self, document: &Document) -> String {
        let Document { url, content_type, metadata, .. } = document;
        own_git_path(metadata.get("parent"), metadata.get("repo_path"))
            .filter(|path| self.claim_git_path(&path.to_lowercase()))
            .filter(|path| keeps_its_name(path) || self.claim_git_path(&format!("{}.md", path.to_lowercase())))
            .unwrap_or_else(|| format!("git/{DISPLACED}/{}.{}", readable::stem(url), extension_of(content_type, url)))
    }

    fn claim_git_path(&mut self, path: &str) -> bool {
        let file = Key::of(path);
        let directories: Vec<Key> = path.match_indices('/').map(|(at, _)| Key::of(&path[..at])).collect();
        let free = !self.git_paths.contains_key(&file)
            && directories.iter().all(|directory| self.git_paths.get(directory) != Some(&Holder::File));
        if free {
            self.git_paths.insert(file, Holder::File);
            self.git_paths.extend(directories.into_iter().map(|directory| (directory, Holder::Directory)));
        }
        free
    }
}

/// A PDF becomes Markdown if its text is redacted or read by OCR.
fn keeps_its_name(path: &str) -> bool {
    has_loader(path) && !path.to_ascii_lowercase().ends_with(".pdf")
}

pub(crate) fn has_loader(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    LOADED.iter().any(|loaded| extension.eq_ignore_ascii_case(loaded))
}

/// The id that archi gives a folder's file when it reads the folder itself.
pub(crate) fn local_id(document: &Document) -> Option<String> {
    let path = document.metadata.get("path").filter(|_| document.source == SourceKind::Dir)?;
    Some(hex::encode(&Md5::digest(path)[..ID_DIGITS / 2]))
}

/// Whether a path from archi's table stays within the folder.
pub(crate) fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

fn own_git_path(parent: Option<&String>, repo_path: Option<&String>) -> Option<String> {
    let parent = parent.filter(|parent| is_portable(parent) && !parent.eq_ignore_ascii_case(DISPLACED))?;
    let path = format!("git/{parent}/{}", repo_path?);
    let is_usable = |path: &str| path.len() <= MAX_GIT_PATH_BYTES && path.split('/').all(is_portable);
    (is_usable(&path) && (has_loader(&path) || is_usable(&format!("{path}.md")))).then_some(path)
}
