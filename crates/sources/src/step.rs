//! A place in a seed's frontier, and what visiting it gives.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use pgtrawl_model::{Document, Failure, Key, PackedBody, WebUrl};

use crate::files::Skip;

/// A place in a seed's frontier.
#[derive(Clone, Debug)]
pub struct Entry {
    pub(crate) url: Option<WebUrl>,
    pub(crate) role: Role,
}

/// What an entry is to its source.
#[derive(Clone, Debug)]
pub(crate) enum Role {
    Seed,
    Link {
        level: u32,
    },
    Listed {
        hosts: Arc<[String]>,
        lastmod: Option<Box<str>>,
    },
    /// Only the seed's kind knows.
    Own(Arc<dyn Any + Send + Sync>),
    /// The same, for an entry whose URL is not on the web.
    Named(Box<str>, Arc<dyn Any + Send + Sync>),
}

/// An entry is its URL, since a walk admits each only once.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.url() == other.url()
    }
}

impl Entry {
    pub const SEED: Self = Self { url: None, role: Role::Seed };

    pub(crate) fn new(url: WebUrl, role: Role) -> Self {
        Self { url: Some(url), role }
    }

    /// An entry that the seed's kind visits itself, and gets `part` back with.
    pub(crate) fn own(url: WebUrl, part: impl Any + Send + Sync) -> Self {
        Self::new(url, Role::Own(Arc::new(part)))
    }

    /// What [`Entry::own`] was given. None for the seed.
    pub(crate) fn part<P: Any>(&self) -> Option<(&WebUrl, &P)> {
        let Role::Own(part) = &self.role else { return None };
        Some((self.url.as_ref()?, part.downcast_ref()?))
    }

    pub(crate) fn named(url: String, part: impl Any + Send + Sync) -> Self {
        Self { url: None, role: Role::Named(url.into(), Arc::new(part)) }
    }

    pub(crate) fn named_part<P: Any>(&self) -> Option<&P> {
        let Role::Named(_, part) = &self.role else { return None };
        part.downcast_ref()
    }

    /// Its URL, or "" for the seed.
    pub fn url(&self) -> &str {
        match &self.role {
            Role::Named(url, _) => url,
            _ => self.url.as_ref().map_or("", WebUrl::as_str),
        }
    }

    /// A walk admits each key once.
    pub fn key(&self) -> Key {
        Key::of(self.url())
    }
}

/// What one visit gives.
#[derive(Debug, Default)]
pub struct Step {
    /// In order, as a page limit cuts them.
    pub documents: Vec<Document>,
    /// The bodies of documents that were made from an answer rather than served.
    pub derived: Vec<PackedBody>,
    /// Further entries, in order.
    pub next: Vec<Entry>,
    /// URLs that gave no fresh answer.
    pub failures: Vec<Failure>,
    /// Why the seed as a whole failed.
    pub seed_failure: Option<String>,
    /// What became of the URL that the guide was told to trace.
    pub notes: Vec<Note>,
}

/// A turn in the story of a traced URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// A rule kept it out.
    Excluded(Exclusion),
    RedirectsTo(WebUrl),
    Requested,
}

/// The rule that keeps a URL out of the corpus.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exclusion {
    /// The host's robots.txt forbids it.
    Robots,
    /// The page that links to it is on the last level.
    Depth(u32),
    /// It is on another site.
    Scope,
    /// It matches an exclude glob, or no include glob.
    Glob,
    /// Its name says that it is no document.
    Asset,
    /// It was fetched, and has this content type.
    Type(String),
    /// Following it could change something or end a login.
    Action,
    /// It is a file of a repository or a folder, and no document.
    File(Skip),
    /// Its author has not submitted it.
    Draft,
}

impl fmt::Display for Exclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Robots => f.write_str("robots.txt disallows it"),
            Self::Depth(depth) => write!(f, "it lies beyond the depth limit of {depth}"),
            Self::Scope => f.write_str("it is out of the seed's scope (another host or port)"),
            Self::Glob => f.write_str("--include or --exclude leaves it out"),
            Self::Asset => f.write_str("its file type is no document (an image, media, a script or an archive)"),
            Self::Type(content_type) => write!(f, "its type, {content_type}, is no document"),
            Self::File(skip) => skip.fmt(f),
            Self::Draft => f.write_str("it is a draft, which has not been submitted"),
            Self::Action => f.write_str("it looks like a logout, edit or delete link"),
        }
    }
}
