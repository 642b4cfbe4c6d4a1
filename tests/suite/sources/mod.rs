//! What each kind of source gives.

mod copies;
mod crawl_rules;
mod elog;
mod experiment;
mod folders;
pub(crate) mod forges;
mod git;
pub(crate) mod github;
mod indico;
mod mixed_list;
mod one_document;
mod real_servers;
mod redirect_cookies;
mod render;
mod scans;
mod sso;
