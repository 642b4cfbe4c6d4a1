//! What the rest of pgtrawl may know of a seed without knowing its kind.

use pgtrawl_model::{Labels, Lane, Seed, WebUrl};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// What it is, for people.
    pub label: &'static str,
    /// What the line names: a URL, or the address that git is given.
    pub address: String,
    /// The host that gets the first request, if it is on the network.
    pub host: Option<String>,
    pub leads_by: Lead,
    /// Its pages are fetched with the cookies of a login.
    pub is_signed_in: bool,
    /// What it no longer gives is gone for certain, as after a commit, so a removal is never suspect.
    pub believes_removals: bool,
    /// It names one page, and follows no link.
    pub is_single_page: bool,
    /// Its documents are web pages, which other sources can reach too. So its labels go by address.
    pub gives_web_pages: bool,
    /// What its restricted documents get beside its labels. Without them, those are left out.
    pub restricted_labels: Option<Labels>,
    /// The label of all its requests.
    pub(crate) shard: Option<&'static str>,
    /// A cap on all its requests, beside those of their hosts.
    pub(crate) lane: Option<Lane>,
}

/// How a seed leads to its documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lead {
    #[default]
    Links,
    /// It is no document itself, and lists pages.
    Listing,
    /// It is a tree of files, which have no redirects.
    Files,
}

/// The name under which a seed's losses are judged. The single pages of one host count as one source.
pub fn source_name(seed: &Seed) -> String {
    crate::profile_of(seed).group(seed)
}

impl Profile {
    pub(crate) fn group(&self, seed: &Seed) -> String {
        let host = self.host.as_ref().filter(|_| self.is_single_page);
        host.map_or_else(|| seed.name.clone(), |host| format!("the listed pages of {host}"))
    }

    /// Its host, if its line names that with `http://`.
    pub fn plain_http_host(self) -> Option<String> {
        self.host.filter(|_| self.address.starts_with("http://"))
    }

    pub(crate) fn at(url: &WebUrl, label: &'static str) -> Self {
        Self { label, address: url.to_string(), host: Some(url.host().to_owned()), ..Self::default() }
    }
}
