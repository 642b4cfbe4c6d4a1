//! How a source gets a web page: robots.txt, redirects, logins, and the last good copy where tonight's is of no use.

pub(crate) mod chain;
pub(crate) mod follow;
pub(crate) mod lastmod;
pub(crate) mod page;
pub(crate) mod redirects;
pub(crate) mod refusals;
pub(crate) mod robots;
pub(crate) mod sign_in;
pub(crate) mod trail;
