//! One understood line of a source list.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Target, WebUrl};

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

/// Where a crawl may go from its seed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Under the seed's folder.
    Path,
    #[default]
    Host,
    /// Its subdomains too.
    Domain,
}

/// What becomes of the links on a crawl's last level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DepthRule {
    /// They are cut off, and counted unless the line names a single page.
    #[default]
    Listed,
    /// They are cut off and counted, since a crawl was asked for.
    Stated,
    /// No depth was stated, so they are followed from pages that have text of their own.
    Open,
}

/// The rules for pages that are reached by links.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PageRules {
    pub scope: Scope,
    /// Leave well-known tracking parameters and session ids in links.
    pub keep_params: bool,
    /// Further parameters to drop from them.
    pub drop_params: Vec<String>,
    pub keep_duplicates: bool,
    pub ignore_robots_tags: bool,
}

impl PageRules {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// A source with all the rules of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed {
    /// The line in its normal form, without a depth.
    pub name: String,
    pub target: Target,
    /// Levels of pages, the first being 1.
    pub depth: u32,
    #[serde(default)]
    pub depth_rule: DepthRule,
    /// Documents at most.
    pub max_pages: u32,
    /// If there are any, a URL must match one of these globs.
    pub include: Arc<[String]>,
    /// A URL must match none of these.
    pub exclude: Arc<[String]>,
    /// Whether pages are fetched through a browser.
    pub render: bool,
    pub reach: Reach,
    #[serde(default, skip_serializing_if = "PageRules::is_default")]
    pub pages: PageRules,
    /// A document goes once its page has failed for this long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_stale_ms: Option<u64>,
    #[serde(flatten)]
    pub text: crate::TextRules,
}

impl Seed {
    /// A seed of one page, with no rule of its own.
    pub fn page(name: String, target: Target) -> Self {
        Self {
            name,
            target,
            depth: 1,
            depth_rule: DepthRule::Listed,
            max_pages: 1,
            include: [].into(),
            exclude: [].into(),
            render: false,
            reach: Reach::default(),
            pages: PageRules::default(),
            max_stale_ms: None,
            text: crate::TextRules::default(),
        }
    }

    /// The seeds of a long list mostly have the same globs, and then need only one copy.
    pub fn share_globs(&mut self, other: &Self) {
        for (own, others) in [(&mut self.include, &other.include), (&mut self.exclude, &other.exclude)] {
            if own == others {
                *own = Arc::clone(others);
            }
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
    /// The first page that met one of pgtrawl's own limits, and which.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<String>,
    /// Where a labelled seed's redirects last led. Its labels go on claiming that address while the seed fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landing: Option<WebUrl>,
}
