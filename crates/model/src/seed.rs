//! One understood line of a source list.

use serde::{Deserialize, Serialize};

use crate::WebUrl;

/// What a seed points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Target {
    /// A page, and the pages that it leads to.
    Crawl { url: WebUrl },
    /// The pages that a sitemap lists.
    Sitemap {
        /// The sitemap, or a site's root for the sitemaps that its robots.txt names.
        url: WebUrl,
        bounds: SitemapBounds,
    },
    /// A crawl behind single sign-on.
    Sso { url: WebUrl },
    /// The documentation and code of one commit.
    Git(Repository),
    /// The entries of an ELOG logbook.
    Elog {
        /// The logbook, with a final slash.
        url: WebUrl,
        /// The one entry that is wanted, with its thread, if not all are.
        entry: Option<u64>,
    },
    /// The repositories that GitHub's search finds, and whether each has a README.
    Github(GithubSearch),
}

/// The queries of a trend crawl.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GithubSearch {
    /// The root of the REST API, with a final slash.
    pub api: WebUrl,
    /// These find the new repositories.
    pub primary: Vec<String>,
    /// So do these, if the primary ones give fewer than `min_results`.
    pub secondary: Vec<String>,
    /// Counted before any filter, repeats included.
    pub min_results: u32,
    /// This finds the trending ones, if they are wanted.
    pub trending: Option<String>,
    /// For each query.
    pub max_results: u32,
}

/// A git repository at a branch or tag.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repository {
    /// The address that git is given. It holds no password.
    pub remote: String,
    /// None for a repository on disk.
    pub host: Option<String>,
    /// What the URLs of its files begin with.
    pub home: String,
    /// The last part of its path.
    pub name: String,
    /// None for the default branch.
    pub reference: Option<String>,
}

/// What a sitemap is trusted to list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SitemapBounds {
    /// Hosts beside the sitemap's own.
    pub allowed_hosts: Vec<String>,
    /// A sitemap that lists fewer pages is taken to be broken.
    pub min_pages: u32,
    /// So is one that lists more.
    pub max_pages: Option<u32>,
}

impl Default for SitemapBounds {
    fn default() -> Self {
        Self { allowed_hosts: Vec::new(), min_pages: 1, max_pages: None }
    }
}

/// Where a seed's host was when the run began, which decides where the seed may lead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// It may lead only to public addresses.
    Public,
    /// It may lead anywhere.
    Private,
    /// The name did not resolve. Its own host may be anywhere; others must be public.
    #[default]
    Unresolved,
}

/// A source with all the rules of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed {
    /// The line in its normal form, without a depth.
    pub name: String,
    pub target: Target,
    /// Levels of pages, the first being 1.
    pub depth: u32,
    /// Documents at most.
    pub max_pages: u32,
    /// If there are any, a URL must match one of these globs.
    pub include: Vec<String>,
    /// A URL must match none of these.
    pub exclude: Vec<String>,
    /// Whether pages are fetched through a browser.
    pub render: bool,
    pub reach: Reach,
}

impl Seed {
    /// Its host, if its line names that with `http://`.
    pub fn plain_http_host(&self) -> Option<&str> {
        let (scheme, _) = self.name.split_once("://")?;
        self.target.host().filter(|_| scheme.ends_with("http"))
    }
}

impl Target {
    /// What it is, for people.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Crawl { .. } => "link crawl",
            Self::Sitemap { .. } => "sitemap",
            Self::Sso { .. } => "link crawl behind single sign-on",
            Self::Git(_) => "git repository",
            Self::Elog { .. } => "ELOG logbook",
            Self::Github(_) => "GitHub trend crawl",
        }
    }

    /// The host that gets the first request, if it is on the network.
    pub fn host(&self) -> Option<&str> {
        match self {
            Self::Crawl { url } | Self::Sitemap { url, .. } | Self::Sso { url } | Self::Elog { url, .. } => {
                Some(url.host())
            }
            Self::Git(repository) => repository.host.as_deref(),
            Self::Github(search) => Some(search.api.host()),
        }
    }
}

/// How a seed's walk ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeedOutcome {
    /// Documents that it gave.
    pub documents: u32,
    /// Whether a limit cut it short.
    pub limited: bool,
    /// Why the seed itself gave nothing fresh.
    pub failure: Option<String>,
}
