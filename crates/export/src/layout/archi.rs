//! archi's ids and paths, and what happens when two documents would share one.

use std::collections::{HashMap, HashSet};

use md5::{Digest as _, Md5};
use pgtrawl_model::{Document, Key, SourceKind, extension_of};

use super::portable::is_portable;
use super::{Place, readable};

pub(super) const DIRECTORIES: [&str; 3] = ["websites", "sso", "git"];

/// Takes the files of repositories that cannot have their own path.
const DISPLACED: &str = "_displaced";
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
        let id = self.claim_id(&document.url);
        let place = match document.source {
            SourceKind::Git => Place::Exact(self.git_path(document)),
            SourceKind::Sso => Place::Stem(format!("sso/{id}")),
            _ => Place::Stem(format!("websites/{id}")),
        };
        (id, place)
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

fn own_git_path(parent: Option<&String>, repo_path: Option<&String>) -> Option<String> {
    let parent = parent.filter(|parent| is_portable(parent) && !parent.eq_ignore_ascii_case(DISPLACED))?;
    let path = format!("git/{parent}/{}", repo_path?);
    (path.len() <= MAX_GIT_PATH_BYTES && path.split('/').all(is_portable)).then_some(path)
}
