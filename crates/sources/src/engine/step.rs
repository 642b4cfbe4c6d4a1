//! A place in a seed's frontier, and what visiting it gives.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use pgtrawl_model::{Cause, Clock, Document, Failure, PackedBody, WebUrl};

use crate::engine::admitted::EntryId;
use crate::files::Skip;
use crate::outage::review::PagePair;
use crate::scope::bounds::Bounds;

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
    Link(Descent),
    Listed {
        hosts: Arc<[String]>,
        lastmod: Option<Box<str>>,
    },
    /// Only the seed's kind knows.
    Own(Arc<dyn Any + Send + Sync>),
    /// The same, for an entry whose URL is not on the web.
    Named(Box<str>, Arc<dyn Any + Send + Sync>),
}

/// The way from a listed page to one that is reached by links.
#[derive(Clone, Debug)]
pub(crate) struct Descent {
    pub(crate) level: u32,
    pub(crate) lineage: Arc<Lineage>,
    /// The hash of the linking page's text, and how many pages before it in a row had the same.
    pub(crate) parent_text: u64,
    pub(crate) repeats: u8,
    /// The wording of the last few pages on the way, the nearest first.
    pub(crate) wordings: Arc<[u64]>,
}

impl Descent {
    /// Enough for a calendar in any language to come round to a month that it has shown.
    const REMEMBERED: usize = 16;

    /// That of a listed page.
    pub(crate) fn first(lineage: Arc<Lineage>) -> Self {
        Self { level: 1, lineage, parent_text: 0, repeats: 0, wordings: [].into() }
    }

    /// That of the links of a page with this text and wording.
    pub(crate) fn below(&self, text: u64, wording: u64, repeats: u8) -> Self {
        let wordings = [wording].into_iter().chain(self.wordings.iter().copied()).take(Self::REMEMBERED).collect();
        Self { level: self.level + 1, lineage: Arc::clone(&self.lineage), parent_text: text, repeats, wordings }
    }
}

/// What a listed page decides for all that it leads to.
#[derive(Debug)]
pub(crate) struct Lineage {
    pub(crate) bounds: Bounds,
    pub(crate) obeys_tags: bool,
    /// Its number among the round's overlaps.
    pub(crate) overlap: Option<usize>,
}

/// What decides whether a web page that was found is a document. See [`crate::Selection`].
#[derive(Clone, Debug, Default)]
pub struct Traits {
    /// A command line, a list or a sitemap names it.
    pub is_listed: bool,
    /// It lies in the folder of a seed that led to it.
    pub is_under_seed: bool,
    pub noindex: bool,
    /// It is a wiki's own list of pages.
    pub is_index: bool,
    pub may_merge: bool,
    /// The hash of its title and its own text, if it has any.
    pub own_text: Option<u64>,
    /// The length of that text.
    pub chars: u32,
    pub canonical: Option<WebUrl>,
    pub markdown_copy: Option<WebUrl>,
}

impl Traits {
    /// Takes in another seed's view of the same page. Whichever would keep it has its way.
    pub fn join(&mut self, other: &Self) {
        self.is_listed |= other.is_listed;
        self.is_under_seed |= other.is_under_seed;
        self.noindex &= other.noindex;
        self.may_merge &= other.may_merge;
    }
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

    pub fn id(&self) -> EntryId {
        EntryId::of(self.url())
    }
}

/// What one visit gives.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// In order, as a page limit cuts them.
    pub documents: Vec<Document>,
    /// The entry is a document, of which an earlier seed's step has said all. It still counts towards this seed's limit.
    pub is_known_document: bool,
    /// The bodies of documents that were made from an answer rather than served.
    pub derived: Vec<PackedBody>,
    /// Further entries, in order.
    pub next: Vec<Entry>,
    /// URLs that gave no fresh answer.
    pub failures: Vec<Failure>,
    /// Why the seed as a whole failed.
    pub seed_failure: Option<String>,
    /// Limits that a page met. They join the failures at the end of the visit, and fail no seed.
    pub(crate) shortfalls: Vec<Failure>,
    /// The first of them, for the seed's outcome.
    pub shortfall: Option<String>,
    /// Of its one document, if that is a web page.
    pub traits: Option<Traits>,
    /// For the review.
    pub(crate) pairs: Vec<Arc<PagePair>>,
    /// For the review too: the documents of the previous run that were refused to us.
    pub(crate) refused: Vec<String>,
    /// A request of this run got a good answer for it. What an unchanged `lastmod` spares says nothing of the host.
    pub(crate) is_served_tonight: bool,
    /// What a rule left out, if the context notes that.
    pub(crate) omitted: Vec<(String, Exclusion)>,
    /// Where a labelled seed's redirects end. Until the visit is over, where those of any listed page did.
    pub landing: Option<WebUrl>,
    /// Where redirects ended at a page that is gone or erased.
    pub(crate) dead_end: Option<WebUrl>,
    /// For what stands in or is suspect.
    pub clocks: Vec<Clock>,
    /// What became of the URLs that the context traces.
    pub notes: Vec<(String, Note)>,
    /// The hashes of a linked page's text and wording.
    pub(crate) text: Option<(u64, u64)>,
    /// One of its entries was made from the address at which the seed landed.
    pub(crate) rests_on_root: bool,
}

