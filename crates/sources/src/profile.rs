//! What the rest of pgtrawl may know of a seed without knowing its kind.

use pgtrawl_model::WebUrl;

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
}

/// How a seed leads to its documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lead {
    #[default]
    Links,
    /// It is no document itself, and lists pages.
    Listing,
    /// One answer holds them all.
    Files,
}

impl Profile {
    /// Its host, if its line names that with `http://`.
    pub fn plain_http_host(self) -> Option<String> {
        self.host.filter(|_| self.address.starts_with("http://"))
    }

    pub(crate) fn at(url: &WebUrl, label: &'static str) -> Self {
        Self { label, address: url.to_string(), host: Some(url.host().to_owned()), ..Self::default() }
    }
}