impl Step {
    /// The URLs that a rule left out, if the context notes that.
    pub fn omitted_urls(&self) -> impl Iterator<Item = &str> {
        self.omitted.iter().map(|(url, _)| url.as_str())
    }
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
    /// The page that links to it is deep in the site, and says nothing that the pages above it do not.
    NoOwnText,
    /// It only sorts or filters a list.
    Facet,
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
    /// The page that links to it says `nofollow`.
    Nofollow,
    /// The page that links to it is a copy of its parent and its grandparent.
    Repeats,
    /// It is a wiki's edit form, old revision or the like.
    WikiTool,
    /// Links to it are followed under this address.
    Rewritten(WebUrl),
    /// Its server says, in these words, that it is there no more.
    Gone(String),
    /// Its server shows it only to some of its users.
    Restricted,
    /// It is an object in cold storage.
    Archived,
    /// It is a ticket that is still open.
    Unsolved,
    /// Its copy has stood in for too long, for this reason.
    Expired(String),
    /// We may no longer read it, by this evidence.
    Denied(String),
    Erased,
}

impl Exclusion {
    /// What the removal of a document is put down to.
    pub fn cause(&self) -> Cause {
        match self {
            Self::Robots => Cause::Robots,
            Self::Depth(_) => Cause::Limit,
            Self::Nofollow => Cause::Unlinked,
            Self::Repeats | Self::Rewritten(_) => Cause::Duplicate,
            Self::Expired(_) => Cause::Expired,
            Self::Denied(_) | Self::Restricted => Cause::Denied,
            Self::Gone(_) => Cause::Gone,
            Self::Erased => Cause::Erased,
            _ => Cause::Excluded,
        }
    }

    /// Whether it only keeps one link from being followed, so that another may still lead to the page.
    pub(crate) fn is_of_a_link(&self) -> bool {
        !matches!(
            self,
            Self::Robots
                | Self::Type(_)
                | Self::File(_)
                | Self::Draft
                | Self::Expired(_)
                | Self::Denied(_)
                | Self::Erased
                | Self::Gone(_)
                | Self::Restricted
                | Self::Archived
                | Self::Unsolved
        )
    }
}

impl fmt::Display for Exclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Robots => f.write_str("robots.txt disallows it"),
            Self::Depth(depth) => write!(f, "it lies beyond the depth limit of {depth}"),
            Self::NoOwnText => f.write_str(
                "only a page that differs from those above it in numbers and dates links to it; --depth follows such links",
            ),
            Self::Facet => f.write_str("it only sorts or filters a list; --ignore-robots-tags follows such links"),
            Self::Denied(evidence) => write!(f, "it may no longer be read: {evidence}"),
            Self::Erased => f.write_str("it is erased, or has the content of a document that is; see `erase --undo`"),
            Self::Scope => f.write_str("it is out of the seed's scope (another host, port or folder); see --scope"),
            Self::Glob => f.write_str("--include or --exclude leaves it out"),
            Self::Asset => f.write_str("its file type is no document (an image, media, a font or an archive)"),
            Self::Type(content_type) => write!(f, "its type, {content_type}, is no document"),
            Self::File(skip) => skip.fmt(f),
            Self::Gone(evidence) => f.write_str(evidence),
            Self::Restricted => f.write_str("only some may read it; restricted-labels keeps what the account can read"),
            Self::Archived => f.write_str("it is in cold storage, from which it must be restored first"),
            Self::Unsolved => f.write_str("it is open, and its source is closed-only"),
            Self::Draft => f.write_str("it is a draft, which has not been submitted"),
            Self::Nofollow => f.write_str("the page that links to it says nofollow; --ignore-robots-tags follows it"),
            Self::Repeats => f.write_str("only a third copy in a row of one page links to it; see --keep-duplicates"),
            Self::WikiTool => f.write_str("it is a wiki's edit form, old revision or other tool; list it to keep it"),
            Self::Rewritten(url) => write!(f, "links to it are followed as {url}; see --keep-params"),
            Self::Expired(reason) => write!(f, "it has failed for longer than --max-stale: {reason}"),
            Self::Action => f.write_str("it looks like a logout, edit or delete link"),
        }
    }
}
